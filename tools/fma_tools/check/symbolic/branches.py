"""Running a region whose blocks branch to each other."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from xdsl.dialects.builtin import DenseArrayBase, DenseIntOrFPElementsAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from fma_dialect.control_flow import nested_cycles, successors_of
from fma_dialect.graphs import postorder
from fma_dialect.ir import block_of, op_name, ops_in
from fma_dialect.vocabulary import Kind, computation_of, kind_of
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.control import distance_to_end, is_cut
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.state import Arrival, NeverReturns, State, joined
from fma_tools.check.symbolic.values import Value

_MAX_DEPTH = 64
_NO_RETURN = ("unreachable", "opaque_unreachable", "resume", "opaque_resume")


class Unstructured(Exception):
    """The control flow cannot be followed, and the message says why."""


@dataclass(eq=False)
class _Cycle:
    header: Block | None
    blocks: set[Block] = field(default_factory=set)
    items: "list[Block | _Cycle]" = field(default_factory=list)
    """The cycle's blocks and inner cycles, each after those that lead to it."""
    escaping: list[SSAValue] = field(default_factory=list)
    """The values that are defined in the cycle and read after it."""


@lru_cache(maxsize=256)
def _schedule(region: Region) -> _Cycle:
    blocks = list(region.blocks)
    whole = _Cycle(None, set(blocks))
    around = [whole]
    homes = {block: [whole] for block in blocks}
    for depth, header, own in nested_cycles(region, _MAX_DEPTH):
        around[depth:] = [_Cycle(header)]
        homes.update({block: list(around) for block in own})
    for block, cycles in homes.items():
        for cycle in cycles:
            cycle.blocks.add(block)
    # Reversed twice, so that of two successors the first runs first.
    for block in reversed(postorder(blocks[:1], lambda block: successors_of(block)[::-1])):
        cycles = homes[block]
        for outer, inner in pairwise(cycles):
            if not inner.items:
                outer.items.append(inner)
        cycles[-1].items.append(block)
        for value in (*block.args, *(result for op in ops_in(block) for result in op.results)):
            readers = {region.find_ancestor_block_in_region(u.operation.parent) for u in value.uses}
            for cycle in cycles[1:]:
                cycle.escaping += [] if readers <= cycle.blocks else [value]
    return whole


def run_region(machine: Machine, region: Region, arguments: Sequence[Value]) -> Sequence[Value]:
    """Runs a region, and returns the operands of the terminator that ends it."""
    entry = region.blocks[0]
    if entry.next_block is None and not (entry.last_op and entry.last_op.successors):
        return _ending(machine, machine.run_block(entry, arguments))
    run = _Run(machine)
    run.waiting[entry].append(Arrival(machine.state, arguments, {}))
    run.run_items(_schedule(region))
    if run.waiting:
        raise Unstructured("a loop is entered in more than one place")
    machine.state, values, _ = joined(machine.graph, run.returns)
    return values


def _ending(machine: Machine, end: Operation | None) -> Sequence[Value]:
    if end is None:
        return []
    if computation_of(end).function in _NO_RETURN:
        raise NeverReturns
    if end.regions:
        machine.leave_unevaluated(end, machine.operands(end))
    return machine.operands(end)


class _Run:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.waiting: dict[Block, list[Arrival]] = defaultdict(list)
        self.returns: list[Arrival] = []
        self._iterations: dict[_Cycle, int] = {}
        """The number of completed iterations of each running cycle, outermost first."""

    def run_items(self, cycle: _Cycle) -> None:
        for item in cycle.items:
            if isinstance(item, _Cycle):
                self._run_cycle(item)
            elif item in self.waiting:
                with suppress(NeverReturns):
                    self._run_block(item, joined(self._machine.graph, self.waiting.pop(item)))

    def _run_cycle(self, cycle: _Cycle) -> None:
        limits = self._machine.limits
        self._iterations[cycle] = 0
        while cycle.header in self.waiting:
            # Only a path that has met no exit gets this far.
            if self._iterations[cycle] > max(limits.iterations, limits.counted_iterations):
                self._machine.cuts.add("has no exit")
                self.waiting.pop(cycle.header)
                break
            self.run_items(cycle)
            self._iterations[cycle] += 1
        del self._iterations[cycle]

    def _run_block(self, block: Block, arrival: Arrival) -> None:
        machine = self._machine
        spend_steps(1 + sum(map(len, arrival.state.paths)) / 32)
        machine.state = arrival.state
        machine.values.update(arrival.from_loops)
        end = machine.run_block(block, arrival.values)
        if end is None or not end.successors:
            self.returns.append(Arrival(machine.state, _ending(machine, end), {}))
            return
        passed = len(end.operands) - sum(len(each.args) for each in end.successors)
        if kind_of(end) is Kind.CALL:
            controls = [machine.value(each) for each in end.operands[:passed]]
            machine.run_op(end, machine.handler_for(end), controls)
        operands = iter(machine.operands(end)[passed:])
        arguments = [[next(operands) for _ in each.args] for each in end.successors]
        current = {v: known for v, known in arrival.from_loops.items() if block_of(v) is not block}
        for number, state in self._ways(block, end):
            successor, from_loops = end.successors[number], dict(current)
            for cycle in (each for each in self._iterations if successor not in each.blocks):
                from_loops |= {v: machine.values[v] for v in cycle.escaping if v in machine.values}
            self.waiting[successor].append(Arrival(state, arguments[number], from_loops))

    def _ways(self, block: Block, end: Operation) -> list[tuple[int, State]]:
        """Returns the number of each successor that may be taken, with its state."""
        machine, successors = self._machine, list(end.successors)
        state = machine.state
        ways: list[tuple[int, State]] = []
        if len(successors) == 1 or kind_of(end) is Kind.CALL:
            return [(0, state)]
        cycle = next(reversed(self._iterations), None)
        exits = [n for n, each in enumerate(successors) if cycle and each not in cycle.blocks]
        tests, default = _tests(machine, end)
        for number, condition in tests:
            outcome = machine.world.require_number(condition) if exits else condition.integer
            stays = outcome is None or (number if outcome else default) not in exits
            if cycle and exits and stays:
                done = self._iterations[cycle] + (cycle.header in successors)
                if is_cut(machine, condition, done, distance_to_end(machine, end)):
                    return [*ways, (exits[0], state)]
            if outcome:
                return [*ways, (number, state)]
            if outcome is None:
                ways.append((number, state.taking(condition, True)))
                state = state.taking(condition, False)
        return [*ways, (default, state)]


def _tests(machine: Machine, end: Operation) -> tuple[list[tuple[int, Node]], int]:
    """Returns the successors' numbers with their conditions, and the default successor."""
    function = computation_of(end).function
    value = machine.value(end.operands[0]) if end.operands else None
    cases = end.get_attr_or_prop("case_values")
    if isinstance(value, Node) and function == "cond_br":
        return [(0, value)], 1
    if isinstance(value, Node) and isinstance(cases, DenseArrayBase | DenseIntOrFPElementsAttr):
        graph, numbers = machine.graph, list(cases.get_values())
        numbers *= len(end.successors) - 1 if len(numbers) == 1 else 1
        equal = (graph.node("cmpi", 1, (value, graph.constant(n, value.type)), 0) for n in numbers)
        return list(enumerate(equal, start=1)), 0
    raise Unstructured(f"'{op_name(end)}' cannot be followed")
