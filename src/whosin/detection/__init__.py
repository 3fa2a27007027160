"""Finds faces in an RGB array."""
