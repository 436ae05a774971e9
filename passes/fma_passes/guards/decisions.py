"""All that a comparison or an integer depends on. Whatever is in doubt counts as a dependency."""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.ir import is_integer, is_number
from fma_dialect.vocabulary import Kind, computation_of, is_function, kind_of
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import Node, ValueFlow

_MAY_WRITE = (Kind.OPAQUE, Kind.CALL, Kind.NAMED)
# Value flow knows all that these do.
_FOLLOWED = (Kind.LOAD, Kind.IF, Kind.FOR, Kind.WHILE)


def decided_on(survey: Survey, flow: ValueFlow) -> set[Node]:
    writers: dict[Node, list[Node | Operation]] = defaultdict(list)
    for op in survey.of_kind(*_MAY_WRITE):
        is_branch = kind_of(op) is Kind.OPAQUE and bool(op.successors)
        if not is_branch and not flow.callee_of(op):
            for address in (v for v in op.operands if not is_number(v)):
                writers[flow.buffer_of(address)].append(op)
    pending: list[Node | Operation] = [v for op in survey.order for v in _decisions(op)]
    found: set[Node] = set()
    visited: set[Operation] = set()
    while pending:
        node = pending.pop()
        if isinstance(node, Operation):
            if node not in visited:
                visited.add(node)
                pending += _inputs(node, flow)
        elif node not in found:
            found.add(node)
            pending += [*flow.sources(node), *writers.get(node, ())]
            if isinstance(node, SSAValue) and (maker := _computed_by(node, flow)):
                pending.append(maker)
    return found


def _decisions(op: Operation) -> Iterator[SSAValue]:
    kind = computation_of(op).kind
    for result in op.results:
        # Nobody reads the count that `printf` returns.
        is_read = kind not in _MAY_WRITE or result.first_use is not None
        if is_read and (is_integer(result) or kind in (Kind.ROUND, Kind.COMPARE)):
            yield result


def _computed_by(value: SSAValue, flow: ValueFlow) -> Operation | None:
    """The op on all of whose inputs `value` must be taken to depend."""
    owner = value.owner
    op = owner.parent_op() if isinstance(owner, Block) else owner
    if op is None or kind_of(op) in _FOLLOWED or is_function(op) or flow.callee_of(op):
        return None
    return op


def _inputs(op: Operation, flow: ValueFlow) -> Iterator[Node]:
    ends = (block.last_op for region in op.regions for block in region.blocks)
    for each in (op, *filter(None, ends)):
        for operand in each.operands:
            yield operand
            if kind_of(op) in _MAY_WRITE and not is_number(operand):
                yield flow.buffer_of(operand)
