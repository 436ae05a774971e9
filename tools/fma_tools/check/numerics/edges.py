"""Searching for inputs at the edge of a root's or a logarithm's domain, or of a decision."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fma_dialect.vocabulary.edges import DOMAIN_EDGES
from fma_tools.check.numerics.arithmetic import Rounded
from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.evaluate import cost_of, each_value
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.graph import INPUT, WHOLE_NUMBER_OPS, Node, cone
from fma_tools.check.numerics.kernel import Kernel
from fma_tools.check.numerics.samples import Bounds, Origin, Samples, is_within

_MAX_TARGETS = 64
# Where the operand only touches the edge, each step gains under one bit.
_SECANT_STEPS, _FEW_STEPS = 48, 6
_COST_OF_A_NODE = 10
_NEIGHBOURS = (0, -1, 1, -2, 2)
_DECIMALS, _LARGEST_PLAIN, _ULPS_FROM_PLAIN = 4, 1e4, 64


class Goal(NamedTuple):
    """The goal of a search for inputs, which is to bring `value` to `edge`."""

    value: Node
    edge: Node | float
    is_periodic: bool = False
    """Whether any whole number may be added to the edge."""


def edge_targets(kernel: Kernel) -> list[Goal]:
    """Returns goals at the domain edges of changed operands, and at one side's own thresholds."""
    rewritten = cone(output.after for output in kernel.outputs)
    kept = set(rewritten)
    partial = (
        node for node in kernel.original_nodes if node.kind in DOMAIN_EDGES and node not in kept
    )
    goals = (
        Goal(n.operands[0], edge)
        for n in _first_copies_first(partial)
        for edge in DOMAIN_EDGES[n.kind]
    )
    changed = [goal for goal in goals if goal.value not in kept]
    old, new = _thresholds(kernel.original_nodes), _thresholds(rewritten)
    return [Goal(old.get(edge) or new[edge], edge) for edge in sorted(old.keys() ^ new)] + changed


def _thresholds(nodes: Iterable[Node]) -> dict[float, Node]:
    """Maps each constant in a comparison to the first value that is compared with it."""
    pairs = (node.operands[::step] for node in nodes if node.kind == "cmpf" for step in (1, -1))
    found = [(k.float, value) for value, k in pairs if k.float is not None and np.isfinite(k.float)]
    return dict(reversed(found))


def _first_copies_first(nodes: Iterable[Node]) -> list[Node]:
    """Sorts the nodes so that each op's first copy comes before any later one, as from a loop."""
    copies: Counter[object] = Counter()
    ranks: dict[Node, int] = {}
    for node in nodes:
        copies[node.op] += 1
        ranks[node] = copies[node.op]
    return sorted(ranks, key=ranks.__getitem__)


def meetings(decisions: Iterable[Node]) -> list[Goal]:
    """Returns goals at which a comparison's two sides are equal, or a rounding steps."""
    found: list[Goal] = []
    for node in _first_copies_first(decisions):
        if node.kind == "cmpf":
            found.append(Goal(node.operands[0], node.operands[1]))
        elif node.kind in WHOLE_NUMBER_OPS:
            found.append(Goal(node.operands[0], 0.5 * node.kind.startswith("round"), True))
    return found[:_MAX_TARGETS]


def at_edges(
    targets: list[Goal],
    starts: dict[Node, Array],
    rng: np.random.Generator,
    bounds: Mapping[Node, Bounds],
    allowance: float,
) -> Iterator[Samples]:
    for at in range(0, len(targets), _MAX_TARGETS):
        group = targets[at : at + _MAX_TARGETS]
        search = _SecantSearch(group, starts, rng, bounds)
        solutions = search.run(allowance * len(group) / len(targets))
        batches = [search.inputs(solutions, ulps) for ulps in _NEIGHBOURS]
        yield Samples({n: np.concatenate([b[n] for b in batches]) for n in starts}, Origin.HARD)


