"""The `fma` dialect: two ways to keep an expression as it is written."""

from fma_dialect.ops import FMA, PRECISE, FenceOp

__all__ = ["FMA", "PRECISE", "FenceOp"]
