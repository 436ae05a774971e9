"""Which operands need a barrier, for the guards and opt-outs to hold where flags do not.

    %p = multiply %x, %x        %q = multiply %y, %y
    %d = subtract %p, %q        %r = sqrt %d

XLA would fuse %p or %q into %d, whichever it likes. So both operands of %d get one.
"""

from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.graphs import reachable
from fma_dialect.ir import is_float, op_name
from fma_dialect.permission import is_precise
from fma_dialect.vocabulary import Kind, defined_by, folding_op, is_in_arith, kind_of, meaning_of
from fma_dialect.vocabulary.iree import is_for_irees_cpus
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.products import ADDS, exact_source
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards import Objection
from fma_passes.guards.hidden_products import next_holders
from fma_passes.guards.spellings import multiplied_in_the_end
from fma_passes.options import FLOAT_TYPES
from fma_passes.policy.fusion import FusionPlanner
from fma_passes.policy.permissions import Permissions
from fma_passes.remarks import Reason, Remark

_UNDONE_BY_XLA = "StableHLO's compilers fuse here in spite of {}; run protect-fma first"
_UNDONE_BY_IREE = (
    "IREE's back end for CPUs fuses here in spite of {}; run protect-fma first, or run the passes "
    "at --compile-to=executable-targets"
)


class Barrier(NamedTuple):
    """The positions of an op's operands that need a barrier, and the reason."""

    operands: tuple[int, ...]
    why: str


Barriers: TypeAlias = dict[Operation, Barrier]


def needed_barriers(survey: Survey, level: str) -> Barriers:
    """Return the barriers to write, by the op that reads the product.

    That op is an add, a sum over a tensor, or a fence.
    """
    permissions = Permissions(survey, None, frozenset(FLOAT_TYPES))
    planner = FusionPlanner(permissions, guard=level, obeys_flags=False)
    planner.plan()
    guarded = planner.guarded
    for add in survey.of_kind(*ADDS):
        if add not in guarded and (guard := planner.guards.on_result(add)):
            guarded[add] = guard
    return _Search(survey, guarded).barriers()


def is_barrier(value: FlowNode) -> bool:
    select = defined_by(value, Kind.SELECT) if isinstance(value, SSAValue) else None
    test = select and defined_by(select.operands[0], Kind.COMPARE)
    return bool(select and test and set(test.operands) == {select.operands[1]})


class _Search:
    def __init__(self, survey: Survey, guarded: dict[Operation, Objection]) -> None:
        self._survey, self._guarded, self._flow = survey, guarded, ValueFlow(survey)
        self._multiplies = [op for op in survey.order if _may_multiply(op)]

    def barriers(self) -> Barriers:
        survey, found = self._survey, {}
        guarded = self._guarded
        precise = (op for op in survey.order if PRECISE in op.attributes and exact_source(op))
        kept = self._holding([*filter(is_precise, self._multiplies), *precise])
        for add in survey.of_kind(*ADDS):
            why = f"guard {guarded[add].message}" if add in guarded else PRECISE
            holders = self._products if add in guarded or is_precise(add) else kept
            reader = folding_op(add) or add
            at = (n for n, v in enumerate(reader.operands) if v in holders and v in self._products)
            if operands := tuple(at):
                found[reader] = Barrier(operands, why)
        for fence in survey.of_kind(Kind.FENCE):
            if not is_barrier(fence.operands[0]):
                found[fence] = Barrier((0,), op_name(fence))
        return found

    @cached_property
    def _products(self) -> Container[FlowNode]:
        return self._holding(self._multiplies)

    def _holding(self, ops: Iterable[Operation]) -> Container[FlowNode]:
        """The values that may hold what these ops give, with no barrier on the way."""

        def targets(node: FlowNode) -> Iterator[FlowNode]:
            for each in next_holders(node, self._flow):
                is_fence = isinstance(each, SSAValue) and defined_by(each, Kind.FENCE)
                if not is_fence and not is_barrier(each):
                    yield each

        starts: list[FlowNode] = [op.results[0] for op in ops]
        return reachable(starts, targets)


def _may_multiply(op: Operation) -> bool:
    if len(op.results) != 1 or not is_float(op.results[0]):
        return False
    # LLVM and XLA both expand a small power.
    is_power = kind_of(op) is Kind.POW and uniform_value(op.operands[1]) is not None
    return is_power or bool(multiplied_in_the_end(op))


def writer_for(reader: Operation) -> Operation:
    """Return an op of the dialect in which to write the barrier. A fence has no such dialect."""
    if kind_of(reader) is not Kind.FENCE:
        return reader
    neighbours = (reader.operands[0].owner, *(use.operation for use in reader.results[0].uses))
    ops = (each for each in neighbours if isinstance(each, Operation))
    return next((op for op in ops if meaning_of(op).table.floats), reader)


def undone_by_back_end(survey: Survey, level: str) -> Iterator[Remark]:
    """A warning for each site that needs a barrier, if the module shows that flags will not do."""
    adds = survey.of_kind(*ADDS)
    is_for_iree = any(map(is_in_arith, adds)) and is_for_irees_cpus(survey.root)
    if not is_for_iree and all(meaning_of(op).floats.obeys_flags for op in adds):
        return
    for reader, barrier in needed_barriers(survey, level).items():
        writer, cause = writer_for(reader), barrier.why.partition(":")[0]
        if not meaning_of(writer).floats.obeys_flags:
            yield Remark(Reason.NOT_HELD, reader, detail=_UNDONE_BY_XLA.format(cause))
        elif is_for_iree and is_in_arith(writer):
            yield Remark(Reason.NOT_HELD, reader, detail=_UNDONE_BY_IREE.format(cause))
