"""A pass's decisions: the rewrites to carry out, and the refusals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from xdsl.ir import Operation

from fma_dialect.permission import (
    APPROXIMATING,
    CONTRACT,
    FUSING,
    NONE,
    common_flags,
    flags_of,
    has_rounding_mode,
)
from fma_dialect.vocabulary import Flags, Kind, kind_of
from fma_passes.remarks import Reason, Remark

Step = TypeVar("Step")

# LLVM fuses any pair that still carries `contract`, and folds an idiom away under `reassoc`.
_WITHDRAWN = {
    Reason.PRECISE: FUSING,
    Reason.FENCE: FUSING,
    Reason.ROUNDING_MODE: FUSING,
    Reason.GUARD: FUSING,
    Reason.TYPE: CONTRACT,
    Reason.LIMIT: CONTRACT,
    Reason.NO_NATIVE_FMA: CONTRACT,
    Reason.SLOWER: CONTRACT,
    Reason.NO_GAIN: CONTRACT,
    Reason.COPY: CONTRACT,
}


@dataclass
class Plan(Generic[Step]):
    """All that a pass will do and will not, settled before any IR changes."""

    limit: int | None = None
    steps: dict[Operation, Step] = field(default_factory=dict)
    """Each rewrite, under the op at which its pattern matches."""
    refusals: list[Remark] = field(default_factory=list)
    replaced: set[Operation] = field(default_factory=set)
    """Ops that a step replaces. One may be refused with one partner and fused with another."""
    never_fused: list[Operation] = field(default_factory=list)
    """Ops that nothing may fuse later, even if they have no partner yet."""

    def propose(
        self, op: Operation, step: Step, replaced: Sequence[Operation], partner: Operation | None
    ) -> None:
        """Take the step unless it is past the limit. Planners call this in program order."""
        if len(self.steps) == self.limit:
            detail = str(self.limit)
            self.refusals += (
                Remark(Reason.LIMIT, each, partner, None, detail) for each in replaced
            )
        else:
            self.steps[op] = step
            self.replaced.update(replaced)

    def withdrawals(self) -> dict[Operation, Flags]:
        """The flags to take off ops so that the refusals hold downstream."""
        taken = {op: FUSING for op in self.never_fused if flags_of(op) & FUSING}
        for refusal in self.refusals:
            op, partner = refusal.op, refusal.partner
            if refusal.reason not in _WITHDRAWN or partner is None or op in self.replaced:
                continue
            if kind_of(op) is Kind.DIV and _WITHDRAWN[refusal.reason] == FUSING:
                # The root keeps its flags, so `auto` does not take the function for flagless.
                if flags_of(op) & (FUSING | APPROXIMATING) and flags_of(partner):
                    taken[op] = FUSING | APPROXIMATING
                continue
            # An `fmuladd` is its own partner, and needs no flag to fuse.
            is_open = op is partner and not has_rounding_mode(op)
            if is_open or (op is not partner and common_flags((op, partner)) >= CONTRACT):
                taken[op] = taken.get(op, NONE) | _WITHDRAWN[refusal.reason]
        return taken
