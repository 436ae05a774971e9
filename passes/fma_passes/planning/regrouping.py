"""Choosing the sums to regroup and the products to distribute."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import ADD, FMA_OP, MUL, SUB, defined_by, op_name
from fma_dialect.permission import flag_set
from fma_passes.planning.carried import carried_values, handed_within
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.fusion import FusionPlanner
from fma_passes.planning.guards import rounding_error_fmas
from fma_passes.planning.plan import Plan
from fma_passes.planning.products import trace
from fma_passes.planning.rules import Rules
from fma_passes.planning.signs import Signs
from fma_passes.planning.sums import SUM_OPS, Sum, Term, flatten
from fma_passes.planning.survey import Loop
from fma_passes.remarks import Reason, Remark

REGROUPING = flag_set("contract", "reassoc", "nsz")
# (x + 1)*y is inf at x = 0 and y = inf, where x*y + y is NaN.
DISTRIBUTING = REGROUPING | flag_set("ninf")
_PROTECTIONS = (Reason.GUARD, Reason.PRECISE, Reason.FENCE, Reason.ROUNDING_MODE)


class Regrouping(NamedTuple):
    old: Sum
    order: tuple[Term, ...]


class Distribution(NamedTuple):
    """(±x ± 1) * y"""

    add: Operation
    x: SSAValue
    minus_x: bool
    minus_one: bool
    y: SSAValue


def distributions(mul: Operation) -> Iterator[Distribution]:
    a, b = mul.operands
    for factor, y in ((a, b), (b, a)):
        add = defined_by(factor, ADD, SUB)
        if add is None or not factor.has_one_use():
            continue
        signed = list(zip(add.operands, (False, op_name(add) == SUB), strict=True))
        for (x, minus_x), (one, subtracted) in (signed, signed[::-1]):
            if (number := uniform_value(one)) in (1, -1):
                yield Distribution(add, x, minus_x, subtracted != (number == -1), y)


class RegroupingPlanner:
    def __init__(self, rules: Rules, guard: str) -> None:
        self._rules, self._survey = rules, rules.survey
        # What `fuse-fma` would do must not be undone.
        fusion = FusionPlanner(rules, guard=guard)
        self._fusions = fusion.plan()
        self._will_fuse = {site.term for f in self._fusions.steps.values() for site in f.sites}
        self._guarded = set(fusion.guarded)
        if guard != "off":
            self._guarded |= rounding_error_fmas(self._survey)
        self._distributed: set[Operation] = set()
        self._signs = Signs()
        self._lateness: dict[Loop, dict[SSAValue, int]] = {}

    def plan(self, limit: int | None) -> Plan[Regrouping | Distribution]:
        plan: Plan[Regrouping | Distribution] = Plan()
        plan.refusals += (r for r in self._fusions.refusals if r.reason in _PROTECTIONS)
        steps: dict[Operation, Regrouping | Distribution] = {}
        steps.update(self._choose_distributions(plan.refusals))
        steps.update(self._worthwhile(self._may_join))
        for op in sorted(steps, key=self._survey.order.__getitem__):
            step = steps[op]
            ops = step.old.rounding_ops if isinstance(step, Regrouping) else [op, step.add]
            if len(plan.steps) == limit:
                plan.refusals.append(Remark(Reason.LIMIT, op, ops[1], detail=str(limit)))
            else:
                plan.steps[op] = step
                plan.replaced.update(ops)
        explained = {refusal.op for refusal in plan.refusals} | steps.keys()
        for root, missed in self._worthwhile(self._is_free):
            ops = missed.old.rounding_ops
            if explained.isdisjoint(ops):
                refusals = (self._rules.refusal(REGROUPING, root, op) for op in ops)
                plan.refusals += [*filter(None, refusals)][:1]
        return plan

    def _choose_distributions(
        self, refusals: list[Remark]
    ) -> Iterator[tuple[Operation, Distribution]]:
        for mul in self._survey.named(MUL):
            for option in distributions(mul):
                add = option.add
                takes_product = (
                    add in self._fusions.replaced and option.x.owner not in self._distributed
                )
                if takes_product or add.parent is not mul.parent:
                    continue
                if not self._guarded.isdisjoint([add, *(site.add for site in trace(mul).sites)]):
                    continue
                if refusal := self._rules.refusal(DISTRIBUTING, mul, add):
                    refusals.append(refusal)
                else:
                    self._distributed.update((mul, add))
                    yield mul, option
                break

    def _is_free(self, op: Operation) -> bool:
        if op in self._guarded or op in self._distributed:
            return False
        if op_name(op) != FMA_OP:
            return True
        # x*y + y stays whole, or a second run would take apart what the first distributed.
        a, b, c = (self._signs.strip(operand)[0] for operand in op.operands)
        return c is not a and c is not b

    def _may_join(self, op: Operation) -> bool:
        return self._is_free(op) and self._rules.refusal(REGROUPING, op, None) is None

    def _worthwhile(
        self, may_join: Callable[[Operation], bool]
    ) -> Iterator[tuple[Operation, Regrouping]]:
        taken: set[Operation] = set()
        for root in reversed(self._survey.named(*SUM_OPS)):
            if root not in taken and may_join(root):
                old = flatten(root, may_join)
                taken.update(old.ops)
                if len(old.terms) > 2 and (order := self._better_order(old)):
                    yield root, Regrouping(old, order)

    def _better_order(self, old: Sum) -> tuple[Term, ...] | None:
        """A chain with fewer ops, or with as many and a shorter way for the carried values."""
        if not any(term.is_product for term in old.terms):
            return None
        lateness = self._lateness_at(old.ops[0])

        def late(term: Term) -> int:
            return max(lateness.get(factor, 0) for factor in term.factors)

        order = sorted(old.terms, key=late)
        # Only a term that is no product starts the chain at no cost. A carried one may start it
        # only if it then still goes into the last op but for other carried ones.
        early = [term for term in order if not late(term)]
        firsts = early if len(early) > 1 else order
        plain = [t for t in firsts if not t.is_product and t.factors[0] not in self._will_fuse]
        products = [term for term in firsts if term.is_product]
        if not plain and not products:
            return None
        first = min(plain or products, key=lambda term: (late(term), term.negated))
        order.remove(first)
        if not plain:
            order.sort(key=lambda term: (late(term), not term.is_product))
        order.insert(0, first)
        ops_saved = sum(op_name(op) == MUL for op in old.ops) - first.is_product
        old_delay = sum(term.depth for term in order if late(term))
        new_delay = sum(len(order) - max(at, 1) for at, term in enumerate(order) if late(term))
        return tuple(order) if (ops_saved, old_delay - new_delay) > (0, 0) else None

    def _lateness_at(self, op: Operation) -> dict[SSAValue, int]:
        """For the values of `op`'s loop that wait for the last iteration, how long they wait."""
        loop = self._survey.places[op.parent].loop
        if loop is None or loop.op is None:
            return {}
        if loop not in self._lateness:
            late = self._lateness[loop] = {c.start: 1 for c in carried_values(loop, self._survey)}
            for each in loop.ops:
                late.update(
                    (to, late[source]) for to, source in handed_within(each) if source in late
                )
                if wait := max((late.get(operand, 0) for operand in each.operands), default=0):
                    late.update(dict.fromkeys(each.results, wait + 1))
        return self._lateness[loop]
