"""All that a comparison or an integer depends on. Whatever is in doubt counts as a dependency.

    %s = addf %p, %c
    store %s, %cell         ...         %t = load %cell
    %below = cmpf olt, %t, %zero

The comparison reads %t, which reads the cell, which holds %s. So %s must round as it is written.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import chain
from typing import TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.ir import children, is_float, is_integer, is_number, symbol_name
from fma_dialect.vocabulary import (
    Kind,
    access_of,
    computation_of,
    global_name,
    is_function,
    is_passive,
    kind_of,
    may_copy_memory,
    reads_only_shape,
    reducing_iterators,
)
from fma_passes.analysis.alias_sets import AliasSet
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow

Cause: TypeAlias = FlowNode | Operation
"""Something that a decision can depend on. An op stands for all that it reads."""

_UNKNOWN = (Kind.OPAQUE, Kind.CALL, Kind.NAMED)
# Value flow knows all that ops of these kinds do.
_FOLLOWED = (Kind.IF, Kind.FOR, Kind.WHILE)


def decided_on(survey: Survey, flow: ValueFlow) -> Container[Cause]:
    in_memory = _causes_in_memory(survey, flow)

    def causes_of(effect: Cause) -> Iterator[Cause]:
        yield from in_memory.get(effect, ())
        if isinstance(effect, Operation):
            yield from _inputs(effect)
            return
        yield from flow.sources(effect)
        if isinstance(effect, SSAValue) and (maker := _computed_by(effect, flow)):
            yield maker

    decisions = (cause for op in survey.order for cause in _decisions(op))
    return reachable(chain(decisions, _escaping(survey, flow)), causes_of)


def _decisions(op: Operation) -> Iterator[Cause]:
    kind = computation_of(op).kind
    for result in op.results:
        # Nobody reads the count that `printf` returns.
        is_read = kind not in _UNKNOWN or result.first_use is not None
        if is_read and (is_integer(result) or kind in (Kind.ROUND, Kind.COMPARE)):
            yield result
    if kind is Kind.NAMED and any(True for child in children(op) for _ in _decisions(child)):
        yield op


def _escaping(survey: Survey, flow: ValueFlow) -> Iterator[Cause]:
    """Yield what escapes the analysis. The code that receives it may decide on it."""
    addresses: list[SSAValue] = []
    for op in survey.of_kind(Kind.OPAQUE, Kind.CALL):
        if op.regions or is_passive(op) or computation_of(op).kind not in _UNKNOWN:
            continue
        if kind_of(op) is Kind.OPAQUE:
            yield from filter(is_float, op.operands)
        elif not _is_followed_call(op, flow):
            yield op
            # What `malloc` gives is new, but a call through a pointer may give any address.
            addresses += op.results if symbol_name(op, "callee") is None else ()
    named = {flow.function_named(global_name(op), op) for op in survey.of_kind(Kind.GLOBAL)}
    for function in filter(None, named):  # Any call through a pointer may reach these.
        addresses += function.regions[0].blocks[0].args
    for end in survey.of_kind(Kind.RETURN):
        if survey.function_of(end) in named:
            yield from end.operands
            addresses += end.operands
    sets = (flow.alias_set_of(address) for address in addresses if not is_number(address))
    yield from reachable(sets, lambda each: filter(None, [each.pointees]))


def _causes_in_memory(survey: Survey, flow: ValueFlow) -> dict[Cause, list[Cause]]:
    """Map each load, buffer and unknown op to what it depends on through memory.

    A load depends on every store to its buffer, because addresses that look equal may not be.
    """
    causes: dict[Cause, list[Cause]] = defaultdict(list)
    for op in survey.of_kind(Kind.LOAD, Kind.STORE):
        if (access := access_of(op)) and not is_number(access.base):
            buffer = flow.alias_set_of(access.base)
            if op.results:
                causes[access.value].append(buffer)
            else:
                causes[buffer].append(access.value)
    # An unknown op may read and write all that its addresses lead to, or return one of them.
    exposed: set[AliasSet] = set()
    for op in survey.of_kind(*_UNKNOWN, Kind.STORE):
        if not _hides_its_accesses(op, flow):
            continue
        reads_memory = not all(map(is_number, op.operands))
        for address in (v for v in (*op.operands, *op.results) if not is_number(v)):
            causes[buffer := flow.alias_set_of(address)].append(op)
            # A test of what `malloc` gave does not read what is stored there later.
            if reads_memory:
                causes[op].append(buffer)
            while buffer not in exposed and (inner := buffer.pointees):
                exposed.add(buffer)
                causes[buffer].append(inner)
                causes[inner].append(buffer)
                buffer = inner
    return causes


def _hides_its_accesses(op: Operation, flow: ValueFlow) -> bool:
    kind = kind_of(op)
    if kind is Kind.STORE:
        return may_copy_memory(op)
    if kind is Kind.OPAQUE:
        return not op.successors
    return not _is_followed_call(op, flow)


def _is_followed_call(op: Operation, flow: ValueFlow) -> bool:
    """Whether value flow follows every argument of the call into the callee.

    The extra arguments of a variadic function have no parameter to follow.
    """
    callee = flow.callee_of(op)
    return callee is not None and len(op.operands) <= len(callee.regions[0].blocks[0].args)


def _computed_by(value: SSAValue, flow: ValueFlow) -> Operation | None:
    """The op on all of whose inputs `value` must be taken to depend."""
    owner = value.owner
    op = owner.parent_op() if isinstance(owner, Block) else owner
    if op is None or kind_of(op) in _FOLLOWED or reads_only_shape(op):
        return None
    if isinstance(owner, Block):
        return None if is_function(op) or reducing_iterators(op) else op
    return None if _is_followed_call(op, flow) else op


def _inputs(op: Operation) -> Iterator[Cause]:
    # Beside its memory, a load may give a float for the lanes that are masked off.
    yield from filter(is_float, op.operands) if kind_of(op) is Kind.LOAD else op.operands
    for block in (block for region in op.regions for block in region.blocks):
        if end := block.last_op:
            yield end
            # A terminator may hold ops, such as the inserts that end an `scf.forall`.
            yield from children(end)
