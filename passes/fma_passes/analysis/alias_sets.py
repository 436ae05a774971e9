"""Which addresses may point into the same memory, by Steensgaard's unification.

Addresses that ever meet, in a variable, a block argument or a parameter, share one set. Two
arguments of a function are taken to be apart unless a call in the module says otherwise.
"""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class AliasSet:
    """The memory that some addresses may all point into."""

    merged_into: "AliasSet | None" = None
    contents: "AliasSet | None" = None
    """The set that the addresses stored in this memory point into."""
    size: int = 1

    @property
    def pointees(self) -> "AliasSet | None":
        """The set that `contents` has been merged into."""
        return self.contents and _root(self.contents)


class AliasSets:
    """A union-find from each address to its set."""

    def __init__(self) -> None:
        self._by_address: dict[Hashable, AliasSet] = {}

    def of(self, address: Hashable) -> AliasSet:
        if address not in self._by_address:
            self._by_address[address] = AliasSet()
        return _root(self._by_address[address])

    def contents_of(self, address: Hashable) -> AliasSet:
        alias_set = self.of(address)
        alias_set.contents = alias_set.contents or AliasSet()
        return _root(alias_set.contents)

    def merge(self, first: AliasSet, second: AliasSet) -> None:
        pending = [(first, second)]
        while pending:
            small, large = sorted(map(_root, pending.pop()), key=lambda alias_set: alias_set.size)
            if small is large:
                continue
            small.merged_into = large
            large.size += small.size
            if small.contents and large.contents:
                pending.append((small.contents, large.contents))
            large.contents = large.contents or small.contents


def _root(alias_set: AliasSet) -> AliasSet:
    while alias_set.merged_into is not None:
        alias_set = alias_set.merged_into
    return alias_set
