"""Products that cancel against themselves, or against an equal product.

    %t = mulf %a, %splitter
    %d = subf %t, %a
    %high = subf %t, %d

In Veltkamp's split, `t - (t - a)` relies on both `t` being the same rounded number. Fusing uses
the unrounded product in each place, and the rounding error that the split was after is gone.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.fingerprints import Fingerprints, magnitude
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import ADDS, Site
from fma_passes.analysis.signs import negated_operand
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.budget import Budget

Copies: TypeAlias = frozenset[tuple[int, bool]]
"""The copies of the product that a value sums: each site's number, and whether it is negated."""

_IDENTITIES = (Kind.MOVE, Kind.FENCE, Kind.FREEZE)


class _PartialSum(NamedTuple):
    terms: Copies
    maker: Operation
    loop_to_leave: Loop | None
    """The loop within which the value is from an earlier iteration, and so holds other copies."""


def _summands(op: Operation) -> list[tuple[SSAValue | None, bool]]:
    """List the operands that `op` passes on unscaled, each with whether `op` negates it."""
    kind = kind_of(op)
    if kind in ADDS:
        left, right = op.operands
        return [(left, False), (right, kind is Kind.SUB)]
    if kind in MULTIPLY_ADDS:
        return [(None, False), (op.operands[2], False)]
    if kind in _IDENTITIES and len(op.operands) == len(op.results) == 1:
        return [(op.operands[0], False)]
    negated = negated_operand(op)
    return [] if negated is None else [(negated, True)]


def cancelling_adds(
    survey: Survey, flow: ValueFlow, all_sites: list[Site], exact: Fingerprints
) -> Iterator[Operation]:
    """The adds that take in a product whose copies meet with opposite signs."""
    equal: dict[int, list[tuple[Site, bool]]] = defaultdict(list)
    for site in all_sites:
        term = exact.of_product(site.term)
        equal[magnitude(term)].append((site, (term != magnitude(term)) != site.is_subtracted))
    budget = Budget(survey)
    for sites in equal.values():
        if len(sites) > 1:
            budget.start_search(len(sites))
            yield from _Propagation(survey, flow, sites, budget).cancelling_adds()


class _Propagation:
    """Pushes the copies of one product forward through sums, in program order."""

    def __init__(
        self, survey: Survey, flow: ValueFlow, sites: list[tuple[Site, bool]], budget: Budget
    ) -> None:
        self._survey, self._flow, self._budget = survey, flow, budget
        self._entering: dict[Operation, dict[int, Copies]] = defaultdict(dict)
        """For each add that takes in a copy of the product, that copy by operand position."""
        for number, (site, negated) in enumerate(sites):
            self._entering[site.add][site.side] = frozenset({(number, negated)})
        # An add that holds one copy and feeds no other sum need not start the search.
        self._queued = {
            add
            for add, sides in self._entering.items()
            if len(sides) > 1 or _feeds_a_sum(add, flow)
        }
        self._queue = sorted((survey.order[add], add) for add in self._queued)
        self._sums: dict[SSAValue | None, _PartialSum] = {}

    def cancelling_adds(self) -> set[Operation]:
        """The adds whose copy goes on to meet another of the opposite sign."""
        feeding = reachable(self._meetings(), self._makers_of_operands)
        return feeding.keys() & self._entering.keys()

    def _meetings(self) -> Iterator[Operation]:
        last_entry = max(map(self._survey.order.__getitem__, self._entering))
        while self._queue and self._budget.spend():
            position, op = heapq.heappop(self._queue)
            inputs = self._inputs_of(op)
            if len(inputs) == 2 and _cancel(*inputs):
                yield op
            # Once all copies are in one rounded sum, fusing them cannot make them differ.
            if not self._queue and position >= last_entry:
                return
            self._pass_on(op, _two_of_each_sign(frozenset().union(*inputs)))

    def _inputs_of(self, op: Operation) -> list[Copies]:
        entered, inputs = self._entering.get(op, {}), []
        for side, (operand, negates) in enumerate(_summands(op)):
            known = self._sums.get(operand)
            if side in entered:
                inputs.append(entered[side])
            elif known and self._survey.is_outside(op.parent, known.loop_to_leave):
                inputs.append(_signed(known.terms, negates))
            else:
                inputs.append(frozenset())
        return inputs

    def _pass_on(self, op: Operation, terms: Copies) -> None:
        """Note what `op`'s result holds, wherever it is handed, and queue the sums that read it."""
        holders: list[tuple[SSAValue, Loop | None]] = [(result, None) for result in op.results]
        for value, loop in holders:
            if value not in self._sums:
                self._sums[value] = _PartialSum(terms, op, loop)
                for target in self._flow.handed_to(value):
                    holders.append((target, self._survey.loop_to_leave(value, target, loop)))
                self._queue_readers(value, loop)

    def _queue_readers(self, value: SSAValue, loop_to_leave: Loop | None) -> None:
        order = self._survey.order
        for user in (use.operation for use in value.uses):
            if not self._budget.spend():
                return
            is_new = user not in self._queued and user in order
            sees_it = is_new and self._survey.is_outside(user.parent, loop_to_leave)
            if sees_it and value in dict(_summands(user)):
                self._queued.add(user)
                heapq.heappush(self._queue, (order[user], user))

    def _makers_of_operands(self, op: Operation) -> list[Operation]:
        return [self._sums[value].maker for value in op.operands if value in self._sums]


def _feeds_a_sum(add: Operation, flow: ValueFlow) -> bool:
    result = add.results[0]
    for use in result.uses:
        if kind_of(use.operation) in ADDS or _summands(use.operation):
            return True
    return bool(flow.handed_to(result))


def _signed(terms: Copies, negate: bool) -> Copies:
    return frozenset([(site, not negated) for site, negated in terms]) if negate else terms


def _cancel(left: Copies, right: Copies) -> bool:
    return any(a != b and minus_a != minus_b for a, minus_a in left for b, minus_b in right)


def _two_of_each_sign(terms: Copies) -> Copies:
    """Keep two copies of each sign, which is enough to find one apart from any given site."""
    if len(terms) <= 2:
        return terms
    return frozenset(
        term for sign in (False, True) for term in sorted(t for t in terms if t[1] == sign)[:2]
    )
