"""The rules that refuse one site, whatever is chosen for the others.

    %p = mulf %a, %b
    for ... { %s = addf %p, %x }

Fused, the multiply would be repeated in every iteration. So the rule on loops refuses this site.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr, VectorType
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import element_type, op_name
from fma_dialect.permission import CONTRACT, FUSING, IN_HEADER, UNSEEN_COPY, flags_of
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.constants import absorbs_sign
from fma_passes.analysis.contractions import is_contraction
from fma_passes.analysis.products import Site, factors_of
from fma_passes.cost.targets import Target
from fma_passes.guards import Guards, Objection
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.reductions import Reductions
from fma_passes.remarks import Reason, Refusal


class Candidate(NamedTuple):
    """A multiply and an add that might be fused."""

    add: Operation
    mul: Operation
    site: Site
    twin: Site | None
    """The add's other operand, if that comes from the same multiply."""
    target: Target | None

    @property
    def is_packed(self) -> bool:
        """Whether the add takes different lanes of one multiply, as a vectoriser packs them."""
        if kind_of(self.add) is Kind.REDUCE:
            return True
        return self.twin is not None and self.twin.view.relayouts != self.site.view.relayouts


@dataclass
class SiteRules:
    """Gives the first reason why a multiply may not be fused into an add."""

    permissions: Permissions
    guards: Guards
    guarded: Mapping[Operation, Objection]
    may_keep_multiplies: bool
    fuses_contractions: bool
    fuses_in_headers: bool
    barred: set[tuple[Operation, int]] = field(default_factory=set)
    """The operands, as add and side, that are refused so that equal adds take the same product."""

    def __post_init__(self) -> None:
        self._reductions = Reductions(self.permissions.survey)
        self._rules: tuple[Callable[[Candidate], Refusal | None], ...] = (
            _opt_out_between,
            self._permission,
            self._loop,
            _both_operands,
            self._guard,
            self._packed,
            self._barred,
            self._contraction,
            self._reduction,
            _no_native_fma,
            self._unseen_copy,
            _modifier_cost,
        )

    def refusal(self, candidate: Candidate) -> Refusal | None:
        for rule in self._rules:
            if refusal := rule(candidate):
                return refusal
        return None

    def _permission(self, each: Candidate) -> Refusal | None:
        refusal = self.permissions.refusal(CONTRACT, each.add, each.mul)
        # If a guarded add has `contract` and its multiply does not, AArch64's back end still fuses
        # them. So this rule lets the site through to `_guard`, whose refusal takes the flag off.
        # It does the same under guard=decisions, where advice to add a flag would not help.
        if refusal and refusal.reason is Reason.FLAGS:
            is_open = each.add in self.guarded and flags_of(each.add) >= CONTRACT
            return None if is_open or self.guards.decides(each.add) else refusal
        return refusal

    def _loop(self, each: Candidate) -> Refusal | None:
        # A guard goes first, since LLVM would fuse the pair once the loop is unrolled.
        if self.permissions.survey.repeats_more(each.add, each.mul):
            return self._guard(each) or Refusal(Reason.LOOP, each.add, each.mul)
        return None

    def _guard(self, each: Candidate) -> Refusal | None:
        guard = self.guarded.get(each.add)
        return guard.refusal(each.add, each.mul) if guard else None

    def _packed(self, each: Candidate) -> Refusal | None:
        if each.is_packed and not self.may_keep_multiplies:
            return Refusal(Reason.PACKED, each.add, each.mul)
        return None

    def _barred(self, each: Candidate) -> Refusal | None:
        if (each.add, each.site.side) in self.barred:
            return Refusal(Reason.RIVAL, each.add, each.mul)
        return None

    def _contraction(self, each: Candidate) -> Refusal | None:
        if not self.fuses_contractions and is_contraction(each.add, each.mul):
            return Refusal(Reason.CONTRACTION, each.add, each.mul)
        return None

    def _unseen_copy(self, each: Candidate) -> Refusal | None:
        attributes = each.add.attributes
        if IN_HEADER in attributes and not self.fuses_in_headers:
            return Refusal(Reason.HEADER, each.add, each.mul, withdraws=CONTRACT)
        if isinstance(why := attributes.get(UNSEEN_COPY), StringAttr):
            return Refusal(Reason.COPY, each.add, each.mul, detail=why.data, withdraws=CONTRACT)
        return None

    def _reduction(self, each: Candidate) -> Refusal | None:
        if each.add in self._reductions:
            return Refusal(Reason.REDUCTION, each.add, each.mul)
        return None


def _opt_out_between(each: Candidate) -> Refusal | None:
    if (op := each.site.view.opt_out) is None:
        return None
    if kind_of(op) is Kind.FENCE:
        return Refusal(Reason.FENCE, each.add, each.mul, op, op_name(op), withdraws=FUSING)
    return Refusal(Reason.PRECISE, each.add, each.mul, op, PRECISE, withdraws=FUSING)


def _both_operands(each: Candidate) -> Refusal | None:
    if each.twin and not each.is_packed:
        return Refusal(Reason.BOTH_OPERANDS, each.add, each.mul)
    return None


def _no_native_fma(each: Candidate) -> Refusal | None:
    target, type_name = each.target, element_type(each.mul.result_types[0]).name
    if target is None or type_name in target.fma_types:
        return None
    in_vectors = type_name in target.vector_fma_types
    if in_vectors and isinstance(each.add.result_types[0], VectorType):
        return None
    detail = f"{target.name} has no FMA instruction for {'scalar ' * in_vectors}{type_name}"
    return Refusal(Reason.NO_NATIVE_FMA, each.add, each.mul, detail=detail, withdraws=CONTRACT)


def _modifier_cost(each: Candidate) -> Refusal | None:
    if (target := each.target) is None:
        return None
    view, factors = each.site.view, factors_of(each.mul)
    moves_lanes = not all(relayout.is_free for relayout in view.relayouts)
    costly = (view.absolute and not target.free_abs) or (moves_lanes and not target.free_swizzles)
    # One abs or swizzle of the product becomes two, unless a factor is constant or repeated.
    if costly and len({factor for factor in factors if not absorbs_sign(factor)}) == 2:
        return Refusal(Reason.MODIFIER_COST, each.add, each.mul, detail=target.name)
    return None
