"""A pass's decisions: the rewrites to carry out, and the refusals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from xdsl.ir import Operation

from fma_dialect.permission import (
    CONTRACT,
    NONE,
    common_flags,
    flags_of,
    has_rounding_mode,
    merging_flags,
)
from fma_dialect.vocabulary import Flags
from fma_passes.remarks import Reason, Refusal, Remark

Step = TypeVar("Step")


@dataclass
class Plan(Generic[Step]):
    """The policy's answer for every op of a module. It is settled before any IR changes."""

    limit: int | None = None
    steps: dict[Operation, Step] = field(default_factory=dict)
    """Each rewrite, under the op at which its pattern matches."""
    refusals: list[Refusal] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    """Warnings, and other remarks that decide no site."""
    rewrites: list[Remark] = field(default_factory=list)
    """The remarks in which the patterns report what they have done."""
    ties: list[Sequence[Operation]] = field(default_factory=list)
    """Groups of steps that must be taken together, or not at all."""
    replaced: set[Operation] = field(default_factory=set)
    """The ops that a step replaces.

    An op may be refused with one partner and fused with another.
    """
    never_fused: list[Operation] = field(default_factory=list)
    """Ops that nothing may fuse later, even if they have no partner yet."""
    directives: dict[Operation, list[Operation]] = field(default_factory=dict)
    """The ops to append to the module when an op loses its flags, if that alone is too weak."""
    _counted: list[Operation] = field(default_factory=list)
    """One op of each rewrite that counts towards the limit."""

    def propose(
        self,
        steps: Mapping[Operation, Step],
        replaced: Sequence[Operation],
        partner: Operation | None,
    ) -> None:
        """Add the steps of one rewrite, unless it is past the limit. Call it in program order."""
        if len(self._counted) == self.limit:
            self.refusals += (
                Refusal(Reason.LIMIT, each, partner, detail=str(self.limit), withdraws=CONTRACT)
                for each in replaced
            )
            return
        self._counted.append(next(iter(steps)))
        self.steps.update(steps)
        self.replaced.update(replaced)
        if len(steps) > 1:
            self.ties.append(list(steps))

    def take(self, op: Operation) -> Step | None:
        """Remove and return the step at `op`, so that a walker that comes back finds none."""
        return self.steps.pop(op, None)

    def count_done(self) -> int:
        """How much of the limit the patterns have used."""
        return len({remark.op for remark in self.rewrites}.intersection(self._counted))

    def withdrawals(self) -> dict[Operation, Flags]:
        """The flags to take off ops so that the refusals hold downstream."""
        staying = (op for op in self.never_fused if op not in self.replaced)
        taken = {op: merging_flags(op) for op in staying if flags_of(op) & merging_flags(op)}
        for refusal in self.refusals:
            op, partner, flags = refusal.op, refusal.partner, refusal.withdraws
            if not flags or partner is None or op in self.replaced:
                continue
            # An `fmuladd` is its own partner, and needs no flag to fuse.
            is_open = op is partner and not has_rounding_mode(op)
            if is_open or (op is not partner and common_flags((op, partner)) >= CONTRACT):
                taken[op] = taken.get(op, NONE) | flags
        return taken
