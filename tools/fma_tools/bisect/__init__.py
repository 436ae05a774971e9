"""`fma-bisect`: from a test that fails when fused to the source lines that are to blame."""

from fma_tools.bisect.command import main

__all__ = ["main"]
