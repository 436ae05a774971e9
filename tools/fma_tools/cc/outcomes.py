"""How our work on one source can end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fma_tools.keep.lists import Place


class Failure(Exception):
    """The passes cannot be applied to a source. The exception's text says why, in one line."""


class Compiled(NamedTuple):
    """What a job has to tell a hunt."""

    sites: "Sequence[Place]" = ()
    warnings: str = ""
