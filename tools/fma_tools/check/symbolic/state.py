"""What differs from one path through a function to another, and how paths join.

Where a branch depends on an input, both ways are run. At the join, each value that differs
becomes a select.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.graph import Graph, Node
from fma_tools.check.symbolic.memory import Memory
from fma_tools.check.symbolic.values import Value, selected

Path: TypeAlias = tuple[tuple[Node, bool], ...]
"""The conditions on the way here, each with its outcome."""

_MAX_PATHS = 16


class NeverReturns(Exception):
    """The path ends, as in a call to `abort`."""


@dataclass
class State:
    """The memory at some point, and the paths that lead there."""

    memory: Memory
    paths: Sequence[Path] = ((),)

    def taking(self, condition: Node, outcome: bool) -> "State":
        return State(self.memory.copy(), [(*path, (condition, outcome)) for path in self.paths])


class Arrival(NamedTuple):
    """One way of reaching a block, with the values that it brings."""

    state: State
    values: Sequence[Value]
    from_loops: dict[SSAValue, Value]
    """Values that are read after the loop that defines them, as they were when it ended."""


def is_taken(graph: Graph, paths: Sequence[Path], skip: int = 0) -> Node:
    true = graph.constant(1, 1)
    taken = graph.constant(0, 1)
    for path in paths:
        spend_steps((len(path) - skip) / 4)
        holds = (c if outcome else graph.node("xori", 1, (c, true)) for c, outcome in path[skip:])
        all_hold = reduce(lambda a, b: graph.node("andi", 1, (a, b)), holds, true)
        taken = graph.node("ori", 1, (taken, all_hold))
    return taken


def joined(graph: Graph, arrivals: Sequence[Arrival]) -> Arrival:
    if not arrivals:
        raise NeverReturns
    *others, last = arrivals
    if not others:
        return last
    paths = [path for each in arrivals for path in each.state.paths]
    shared = _shared_length(paths)
    memory, values, from_loops = last.state.memory, last.values, last.from_loops
    for state, own_values, own_from_loops in reversed(others):
        condition = is_taken(graph, state.paths, shared)
        memory = state.memory.merged(condition, memory)
        pairs = zip(own_values, values, strict=True)
        values = [selected(graph, condition, own, other) for own, other in pairs]
        from_loops = {
            key: selected(graph, condition, value, from_loops[key])
            for key, value in own_from_loops.items()
            if key in from_loops
        }
    paths = _without_complements(paths)
    if len(paths) > _MAX_PATHS:
        paths = [(*paths[0][:shared], (is_taken(graph, paths, shared), True))]
    return Arrival(State(memory, paths), values, from_loops)


def _shared_length(paths: Sequence[Path]) -> int:
    differing = (at for at, steps in enumerate(zip(*paths, strict=False)) if len(set(steps)) > 1)
    return next(differing, min(map(len, paths)))


def _without_complements(paths: Sequence[Path]) -> list[Path]:
    """Replaces two paths that differ only in their last outcome with their common start."""
    left: dict[Path, None] = {}
    for path in paths:
        while path and (other := (*path[:-1], (path[-1][0], not path[-1][1]))) in left:
            del left[other]
            path = path[:-1]
        left[path] = None
    return list(left)
