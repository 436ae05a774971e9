"""`convert-fma-to-vector`: give xDSL's x86 back end the `vector.fma` that it knows.

This is no part of `fuse-fma`, because LLVM may split a `vector.fma` and round twice.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import VectorType
from xdsl.dialects.vector import FMAOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_dialect.ir import op_name
from fma_dialect.permission import has_rounding_mode, is_precise
from fma_dialect.vocabulary import Kind, is_in_arith
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Refusal, Remark
from fma_passes.rewriting.edits import discardable_attributes, replace_op


def _refusal(fma: Operation) -> Refusal | None:
    if is_precise(fma):
        return Refusal(Reason.PRECISE, fma)
    if has_rounding_mode(fma):
        return Refusal(Reason.ROUNDING_MODE, fma)
    if not isinstance(fma.result_types[0], VectorType):
        return Refusal(
            Reason.UNSUPPORTED, fma, detail="vector.fma takes only vectors; vectorise first"
        )
    return None


@dataclass(frozen=True)
class ToVectorFma(RewritePattern):
    """Replaces a `math.fma` on vectors by a `vector.fma`."""

    plan: Plan[None]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op not in self.plan.steps:
            return
        new = FMAOp(*op.operands)
        new.attributes, new.location = discardable_attributes([op]), op.location
        replace_op(op, new, rewriter)
        self.plan.rewrites.append(Remark(Reason.LOWERED, op, detail=op_name(op), replacement=new))


@dataclass(frozen=True, kw_only=True)
class ConvertFmaToVectorPass(PlannedPass):
    """Turn math.fma on vectors into vector.fma, for xDSL's x86 back end."""

    name = "convert-fma-to-vector"

    def _patterns(self, survey: Survey, plan: Plan[None]) -> list[RewritePattern]:
        return [ToVectorFma(plan)]

    def _plan(self, survey: Survey) -> Plan[None]:
        plan: Plan[None] = Plan()
        for fma in filter(is_in_arith, survey.of_kind(Kind.FMA)):
            if refusal := _refusal(fma):
                plan.refusals.append(refusal)
            else:
                plan.steps[fma] = None
        return plan
