"""`protect-fma`: make the guards and opt-outs hold under a back end that ignores flags.

XLA, and IREE on CPUs, fuse any multiply that an add reads. They cannot fuse through a select, and
cannot remove this one, since it changes a NaN's payload.
"""

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import meaning_of
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.guards import LEVELS
from fma_passes.options import choice_option
from fma_passes.policy.barriers import Barrier, needed_barriers, writer_for
from fma_passes.policy.opt_outs import beyond_any_mark
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark

_NO_BARRIER = (
    "no barrier can be written before this {}, so a back end may fuse it; run protect-fma on "
    "StableHLO or arith, with static shapes or scalars"
)


@dataclass(frozen=True)
class WriteBarriers(RewritePattern):
    """Puts a barrier before an op that must not take a product unrounded."""

    plan: Plan[Barrier]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (step := self.plan.take(op)) is None:
            return
        # p + c  =>  select(p == p, p, NaN) + c
        floats, held = meaning_of(writer_for(op)).floats, dict[SSAValue, SSAValue]()
        for position in step.operands:
            if (value := op.operands[position]) not in held:
                if not (ops := floats.barrier(value)):
                    detail = _NO_BARRIER.format(op_name(op))
                    self.plan.notes.append(Remark(Reason.NOT_HELD, op, detail=detail))
                    return
                for each in ops:
                    each.location = op.location
                rewriter.insert(ops, InsertPoint.before(op))
                held[value] = ops[-1].results[0]
            op.operands[position] = held[value]
        rewriter.notify_op_modified(op)
        self.plan.rewrites.append(Remark(Reason.PROTECTED, op, detail=step.why))


@dataclass(frozen=True, kw_only=True)
class ProtectFmaPass(PlannedPass):
    """Put a barrier at each guarded or opted-out site, for a back end that ignores flags."""

    name = "protect-fma"

    guard: str = choice_option(LEVELS, "as for fuse-fma: known, products, decisions or off")

    def _patterns(self, survey: Survey, plan: Plan[Barrier]) -> list[RewritePattern]:
        return [WriteBarriers(plan)]

    def _plan(self, survey: Survey) -> Plan[Barrier]:
        return Plan(steps=needed_barriers(survey, self.guard), notes=beyond_any_mark(survey))
