"""One model of a loop, whether it is an op's region or a cycle of branches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.graphs import reachable, strongly_connected_components
from fma_dialect.ir import block_of, is_float, ops_in
from fma_dialect.vocabulary import Kind, defined_by, kind_of, reducing_iterators
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.loop_memory import StoreForwarding, forwardings
from fma_passes.analysis.successor_operands import SuccessorOperand, successor_operands

# No vectoriser takes a sum that so many carried values flow into. This keeps the search linear.
_MAX_SHARERS = 8
# The operands through which a running sum may go.
_SUMMED = {Kind.ADD: (0, 1), Kind.SUB: (0,), Kind.FMULADD: (2,), Kind.SELECT: (1, 2)}


class CarriedValue(NamedTuple):
    """A loop-carried value: in the next iteration, `start` holds what `end` holds in this one."""

    start: SSAValue
    end: SSAValue
    in_memory: bool = False
    in_place: bool = True
    """Whether the value keeps its place. One that moves from `a[i]` to `a[i - 1]` does not."""


class Dependency(NamedTuple):
    """A value, and the values that it is computed from."""

    value: SSAValue
    inputs: tuple[SSAValue, ...]
    op: Operation | None
    """The op that computes the value, or None if the value is only passed on."""


@dataclass(eq=False)
class Loop:
    """The blocks that repeat, and what each iteration hands to the next."""

    parent: "Loop | None"
    header: Block | None
    """The block in which each iteration starts."""
    addresses: Fingerprints
    op: Operation | None = None
    """The op whose region the loop is, or None for a cycle of branches."""
    innermost: bool = True
    blocks: list[Block] = field(default_factory=list)
    """The blocks that are in no inner loop, each after the blocks that lead to it."""

    def __post_init__(self) -> None:
        if self.parent is not None:
            self.parent.innermost = False

    @cached_property
    def depth(self) -> int:
        """The nesting depth, which is 1 for an outermost loop."""
        return self.parent.depth + 1 if self.parent else 1

    def is_within(self, outer: "Loop | None") -> bool:
        loop: Loop | None = self
        while loop is not outer and loop is not None:
            loop = loop.parent
        return loop is outer

    @cached_property
    def ops(self) -> list[Operation]:
        """The ops of one iteration, each after the ops that it depends on."""
        own, found = set(self.blocks), []
        nested = {block for block in own if block.parent_block() in own}
        stack = [op for block in self.blocks if block not in nested for op in ops_in(block)][::-1]
        while stack:
            found.append(op := stack.pop())
            inside = (block for region in op.regions for block in region.blocks if block in own)
            stack += [child for block in inside for child in ops_in(block)][::-1]
        return found

    @cached_property
    def _back_edges(self) -> list[SuccessorOperand]:
        pairs = (pair for op in self.ops for pair in successor_operands(op))
        return [pair for pair in pairs if pair.target.owner is self.header]

    @cached_property
    def _forwardings(self) -> list[StoreForwarding]:
        return forwardings(self.ops, self.op, self._back_edges, self.addresses)

    @cached_property
    def carries(self) -> list[CarriedValue]:
        """The floats that one iteration takes from the one before."""
        in_memory = (each for each in self._forwardings if each.from_last_iteration)
        return [
            *(CarriedValue(start, end) for end, start in self._back_edges if is_float(end)),
            *(CarriedValue(each.loaded, each.stored, True, each.in_place) for each in in_memory),
        ]

    @property
    def chases_pointers(self) -> bool:
        """Whether each iteration loads the address, or the index, that the next one loads from."""
        inputs: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for dependency in self.dependencies:
            inputs[dependency.value] += dependency.inputs
        loads = (op for op in self.ops if kind_of(op) is Kind.LOAD)
        addresses = reachable((v for op in loads for v in op.operands), inputs.__getitem__)
        ends = (end for end, start in self._back_edges if start in addresses)
        chain = reachable(ends, inputs.__getitem__)
        loaded = (v for v in chain if defined_by(v, Kind.LOAD) and inputs[v])
        starts = {start for _, start in self._back_edges}
        return not starts.isdisjoint(reachable(loaded, inputs.__getitem__))

    @property
    def recurrences(self) -> list[CarriedValue]:
        """The carried values that make one iteration wait for the one before.

        An elementwise op is a nest of loops, and a reduction in an outer one holds nothing up.
        """
        if self.op is None or kind_of(self.op) is not Kind.ELEMENTWISE:
            return self.carries
        return self.carries if reducing_iterators(self.op)[-1:] == [True] else []

    @cached_property
    def dependencies(self) -> list[Dependency]:
        """The dependencies within one iteration. The start of a carried value has none."""
        own, starts = set(self.blocks), {carry.start for carry in self.carries}
        reloaded = {each.loaded: each.stored for each in self._forwardings}
        return [
            Dependency(dependency.value, (reloaded[dependency.value],), None)
            if dependency.value in reloaded
            else dependency
            for dependency in dependencies_of(self.ops)
            if dependency.value not in starts and block_of(dependency.value) in own
        ]

    @cached_property
    def recurring(self) -> set[SSAValue]:
        """The values that depend on what they were in an earlier iteration."""
        inputs: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for dependency in self.dependencies:
            inputs[dependency.value] += dependency.inputs
        for carry in self.carries:
            inputs[carry.start].append(carry.end)
        cycles = strongly_connected_components(list(inputs), inputs.__getitem__)
        return {value for cycle in cycles if len(cycle) > 1 for value in cycle}

    @cached_property
    def sum_reductions(self) -> list[list[Operation]]:
        """The adds of each carried value that is only added to, and not read until the end."""
        readers: dict[SSAValue, list[Dependency]] = defaultdict(list)
        for dependency in self.dependencies:
            for value in dependency.inputs:
                readers[value].append(dependency)
        stored = Counter(v for op in self.ops if kind_of(op) is Kind.STORE for v in op.operands)
        visits: Counter[SSAValue] = Counter()
        carries = (carry for carry in self.carries if carry.in_place)
        found = (_sum_reduction(carry, readers, stored, visits) for carry in carries)
        return [adds for adds in found if adds]


def _sum_reduction(
    carry: CarriedValue,
    readers: Mapping[SSAValue, list[Dependency]],
    stored: Mapping[SSAValue, int],
    visits: Counter[SSAValue],
) -> list[Operation]:
    adds, sums, seen = [], [carry.start], {carry.start}
    for value in sums:
        visits[value] += 1
        if stored.get(value, 0) > carry.in_memory or visits[value] > _MAX_SHARERS:
            return []
        for dependency in readers.get(value, ()):
            summed = _SUMMED.get(kind_of(dependency.op), ()) if dependency.op else (0,)
            if dependency.inputs.index(value) not in summed:
                return []
            if dependency.value not in seen:
                seen.add(dependency.value)
                sums.append(dependency.value)
                adds += (
                    [dependency.op]
                    if dependency.op and kind_of(dependency.op) is not Kind.SELECT
                    else []
                )
    return adds if carry.end in seen else []


def dependencies_of(ops: Iterable[Operation]) -> Iterator[Dependency]:
    """Yield the dependencies of these ops. A value with several sources has one for each."""
    for op in ops:
        if op.results and not op.regions:
            operands = tuple(op.operands)
            yield from (Dependency(result, operands, op) for result in op.results)
        elif not op.regions:
            yield from (
                Dependency(target, (source,), None) for source, target in successor_operands(op)
            )


def ready_times(
    dependencies: Iterable[Dependency],
    starts: Mapping[SSAValue, int],
    finish: Callable[[Dependency, list[int]], int],
) -> dict[SSAValue, int]:
    """Return the time at which each value is ready.

    `finish` gives the time of a dependency from the times of its inputs.
    """
    ready = dict(starts)
    for dependency in dependencies:
        time = (
            finish(dependency, [ready.get(value, 0) for value in dependency.inputs])
            if dependency.inputs
            else 0
        )
        if time > ready.get(dependency.value, 0):
            ready[dependency.value] = time
    return ready
