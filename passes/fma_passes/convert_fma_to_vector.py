"""`convert-fma-to-vector`: give xDSL's x86 back end the `vector.fma` that it knows.

This is no part of `fuse-fma`, because LLVM may split a `vector.fma` and round twice.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import VectorType
from xdsl.dialects.vector import FMAOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.ir import op_name
from fma_dialect.permission import has_rounding_mode, is_precise
from fma_dialect.vocabulary import Kind, is_in_arith
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import discardable_attributes, replace_keeping_result
from fma_passes.rewriting.pattern import PlannedPattern


def _refusal(fma: Operation) -> Remark | None:
    if is_precise(fma):
        return Remark(Reason.PRECISE, fma)
    if has_rounding_mode(fma):
        return Remark(Reason.ROUNDING_MODE, fma)
    if not isinstance(fma.result_types[0], VectorType):
        return Remark(
            Reason.UNSUPPORTED, fma, detail="vector.fma takes only vectors; vectorise first"
        )
    return None


class ToVectorFma(PlannedPattern[None]):
    """Matches a `math.fma` on vectors."""

    def still_holds(self, op: Operation, step: None) -> bool:
        return _refusal(op) is None

    def rewrite(self, op: Operation, step: None, rewriter: PatternRewriter) -> None:
        new = FMAOp(*op.operands)
        new.attributes, new.location = discardable_attributes([op]), op.location
        replace_keeping_result(op, new, rewriter)
        self.remarks.append(Remark(Reason.LOWERED, op, detail=op_name(op), replacement=new))


@dataclass(frozen=True, kw_only=True)
class ConvertFmaToVectorPass(PlannedPass):
    """Turn math.fma on vectors into vector.fma, for xDSL's x86 back end."""

    name = "convert-fma-to-vector"

    def _plan(self, survey: Survey) -> ToVectorFma:
        plan: Plan[None] = Plan()
        for fma in filter(is_in_arith, survey.of_kind(Kind.FMA)):
            if refusal := _refusal(fma):
                plan.refusals.append(refusal)
            else:
                plan.steps[fma] = None
        return ToVectorFma(plan)
