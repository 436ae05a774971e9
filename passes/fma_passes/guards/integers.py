"""Sums that are cut to a whole number.

    %p = mulf %q, %n
    %d = subf %p, %first
    %i = fptosi %d

`0.95*20 - 14` is 5 when the product is rounded first. Fused, it falls just short, and becomes 4.
"""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from fma_dialect.ir import is_float, is_integer
from fma_dialect.vocabulary import Kind, computation_of, defined_by, kind_of, reducing_iterators
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow

_PASS_ON_ALL = (Kind.ADD, Kind.SUB, Kind.NEG, Kind.ABS, Kind.MAX, Kind.MIN)
_MAX_COPIES = 8


def cut_to_integers(survey: Survey, flow: ValueFlow) -> set[SSAValue]:
    """The values that reach a conversion or a floor through adds, constant scales and clamps.

    The search does not go back into a loop, or into its earlier iterations: a long sum is
    rounded so often that nobody relies on its last bit.
    """
    cuts = survey.computing(Kind.ROUND)
    cuts += (op for op in survey.of_kind(Kind.CONVERT) if any(map(is_integer, op.results)))
    pending = [v for op in cuts for v in op.operands if is_float(v) and _sees(survey, op, v)]
    memory, calls = _Memory(survey, flow), _calls_by_entry(flow)
    found: set[SSAValue] = set()
    while pending:
        if (value := pending.pop()) in found:
            continue
        found.add(value)
        owner = value.owner
        reader = owner if isinstance(owner, Operation) else owner.first_op
        if reader is None or reader.parent not in survey.scopes:
            continue
        if defined_by(value, Kind.FOR):
            continue  # Its start goes through the loop too, as it would if written with branches.
        if isinstance(value, BlockArgument) and (callers := calls.get(value.block)):
            at = value.index
            given = ((call, call.operands[at]) for call in callers if at < len(call.operands))
            pending += (argument for call, argument in given if _sees(survey, call, argument))
            continue
        sources: list[FlowNode] = [*flow.sources(value), *_terms(value, flow)]
        for source in sources:
            if not isinstance(source, SSAValue):
                pending += memory.take(source, survey.loop_around(reader))
            elif _reaches(survey, source, value, reader):
                pending.append(source)
    return found


def _calls_by_entry(flow: ValueFlow) -> dict[Block, list[Operation]]:
    calls: dict[Block, list[Operation]] = defaultdict(list)
    for call, callee in flow.calls():
        calls[callee.regions[0].blocks[0]].append(call)
    return calls


def _is_constant(value: SSAValue, flow: ValueFlow) -> bool:
    """Also one that is cast, or that is kept in a variable."""
    for _ in range(_MAX_COPIES):
        if uniform_value(value) is not None or defined_by(value, Kind.CONSTANT):
            return True
        cast = defined_by(value, Kind.CONVERT)
        if (original := cast.operands[0] if cast else flow.original_of(value)) is None:
            break
        value = original
    return False


def _terms(value: SSAValue, flow: ValueFlow) -> Iterator[SSAValue]:
    if not isinstance(value, OpResult):
        return
    operands = list(value.op.operands)
    kind, function = computation_of(value.op)
    if kind in _PASS_ON_ALL or function in ("clampf", "clamp_middle", "variadic_sum"):
        yield from operands
    elif kind is Kind.DIV and _is_constant(operands[1], flow):
        yield operands[0]
    elif function == "variadic_product":
        yield from operands if any(_is_constant(each, flow) for each in operands) else ()
    elif kind is Kind.MUL or kind in MULTIPLY_ADDS:
        is_scaling = any(_is_constant(factor, flow) for factor in operands[:2])
        yield from operands if is_scaling else operands[2:]


def _repeating(loop: Loop | None) -> Loop | None:
    """The nearest loop, skipping elementwise ops that reduce nothing: those are tensor ops."""
    while loop and loop.op and kind_of(loop.op) is Kind.ELEMENTWISE:
        reduces = reducing_iterators(loop.op)
        if not reduces or any(reduces):
            break
        loop = loop.parent
    return loop


def _sees(survey: Survey, reader: Operation, value: SSAValue) -> bool:
    """False if `value` is computed in a loop that has ended before `reader`."""
    loop = _repeating(survey.loop_of(value))
    return loop is None or not survey.is_outside(reader.parent, loop)


def _reaches(survey: Survey, source: SSAValue, value: SSAValue, reader: Operation) -> bool:
    if isinstance(value.owner, Block) and survey.is_carried(source, value):
        return False
    return _sees(survey, reader, source)


class _Memory:
    """Hands out what was stored in a buffer, or returned by a function, each value once."""

    def __init__(self, survey: Survey, flow: ValueFlow) -> None:
        self._survey, self._flow = survey, flow
        self._left: dict[FlowNode, dict[Loop | None, list[SSAValue]]] = {}

    def take(self, node: FlowNode, loop: Loop | None) -> list[SSAValue]:
        """Those that are computed in `loop` or outside it."""
        if node not in self._left:
            self._left[node] = defaultdict(list)
            for value in self._flow.sources(node):
                if isinstance(value, SSAValue):
                    self._left[node][_repeating(self._survey.loop_of(value))].append(value)
        found = self._left[node].pop(None, [])
        while loop is not None:
            found += self._left[node].pop(loop, ())
            loop = loop.parent
        return found
