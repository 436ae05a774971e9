"""`lower-fma`: say with fast-math flags what the `fma` dialect said, and remove the dialect.

LLVM merges the rounding of two ops only if both carry `contract` or `reassoc`, so taking those
off keeps an opt-out in force, on tensors and on every back end that obeys the flags.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_dialect import PRECISE, FenceOp
from fma_dialect.permission import HAD_FLAGS
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.policy.barriers import undone_by_back_end
from fma_passes.policy.opt_outs import Lowering, plan_lowering
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import drop_flags
from fma_passes.rewriting.withdrawing import forbid, write_directives


@dataclass(frozen=True)
class LowerOptOuts(RewritePattern):
    """Removes a fence or an `fma.precise`, and takes the flags off the ops that it protects."""

    plan: Plan[Lowering]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (step := self.plan.take(op)) is None:
            return
        write_directives(op, self.plan, rewriter)
        if op.attributes.pop(PRECISE, None) is not None:
            self.plan.rewrites.append(Remark(Reason.LOWERED, op, detail=PRECISE))
            rewriter.notify_op_modified(op)
        if step.drops_record:
            del op.attributes[HAD_FLAGS]
            rewriter.notify_op_modified(op)
        if step.is_fence:
            self.plan.rewrites.append(Remark(Reason.LOWERED, op, detail=FenceOp.name))
            rewriter.replace(op, [], op.operands)
        else:
            (forbid if step.is_precise else drop_flags)(op, step.flags, rewriter)


@dataclass(frozen=True, kw_only=True)
class LowerFmaPass(PlannedPass):
    """Remove fma.fence and fma.precise, leaving upstream ops that LLVM will not fuse."""

    name = "lower-fma"

    def _patterns(self, survey: Survey, plan: Plan[Lowering]) -> list[RewritePattern]:
        return [LowerOptOuts(plan)]

    def _plan(self, survey: Survey) -> Plan[Lowering]:
        plan = plan_lowering(survey)
        plan.notes += undone_by_back_end(survey, "known")
        return plan

    def _kept_apart(self, plan: Plan[Lowering]) -> Iterable[Operation]:
        return plan.steps
