"""A product that meets a maximum over itself.

Softmax relies on `x*s - max(x*s)` being 0 for the largest x. Fused, it is the product's rounding
error, which for a large product is enough to make `exp` overflow. A minimum is the same case.
The maximum may be taken in another op or loop, so shapes and indices are ignored here.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from fma_dialect.ir import ADD, CONSTANT, MUL, SUB, defined_by, op_name, operands_of
from fma_passes.planning.carried import LOADS, STORES
from fma_passes.planning.guards.budget import Budget
from fma_passes.planning.guards.fingerprints import PRIME, Fingerprints
from fma_passes.planning.guards.flow import (
    SELECT,
    factors_of,
    flowing_into,
    last_operands,
    negated_by,
    rearranged_from,
)
from fma_passes.planning.products import Site
from fma_passes.planning.survey import Survey

_EXTREMES = ("arith.maximumf", "arith.maxnumf", "arith.minimumf", "arith.minnumf", SELECT)
_VECTOR_REDUCTIONS = ("vector.reduction", "vector.multi_reduction")
_ELEMENTWISE_BODIES = ("linalg.generic", "linalg.reduce", "linalg.map", "tt.reduce")
_NEVER_EXTREME = (CONSTANT, ADD, SUB)
_MAX_SCALINGS = 2


def _same_elements(value: SSAValue) -> SSAValue | None:
    """The array or scalar from which `value` draws its numbers."""
    if isinstance(value, BlockArgument):
        op = value.block.parent_op()
        if op is None or op_name(op) not in _ELEMENTWISE_BODIES or not op.operands:
            return None
        return op.operands[value.index % len(op.operands)]
    if not isinstance(value, OpResult):
        return None
    if op_name(value.op) in LOADS:
        return next(iter(value.op.operands), None)
    return rearranged_from(value.op)


def _picks_extreme(op: Operation) -> bool:
    name = op_name(op)
    if name in _VECTOR_REDUCTIONS:
        kind = str(op.get_attr_or_prop("kind"))
        return "max" in kind or "min" in kind
    if name != SELECT:
        return name in _EXTREMES
    condition, *choices = op.operands
    test = condition.owner
    return isinstance(test, Operation) and set(test.operands) == set(choices)


def _is_plain(value: SSAValue) -> bool:
    """Whether it is clear without a search that this is no maximum."""
    if isinstance(value, OpResult):
        return op_name(value.op) in _NEVER_EXTREME and negated_by(value.op) is None
    owner = value.owner.parent_op()
    is_branched_to = isinstance(value, BlockArgument) and value.block.first_use is not None
    return owner is not None and owner.name == "func.func" and not is_branched_to


class Maxima:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._exists = any(map(_picks_extreme, survey.named(*_EXTREMES, *_VECTOR_REDUCTIONS)))
        self._prints = Fingerprints(_same_elements)
        self._budget = Budget(len(survey.order))
        self._candidates: dict[SSAValue, set[int]] = {}

    def meets_own_maximum(self, site: Site) -> bool:
        other = site.other
        if not self._exists:
            return False
        mul = defined_by(other, MUL)
        if all(map(_is_plain, operands_of(mul) if mul else (other,))):
            return False
        if other not in self._candidates:
            self._candidates[other] = set(self._chosen_among(other))
        if not (candidates := self._candidates[other]):
            return False
        term = self._prints.of(site.term)
        return (-term % PRIME if op_name(site.add) == ADD else term) in candidates

    def _chosen_among(self, start: SSAValue) -> Iterator[int]:
        """The fingerprints of all that `start` is a maximum over, each with its scale."""
        self._budget.start_search()
        first: tuple[SSAValue, tuple[SSAValue, ...], bool, bool] = (start, (), False, False)
        seen, queue = {first}, deque([first])
        while queue and self._budget.spend():
            value, factors, negated, is_candidate = queue.popleft()
            if is_candidate:
                scaled = -self._prints.of(value) if negated else self._prints.of(value)
                for factor in factors:
                    scaled *= self._prints.of(factor)
                yield scaled % PRIME
            op = value.op if isinstance(value, OpResult) else None
            if op and (product := factors_of(op)):
                pairs = [product, product[::-1]] if len(factors) < _MAX_SCALINGS else []
                steps = [(x, (*factors, scale), negated, False) for x, scale in pairs]
            elif op and (positive := negated_by(op)):
                steps = [(positive, factors, not negated, is_candidate)]
            elif op and _picks_extreme(op):
                steps = [(operand, factors, negated, True) for operand in op.operands]
            else:
                steps = [(copy, factors, negated, is_candidate) for copy in self._copies(value)]
            self._budget.spend(len(steps) // 4)
            queue += (step for step in steps if step not in seen)
            seen.update(steps)

    def _copies(self, value: SSAValue) -> list[SSAValue]:
        """The values whose numbers may end up in `value` unchanged."""
        source = _same_elements(value)
        return [*self._stored.get(value, ()), *([source] if source else flowing_into(value))]

    @cached_property
    def _stored(self) -> dict[SSAValue, list[SSAValue]]:
        """What is written to each buffer."""
        stored: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for store in self._survey.named(*STORES, "hlfir.assign"):
            if len(store.operands) > 1:
                stored[store.operands[1]].append(store.operands[0])
        for op in self._survey.named(*_ELEMENTWISE_BODIES):
            if op.regions and not op.results:
                results = last_operands(op.regions[0].last_block)
                for buffer, result in zip(list(op.operands)[::-1], results[::-1], strict=False):
                    stored[buffer].append(result)
        return stored
