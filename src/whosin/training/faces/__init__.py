"""The face crops that the embedder, the placer and the attribute network learn from."""
