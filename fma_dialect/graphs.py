"""Searches in a graph that is given by each node's successors. None of them recurses.

A graph library would have to copy the IR into a graph of its own, and importing one takes longer
than most runs of a pass.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import TypeVar

_Node = TypeVar("_Node")


def reachable(
    starts: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> dict[_Node, None]:
    """Return the nodes that the starts lead to, and the starts, as a set with a stable order."""
    found: dict[_Node, None] = {}
    pending = list(starts)
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += successors(node)
    return found


def postorder(
    starts: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> list[_Node]:
    """List the nodes depth first, each after its successors unless they are on a cycle."""
    seen: set[_Node] = set()
    finished, path, stack = [], [], [iter(starts)]
    while stack:
        for node in stack[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                stack.append(iter(successors(node)))
                break
        else:
            stack.pop()
            finished += [path.pop()] if path else []
    return finished


def connected_components(
    nodes: Iterable[_Node], neighbours: Callable[[_Node], Iterable[_Node]]
) -> Iterator[list[_Node]]:
    """Yield the connected components of an undirected graph."""
    seen: set[_Node] = set()
    for node in nodes:
        if node not in seen:
            seen.update(part := list(reachable([node], neighbours)))
            yield part


def immediate_dominators(
    entry: _Node, successors: Callable[[_Node], Iterable[_Node]]
) -> dict[_Node, _Node]:
    """Each node's parent in the dominator tree, by the method of Cooper, Harvey and Kennedy."""
    order = postorder([entry], successors)
    number, predecessors = {node: at for at, node in enumerate(order)}, _reversed(order, successors)
    parents = {entry: entry}

    def common_ancestor(first: _Node, second: _Node) -> _Node:
        while first != second:
            if number[first] < number[second]:
                first = parents[first]
            else:
                second = parents[second]
        return first

    has_changed = True
    while has_changed:
        has_changed = False
        for node in reversed(order[:-1]):
            parent = reduce(common_ancestor, (p for p in predecessors[node] if p in parents))
            has_changed |= parents.get(node) != parent
            parents[node] = parent
    del parents[entry]
    return parents


def _reversed(
    nodes: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> dict[_Node, list[_Node]]:
    predecessors: dict[_Node, list[_Node]] = defaultdict(list)
    for node in nodes:
        for successor in successors(node):
            predecessors[successor].append(node)
    return predecessors


def strongly_connected_components(
    nodes: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> list[list[_Node]]:
    """The strongly connected components, by Kosaraju's algorithm."""
    order = postorder(nodes, successors)
    predecessors = _reversed(order, successors)
    found, left = [], set(order)
    for node in reversed(order):
        if node in left:
            found.append(list(reachable([node], lambda n: left.intersection(predecessors[n]))))
            left.difference_update(found[-1])
    return found
