"""Keeping `fma.precise` in force across a pass that knows nothing of it.

Such a pass may move an op out of a precise loop, dissolve the loop, or build the op anew. So each
op is tagged beforehand with whether it is precise, and is marked afterwards if it has lost that.
"""

from collections.abc import Iterator

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import children, symbol_name
from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import ROUNDING, Kind, has_hidden_body, is_function, kind_of

_WAS_PRECISE, _WAS_FREE = "fma_opt.was_precise", "fma_opt.was_free"


class OptOuts:
    def __init__(self, module: Operation, *, tag_hidden_bodies: bool) -> None:
        """An outside tool never sees a hidden body, and a tag in one would spoil its printing."""
        self._hidden = tag_hidden_bodies
        ops = list(self._float_ops(module))
        self._functions = {function for _, function, is_precise in ops if is_precise}
        for op, _, is_precise in ops if self._functions else ():
            op.attributes[_WAS_PRECISE if is_precise else _WAS_FREE] = UnitAttr()

    def restore(self, module: Operation) -> None:
        """An op with no tag is new. It is taken to be precise if any in its function was."""
        if not self._functions:
            return
        ops = list(self._float_ops(module))
        functions = self._functions | {f for op, f, _ in ops if _WAS_PRECISE in op.attributes}
        for op, function, is_precise in ops:
            is_new = _WAS_FREE not in op.attributes and function in functions
            if not is_precise and (_WAS_PRECISE in op.attributes or is_new):
                op.attributes[PRECISE] = UnitAttr()
        for op, _, _ in self._ops(module):
            op.attributes.pop(_WAS_PRECISE, None)
            op.attributes.pop(_WAS_FREE, None)

    def _float_ops(self, module: Operation) -> Iterator[tuple[Operation, str | None, bool]]:
        for each in self._ops(module):
            if kind_of(each[0]) in (*ROUNDING, Kind.NAMED) or flags_of(each[0]):
                yield each

    def _ops(self, module: Operation) -> Iterator[tuple[Operation, str | None, bool]]:
        """Each with its function's name, and whether it is precise."""
        stack: list[tuple[Operation, str | None, bool]] = [(module, None, False)]
        while stack:
            op, function, is_precise = stack.pop()
            is_precise = is_precise or PRECISE in op.attributes
            yield op, function, is_precise
            if op.regions and (self._hidden or not has_hidden_body(op)):
                function = symbol_name(op) if is_function(op) else function
                stack += ((child, function, is_precise) for child in children(op))
