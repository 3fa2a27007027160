"""Trains the boosted detector. It needs no PyTorch."""
