"""Follows faces within a shot. Who they are is for `whosin.identity` to say."""
