"""Where a changed value may go once it is inside ops that cannot be evaluated.

    %t = stencil.apply { ... stencil.return %changed }
    %r = stencil.apply(%w = %t) { %x = stencil.access %w[0]    %s = math.sqrt %x ... }

Both sides get the same made-up number for %x, so %s looks unchanged. The trail from the first
apply through %t and %w to %x shows that it was not checked.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import dataclass

from fma_dialect.graphs import reachable
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.memory import Memory
from fma_tools.check.symbolic.values import Buffer


@dataclass(frozen=True)
class Taken:
    """All that an unevaluated op is handed."""

    event: Hashable


@dataclass(frozen=True)
class Given:
    """All that an unevaluated op hands on: what it was handed, and what its regions yield."""

    event: Hashable


Stage = Taken | Given


class Trails:
    """The graph of one run's unevaluated ops, linked by the buffers that they share."""

    def __init__(self) -> None:
        self._sources: dict[Stage, list[Stage]] = defaultdict(list)
        self._exits: list[Stage] = []
        self._makers: dict[Buffer, Stage] = {}
        self._writers: dict[Buffer, Stage] = {}
        self._bases: dict[Buffer, Buffer] = {}

    def base_of(self, buffer: Buffer) -> Buffer:
        """Returns the buffer that `buffer` may be a view of, or else `buffer` itself."""
        return self._bases.get(buffer, buffer)

    def link(self, source: Stage, target: Stage) -> None:
        self._sources[target].append(source)

    def read(self, stage: Stage, buffers: Iterable[Buffer]) -> None:
        for each in buffers:
            known = (self._makers.get(each), self._writers.get(self.base_of(each)))
            self._sources[stage] += filter(None, known)

    def write(self, stage: Stage, buffers: Iterable[Buffer]) -> None:
        """Notes a write. The op has read the buffers first, so earlier trails go on through it."""
        self._writers.update(dict.fromkeys(map(self.base_of, buffers), stage))

    def make(self, stage: Stage, buffer: Buffer, view_of: Buffer | None = None) -> None:
        self._makers[buffer] = stage
        if view_of is not None:
            self._bases[buffer] = self.base_of(view_of)

    def leave(self, stage: Stage) -> None:
        """Notes that made-up numbers go from this stage into arithmetic or into the results."""
        self._exits.append(stage)

    def unchecked(
        self, writers_read: Iterable[Hashable], read: Iterable[Buffer]
    ) -> Container[Stage]:
        """Returns the stages at which a change would be lost, given what the loads have read."""
        starts = [*self._exits, *map(Given, writers_read)]
        for each in read:
            written = self._writers.get(self._bases[each]) if each in self._bases else None
            starts += filter(None, (self._makers.get(each), written))
        return reachable(starts, lambda stage: self._sources.get(stage, ()))

    def lost_between_views(
        self, old: Memory, new: Memory, read: Container[Buffer]
    ) -> Iterator[str]:
        """Names each buffer that got a changed value through one view, and is read through another.

        A view that was not evaluated has cells of its own, so such a load misses the store.
        """
        families: dict[Buffer, list[Buffer]] = {}
        for view, base in self._bases.items():
            families.setdefault(base, [base]).append(view)
        for base, members in families.items():
            readers = {each for each in members if each in read}
            for each in members:
                is_read_elsewhere = len(readers) > (each in readers)
                cells, others = old.written(each).items(), new.written(each)
                if is_read_elsewhere and any(
                    isinstance(cell, Node) and cell is not others.get(at) for at, cell in cells
                ):
                    yield f"a view of {base.name}"
