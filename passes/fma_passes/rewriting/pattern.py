"""The pattern that carries out a plan."""

from abc import ABC, abstractmethod
from typing import Generic

from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from fma_passes.planning.plan import Plan, Step
from fma_passes.rewriting.edits import take_flags


class PlannedPattern(RewritePattern, ABC, Generic[Step]):
    """Other patterns may run between planning and matching, so `rewrite` checks its step again."""

    def __init__(self, plan: Plan[Step]) -> None:
        self.plan = plan
        self.remarks = list(plan.refusals)
        self._steps = dict(plan.steps)
        self._withdrawals = plan.withdrawals()

    @abstractmethod
    def rewrite(self, op: Operation, step: Step, rewriter: PatternRewriter) -> None: ...

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op in self._steps:
            self.rewrite(op, self._steps.pop(op), rewriter)
        elif op in self._withdrawals:
            take_flags(op, self._withdrawals.pop(op), rewriter)

    def carry_out(self) -> bool:
        """Visit the planned ops alone, where xDSL's walker would visit every op twice."""
        # Every edit names its own insertion point.
        rewriter = PatternRewriter(InsertPoint.at_end(Block()))
        for op in [*self._steps, *self._withdrawals]:
            self.match_and_rewrite(op, rewriter)
        return rewriter.has_done_action
