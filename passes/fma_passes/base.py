"""What the passes share: options, the entry points, and `schedule_space`."""

import gc
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, Self, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)
from xdsl.rewriter import InsertPoint
from xdsl.utils.arg_spec import ArgSpec

from fma_passes.analysis.survey import PlaceOf, Survey
from fma_passes.options import DEFAULT_TYPES, NameList, assumed_flags, chosen_types, option
from fma_passes.policy.directives import plan_directives
from fma_passes.policy.permissions import Permissions, ops_with_flags
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Outcome, Reason, Remark
from fma_passes.rewriting.remembering import remember_flags, remembering_flags
from fma_passes.rewriting.sharing import Replanning
from fma_passes.rewriting.withdrawing import WithdrawPermission


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    A plan is many objects that stay alive, and each collection would also go through all the IR.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True, kw_only=True)
class PlannedPass(ModulePass, ABC):
    """A pass that asks its policy for a plan, and then runs its patterns under xDSL's rewriter."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if check := each.metadata.get("check"):
                check(each.name, getattr(self, each.name))

    @abstractmethod
    def _plan(self, survey: Survey) -> Plan[Any]: ...

    @abstractmethod
    def _patterns(self, survey: Survey, plan: Any) -> list[RewritePattern]:
        """The patterns that carry out a plan of this pass."""

    def _kept_apart(self, plan: Plan[Any]) -> Iterable[Operation]:
        """The ops that no later compiler may fuse, once the plan is carried out."""
        return plan.withdrawals()

    def _whole_plan(self, survey: Survey) -> Plan[Any]:
        plan = self._plan(survey)
        plan_directives(survey, plan, self._kept_apart(plan))
        return plan

    def _out_of_reach(self, survey: Survey) -> Iterator[Remark]:
        """Remarks on what looks like a site to a user but is none to the planner."""
        return iter(())

    def _variants(self) -> Iterator[Self]:
        """Yield the settings that a tuner should try, starting with this one."""
        yield self

    def _max_rounds(self) -> int:
        """Return how often the pass may run.

        It is more than once if one rewrite can enable another.
        """
        return 1

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for remark in self.run(op, explain=False).remarks:
            warnings.warn(f"{self.name}: {remark.message}", stacklevel=1)

    @_collector_paused()
    def run(
        self,
        module: ModuleOp,
        *,
        explain: bool = True,
        place_of: PlaceOf | None = None,
        listener: PatternRewriterListener | None = None,
    ) -> Outcome:
        """Apply the pass, and say whether anything changed and what was decided.

        Without `explain`, which takes time, the only remarks are the warnings. `place_of` gives
        an op's place in the source, for ops whose `location` does not. `listener` hears of each
        change to the IR.
        """
        listener = listener or PatternRewriterListener()
        changed, remarks = self._round(Survey(module, place_of), explain, listener)
        for _ in range(self._max_rounds() - 1 if changed else 0):
            again, later = self._round(Survey(module, place_of), explain, listener)
            if not again:
                break
            rewritten = {remark.op for remark in later if remark.applied}
            remarks = [remark for remark in remarks if remark.applied or remark.op not in rewritten]
            remarks += (remark for remark in later if remark.applied)
        return Outcome(changed, tuple(remarks))

    def _round(
        self, survey: Survey, explain: bool, listener: PatternRewriterListener
    ) -> tuple[bool, list[Remark]]:
        hints = list(self._out_of_reach(survey)) if explain else []
        plan = self._whole_plan(survey)
        changed = self._rewrite(survey, plan, listener)
        guarded = {refusal.op for refusal in plan.refusals if refusal.reason is Reason.GUARD}
        remarks = [hint for hint in hints if hint.op not in guarded]
        decided = (*plan.refusals, *plan.notes, *plan.rewrites)
        remarks += (r for r in decided if explain or r.reason is Reason.NOT_HELD)
        remarks.sort(key=lambda r: (survey.order[r.op], survey.order[r.partner or r.op]))
        return changed, remarks

    def _rewrite(self, survey: Survey, plan: Plan[Any], listener: PatternRewriterListener) -> bool:
        """Run the patterns that carry out the plan, and return whether anything changed."""
        if not plan.steps and not plan.withdrawals():
            return False
        applier, module = self._applier(survey, plan), cast(ModuleOp, survey.root)
        # A new op has no step in the plan, so one sweep is enough.
        walker = PatternRewriteWalker(applier, apply_recursively=False, listener=listener)
        changed = walker.rewrite_module(module)
        # The walker does not visit the module itself, which may carry an opt-out.
        rewriter = PatternRewriter(InsertPoint.at_start(module.body.blocks[0]))
        rewriter.extend_from_listener(listener)
        applier.match_and_rewrite(module, rewriter)
        return changed or rewriter.has_done_action

    def _applier(self, survey: Survey, plan: Plan[Any]) -> RewritePattern:
        patterns = [*self._patterns(survey, plan), WithdrawPermission(plan, plan.withdrawals())]
        return GreedyRewritePatternApplier(remembering_flags(survey, patterns), dce_enabled=False)

    def pattern(self, module: ModuleOp) -> RewritePattern:
        """Return the pass as one pattern, which can run beside others and follows their changes."""
        had_flags = set(ops_with_flags(Survey(module)))

        @_collector_paused()
        def prepare(done: int) -> tuple[Plan[Any], RewritePattern]:
            limit = getattr(self, "limit", None)
            rest = self if limit is None else replace(self, limit=limit - done)  # type: ignore[call-arg]
            survey = Survey(module)
            # Another pattern may have dropped a function's last flag since the last sweep.
            has_flags = ops_with_flags(survey).keys()
            for function in had_flags.intersection(survey.order) - has_flags:
                remember_flags(Survey(function))
            had_flags.clear()
            had_flags.update(has_flags)
            plan = rest._whole_plan(survey)
            return plan, self._applier(survey, plan)

        return Replanning(prepare)

    @classmethod
    def schedule_space(cls, ctx: Context, module_op: ModuleOp) -> tuple[Self, ...]:
        """Return one setting for each different way in which this pass can change the module."""
        survey = Survey(module_op)
        settings: list[Self] = []
        seen = []
        for index, setting in enumerate(cls()._variants()):
            plan = setting._plan(survey)
            # A variant that only takes flags away is no use to a tuner.
            changes = plan.steps or (index == 0 and plan.withdrawals())
            if changes and plan.steps not in seen:
                seen.append(plan.steps)
                settings.append(setting)
        return tuple(settings)

    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        # xDSL's conversion would reject a value without naming the right ones.
        known = [field.name for field in fields(cls)]
        options: dict[str, Any] = {}
        for key, values in spec.normalize_parameter_names().parameters.items():
            if key not in known:
                choices = ", ".join(known) or "none"
                raise ValueError(f"unknown option '{key}'; the options are: {choices}")
            options[key] = values[0] if len(values) == 1 else values or True
        return cls(**options)


@dataclass(frozen=True, kw_only=True)
class FloatPass(PlannedPass, ABC):
    """A pass that changes rounding, and so needs permission."""

    assume: NameList = option(
        "auto",
        "flags that every op is taken to carry: auto, none, fast, or a list",
        lambda _, value: assumed_flags(value),
    )
    types: NameList = option(
        DEFAULT_TYPES, "the element types to rewrite", lambda _, value: chosen_types(value)
    )

    def _permissions(self, survey: Survey) -> Permissions:
        return Permissions(survey, assumed_flags(self.assume), chosen_types(self.types))

    def _variants(self) -> Iterator[Self]:
        yield self
        for name in DEFAULT_TYPES:
            yield replace(self, types=name)
