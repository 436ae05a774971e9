"""What `when=faster` shares with the shortcut of `fma-cc`, which must not import xDSL."""

MANY_SITES = 8
"""Repeated code with this many sites is bound by its arithmetic, even outside an inner loop."""
