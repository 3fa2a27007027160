"""Viola and Jones's detector with WaldBoost's early rejection. It needs no network."""
