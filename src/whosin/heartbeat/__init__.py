"""Reads a heart rate from the colour of a face's skin in a video."""
