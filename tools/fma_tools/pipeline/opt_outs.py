"""Keeping `fma.precise` in force across a pass that knows nothing of it.

Such a pass may move an op out of a precise loop, dissolve the loop, or build the op anew. So each
op is tagged beforehand with whether it is precise, and is marked afterwards if it has lost that.
The pass may also act on a precise op's flags, so those wait in the tag until it is done.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import children, symbol_name
from fma_dialect.permission import NONE, flag_set, flags_of, set_flags
from fma_dialect.vocabulary import (
    ROUNDING,
    Kind,
    has_hidden_body,
    is_function,
    kind_of,
)
from fma_passes.analysis.survey import Survey
from fma_passes.rewriting.remembering import remember_flags

_WAS_PRECISE, _WAS_FREE = "fma_opt.was_precise", "fma_opt.was_free"


class _Found(NamedTuple):
    op: Operation
    function: str | None
    is_precise: bool


class OptOuts:
    """Tags a module's ops when it is made. `restore` turns the tags back into marks."""

    def __init__(self, module: Operation, *, tag_hidden_bodies: bool) -> None:
        """Tag the ops. For an outside tool, a tag would spoil the printing of a hidden body."""
        ops = [each for each in _ops(module, tag_hidden_bodies) if _is_float_op(each.op)]
        self._functions = {each.function for each in ops if each.is_precise}
        self._with_hidden_flags: set[str | None] = set()
        for op, function, is_precise in ops if self._functions else ():
            if not is_precise:
                op.attributes[_WAS_FREE] = UnitAttr()
                continue
            flags = flags_of(op) if kind_of(op) in ROUNDING else NONE
            op.attributes[_WAS_PRECISE] = StringAttr(" ".join(sorted(flags)))
            if flags:
                set_flags(op, NONE)
                self._with_hidden_flags.add(function)

    def restore(self, module: Operation) -> None:
        """Turn the tags back into marks and flags.

        An op with no tag is new, and is taken to be precise if any op in its function was.
        """
        if not self._functions:
            return
        ops = [each for each in _ops(module, in_hidden_bodies=False) if _is_float_op(each.op)]
        functions = self._functions | {f for op, f, _ in ops if _WAS_PRECISE in op.attributes}
        for op, function, is_precise in ops:
            is_new = _WAS_FREE not in op.attributes and function in functions
            if not is_precise and (_WAS_PRECISE in op.attributes or is_new):
                op.attributes[PRECISE] = UnitAttr()
        for op, _, _ in _ops(module, in_hidden_bodies=True):
            op.attributes.pop(_WAS_FREE, None)
            tag = op.attributes.pop(_WAS_PRECISE, None)
            if isinstance(tag, StringAttr) and tag.data and kind_of(op) in ROUNDING:
                set_flags(op, flag_set(*tag.data.split()))
        # An op that the pass has built anew has no tag, so the flags that were hidden are lost.
        for op, _, _ in _ops(module, in_hidden_bodies=False):
            if is_function(op) and symbol_name(op) in self._with_hidden_flags:
                remember_flags(Survey(op))


def _is_float_op(op: Operation) -> bool:
    return kind_of(op) in (*ROUNDING, Kind.NAMED) or bool(flags_of(op))


def _ops(module: Operation, in_hidden_bodies: bool) -> Iterator[_Found]:
    stack = [_Found(module, None, False)]
    while stack:
        op, function, is_precise = stack.pop()
        is_precise = is_precise or PRECISE in op.attributes
        yield _Found(op, function, is_precise)
        if op.regions and (in_hidden_bodies or not has_hidden_body(op)):
            function = symbol_name(op) if is_function(op) else function
            stack += (_Found(child, function, is_precise) for child in children(op))
