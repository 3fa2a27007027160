"""Training the built-in embedder."""
