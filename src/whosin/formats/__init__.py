"""Label and result files, as people and other tools save them."""
