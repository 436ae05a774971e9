"""Choosing the sums to regroup and the products to distribute.

    %p = mulf %a, %b        %q = mulf %c, %d
    %s = addf %p, %q        %r = addf %s, %e

`fuse-fma` alone leaves a multiply, an FMA and an add. As `(%e + %p) + %q` it is two FMAs.

A sum is flattened into its terms, and put together again as one chain, in which each product goes
into an FMA. Only a product at the start of the chain needs a multiply, so a plain term starts it
where there is one. Terms that wait for a loop's last iteration join last, to hold the next one up
the least. The new order is taken only if it has fewer ops, or as many and less of that delay.

Sums and products that a guard protects stay, and so does a product that `fuse-fma` can remove.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from fma_dialect.permission import flag_set
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.loops import Dependency, Loop, ready_times
from fma_passes.analysis.products import trace
from fma_passes.analysis.signs import Signs, negated_operand
from fma_passes.analysis.sums import (
    MULTIPLY_ADDS,
    SUM_OPS,
    Distribution,
    Sum,
    Term,
    distributions,
    flatten,
)
from fma_passes.guards import EQUAL_EXPRESSIONS
from fma_passes.policy.fusion import FusionPlanner
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.plan import Plan
from fma_passes.policy.reductions import Reductions
from fma_passes.remarks import OPT_OUTS, Reason, Refusal

REGROUPING = flag_set("contract", "reassoc", "nsz")
# (x + 1)*y is inf at x = 0 and y = inf, where x*y + y is NaN.
DISTRIBUTING = REGROUPING | flag_set("ninf")
_PROTECTIONS = (*OPT_OUTS, Reason.GUARD)


class Regrouping(NamedTuple):
    """A sum, and the order in which its terms are to join."""

    old: Sum
    order: tuple[Term, ...]


class RegroupingPlanner:
    """Makes the plan of `reassociate-fma`."""

    def __init__(self, permissions: Permissions, guard: str) -> None:
        self._permissions, self._survey = permissions, permissions.survey
        # What `fuse-fma` would do must not be undone.
        fusion = FusionPlanner(permissions, guard=guard)
        self._fusions = fusion.plan()
        self._will_fuse = {fusion.site.term for fusion in self._fusions.steps.values()}
        self._reductions = Reductions(self._survey)
        self._guards = fusion.guards
        # Equal adds may be parts of different sums, so regrouping could round them differently.
        self._guarded = {
            *fusion.guarded,
            *(add for each in fusion.guards.equal_sums() for add in each.adds),
            *fusion.guards.rounding_error_fmas(),
        }
        self._distributed: set[Operation] = set()
        self._signs = Signs()
        self._lateness: dict[Loop, dict[SSAValue, int]] = {}

    def plan(self, limit: int | None) -> Plan[Regrouping | Distribution]:
        plan: Plan[Regrouping | Distribution] = Plan(limit)
        plan.refusals += (r for r in self._fusions.refusals if r.reason in _PROTECTIONS)
        steps: dict[Operation, Regrouping | Distribution] = {}
        chosen = dict(self._choose_distributions(plan.refusals))
        held = self._guards.held_by_equal_expressions(Kind.MUL, [[mul] for mul in chosen])
        for mul, option in chosen.items():
            if mul in held:
                plan.refusals.append(EQUAL_EXPRESSIONS.refusal(mul, option.add))
            else:
                steps[mul] = option
        steps.update(self._worthwhile(self._may_join))
        for op in sorted(steps, key=self._survey.order.__getitem__):
            step = steps[op]
            ops = step.old.rounding_ops if isinstance(step, Regrouping) else [op, step.add]
            plan.propose({op: step}, [op], ops[1])
            if op in plan.steps:
                plan.replaced.update(ops)
        explained = {refusal.op for refusal in plan.refusals} | steps.keys()
        for root, missed in self._worthwhile(self._is_free):
            ops = missed.old.rounding_ops
            if explained.isdisjoint(ops):
                refusals = (self._permissions.refusal(REGROUPING, root, op) for op in ops)
                plan.refusals += [*filter(None, refusals)][:1]
        return plan

    def _choose_distributions(
        self, refusals: list[Refusal]
    ) -> Iterator[tuple[Operation, Distribution]]:
        for mul in self._survey.of_kind(Kind.MUL):
            for option in () if negated_operand(mul) else distributions(mul):
                add = option.add
                takes_product = (
                    add in self._fusions.replaced and option.x.owner not in self._distributed
                )
                if takes_product or not self._share_a_loop(add, mul):
                    continue
                if guard := self._guards.on_result(mul):
                    refusals.append(guard.refusal(mul, add))
                    break
                if not self._guarded.isdisjoint([add, *(site.add for site in trace(mul).sites)]):
                    continue
                if refusal := self._permissions.refusal(DISTRIBUTING, mul, add):
                    refusals.append(refusal)
                else:
                    self._distributed.update((mul, add))
                    yield mul, option
                break

    def _share_a_loop(self, first: Operation, second: Operation) -> bool:
        """Whether both ops are in the same loop, or in none, so that merging them is safe.

        Merging any other pair would move an op across a loop.
        """
        scopes = self._survey.scopes
        return first.parent is second.parent or scopes.get(first.parent) == scopes[second.parent]

    def _is_free(self, op: Operation) -> bool:
        if op in self._guarded or op in self._distributed:
            return False
        if self._guards.on_result(op):
            return False
        if kind_of(op) not in MULTIPLY_ADDS:
            return True
        # x*y + y stays whole, or a second run would take apart what the first distributed.
        a, b, c = (self._signs.strip(operand)[0] for operand in op.operands)
        return c is not a and c is not b

    def _may_join(self, op: Operation) -> bool:
        return self._is_free(op) and self._permissions.refusal(REGROUPING, op, None) is None

    def _worthwhile(
        self, may_join: Callable[[Operation], bool]
    ) -> Iterator[tuple[Operation, Regrouping]]:
        taken: set[Operation] = set()

        def joins(root: Operation, op: Operation) -> bool:
            # Blocks may be written in any order, so a part of the sum may have been a root already.
            return op not in taken and self._share_a_loop(op, root) and may_join(op)

        for root in reversed(self._survey.of_kind(*SUM_OPS)):
            if root not in taken and not negated_operand(root) and may_join(root):
                old = flatten(root, partial(joins, root))
                taken.update(old.ops)
                if len(old.terms) > 2 and (order := self._better_order(old)):
                    yield root, Regrouping(old, order)

    def _better_order(self, old: Sum) -> tuple[Term, ...] | None:
        """Find an order of terms with fewer ops, or as many and a shorter carried path."""
        if not any(term.is_product for term in old.terms):
            return None
        lateness = self._lateness_at(old.ops[0])
        late = {term: max(lateness.get(each, 0) for each in term.factors) for term in old.terms}
        carried = [term for term in old.terms if late[term]]
        # A vectoriser still knows a reduction only if its running sum joins last, by a plain add.
        if old.ops[0] in self._reductions and len(carried) > 1:
            return None
        if (chain := self._chain(old.terms, late)) is None:
            return None
        multiplies = sum(kind_of(op) is Kind.MUL for op in old.rounding_ops)
        old_cost = multiplies, sum(term.depth for term in carried)
        # The first two terms pass through every op of the chain, and each later one through fewer.
        delay = sum(len(chain) - max(at, 1) for at, term in enumerate(chain) if late[term])
        return chain if (chain[0].is_product, delay) < old_cost else None

    def _chain(self, terms: Sequence[Term], late: dict[Term, int]) -> tuple[Term, ...] | None:
        """The terms in the order in which they are to join: the earliest first."""
        order = sorted(terms, key=late.__getitem__)
        early = [term for term in order if not late[term]]
        # A carried term may start the chain only if it would be one of the first two anyway.
        starters = early if len(early) > 1 else order
        plain = [t for t in starters if not t.is_product and t.factors not in self._will_fuse]
        starters = plain or [term for term in starters if term.is_product]
        if not starters:
            return None
        first = min(starters, key=lambda term: (late[term], term.negated))
        order.remove(first)
        if first.is_product:  # Its multiply must not meet a plain add, or `fuse-fma` would fuse it.
            order.sort(key=lambda term: (late[term], not term.is_product))
        return first, *order

    def _lateness_at(self, op: Operation) -> dict[SSAValue, int]:
        """Return how long each value of `op`'s loop waits for the iteration before, if it does."""
        loop = self._survey.loop_around(op)
        if loop is None:
            return {}
        if loop not in self._lateness:
            starts = {carry.start: 1 for carry in loop.recurrences}
            self._lateness[loop] = ready_times(loop.dependencies, starts, _one_later)
        return self._lateness[loop]


def _one_later(step: Dependency, times: list[int]) -> int:
    return max(times) + (step.op is not None) if any(times) else 0
