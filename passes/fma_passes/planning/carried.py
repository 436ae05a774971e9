"""The values that one iteration of a loop hands to the next."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.ir import op_name
from fma_passes.planning.linalg import GENERIC, reductions
from fma_passes.planning.survey import Loop, Survey

LOADS = ("memref.load", "affine.load", "vector.load", "affine.vector_load", "fir.load")
STORES = ("memref.store", "affine.store", "vector.store", "affine.vector_store", "fir.store")
COUNTED_LOOPS = ("scf.for", "affine.for", "fir.do_loop")
_PURE_PREFIXES = ("arith.", "index.", "affine.apply", "memref.subview")


class Carry(NamedTuple):
    """`start` holds, in the next iteration, what `end` holds in this one."""

    start: SSAValue
    end: SSAValue


def _handed_on(source: Block | None, target: Block | None) -> list[Carry]:
    """Pairs the last arguments of `target` with the last operands of `source`'s terminator."""
    if source is None or target is None or source.last_op is None:
        return []
    pairs = zip(reversed(target.args), reversed(list(source.last_op.operands)), strict=False)
    return [Carry(*pair) for pair in pairs]


def _in_registers(op: Operation) -> list[Carry]:
    name = op_name(op)
    blocks = [region.first_block for region in op.regions]
    if name == "scf.while" and len(blocks) == 2:
        before, after = blocks
        return _handed_on(after, before)
    # Only a reduction that is the innermost loop makes one iteration wait for the last.
    if name in COUNTED_LOOPS or (name == GENERIC and reductions(op)[-1:] == [True]):
        return _handed_on(blocks[0], blocks[0])
    return []


def _in_memory(loop: Loop, survey: Survey) -> Iterator[Carry]:
    """Accumulators: loaded from, and then stored to, an address that the loop does not change."""
    invariant: dict[SSAValue, Hashable] = {}
    first_load: dict[Hashable, SSAValue] = {}
    last_store: dict[Hashable, SSAValue] = {}
    numbers: dict[Hashable, int] = {}

    def key(op: Operation, operands: list[SSAValue]) -> Hashable | None:
        parts = [invariant.get(v) if survey.loop_of(v) is loop else v for v in operands]
        return None if None in parts else (*parts, op.get_attr_or_prop("map"))

    for op in loop.ops:
        name, operands = op_name(op), list(op.operands)
        if name in STORES and (address := key(op, operands[1:])):
            last_store[address] = operands[0]
        elif name in LOADS and (address := key(op, operands)) and address not in last_store:
            first_load.setdefault(address, op.results[0])
        elif name.startswith(_PURE_PREFIXES) and (inputs := key(op, operands)):
            number = numbers.setdefault((name, inputs, *op.properties.values()), len(numbers))
            invariant.update((result, (number, result.index)) for result in op.results)
    for address, loaded in first_load.items():
        if address in last_store:
            yield Carry(loaded, last_store[address])


def carried_values(loop: Loop, survey: Survey) -> list[Carry]:
    assert loop.op is not None
    return [*_in_registers(loop.op), *_in_memory(loop, survey)]


def handed_within(op: Operation) -> list[Carry]:
    """Values that a terminator passes on inside one iteration: out of an `if`, or into a `do`."""
    name, parent = op_name(op), op.parent_op()
    if parent is None or name not in ("scf.yield", "affine.yield", "scf.condition"):
        return []
    if name == "scf.condition":
        return _handed_on(op.parent, parent.regions[-1].first_block)
    return [Carry(*pair) for pair in zip(parent.results, op.operands, strict=False)]
