"""The pattern that carries out a plan."""

from abc import ABC, abstractmethod
from typing import Generic

from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from fma_passes.planning.plan import Plan, Step
from fma_passes.rewriting.edits import take_flags


class PlannedPattern(RewritePattern, ABC, Generic[Step]):
    def __init__(self, plan: Plan[Step]) -> None:
        self.plan = plan
        self.remarks = list(plan.refusals)
        self._steps = dict(plan.steps)
        self._withdrawals = plan.withdrawals()

    def still_holds(self, op: Operation, step: Step) -> bool:
        """Other patterns may have changed uses or permissions since the plan was made."""
        return True

    @abstractmethod
    def rewrite(self, op: Operation, step: Step, rewriter: PatternRewriter) -> None: ...

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op in self._steps:
            if self.still_holds(op, step := self._steps.pop(op)):
                self.rewrite(op, step, rewriter)
        elif op in self._withdrawals:
            take_flags(op, self._withdrawals.pop(op), rewriter)

    def carry_out(self) -> bool:
        """Run a fresh plan by itself. It needs no second check, and no walk over the other ops."""
        # Every edit names its own insertion point.
        rewriter = PatternRewriter(InsertPoint.at_end(Block()))
        for op, step in self._steps.items():
            self.rewrite(op, step, rewriter)
        for op, flags in self._withdrawals.items():
            take_flags(op, flags, rewriter)
        return rewriter.has_done_action
