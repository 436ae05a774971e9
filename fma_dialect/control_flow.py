"""A region's branches as a graph."""

import networkx
from xdsl.ir import Region


def branch_graph(region: Region) -> "networkx.DiGraph[int]":
    """The nodes are the blocks' positions in the region."""
    position = {block: index for index, block in enumerate(region.blocks)}
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(position.values())
    for block, index in position.items():
        if block.last_op is not None:
            graph.add_edges_from((index, position[after]) for after in block.last_op.successors)
    return graph
