"""`unfuse-fma`: split `math.fma` into a multiply and an add."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from xdsl.dialects.arith import AddfOp, MulfOp, SubfOp
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect import PRECISE
from fma_dialect.ir import FMA_OP
from fma_dialect.permission import CONTRACT, flag_set, flags_of
from fma_passes.base import FloatPass
from fma_passes.options import check_choice, check_limit, check_switch, option
from fma_passes.planning.guards import LEVELS, Guard, rounding_error_fmas
from fma_passes.planning.plan import Plan
from fma_passes.planning.rules import Rules
from fma_passes.planning.signs import negation_of
from fma_passes.planning.survey import Survey
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import erase_orphans, float_op, supplant
from fma_passes.rewriting.pattern import PlannedPattern

# The bare product can overflow where the FMA did not, and inf - inf is NaN.
_NO_LONGER_TRUE = flag_set("nnan", "ninf")


class Split(NamedTuple):
    pin: bool
    keeps_a_flag: bool
    """`contract` stays on a pinned multiply, or its strict neighbours would look flagless."""


class SplitFma(PlannedPattern[Split]):
    """Matches a `math.fma`."""

    def __init__(self, plan: Plan[Split], rules: Rules) -> None:
        super().__init__(plan)
        self._rules = rules

    def still_holds(self, op: Operation, step: Split) -> bool:
        return self._rules.refusal(CONTRACT, op, None) is None

    def rewrite(self, op: Operation, step: Split, rewriter: PatternRewriter) -> None:
        flags = flags_of(op) - _NO_LONGER_TRUE
        if step.pin:
            flags -= CONTRACT
        a, b, c = former_operands = list(op.operands)
        minus_a, minus_b, minus_c = map(negation_of, former_operands)
        subtracts_product = not minus_c and (minus_a is None) != (minus_b is None)
        if subtracts_product:
            a, b = minus_a.operands[0] if minus_a else a, minus_b.operands[0] if minus_b else b
        kept = flags_of(op) & CONTRACT if step.keeps_a_flag and not flags else flags
        mul = float_op(MulfOp, (a, b), kept, (op,))
        (product,) = mul.results
        product.name_hint = "product"
        if minus_c:
            # fma(a, b, -c)  =>  a*b - c
            add = float_op(SubfOp, (product, *minus_c.operands), flags, (op,))
        elif subtracts_product:
            # fma(-a, b, c)  =>  c - a*b
            add = float_op(SubfOp, (c, product), flags, (op,))
        else:
            # fma(a, b, c)  =>  a*b + c
            add = float_op(AddfOp, (product, c), flags, (op,))
        if step.pin:
            mul.attributes[PRECISE] = add.attributes[PRECISE] = UnitAttr()
        rewriter.insert(mul, InsertPoint.before(op))
        supplant(op, add, rewriter)
        erase_orphans(former_operands, rewriter)
        self.remarks.append(Remark(Reason.UNFUSED, op, replacement=add))


@dataclass(frozen=True, kw_only=True)
class UnfuseFmaPass(FloatPass):
    """Split math.fma into a multiply and an add or subtract."""

    name = "unfuse-fma"

    guard: str = option("known", "known: keep an FMA that computes a rounding error; off")
    pin: bool = option(
        False, "also drop `contract` and set `fma.precise`, so that nothing fuses the pair again"
    )
    limit: int | None = option(None, "split only the first so many FMAs")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("guard", self.guard, LEVELS)
        check_switch("pin", self.pin)
        check_limit(self.limit)

    def _plan(self, survey: Survey) -> SplitFma:
        rules = self._rules(survey)
        plan: Plan[Split] = Plan()
        guarded = set() if self.guard == "off" else rounding_error_fmas(survey)
        mixed = rules.functions_with_strict_ops() if self.pin else set()
        for fma in survey.named(FMA_OP):
            refusal = rules.refusal(CONTRACT, fma, None)
            if not refusal and fma in guarded:
                refusal = Remark(Reason.GUARD, fma, detail=Guard.ROUNDING_ERROR)
            if not refusal and len(plan.steps) == self.limit:
                refusal = Remark(Reason.LIMIT, fma, detail=str(self.limit))
            if refusal:
                plan.refusals.append(refusal)
            else:
                plan.steps[fma] = Split(self.pin, survey.places[fma.parent].function in mixed)
        return SplitFma(plan, rules)

    def _variants(self) -> Iterator[Self]:
        for variant in super()._variants():
            yield from (variant, replace(variant, pin=True))
