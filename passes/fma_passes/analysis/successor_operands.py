"""The values that control flow passes on: into and out of regions, and along branches.

MLIR's branch and region-branch interfaces tell the same, but not of ops that xDSL reads as opaque.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from fma_dialect.ir import element_type, is_integer
from fma_dialect.vocabulary import Kind, is_function, kind_of, meaning_of, reducing_iterators


class SuccessorOperand(NamedTuple):
    """A value that control flow passes on, and the block argument or result that it becomes."""

    source: SSAValue
    target: SSAValue
    """The argument or result. In an elementwise op, one end is an array and one its element."""


def successor_operands(op: Operation) -> list[SuccessorOperand]:
    """List the values that `op` passes on, as a branch, a terminator or the owner of a region."""
    if op.regions:
        return list(_into_regions(op))
    if op.next_op is not None:
        return []
    if op.successors:
        return list(_along_branches(op))
    parent = op.parent_op()
    if parent is None or op.results or is_function(parent):
        return []
    return list(_out_of_region(op, parent))


def _paired_from_end(
    sources: Sequence[SSAValue], targets: Sequence[SSAValue]
) -> list[SuccessorOperand]:
    """Pair values from the end, since every dialect puts bounds, conditions and counters first."""
    return [SuccessorOperand(*pair) for pair in zip(sources[::-1], targets[::-1], strict=False)][
        ::-1
    ]


def _arguments(block: Block | None) -> Sequence[SSAValue]:
    return block.args if block else ()


def _along_branches(branch: Operation) -> Iterator[SuccessorOperand]:
    targets = [argument for block in branch.successors for argument in block.args]
    pairs = _paired_from_end(list(branch.operands), targets)
    return (pair for pair in pairs if pair.source.type == pair.target.type)


def _into_regions(op: Operation) -> Iterator[SuccessorOperand]:
    kind, operands = kind_of(op), list(op.operands)
    arguments = _arguments(op.regions[0].first_block)
    if kind is Kind.FOR:
        initial = _paired_from_end(operands, arguments[1:])
        yield from initial
        # The loop may not run at all.
        yield from _paired_from_end([each.source for each in initial], list(op.results))
    elif kind is Kind.WHILE:
        yield from _paired_from_end(operands, arguments)
    elif kind in (Kind.ELEMENTWISE, Kind.NAMED) and operands:
        # A reduce may have two arguments for each operand.
        for index, argument in enumerate(arguments):
            yield SuccessorOperand(operands[index % len(operands)], argument)
    elif kind is Kind.OPAQUE:
        for region in op.regions:
            yield from _paired_by_type(operands, _arguments(region.first_block))


def _paired_by_type(
    sources: Sequence[SSAValue], targets: Sequence[SSAValue]
) -> Iterator[SuccessorOperand]:
    """Guess that an unknown op's block arguments are its operands, or their elements, in order.

    An integer is left out, since it is as likely to be a counter.
    """
    by_type: dict[Attribute, list[SSAValue]] = defaultdict(list)
    by_element: dict[object, list[SSAValue]] = defaultdict(list)
    for source in sources:
        by_type[source.type].append(source)
        by_element[getattr(source.type, "element_type", None)].append(source)
    taken: dict[Attribute, int] = defaultdict(int)
    for target in targets:
        # StableHLO spells an element as a tensor of no dimensions.
        is_element = isinstance(target.type, TensorType) and not target.type.get_shape()
        alike = by_element.get(element_type(target.type)) if is_element else None
        alike = alike or by_type.get(target.type) or by_element.get(target.type)
        if alike and not is_integer(target):
            yield SuccessorOperand(alike[taken[target.type] % len(alike)], target)
            taken[target.type] += 1


def _out_of_region(end: Operation, parent: Operation) -> Iterator[SuccessorOperand]:
    kind, values = kind_of(parent), list(end.operands)
    results: Sequence[SSAValue] = list(parent.results)
    first_arguments = _arguments(parent.regions[0].first_block)
    if kind is Kind.WHILE and end.parent_region() is not parent.regions[0]:
        yield from _paired_from_end(values, first_arguments)
        return
    if kind is Kind.WHILE:
        # StableHLO's gives only the condition, and passes on all that it was given.
        values += first_arguments if meaning_of(parent).function == "while_carrying" else ()
        yield from _paired_from_end(values[1:], _arguments(parent.regions[-1].first_block))
    elif kind is Kind.FOR:
        yield from _paired_from_end(values, first_arguments[1:])
    elif kind in (Kind.ELEMENTWISE, Kind.NAMED):
        if any(reducing_iterators(parent)):
            yield from _paired_from_end(values, first_arguments)
        results = results or list(parent.operands)
        if meaning_of(parent).function == "apply_stencil":
            yield from _out_of_stencil(values, parent, len(first_arguments))
            return
    elif kind is Kind.OPAQUE and not results and parent.next_op is None:
        # A terminator with regions, as `scf.reduce` is, has one for each of its owner's results.
        owner = parent.parent_op()
        if owner and len(parent.regions) == len(owner.results):
            pairs = zip(parent.regions, owner.results, strict=True)
            results = [result for region, result in pairs if region is end.parent_region()]
    yield from _paired_from_end(values, results)


def _out_of_stencil(
    values: list[SSAValue], apply: Operation, inputs: int
) -> Iterator[SuccessorOperand]:
    """Pair a stencil's values with its outputs. An unrolled stencil has several for each."""
    outputs: Sequence[SSAValue] = list(apply.results) or list(apply.operands)[inputs:]
    for index, value in enumerate(values if outputs else ()):
        yield SuccessorOperand(value, outputs[index * len(outputs) // len(values)])
