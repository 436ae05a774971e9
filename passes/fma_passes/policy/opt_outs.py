"""Which flags must come off which ops, for the opt-outs to hold once their marks are gone.

    %p = mulf %a, %b fastmath<contract>
    %f = fma.fence %p
    %r = addf %f, %c fastmath<contract>

Without the fence, LLVM would fuse %p into %r. So both lose `contract` as the fence goes.

Later tools inline calls, merge loops and forward stores. So the ops on each side of a fence are
found by following its value, however far apart they stand now.
"""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, OpResult, SSAValue

from fma_dialect import PRECISE, FenceOp
from fma_dialect.graphs import reachable
from fma_dialect.ir import children, op_name
from fma_dialect.permission import (
    FAST,
    FUSING,
    HAD_FLAGS,
    NONE,
    flags_of,
    is_precise,
    merging_flags,
)
from fma_dialect.vocabulary import Flags, Kind, is_function, kind_of, may_fuse_inside
from fma_passes.analysis.products import exact_source
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards.hidden_products import next_holders
from fma_passes.policy.permissions import functions_that_flags_decide
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark

_INSIDE = (
    "fma.precise cannot reach inside {}, so a back end may fuse there; lower the op to loops "
    "before lower-fma, as convert-linalg-to-loops does"
)
_IN_ONE_OP = (
    "fma.precise cannot reach inside {}, so a back end may fuse there; write it as separate "
    "multiplies and adds"
)
_OUT_OF_SIGHT = (
    "neither the op before this fence nor the one after it is in reach, so they may fuse; put "
    "the fence beside its multiply, make its function private, or lower named ops to loops"
)


class Lowering(NamedTuple):
    """What `lower-fma` does to one op."""

    flags: Flags
    """The flags to take off the op."""
    is_precise: bool
    is_fence: bool
    drops_record: bool
    """Whether the op is a function that no longer needs its `HAD_FLAGS`."""


def plan_lowering(survey: Survey) -> Plan[Lowering]:
    plan: Plan[Lowering] = Plan()
    fences = {op: None for op in survey.of_kind(Kind.FENCE) if op_name(op) == FenceOp.name}
    precise = _precise_ops(survey)
    plan.notes += beyond_any_mark(survey)
    taken = dict.fromkeys(precise, FAST)

    barriers = [*fences, *(op for op in precise if exact_source(op) is not None)]
    # InstCombine may build a multiply anew, with the flags of the op that reads it.
    products = [op for op in precise if kind_of(op) in (Kind.MUL, Kind.SQRT)]
    if barriers or products:
        sides = _Sides(ValueFlow(survey), barriers, products)
        for op in sides.neighbours():
            if op in survey.order and flags_of(op):
                taken[op] = taken.get(op, NONE) | merging_flags(op)
        unheld = sides.out_of_sight(fences)
        plan.notes += (Remark(Reason.NOT_HELD, op, detail=_OUT_OF_SIGHT) for op in unheld)

    records = _needless_records(survey)
    for op in (*taken, *fences, *records):
        plan.steps[op] = Lowering(taken.get(op, NONE), op in precise, op in fences, op in records)
    return plan


def opted_out(survey: Survey) -> Container[Operation]:
    """The precise ops, and the neighbours of a fence or a precise product, however far apart."""
    return plan_lowering(survey).steps


def _needless_records(survey: Survey) -> set[Operation]:
    """The functions that carry `HAD_FLAGS`, but have no op left to which `auto` applies."""
    marked = {op for op in (survey.root, *survey.functions) if HAD_FLAGS in op.attributes}
    return marked - functions_that_flags_decide(survey) if marked else marked


def beyond_any_mark(survey: Survey) -> list[Remark]:
    """A warning for each precise op that multiplies and adds inside itself."""
    return list(map(_cannot_reach_inside, filter(may_fuse_inside, _precise_ops(survey))))


def _cannot_reach_inside(op: Operation) -> Remark:
    message = _INSIDE if kind_of(op) is Kind.NAMED else _IN_ONE_OP
    return Remark(Reason.NOT_HELD, op, detail=message.format(op_name(op)))


def _precise_ops(survey: Survey) -> dict[Operation, None]:
    found = {survey.root: None} if is_precise(survey.root) else {}
    for op in survey.order:
        if PRECISE in op.attributes or (found and op.parent_op() in found):
            found[op] = None
    return found


class _Sides:
    """The values on each side of the barriers, through copies and exact ops such as a negation."""

    def __init__(
        self, flow: ValueFlow, barriers: list[Operation], products: list[Operation]
    ) -> None:
        self._flow = flow
        ends: list[FlowNode] = [op.results[0] for op in barriers]
        self._behind = reachable(ends, self._sources)
        self._ahead = reachable([*ends, *(op.results[0] for op in products)], self._targets)

    def neighbours(self) -> Iterator[Operation]:
        """The ops that compute what goes into a barrier, and those that read what comes out."""
        yield from (value.op for value in self._behind if isinstance(value, OpResult))
        for value in self._ahead:
            if isinstance(value, SSAValue):
                yield from (use.operation for use in value.uses)

    def out_of_sight(self, fences: Iterable[Operation]) -> list[Operation]:
        """List the fences that may have a neighbour on each side whose flags are out of reach."""
        from_unseen = reachable(filter(_comes_from_unseen, self._behind), self._targets)
        to_unseen = reachable(filter(_goes_to_unseen, self._ahead), self._sources)
        return [op for op in fences if op.results[0] in from_unseen and op.results[0] in to_unseen]

    def _sources(self, node: FlowNode) -> list[FlowNode]:
        source = exact_source(node.op) if isinstance(node, OpResult) else None
        return [*self._flow.sources(node), *([source] if source else [])]

    def _targets(self, node: FlowNode) -> list[FlowNode]:
        return next_holders(node, self._flow)


def _is_public(function: Operation | None) -> bool:
    if function is None or not is_function(function):
        return False
    if any(word in str(function.get_attr_or_prop("linkage")) for word in ("internal", "private")):
        return False
    return function.get_attr_or_prop("sym_visibility") != StringAttr("private")


def _has_hidden_flags(op: Operation) -> bool:
    return kind_of(op) is Kind.NAMED and any(flags_of(each) & FUSING for each in children(op))


def _comes_from_unseen(node: FlowNode) -> bool:
    if isinstance(node, OpResult):
        return _has_hidden_flags(node.op)
    block = node.owner if isinstance(node, SSAValue) else None
    return isinstance(block, Block) and block.prev_block is None and _is_public(block.parent_op())


def _goes_to_unseen(node: FlowNode) -> bool:
    return isinstance(node, SSAValue) and any(_unseen_readers(node))


def _unseen_readers(value: SSAValue) -> Iterator[Operation]:
    for user in (use.operation for use in value.uses):
        is_returned = kind_of(user) is Kind.RETURN and _is_public(user.parent_op())
        if is_returned or _has_hidden_flags(user):
            yield user
