"""Decides who is who from embeddings."""
