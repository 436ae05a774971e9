"""Choosing the fusions that make a loop fastest, and among those the ones with the fewest ops.

A choice is a set of products without rivals, and `LoopCost` ranks it. A small loop gets every
choice tried. A large one gets a local search, which starts from the best of three guesses: the
most multiplies removed, then without those that lengthen a recurrence, then without shared ones.
It then switches blocks of like products on or off, and keeps each switch that helps. One product
at a time would not do: a loop is as slow as its slowest recurrence, so mending one of several
changes nothing. The search ends when no switch helps, or the trials are used up.

Unrolling makes copies of a product, and those must round alike in the end. So the search takes or
leaves them together. Otherwise it could time a mix that never runs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import TypeAlias

from fma_dialect.graphs import reachable
from fma_passes.cost.independent_set import Interference, choose
from fma_passes.cost.loop_cost import LoopCost

# Steps of the cost model for one loop, beside the trials that any loop gets.
_WORK_PER_LOOP = 40_000
_MIN_TRIALS = 60

_Rank: TypeAlias = tuple[float, int, int, int]
"""The sort key of a choice of products. The lowest is the best."""


def fastest(
    cost: LoopCost,
    rivals: Interference,
    merit: Mapping[int, int],
    sites: list[int],
    copies: Iterable[Iterable[int]] = (),
) -> set[int]:
    """Return the products whose fusion makes the loop fastest.

    `sites` counts each product's adds. Each group of `copies` is chosen whole or not at all.
    """
    members = _with_copies(rivals, copies)
    first_copy = {product: first for first, group in members.items() for product in group}
    # From here on, the first copy stands for them all.
    rivals = {
        first: {first_copy[rival] for product in group for rival in rivals[product]}
        for first, group in members.items()
    }

    def whole(firsts: Iterable[int]) -> set[int]:
        return {product for first in firsts for product in members[first]}

    def affects_recurrence(first: int) -> bool:
        return any(map(cost.affects_recurrence, members[first]))

    def rank(firsts: set[int]) -> _Rank:
        chosen = whole(firsts)
        worth = sum(merit[product] for product in chosen)
        return cost.cycles(chosen), -cost.ops_saved(chosen), -len(chosen), -worth

    def is_harmless(product: int) -> bool:
        """Whether fusing the product takes an add off the ports, and lengthens no path."""
        is_alone = not rivals[product] and all(sites[each] == 1 for each in members[product])
        return is_alone and not affects_recurrence(product) and not cost.stalling_stores

    harmless = set(filter(is_harmless, rivals))
    in_doubt = [product for product in rivals if product not in harmless]
    trials = max(_MIN_TRIALS, _WORK_PER_LOOP // cost.work)
    if len(in_doubt) < trials.bit_length():
        return whole(min(_independent_sets(in_doubt, rivals, harmless), key=rank))

    each_saves = cost.latency_savings()
    savings = {first: sum(each_saves[each] for each in group) for first, group in members.items()}

    def kind(product: int) -> tuple[bool, bool, bool]:
        return affects_recurrence(product), savings[product] < 0, sites[product] > 1

    start = min(_first_guesses(rivals, merit, savings, sites), key=rank)
    kinds = [list(group) for _, group in groupby(sorted(in_doubt, key=kind), key=kind)]
    return whole(_improved(start, kinds, rivals, rank, trials))


def _with_copies(rivals: Interference, copies: Iterable[Iterable[int]]) -> dict[int, list[int]]:
    """Group the products that are copies of each other, under the first of each group.

    Copies that are also rivals cannot be fused together, so they stay apart.
    """
    links: dict[int, list[int]] = {product: [] for product in rivals}
    for group in copies:
        for one, other in pairwise(group):
            links[one].append(other)
            links[other].append(one)
    members: dict[int, list[int]] = {}
    seen: set[int] = set()
    for product in rivals:
        if product not in seen:
            seen |= (linked := set(reachable([product], links.__getitem__)))
            if all(linked.isdisjoint(rivals[each]) for each in linked):
                members[product] = sorted(linked)
            else:
                members |= {each: [each] for each in sorted(linked)}
    return members


def _first_guesses(
    rivals: Interference, merit: Mapping[int, int], savings: Mapping[int, float], sites: list[int]
) -> Iterator[set[int]]:
    def best_among(products: Iterable[int]) -> set[int]:
        return choose(_subgraph(rivals, set(products)), merit)

    yield choose(rivals, merit)
    shortening = best_among(product for product in rivals if savings[product] > 0)
    settled = shortening.union(*(rivals[product] for product in shortening))
    no_slower = [product for product in rivals if savings[product] >= 0 and product not in settled]
    yield shortening | best_among(no_slower)
    yield shortening | best_among(product for product in no_slower if sites[product] == 1)


def _improved(
    best: set[int],
    kinds: list[list[int]],
    rivals: Interference,
    rank: Callable[[set[int]], _Rank],
    trials: int,
) -> set[int]:
    """Search locally: switch each block of products on or off, and keep each switch that helps."""
    best_rank, has_improved = rank(best), True
    while has_improved:
        has_improved = False
        for block in _ever_smaller_blocks(kinds):
            for trial in (_with(best, block, rivals), best.difference(block)):
                if trial == best:
                    continue
                if (trials := trials - 1) < 0:
                    return best
                if (trial_rank := rank(trial)) < best_rank:
                    best, best_rank, has_improved = trial, trial_rank, True
                    break
    return best


def _independent_sets(products: list[int], rivals: Interference, base: set[int]) -> list[set[int]]:
    """List every choice of `products` without rivals, each joined with `base`.

    Choices with later products come first, because a processor gets to the earlier multiply sooner.
    """
    found = [base]
    for product in products:
        found = [each | {product} for each in found if each.isdisjoint(rivals[product])] + found
    return found


def _subgraph(graph: Interference, vertices: set[int]) -> Interference:
    return {vertex: graph[vertex] & vertices for vertex in sorted(vertices)}


def _ever_smaller_blocks(kinds: list[list[int]]) -> Iterator[list[int]]:
    """Yield each kind of product whole, and then in halves.

    Products of one kind tend to pay off together.
    """
    blocks = list(kinds)
    for block in blocks:
        yield block
        if len(block) > 1:
            blocks += block[: len(block) // 2], block[len(block) // 2 :]


def _with(chosen: set[int], block: list[int], rivals: Interference) -> set[int]:
    """Return `chosen` with the block added, and without the rivals that the block displaces."""
    result = set(chosen)
    for product in block:
        if product not in chosen:
            result -= rivals[product]
            result.add(product)
    return result
