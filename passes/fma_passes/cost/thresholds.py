"""What `when=faster` shares with the shortcut of `fma-cc`, which must not import xDSL."""

MANY_SITES = 8
"""Repeated code with so many is bound by its arithmetic, though no one loop shows it."""
