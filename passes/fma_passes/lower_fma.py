"""`lower-fma`: say with fast-math flags what the `fma` dialect said, and remove the dialect.

LLVM merges the rounding of two ops only if both carry `contract` or `reassoc`, so taking those
off keeps an opt-out in force, on tensors and on every back end that obeys the flags.
"""

from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect import PRECISE, FenceOp
from fma_dialect.ir import children, op_name
from fma_dialect.permission import FUSING
from fma_dialect.vocabulary import has_hidden_body
from fma_passes.analysis.products import exact_source
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.planning.plan import Plan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import take_flags
from fma_passes.rewriting.pattern import PlannedPattern, forbid

FENCE = FenceOp.name


class LowerOptOuts(PlannedPattern[None]):
    """Matches a fence, or an op that carries `fma.precise`."""

    def __init__(self, survey: Survey) -> None:
        marked = (op for op in survey.order if PRECISE in op.attributes or op_name(op) == FENCE)
        super().__init__(Plan(steps=dict.fromkeys(marked)))
        self._seen_behind: set[SSAValue] = set()
        self._seen_ahead: set[SSAValue] = set()
        self._seen_inside: set[Operation] = set()

    def rewrite(self, op: Operation, step: None, rewriter: PatternRewriter) -> None:
        inside = self._inside(op)
        if (source := exact_source(op)) is not None:
            for neighbour in self._producers(source) + self._consumers(op):
                take_flags(neighbour, FUSING, rewriter)
        if op_name(op) == FENCE:
            self.remarks.append(Remark(Reason.LOWERED, op, detail=FENCE))
            rewriter.replace(op, [], op.operands)
            return
        # Splitting an `fmuladd` would copy its mark, and take it out of the walk.
        for marked in (each for each in inside if each.attributes.pop(PRECISE, None) is not None):
            self.remarks.append(Remark(Reason.LOWERED, marked, detail=PRECISE))
            rewriter.notify_op_modified(marked)
        for each in inside:
            if each.parent is not None:
                forbid(each, FUSING, rewriter)

    def _inside(self, op: Operation) -> list[Operation]:
        found = [] if op in self._seen_inside else [op]
        for each in found:
            if not has_hidden_body(each):
                found += children(each)
        self._seen_inside.update(found)
        return found

    def _producers(self, value: SSAValue | None) -> list[Operation]:
        """The exact ops behind `value`, and the op behind them."""
        found = []
        while isinstance(value, OpResult) and value not in self._seen_behind:
            self._seen_behind.add(value)
            found.append(value.op)
            value = exact_source(value.op)
        return found

    def _consumers(self, op: Operation) -> list[Operation]:
        """The ops that read `op`'s result, directly or through exact ops."""
        found = []
        pending: list[SSAValue] = list(op.results)
        while pending:
            value = pending.pop()
            if value not in self._seen_ahead:
                self._seen_ahead.add(value)
                users = [use.operation for use in value.uses]
                found += users
                pending += (user.results[0] for user in users if exact_source(user) is value)
        return found


@dataclass(frozen=True, kw_only=True)
class LowerFmaPass(PlannedPass):
    """Remove fma.fence and fma.precise, leaving upstream ops that LLVM will not fuse."""

    name = "lower-fma"

    def _plan(self, survey: Survey) -> LowerOptOuts:
        return LowerOptOuts(survey)
