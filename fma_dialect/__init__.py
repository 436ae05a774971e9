"""The `fma` dialect, with its two ways to keep an expression as written, and `describe`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fma_dialect.description import describe
    from fma_dialect.interpreter import FmaFunctions
    from fma_dialect.ops import FMA, PRECISE, FenceOp

__all__ = ["FMA", "PRECISE", "FenceOp", "FmaFunctions", "describe"]


def __getattr__(name: str) -> object:
    """Import a name on first use.

    No pass needs the interpreter, and `fma-cc` often needs no xDSL.
    """
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"FmaFunctions": "interpreter", "describe": "description"}.get(name, "ops")
    return getattr(import_module(f"{__name__}.{module}"), name)
