"""Matching a piece of a face: where it belongs, and Dynamic Feature Matching."""
