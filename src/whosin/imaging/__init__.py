"""Resampling and face alignment on RGB arrays."""
