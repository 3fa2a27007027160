"""Users' files: finding them, and decoding them as a viewer does."""
