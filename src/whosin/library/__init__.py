"""What can be done with a library: scan, group, decide and find."""
