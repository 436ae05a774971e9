"""Walking back from some ops to the values that they depend on."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from fma_dialect.vocabulary import Kind, defined_by, kind_of, meaning_of, reducing_iterators
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, Returned, ValueFlow

Reached: TypeAlias = dict[SSAValue, Operation]
"""Each value that a walk found, with the op from which that walk began."""


class Reach(Enum):
    """How far back a walk goes among loops."""

    ITERATION = auto()
    """The walk enters neither a loop that has ended nor an earlier iteration."""
    VALUES = auto()
    """The walk enters all loops and iterations, but skips what another loop stored in memory."""
    EVERYWHERE = auto()
    """The walk follows all that value flow knows."""


class Upstream:
    """Walks back through copies, regions, memory, calls, and the arithmetic its caller names."""

    def __init__(self, survey: Survey, flow: ValueFlow) -> None:
        self._survey, self._flow = survey, flow

    def walk(
        self,
        starts: Iterable[tuple[SSAValue, Operation]],
        operands_of: Callable[[SSAValue], Iterable[SSAValue] | None],
        reach: Reach,
    ) -> Reached:
        """Return the values that the starts depend on.

        Each start is a value and the op that reads it. `operands_of` gives the operands to follow,
        or None to end a path.
        """
        survey, memory = self._survey, _Memory(self._survey, self._flow)
        is_local = reach is Reach.ITERATION
        pending = deque((v, op) for v, op in starts if not is_local or self._sees(op, v))
        found: Reached = {}
        while pending:
            value, origin = pending.popleft()
            if value in found:
                continue
            found[value] = origin
            owner = value.owner
            reader = owner if isinstance(owner, Operation) else owner.first_op
            if reader is None or reader.parent not in survey.scopes:
                continue
            if (operands := operands_of(value)) is None:
                continue
            sources = [*self._flow.sources(value), *operands]
            for source in self._in_iteration(sources, value, reader) if is_local else sources:
                if isinstance(source, SSAValue):
                    pending.append((source, origin))
                elif reach is Reach.EVERYWHERE or (not is_local and isinstance(source, Returned)):
                    pending += ((each, origin) for each in memory.take_all(source))
                else:
                    stored = memory.take(source, survey.loop_around(reader))
                    pending += ((each, origin) for each in stored)
        return found

    def _in_iteration(
        self, sources: list[FlowNode], value: SSAValue, reader: Operation
    ) -> Iterator[FlowNode]:
        if defined_by(value, Kind.FOR):
            return  # The initial value goes through the loop too, as it would with branches.
        if isinstance(value, BlockArgument) and (callers := self._callers.get(value.block)):
            at = value.index
            given = ((call, call.operands[at]) for call in callers if at < len(call.operands))
            yield from (argument for call, argument in given if self._sees(call, argument))
            return
        for source in sources:
            if not isinstance(source, SSAValue) or (
                self._sees(reader, source)
                and not (
                    isinstance(value, BlockArgument) and self._survey.is_carried(source, value)
                )
            ):
                yield source

    def _sees(self, reader: Operation, value: SSAValue) -> bool:
        """Whether `value` is computed outside every loop that has ended before `reader`."""
        loop = _repeating(self._survey.loop_of(value))
        return loop is None or not self._survey.is_outside(reader.parent, loop)

    @cached_property
    def _callers(self) -> dict[Block, list[Operation]]:
        """The calls of each function, under the function's entry block."""
        calls: dict[Block, list[Operation]] = defaultdict(list)
        for call, callee in self._flow.calls():
            calls[callee.regions[0].blocks[0]].append(call)
        return calls


def _repeating(loop: Loop | None) -> Loop | None:
    """The nearest loop, skipping tensor ops: a scatter, or an elementwise op with no reduction."""
    if loop and loop.op and meaning_of(loop.op).function == "scatter":
        loop = loop.parent
    while loop and loop.op and kind_of(loop.op) is Kind.ELEMENTWISE:
        reduces = reducing_iterators(loop.op)
        if not reduces or any(reduces):
            break
        loop = loop.parent
    return loop


class _Memory:
    """Hands out what was stored in a buffer, or returned by a function, each value once."""

    def __init__(self, survey: Survey, flow: ValueFlow) -> None:
        self._survey, self._flow = survey, flow
        self._left: dict[FlowNode, dict[Loop | None, list[SSAValue]]] = {}

    def take(self, node: FlowNode, loop: Loop | None) -> list[SSAValue]:
        """Hand out the node's values that are computed in `loop`, or in the code around it."""
        left = self._by_loop(node)
        found = left.pop(None, [])
        while loop is not None:
            found += left.pop(loop, ())
            loop = loop.parent
        return found

    def take_all(self, node: FlowNode) -> list[SSAValue]:
        left = self._by_loop(node)
        return [value for loop in list(left) for value in left.pop(loop)]

    def _by_loop(self, node: FlowNode) -> dict[Loop | None, list[SSAValue]]:
        if node not in self._left:
            self._left[node] = defaultdict(list)
            for value in self._flow.sources(node):
                if isinstance(value, SSAValue):
                    self._left[node][_repeating(self._survey.loop_of(value))].append(value)
        return self._left[node]
