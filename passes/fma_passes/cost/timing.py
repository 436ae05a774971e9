"""Choosing the fusions that make a loop fastest, and among those the ones with the fewest ops.

A choice is a set of products without rivals, and `LoopCost` ranks it. A small loop gets every
choice tried. A large one gets a local search, which starts from the best of three guesses: the
most multiplies removed, then without those that lengthen a recurrence, then without shared ones.
It then switches blocks of like products on or off, and keeps each switch that helps. One product
at a time would not do: a loop is as slow as its slowest recurrence, so mending one of several
changes nothing. The search ends when no switch helps, or the trials are used up.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby

from fma_passes.cost.independent_set import Graph, choose
from fma_passes.cost.loop_cost import LoopCost

# Steps of the cost model for one loop, beside the trials that any loop gets.
_WORK_PER_LOOP = 40_000
_MIN_TRIALS = 60


def fastest(cost: LoopCost, rivals: Graph, merit: Mapping[int, int], sites: list[int]) -> set[int]:
    """`sites` counts each product's adds."""

    def rank(chosen: set[int]) -> tuple[float, int, int, int]:
        worth = sum(merit[product] for product in chosen)
        return cost.cycles(chosen), -cost.ops_saved(chosen), -len(chosen), -worth

    # Such a product takes an add off the ports and adds nothing to any path.
    harmless = {
        product
        for product, near in rivals.items()
        if sites[product] == 1
        and not (near or cost.affects_recurrence(product) or cost.stalling_stores)
    }
    open_products = [product for product in rivals if product not in harmless]
    trials = max(_MIN_TRIALS, _WORK_PER_LOOP // cost.work)
    if len(open_products) < trials.bit_length():
        return min(_independent_sets(open_products, rivals, harmless), key=rank)

    savings = cost.latency_savings()
    quickest = _subgraph(rivals, {product for product in rivals if savings[product] >= 0})
    shortening = choose(_subgraph(rivals, {p for p in rivals if savings[p] > 0}), merit)
    blocked = {rival for product in shortening for rival in rivals[product]}
    unshared = _subgraph(quickest, {p for p in quickest if p not in blocked and sites[p] == 1})
    starts = [
        choose(rivals, merit),
        shortening | choose(_subgraph(quickest, quickest.keys() - blocked - shortening), merit),
        shortening | choose(_subgraph(unshared, unshared.keys() - shortening), merit),
    ]
    best_rank, _, best = min((rank(start), index, start) for index, start in enumerate(starts))

    def kind(product: int) -> tuple[bool, bool, bool]:
        return cost.affects_recurrence(product), savings[product] < 0, sites[product] > 1

    kinds = [list(group) for _, group in groupby(sorted(open_products, key=kind), key=kind)]
    improved = True
    while improved:
        improved = False
        for block in _ever_smaller_blocks(kinds):
            for trial in (_with(best, block, rivals), best.difference(block)):
                if trial == best:
                    continue
                if (trials := trials - 1) < 0:
                    return best
                if (trial_rank := rank(trial)) < best_rank:
                    best, best_rank, improved = trial, trial_rank, True
                    break
    return best


def _independent_sets(products: list[int], rivals: Graph, base: set[int]) -> list[set[int]]:
    """Those with later products come first: a processor gets to the earlier multiply sooner."""
    found = [base]
    for product in products:
        found = [each | {product} for each in found if each.isdisjoint(rivals[product])] + found
    return found


def _subgraph(graph: Graph, vertices: set[int]) -> Graph:
    return {vertex: graph[vertex] & vertices for vertex in sorted(vertices)}


def _ever_smaller_blocks(kinds: list[list[int]]) -> Iterator[list[int]]:
    """Products of one kind tend to pay off together, so whole kinds go first, then halves."""
    blocks = list(kinds)
    for block in blocks:
        yield block
        if len(block) > 1:
            blocks += block[: len(block) // 2], block[len(block) // 2 :]


def _with(chosen: set[int], block: list[int], rivals: Graph) -> set[int]:
    """`chosen` and the block, less the rivals that the block displaces."""
    result = set(chosen)
    for product in block:
        if product not in chosen:
            result -= rivals[product]
            result.add(product)
    return result
