"""`fma-cc`: a launcher that runs our passes between a compiler's optimiser and its back end."""

from fma_tools.cc.launcher import main

__all__ = ["main"]
