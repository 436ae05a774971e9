"""Conditions and loops that are ops with regions."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from operator import eq, ge, le

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, IntegerAttr
from xdsl.ir import Operation, Region
from xdsl.ir.affine import AffineConstraintKind

from fma_dialect.vocabulary import computation_of
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.addresses import mapped
from fma_tools.check.symbolic.machine import Handler, Machine
from fma_tools.check.symbolic.state import Arrival, NeverReturns, joined
from fma_tools.check.symbolic.values import Choice, Unsupported, Value, element, expect

_EQUAL, _LESS, _AT_MOST, _AT_LEAST, _UNSIGNED_LESS = 0, 2, 3, 5, 6
_STEPS_OF_A_BRANCH = 4
_RELATIONS = {AffineConstraintKind.ge: ge, AffineConstraintKind.le: le, AffineConstraintKind.eq: eq}


def _join(machine: Machine, arrivals: Sequence[Arrival]) -> Sequence[Value]:
    machine.state, values, _ = joined(machine.graph, arrivals)
    return values


def _run(machine: Machine, region: Region, arguments: Sequence[Value] = ()) -> Sequence[Value]:
    return machine.run_region(machine, region, arguments) if region.first_block else []


def branch(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if not operands and len(op.regions) == 1:
        return _run(machine, op.regions[0])
    return _first_that_holds(machine, op.regions, [element(operands[0], ())])


def case(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    graph, index = machine.graph, element(operands[0], ())
    numbers = (graph.constant(number, index.type) for number in range(len(op.regions) - 1))
    tests = [graph.node("cmpi", 1, (index, number), _EQUAL) for number in numbers]
    return _first_that_holds(machine, op.regions, tests)


def _first_that_holds(
    machine: Machine, regions: Sequence[Region], conditions: Sequence[Node]
) -> Sequence[Value]:
    """Runs the first region whose condition holds. The last region has no condition."""
    state, arrivals = machine.state, []
    for region, condition in zip(regions, [*conditions, machine.graph.constant(1, 1)], strict=True):
        if condition.integer == 0:
            continue
        machine.state = state if condition.integer else state.taking(condition, True)
        with suppress(NeverReturns):
            values = _run(machine, region)
            arrivals.append(Arrival(machine.state, values, {}))
        if condition.integer:
            break
        state = state.taking(condition, False)
    return _join(machine, arrivals)


def affine_branch(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    condition = expect(AffineSetAttr, op.get_attr_or_prop("condition")).data
    numbers = list(map(machine.number, operands))
    given = numbers[: condition.num_dims], numbers[condition.num_dims :]
    holds = all(
        _RELATIONS[each.kind](each.lhs.eval(*given), each.rhs.eval(*given))
        for each in condition.constraints
    )
    return _run(machine, op.regions[0 if holds else 1])


def is_cut(machine: Machine, condition: Node, iterations: int, distance: Hashable) -> bool:
    """Whether a loop must end here, whatever its condition says."""
    is_counted = condition.integer is not None
    limits, machine.longest_loop = machine.limits, max(machine.longest_loop, iterations)
    if iterations < (limits.counted_iterations if is_counted else limits.iterations):
        return False
    machine.cuts.add(distance if is_counted else "depends on an input")
    if is_counted:
        machine.memory.note_cut(iterations)
    machine.paths_cut += () if is_counted else machine.state.paths
    return True


def distance_to_end(machine: Machine, end: Operation) -> Hashable:
    """Returns the numbers that a loop compares to see whether it goes on."""
    test = end.operands[0].owner
    values = machine.operands(test) if isinstance(test, Operation) else []
    return tuple(each.integer if isinstance(each, Node) else None for each in values)


def _repeat(
    machine: Machine,
    carried: Sequence[Value],
    test: Callable[[Sequence[Value]], tuple[Node, Sequence[Value], Hashable]],
    body: Callable[[Sequence[Value]], Sequence[Value]],
) -> Sequence[Value]:
    exits, iterations = [], 0
    with suppress(NeverReturns):
        while True:
            condition, values, distance = test(carried)
            goes_on = machine.world.require_number(condition)
            if goes_on == 0 or is_cut(machine, condition, iterations, distance):
                exits.append(Arrival(machine.state, values, {}))
                break
            if goes_on is None:
                exits.append(Arrival(machine.state.taking(condition, False), values, {}))
                machine.state = machine.state.taking(condition, True)
            carried, iterations = body(values), iterations + 1
    return _join(machine, exits)


def while_loop(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    before, after = op.regions

    def test(carried: Sequence[Value]) -> tuple[Node, Sequence[Value], Hashable]:
        condition, *values = _run(machine, before, carried)
        end = expect(Operation, before.blocks[0].last_op)
        values = list(carried) if computation_of(op).function == "while_carrying" else values
        return element(condition, ()), values, distance_to_end(machine, end)

    return _repeat(machine, operands, test, lambda values: _run(machine, after, values))


def counted_loop(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    graph, region, function = machine.graph, op.regions[0], computation_of(op).function
    count = len(region.block.args) - 1
    controls, carried = operands[: len(operands) - count], operands[len(operands) - count :]
    if function == "affine_for":
        controls = _affine_bounds(machine, op, controls)
    start, stop, step = (expect(Node, each) for each in controls[:3])
    # Fortran's upper bound is inclusive.
    predicate = _LESS if function != "do_loop" else _AT_MOST
    if function == "do_loop" and machine.number(step) < 0:
        predicate = _AT_LEAST
    if op.get_attr_or_prop("unsignedCmp") is not None:
        predicate = _UNSIGNED_LESS

    def test(values: Sequence[Value]) -> tuple[Node, Sequence[Value], Hashable]:
        counter = expect(Node, values[0])
        goes_on = graph.node("cmpi", 1, (counter, stop), predicate)
        return goes_on, values, (counter.integer, stop.integer)

    def body(values: Sequence[Value]) -> Sequence[Value]:
        results = _run(machine, region, values)
        counter = graph.node("addi", step.type, (expect(Node, values[0]), step))
        return [counter, *results[len(results) - count :]]

    results = _repeat(machine, [start, *carried], test, body)
    return results[len(results) - len(op.results) :]


def _affine_bounds(machine: Machine, op: Operation, operands: list[Value]) -> list[Value]:
    lower, upper = (
        expect(AffineMapAttr, op.get_attr_or_prop(f"{end}BoundMap")).data
        for end in ("lower", "upper")
    )
    split = lower.num_dims + lower.num_symbols
    start = max(mapped(machine, lower, operands[:split]))
    stop = min(mapped(machine, upper, operands[split:]))
    step = expect(IntegerAttr, op.get_attr_or_prop("step")).value.data
    return [machine.graph.constant(number) for number in (start, stop, step)]


def each_way(
    machine: Machine, op: Operation, operands: list[Value], position: int, handler: Handler
) -> Sequence[Value]:
    """Runs the op for both sides of the choice that is one of its operands."""
    choice, state, arrivals = expect(Choice, operands[position]), machine.state, []
    try:
        for outcome, value in ((True, choice.first), (False, choice.second)):
            spend_steps(_STEPS_OF_A_BRANCH)
            machine.state = state.taking(choice.condition, outcome)
            with suppress(NeverReturns):
                values = handler(
                    machine, op, [*operands[:position], value, *operands[position + 1 :]]
                )
                arrivals.append(Arrival(machine.state, values, {}))
    except Unsupported:
        machine.state = state
        raise
    return _join(machine, arrivals)
