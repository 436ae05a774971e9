"""Large splats. The reader stores one element, but xDSL's passes and targets expect them all."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import ArrayAttr, BytesAttr, DenseIntOrFPElementsAttr, DictionaryAttr
from xdsl.ir import Attribute, Operation, ParametrizedAttribute

from fma_dialect.ir import walk

MAX_STORED_ELEMENTS = 256
"""A splat with more elements than this is stored as one element."""
MAX_EXPANDED_MEBIBYTES = 1024


class TooLargeToExpand(Exception):
    """The module's splats would take more memory than the limit."""

    def __init__(self, op: Operation) -> None:
        super().__init__(
            f"it needs each element of a splat in memory, and those come to more than the limit "
            f"of {MAX_EXPANDED_MEBIBYTES} MiB"
        )
        self.op = op


def _compact_splats(module: Operation) -> Iterator[tuple[Operation, DenseIntOrFPElementsAttr]]:
    seen: dict[int, Attribute] = {}
    for op in walk(module):
        pending = [*op.properties.values(), *op.attributes.values(), *op.result_types]
        while pending:
            attribute = pending.pop()
            if id(attribute) in seen:
                continue
            seen[id(attribute)] = attribute
            if isinstance(attribute, DenseIntOrFPElementsAttr):
                if len(attribute) == 1 and math.prod(attribute.get_shape()) > 1:
                    yield op, attribute
            elif isinstance(attribute, ParametrizedAttribute):
                pending += attribute.parameters
            elif isinstance(attribute, ArrayAttr):
                pending += attribute.data
            elif isinstance(attribute, DictionaryAttr):
                pending += attribute.data.values()


@contextmanager
def expanded(module: Operation) -> Iterator[None]:
    """Store every element of each splat while the body runs.

    Each attribute is changed in place, so that it stays the one whose spelling was recorded.
    """
    splats, room = [], MAX_EXPANDED_MEBIBYTES << 20
    for op, splat in _compact_splats(module):
        count = math.prod(splat.get_shape())
        if (room := room - count * len(splat.data.data)) < 0:
            raise TooLargeToExpand(op)
        splats.append((splat, splat.data, count))
    try:
        for splat, element, count in splats:
            vars(splat)["data"] = BytesAttr(element.data * count)
        yield
    finally:
        for splat, element, _ in splats:
            vars(splat)["data"] = element
