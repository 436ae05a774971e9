"""The graph searches, against networkx."""

import networkx
import pytest

from fma_dialect.graphs import (
    connected_components,
    immediate_dominators,
    strongly_connected_components,
)


@pytest.mark.parametrize("seed", range(30))
def test_against_networkx(seed):
    graph = networkx.gnm_random_graph(25, 20 + seed, seed=seed, directed=True)
    parents = networkx.immediate_dominators(graph, 0)
    parents.pop(0, None)
    assert immediate_dominators(0, graph.successors) == parents
    strong = networkx.strongly_connected_components(graph)
    assert set(map(frozenset, strongly_connected_components(graph, graph.successors))) == set(
        map(frozenset, strong)
    )
    both_ways = graph.to_undirected()
    parts = connected_components(both_ways, both_ways.neighbors)
    assert list(map(set, parts)) == list(networkx.connected_components(both_ways))