def at_plain_meetings(
    targets: list[Goal],
    starts: dict[Node, Array],
    rng: np.random.Generator,
    bounds: Mapping[Node, Bounds],
    allowance: float,
) -> Samples:
    """Solves for the goals, and keeps the rows whose solution is a short decimal too."""
    search = _SecantSearch(targets, starts, rng, bounds)
    solutions = search.run(allowance)
    short = np.round(solutions, _DECIMALS)
    is_plain = np.abs(solutions - short) <= _ULPS_FROM_PLAIN * search.ulps(short)
    rows = np.flatnonzero(is_plain & (np.abs(short) < _LARGEST_PLAIN))
    return Samples({node: each[rows] for node, each in search.inputs(short).items()}, Origin.PLAIN)


class _SecantSearch:
    """A search by the secant method, in which each row moves one input toward one goal."""

    def __init__(
        self,
        targets: list[Goal],
        starts: dict[Node, Array],
        rng: np.random.Generator,
        bounds: Mapping[Node, Bounds],
    ) -> None:
        self._starts, self._bounds = starts, bounds
        count = len(next(iter(starts.values())))
        self._edges, self._is_periodic = np.zeros(count), np.zeros(count, bool)
        self._signs: dict[Node, Array] = {}
        """For each node and row, the node's sign in the distance from the edge."""
        self._rows_of_input: dict[Node, Array] = {}
        choice = np.arange(count) % len(targets)
        for number, (value, edge, is_periodic) in enumerate(targets):
            rows = choice == number
            sides = {value: 1, edge: -1} if isinstance(edge, Node) else {value: 1}
            self._edges[rows] = 0 if isinstance(edge, Node) else edge
            self._is_periodic[rows] = is_periodic
            for node, sign in sides.items():
                self._signs[node] = self._signs.get(node, 0) + sign * rows
            spend(len(read := cone(sides)))
            inputs = [node for node in read if node.kind == INPUT and node.is_float]
            picks = rng.integers(len(inputs) or 1, size=count)
            for pick in np.unique(picks[rows]) if inputs else ():
                own = self._rows_of_input.get(inputs[pick], False)
                self._rows_of_input[inputs[pick]] = own | (rows & (picks == pick))
        self._nodes = cone(self._signs)

    def run(self, allowance: float) -> Array:
        """Returns, for each row, the value that was found for the input that the row moves."""
        last = np.zeros(len(self._edges))
        for node, rows in self._rows_of_input.items():
            last[rows] = self._starts[node][rows]
        current, last_distance = np.where(last == 0, 0.125, last * 1.125), self._distance(last)
        whole = np.where(self._is_periodic, np.rint(last_distance), 0)
        self._edges, last_distance = self._edges + whole, last_distance - whole
        cost = _COST_OF_A_NODE * len(self._nodes) + len(last) * cost_of(self._nodes, Rounded())
        for _ in range(min(_SECANT_STEPS, max(int(allowance / cost), _FEW_STEPS))):
            distance = self._distance(current)
            step = distance * (current - last) / (distance - last_distance)
            moves = np.isfinite(step) & (step != 0)
            if not moves.any():
                break
            last, last_distance = current, distance
            current = np.where(moves, current - step, current)
        return current

    def ulps(self, moved: Array) -> Array:
        found = np.zeros(len(moved))
        for node, rows in self._rows_of_input.items():
            assert isinstance(node.type, Format)
            found[rows] = node.type.ulp(moved[rows])
        return found

    def inputs(self, moved: Array, ulps: int = 0) -> dict[Node, Array]:
        values = dict(self._starts)
        spend(len(self._rows_of_input) * (_COST_OF_A_NODE + len(moved) / 200))
        for node, rows in self._rows_of_input.items():
            assert isinstance(node.type, Format)
            held = node.type.round(moved)
            held = node.type.round(held + ulps * node.type.ulp(held)) if ulps else held
            fits = rows & is_within(held, self._bounds.get(node))
            values[node] = np.where(fits, held, values[node])
        return values

    def _distance(self, moved: Array) -> Array:
        found = -self._edges
        for node, values in each_value(self._nodes, self.inputs(moved), Rounded()):
            if (signs := self._signs.get(node)) is not None:
                found = found + np.where(signs, signs * values, 0)
        return found
