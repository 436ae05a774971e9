import random
from itertools import combinations

import networkx
import pytest

from fma_passes.cost.independent_set import choose


def adjacency(graph):
    return {vertex: set(graph[vertex]) for vertex in graph}


def independent(graph, vertices):
    return not any(graph.has_edge(a, b) for a, b in combinations(vertices, 2))


@pytest.mark.parametrize("seed", range(60))
def test_on_a_forest_most_vertices_then_merit_then_order(seed):
    rng = random.Random(seed)
    graph = networkx.minimum_spanning_tree(networkx.gnp_random_graph(10, 0.25, seed=seed))
    merit = {vertex: rng.randrange(3) for vertex in graph}
    subsets = (s for size in range(11) for s in combinations(graph, size))
    best = max(
        (s for s in subsets if independent(graph, s)),
        key=lambda s: (len(s), sum(map(merit.get, s)), [-vertex for vertex in s]),
    )
    assert choose(adjacency(graph), merit) == set(best)


@pytest.mark.parametrize("size", range(3, 12))
def test_a_ring_is_solved_exactly(size):
    graph = networkx.cycle_graph(size)
    chosen = choose(adjacency(graph), dict.fromkeys(graph, 0))
    assert independent(graph, chosen) and len(chosen) == size // 2


def test_in_a_tangle_the_set_is_maximal_and_beats_first_come():
    graph = networkx.gnm_random_graph(3000, 15000, seed=1)
    chosen = choose(adjacency(graph), dict.fromkeys(graph, 0))
    assert all((vertex in chosen) == chosen.isdisjoint(graph[vertex]) for vertex in graph)
    assert len(chosen) > 1.15 * len(networkx.maximal_independent_set(graph, seed=1))
