"""Products that cancel against themselves, or against an equal product.

In Veltkamp's split, `t - (t - a)` relies on both `t` being the same rounded number. Fusing uses
the unrounded product in each place, and the rounding error that the split was after is gone.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import ADD, FENCE, FMA_OP, NEG, SUB, defined_by, op_name, operands_of
from fma_passes.planning.guards.budget import Budget
from fma_passes.planning.guards.fingerprints import Fingerprints, magnitude
from fma_passes.planning.guards.flow import PARENTHESES
from fma_passes.planning.products import MOVES, Site
from fma_passes.planning.survey import Survey

Terms: TypeAlias = frozenset[tuple[int, bool]]
"""The copies of the product that a value sums: each site's number, and whether it is negated."""

# For each op that passes a term on unscaled: the operands that do, and whether they negate it.
_SUMMANDS: dict[str, dict[int, bool]] = {
    ADD: {0: False, 1: False},
    SUB: {0: False, 1: True},
    NEG: {0: True},
    FMA_OP: {2: False},
    **{name: {0: False} for name in (*MOVES, FENCE, *PARENTHESES)},
}


def cancelling_adds(
    survey: Survey, all_sites: list[Site], exact: Fingerprints
) -> Iterator[Operation]:
    """The adds that take in a product whose copies meet with opposite signs."""
    equal: dict[int, list[tuple[Site, bool]]] = defaultdict(list)
    products_at = Counter(site.add for site in all_sites)
    for site in all_sites:
        if _can_meet_another(site, products_at):
            term = exact.of(site.term)
            is_subtracted = _SUMMANDS[op_name(site.add)][site.side]
            equal[magnitude(term)].append((site, (term != magnitude(term)) != is_subtracted))
    budget = Budget(len(survey.order))
    for sites in equal.values():
        if len(sites) > 1:
            budget.start_search(len(sites))
            yield from _follow(survey, sites, budget)


def _can_meet_another(site: Site, products_at: Counter[Operation]) -> bool:
    """Whether a sum goes into or out of the site's add. Most have neither, and need no search."""
    if products_at[site.add] > 1 or defined_by(site.other, *_SUMMANDS):
        return True
    (result,) = site.add.results
    return any(op_name(use.operation) in _SUMMANDS for use in result.uses)


def _follow(survey: Survey, sites: list[tuple[Site, bool]], budget: Budget) -> set[Operation]:
    """Push the copies forward through sums, in program order, to the adds where they cancel."""
    entering: dict[Operation, dict[int, Terms]] = defaultdict(dict)
    for number, (site, negated) in enumerate(sites):
        entering[site.add][site.side] = frozenset({(number, negated)})
    queued = set(entering)
    queue = sorted((survey.order[add], add) for add in queued)
    summed: dict[SSAValue, Terms] = {}
    meetings = []
    while queue and budget.spend():
        _, op = heapq.heappop(queue)
        operands, entered = operands_of(op), entering.get(op, {})
        inputs = [
            entered.get(side) or _signed(summed.get(operands[side]), negates)
            for side, negates in _SUMMANDS[op_name(op)].items()
        ]
        if len(inputs) == 2 and all(inputs) and _cancel(*inputs):
            meetings.append(op)
        (result,) = op.results
        summed[result] = _few(frozenset().union(*inputs))
        # Once all copies are in one rounded sum, fusing them cannot make them differ.
        if not queue:
            break
        for use in result.uses:
            user = use.operation
            if not budget.spend():
                break
            passes_on = use.index in _SUMMANDS.get(op_name(user), ()) and len(user.results) == 1
            if passes_on and user not in queued and user in survey.order:
                queued.add(user)
                heapq.heappush(queue, (survey.order[user], user))
    return _feeding(meetings, summed) & entering.keys()


def _signed(terms: Terms | None, negate: bool) -> Terms:
    if terms and negate:
        return frozenset([(site, not negated) for site, negated in terms])
    return terms or frozenset()


def _cancel(left: Terms, right: Terms) -> bool:
    return any(a != b and minus_a != minus_b for a, minus_a in left for b, minus_b in right)


def _few(terms: Terms) -> Terms:
    """Two sites of each sign are enough to find one that differs from any given site."""
    if len(terms) <= 2:
        return terms
    return frozenset(
        term for sign in (False, True) for term in sorted(t for t in terms if t[1] == sign)[:2]
    )


def _feeding(meetings: list[Operation], summed: dict[SSAValue, Terms]) -> set[Operation]:
    found, pending = set(meetings), list(meetings)
    while pending:
        for operand in pending.pop().operands:
            owner = operand.owner
            if operand in summed and isinstance(owner, Operation) and owner not in found:
                found.add(owner)
                pending.append(owner)
    return found
