"""Training the built-in detector."""
