"""Pairing the kernels of two modules.

The ops that cannot be evaluated are a function's skeleton, which must be the same on both sides.
Their results, and block arguments, are the inputs. Their operands are the outputs. A kernel is the
outputs of one block, followed back to the inputs through whatever blocks compute them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Block, Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.ir import element_type, op_name
from fma_tools.functions import functions
from fma_tools.numerics.graph import INPUT, POISON, Graph, Node, cone
from fma_tools.numerics.lanes import Cycle, Lanes, can_evaluate, lane_at, scalar_type, shape_of

_MAX_LANES_COMPARED, _MAX_LANES_RUN = 1024, 64
_PERMISSIONS = ("fastmath", PRECISE)
# They write nothing, and give the same result for the same operands until something does.
_READS = (
    *("memref.load", "affine.load", "affine.apply", "vector.load", "tensor.extract"),
    *("fir.load", "fir.convert", "fir.coordinate_of", "fir.array_coor", "hlfir.designate"),
)


class Output(NamedTuple):
    name: str
    before: Node
    after: Node


@dataclass
class Kernel:
    function: str
    op: Operation
    """The op that owns the block, in the original."""
    outputs: list[Output] = field(default_factory=list)
    inputs: dict[Node, str] = field(default_factory=dict)
    """With their names, in the order of their definitions."""
    unevaluated: Counter[str] = field(default_factory=Counter)
    """The float ops whose results are taken as inputs."""
    lanes_left_out: int = 0
    problem: str | None = None
    """Why it cannot be checked."""

    @property
    def changed(self) -> bool:
        return any(output.before is not output.after for output in self.outputs)


class _Side:
    def __init__(self, ops: Sequence[Operation], graph: Graph) -> None:
        self.skeleton = [op for op in ops if not can_evaluate(op)]
        self.blocks = [b for op in self.skeleton for region in op.regions for b in region.blocks]
        self.given: list[SSAValue] = []
        for op in self.skeleton:
            self.given += (a for region in op.regions for b in region.blocks for a in b.args)
            self.given += op.results
        # A nested function may read values of the one around it.
        own = set(ops)
        outside = (v for op in ops for v in op.operands if _definer(v) not in own)
        self.given += dict.fromkeys(outside)
        self.numbers: dict[SSAValue, Hashable] = {v: i for i, v in enumerate(self.given)}
        self.lanes = Lanes(graph, self.numbers)
        for block in self.blocks:
            with suppress(Cycle, IndexError, ValueError):  # Reported with the block's kernel.
                self._merge_repeated_reads(block)

    def _merge_repeated_reads(self, block: Block) -> None:
        """Flang loads `x` twice for `x*x`. As two inputs, that square could be negative."""
        first_reads: dict[Hashable, Hashable] = {}
        for op in block.ops:
            if op_name(op) in _READS and len(op.results) == 1:
                operands = (
                    self.lanes.node(v, ())
                    if scalar_type(v) and not shape_of(v)
                    else self.numbers.get(v, v)
                    for v in op.operands
                )
                (result,) = op.results
                key = op_name(op), *operands, *op.properties.items(), result.type
                self.numbers[result] = first_reads.setdefault(key, self.numbers[result])
            elif not can_evaluate(op):
                first_reads.clear()

    def signatures(self) -> list[tuple[object, ...]]:
        block_numbers = {block: index for index, block in enumerate(self.blocks)}
        return [
            (
                op_name(op),
                {k: v for k, v in (op.attributes | op.properties).items() if k not in _PERMISSIONS},
                [None if scalar_type(v) else self.numbers.get(v) for v in op.operands],
                (op.operand_types, op.result_types),
                [[block.arg_types for block in region.blocks] for region in op.regions],
                [block_numbers.get(block) for block in (op.parent, *op.successors) if block],
            )
            for op in self.skeleton
        ]


def _definer(value: SSAValue) -> Operation | None:
    return value.owner.parent_op() if isinstance(value.owner, Block) else value.owner


def _computes_on_floats(op: Operation) -> bool:
    def any_float(values: Sequence[SSAValue]) -> bool:
        return any(isinstance(element_type(value.type), AnyFloat) for value in values)

    return any_float(op.operands) and any_float(op.results) and not op.regions


def paired_kernels(
    before: Operation, after: Operation, names: Mapping[SSAValue, str]
) -> Iterator[Kernel]:
    old, new = functions(before), functions(after)
    for function in old | new:
        if function not in old or function not in new:
            op = old[function][0] if function in old else before
            yield Kernel(function, op, problem="the function is on one side only")
            continue
        graph = Graph()
        sides = _Side(old[function], graph), _Side(new[function], graph)
        if difference := _first_difference(*sides):
            yield Kernel(function, old[function][0], problem=difference)
        else:
            yield from _kernels(function, *sides, names)


def _first_difference(old: _Side, new: _Side) -> str | None:
    first, second = old.signatures(), new.signatures()
    if first == second:
        return None
    index = next((i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    op = old.skeleton[index] if index is not None else max(old.skeleton, new.skeleton, key=len)[-1]
    return f"ops that cannot be evaluated differ between the two, starting at {op_name(op)}"


def _kernels(
    function: str, old: _Side, new: _Side, names: Mapping[SSAValue, str]
) -> Iterator[Kernel]:
    by_block: dict[Block | None, list[tuple[Operation, Operation]]] = defaultdict(list)
    for pair in zip(old.skeleton, new.skeleton, strict=True):
        by_block[pair[0].parent].append(pair)
    for block in old.blocks:
        kernel = Kernel(function, block.parent_op() or old.skeleton[0])
        kernel.unevaluated.update(
            op_name(op) for op, _ in by_block[block] if _computes_on_floats(op)
        )
        try:
            for op, twin in by_block[block]:
                for pair_of_values in zip(op.operands, twin.operands, strict=True):
                    _add_outputs(kernel, pair_of_values, (old.lanes, new.lanes), names)
        except Cycle:
            kernel.problem = "a value depends on itself"
        except (IndexError, ValueError):
            kernel.problem = "a vector op's lanes do not fit its types"
        if kernel.outputs or kernel.unevaluated or kernel.problem or kernel.lanes_left_out:
            kernel.inputs = _inputs(kernel, block, old, names)
            yield kernel


def _name(value: SSAValue, lane: Sequence[int], names: Mapping[SSAValue, str]) -> str:
    return names.get(value, "?") + (str(list(lane)).replace(" ", "") if lane else "")


def _add_outputs(
    kernel: Kernel,
    values: tuple[SSAValue, SSAValue],
    sides: tuple[Lanes, Lanes],
    names: Mapping[SSAValue, str],
) -> None:
    if scalar_type(values[0]) is None:
        return
    shape, both = shape_of(values[0]), list(zip(sides, values, strict=True))
    before, after = (side.node(value, (0,) * len(shape)) for side, value in both)
    lanes_differ = any(side.lanes_differ(value) for side, value in both)
    is_computed = before.is_float or any(operand.is_float for operand in before.operands)
    if before is after and not (is_computed and before.operands) and not lanes_differ:
        return
    total = math.prod(shape) if lanes_differ else 1
    count = min(total, _MAX_LANES_COMPARED)
    outputs = []
    for step in range(count):
        lane = lane_at(step * (total - 1) // max(count - 1, 1), shape)
        before, after = (side.node(value, lane) for side, value in both)
        if before.kind != POISON and (before is not after or before.operands):
            outputs.append(
                Output(_name(values[0], lane if lanes_differ else (), names), before, after)
            )
    changed = [output for output in outputs if output.before is not output.after]
    chosen = outputs if len(outputs) <= _MAX_LANES_RUN else changed or outputs
    chosen = chosen[:: math.ceil(len(chosen) / _MAX_LANES_RUN) or 1]
    kernel.outputs += chosen
    kernel.lanes_left_out += total - count + max(len(changed) - len(chosen), 0)


def _inputs(
    kernel: Kernel, block: Block, old: _Side, names: Mapping[SSAValue, str]
) -> dict[Node, str]:
    roots = [node for output in kernel.outputs for node in (output.before, output.after)]
    # Unused arguments too, so that `--at` can list a function's arguments as they are written.
    roots += (
        old.lanes.node(a, ()) for a in block.args if isinstance(a.type, AnyFloat) and scalar_type(a)
    )
    places = {
        node: node.setting
        for node in cone(roots)
        if node.kind == INPUT and isinstance(node.setting, tuple)
    }
    lanes_used = Counter(number for number, _ in places.values())
    return {
        node: _name(old.given[number], lane if lanes_used[number] > 1 or any(lane) else (), names)
        for node, (number, lane) in sorted(places.items(), key=lambda item: item[1])
    }
