"""`fma-check`: what a rewrite did to the numbers."""

from fma_tools.check.command import main

__all__ = ["main"]
