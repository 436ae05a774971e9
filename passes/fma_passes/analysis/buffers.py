"""Which addresses may point into the same memory, by Steensgaard's unification.

Addresses that ever meet, in a variable, a block argument or a parameter, share one buffer. Two
arguments of a function are taken to be apart unless a call in the module says otherwise.
"""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Buffer:
    merged_into: "Buffer | None" = None
    contents: "Buffer | None" = None
    """What the addresses that are stored in it point into."""
    size: int = 1

    @property
    def pointees(self) -> "Buffer | None":
        """`contents`, as it is after all merging."""
        return self.contents and _root(self.contents)


class Buffers:
    def __init__(self) -> None:
        self._by_address: dict[Hashable, Buffer] = {}

    def of(self, address: Hashable) -> Buffer:
        if address not in self._by_address:
            self._by_address[address] = Buffer()
        return _root(self._by_address[address])

    def contents_of(self, address: Hashable) -> Buffer:
        buffer = self.of(address)
        buffer.contents = buffer.contents or Buffer()
        return _root(buffer.contents)

    def merge(self, first: Buffer, second: Buffer) -> None:
        pending = [(first, second)]
        while pending:
            small, large = sorted(map(_root, pending.pop()), key=lambda buffer: buffer.size)
            if small is large:
                continue
            small.merged_into = large
            large.size += small.size
            if small.contents and large.contents:
                pending.append((small.contents, large.contents))
            large.contents = large.contents or small.contents


def _root(buffer: Buffer) -> Buffer:
    while buffer.merged_into is not None:
        buffer = buffer.merged_into
    return buffer
