"""What the launcher asks of the code that needs xDSL, which may run in another process."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fma_tools.keep.bisection import Choice
    from fma_tools.keep.lists import Entry, KeepList, Place


class Task(NamedTuple):
    """One source's IR, and how it is to be decided on."""

    name: str
    ir: str
    pipelines: Sequence[str]
    keep: "KeepList | None"
    """This list holds all that stays unfused. In a hunt, that is more than `own_keep`."""
    own_keep: "KeepList | None"
    prefix_maps: Sequence[tuple[str, str]]
    wants_remarks: bool = False
    choice: "Choice | None" = None
    """In a hunt, this says which products are to be fused."""
    is_vectorised: bool = True
    fir: str = ""
    """For Fortran, this is the source as Flang's own IR."""
    record: str = ""
    """This is the optimiser's record of what it inlined and hoisted."""
    suspects: "Sequence[Entry]" = ()
    """The entries that matched nothing before the optimiser."""
    unoptimised: str | None = None
    """The IR before the optimiser, once an answer has asked for it."""
    may_start_over: bool = False
    """Whether the answer may be edited unoptimised IR, for the optimiser to try again."""


class Answer(NamedTuple):
    """The IR as it is to be compiled, and what there is to tell."""

    ir: str
    warnings: list[str]
    remarks: str
    sites: "list[Place]"
    """In a hunt, these are the sites that may fuse."""
    list_warnings: list[str]
    """These are the warnings about the user's keep lists, as far as this IR shows."""
    unmatched: "Sequence[Entry]" = ()
    """The entries that are meant for this IR, and match nothing in it."""
    needs_unoptimised: bool = False
    """Whether the task must be sent again with the unoptimised IR.

    Nothing is decided until then.
    """
    starts_over: bool = False
    """Whether `ir` is the unoptimised IR with its complex products split, to be optimised again."""
