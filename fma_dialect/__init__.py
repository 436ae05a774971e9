"""The `fma` dialect: two ways to keep an expression as it is written."""

from typing import TYPE_CHECKING

from fma_dialect.ops import FMA, PRECISE, FenceOp

if TYPE_CHECKING:
    from fma_dialect.interpreter import FmaFunctions

__all__ = ["FMA", "PRECISE", "FenceOp", "FmaFunctions"]


def __getattr__(name: str) -> object:
    if name != "FmaFunctions":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Every pass imports this package, and none needs the interpreter or gmpy2.
    from fma_dialect.interpreter import FmaFunctions

    return FmaFunctions
