"""The commands. Only the names in `__all__` are public API."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fma_tools.pipeline.transforming import transform

__all__ = ["transform"]


def __getattr__(name: str) -> object:
    """Import `transform` on first use, since `fma-cc` often needs no xDSL."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fma_tools.pipeline import transforming

    return getattr(transforming, name)
