"""The heaviest independent set of a graph: the products that can die together.

Leaves fold away in linear time, which solves every graph of the corpora exactly. What is left gets
a greedy choice with local swaps.
"""

import heapq
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from fma_dialect.graphs import connected_components

Interference: TypeAlias = dict[int, set[int]]

_ORDERED_VERTICES = 256


def choose(graph: Interference, merit: Mapping[int, int]) -> set[int]:
    """Choose an independent set with the most vertices.

    Ties go to the most merit, which is never negative, and then to the lowest numbers.
    """
    chosen = {vertex for vertex, neighbours in graph.items() if not neighbours}
    for part in connected_components(
        [vertex for vertex in graph if graph[vertex]], graph.__getitem__
    ):
        core = {vertex: set(graph[vertex]) for vertex in sorted(part)}
        weights = _packed_weights(list(core), merit)
        folded, _ = _fold_leaves(core, weights, core)
        chosen |= _unfold(folded, _swap_one_for_two(core, _greedy(core, weights)))
    return chosen


def _packed_weights(vertices: list[int], merit: Mapping[int, int]) -> dict[int, int]:
    """Pack the three aims of `choose` into one weight, whose sum ranks a set by each in turn.

    Above the low bits, each vertex counts for more than all the merit together, plus its own
    merit. Each low bit belongs to one vertex, the highest to the first, so they never carry and
    only settle ties. Later vertices go without, which keeps the integers short.
    """
    count = sum(merit[vertex] for vertex in vertices) + 1
    low_bits = min(len(vertices), _ORDERED_VERTICES)
    return {
        vertex: ((count + merit[vertex]) << low_bits) + ((1 << low_bits) >> (rank + 1))
        for rank, vertex in enumerate(vertices)
    }


def _remove(graph: Interference, vertices: Iterable[int]) -> set[int]:
    """Remove these vertices from the graph, and return the vertices that lost a neighbour."""
    touched: set[int] = set()
    for vertex in list(vertices):
        for neighbour in graph.pop(vertex):
            graph[neighbour].discard(vertex)
            touched.add(neighbour)
    return touched


def _fold_leaves(
    graph: Interference, weights: dict[int, int], suspects: Iterable[int]
) -> tuple[list[tuple[int, int | None]], set[int]]:
    """Remove the vertices of degree 0 and 1.

    Returns each with its neighbour, if any, and also the vertices that were touched. A removed
    vertex is to be chosen unless its neighbour is.
    """
    folded: list[tuple[int, int | None]] = []
    touched = set(suspects)
    pending = sorted(touched)
    while pending:
        vertex = pending.pop()
        if vertex not in graph or len(graph[vertex]) > 1:
            continue
        partner = next(iter(graph[vertex]), None)
        folded.append((vertex, partner))
        gone = [vertex]
        if partner is not None:
            weights[partner] -= weights[vertex]
            if weights[partner] <= 0:
                gone.append(partner)
        lost_neighbour = _remove(graph, gone)
        touched |= lost_neighbour
        pending += sorted(lost_neighbour)
    return folded, touched


def _unfold(folded: list[tuple[int, int | None]], chosen: set[int]) -> set[int]:
    for vertex, partner in reversed(folded):
        if partner not in chosen:
            chosen.add(vertex)
    return chosen


def _greedy(core: Interference, core_weights: dict[int, int]) -> set[int]:
    """Take the vertex with the fewest rivals, and fold the leaves that this makes."""
    graph = {vertex: set(near) for vertex, near in core.items()}
    weights = {vertex: core_weights[vertex] for vertex in graph}
    folded: list[tuple[int, int | None]] = []
    queue = sorted((len(near), -weights[vertex], vertex) for vertex, near in graph.items())
    while queue:
        degree, _, vertex = heapq.heappop(queue)
        if vertex not in graph or degree != len(graph[vertex]):
            continue
        leaves, touched = _fold_leaves(graph, weights, _remove(graph, [vertex, *graph[vertex]]))
        folded += [(vertex, None), *leaves]
        for other in touched:
            if other in graph:
                heapq.heappush(queue, (len(graph[other]), -weights[other], other))
    return _unfold(folded, set())


def _swap_one_for_two(graph: Interference, chosen: set[int]) -> set[int]:
    """Give up a vertex wherever two or more of its neighbours can then be taken."""
    blockers = {vertex: len(near & chosen) for vertex, near in graph.items()}

    def toggle(vertex: int) -> None:
        chosen.symmetric_difference_update({vertex})
        for neighbour in graph[vertex]:
            blockers[neighbour] += 1 if vertex in chosen else -1

    pending = sorted(chosen)
    while pending:
        vertex = pending.pop()
        if vertex not in chosen:
            continue
        freed = {neighbour for neighbour in graph[vertex] if blockers[neighbour] == 1}
        first = next((v for v in sorted(freed) if len(graph[v] & freed) < len(freed) - 1), None)
        if first is None:
            continue
        toggle(vertex)
        for neighbour in (first, *sorted(freed - {first})):
            if not blockers[neighbour]:
                toggle(neighbour)
                pending.append(neighbour)
    return chosen
