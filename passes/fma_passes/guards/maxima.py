"""A product that meets a maximum over itself.

    %p = mulf %x, %s
    %m = maximumf %p, %others
    %d = subf %p, %m

Softmax relies on `x*s - max(x*s)` being 0 for the largest x. Fused, it is the product's rounding
error, which for a large product is enough to make `exp` overflow. A minimum is the same case.
The maximum may be taken in another op or loop, so shapes and indices are ignored here.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.vocabulary import Kind, access_of, defined_by, kind_of, meaning_of
from fma_passes.analysis.fingerprints import PRIME, Fingerprints
from fma_passes.analysis.products import ADDS, Site
from fma_passes.analysis.successor_operands import successor_operands
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards.budget import Budget
from fma_passes.guards.extremes import extreme_of
from fma_passes.guards.spellings import minus_operand, multiplied

_NEVER_EXTREME = (Kind.CONSTANT, Kind.ADD, Kind.SUB)
_MAX_SCALINGS = 2


class _Lead(NamedTuple):
    """A step of the search. The value that the search began with is `±node` times the scales."""

    node: FlowNode
    scales: tuple[SSAValue, ...] = ()
    negated: bool = False
    is_candidate: bool = False
    """Whether `node` is one of the values that a maximum chooses among."""


def _picks(op: Operation) -> bool:
    """Whether `op` may give a maximum by its position, in a sorted array or at an `argmax`."""
    kind, function, *_ = meaning_of(op)
    is_lookup = kind is Kind.REARRANGE and function in ("gather", "dynamic_slice")
    return is_lookup or function == "ordered"


class Maxima:
    """Searches back from an add's other operand for a maximum over the add's product."""

    def __init__(self, survey: Survey, flow: ValueFlow, exact: Fingerprints) -> None:
        self._flow, self._exact = flow, exact
        choosers = survey.computing(Kind.MAX, Kind.MIN, Kind.SELECT, Kind.REDUCE)
        is_picked = any(map(_picks, survey.of_kind(Kind.OPAQUE, Kind.REARRANGE)))
        self.exist = is_picked or any(extreme_of(op, exact) for op in choosers)
        self._prints = Fingerprints(self._same_elements)
        self._budget = Budget(survey)
        self._candidates: dict[tuple[SSAValue, ...], set[int]] = {}

    def meets_own_maximum(self, site: Site) -> bool:
        # This quick test rules out most adds.
        if kind_of(site.add) in ADDS and self._is_plain(site.other):
            return False
        other = site.opposite.term
        mul = defined_by(other[0], Kind.MUL) if len(other) == 1 else None
        if all(map(self._is_plain, mul.operands if mul else other)):
            return False
        if other not in self._candidates:
            self._candidates[other] = set(self._chosen_among(other))
        if not (candidates := self._candidates[other]):
            return False
        term = self._prints.of_product(site.term)
        return (term if kind_of(site.add) is Kind.SUB else -term % PRIME) in candidates

    def _same_elements(self, value: SSAValue) -> SSAValue | None:
        """The array or scalar from which `value` draws its numbers."""
        if original := self._flow.original_of(value):
            return original
        if isinstance(value, OpResult):
            access = access_of(value.op)
            return access.base if access else None
        op = value.owner.parent_op()
        if op is None or kind_of(op) is not Kind.ELEMENTWISE:
            return None
        return next((source for source, target in successor_operands(op) if target is value), None)

    def _is_plain(self, value: SSAValue) -> bool:
        """Whether it is clear without a search that `value` is no maximum."""
        if isinstance(value, OpResult):
            return kind_of(value.op) in _NEVER_EXTREME and minus_operand(value.op) is None
        return not self._flow.sources(value)

    def _chosen_among(self, term: tuple[SSAValue, ...]) -> Iterator[int]:
        """The fingerprints of all that `term` is a maximum over, each with its scale."""
        self._budget.start_search()
        queue = deque(_Lead(each[0], each[1:]) for each in dict.fromkeys((term, term[::-1])))
        seen = set(queue)
        while queue and self._budget.spend():
            node, scales, negated, is_candidate = lead = queue.popleft()
            if is_candidate and isinstance(node, SSAValue):
                scaled = self._prints.of_product((node, *scales))
                yield -scaled % PRIME if negated else scaled
            leads = self._leads_from(lead)
            self._budget.spend(len(leads) // 4)
            queue += (each for each in leads if each not in seen)
            seen.update(leads)

    def _leads_from(self, lead: _Lead) -> list[_Lead]:
        node, scales, negated, is_candidate = lead
        op = node.op if isinstance(node, OpResult) else None
        if op and len(factors := multiplied(op)) == 2:
            pairs = [factors, factors[::-1]] if len(scales) < _MAX_SCALINGS else []
            return [_Lead(x, (*scales, scale), negated) for x, scale in pairs]
        if op and (positive := minus_operand(op)):
            return [_Lead(positive, scales, not negated, is_candidate)]
        if op and (extreme_of(op, self._exact) or _picks(op)):
            return [_Lead(operand, scales, negated, True) for operand in op.operands]
        return [_Lead(source, scales, negated, is_candidate) for source in self._flow.sources(node)]
