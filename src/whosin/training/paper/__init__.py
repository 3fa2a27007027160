"""LFFD v1 and v2 as He et al. (2019) published them."""
