"""Where a value's numbers come from, through ops that change at most their sign or precision."""

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from fma_dialect.ir import ABS, FMA_OP, MUL, NEG, SUB, op_name, operands_of
from fma_passes.planning.carried import COUNTED_LOOPS
from fma_passes.planning.constants import SPLATS, uniform_value
from fma_passes.planning.products import exact_source
from fma_passes.planning.signs import Signs

SELECT = "arith.select"
PARENTHESES = ("fir.no_reassoc", "hlfir.no_reassoc")
_MAX_STEPS = 16
_REARRANGING = frozenset(
    {
        *SPLATS,
        *("arith.extf", "arith.truncf", "fir.convert", *PARENTHESES),
        *("vector.transpose", "vector.shape_cast", "vector.extract"),
        *("vector.extract_strided_slice", "vector.transfer_read", "vector.transfer_write"),
        *("tensor.extract", "tensor.extract_slice", "tensor.expand_shape", "tensor.collapse_shape"),
        *("tensor.cast", "tensor.reshape", "linalg.broadcast", "linalg.transpose", "linalg.fill"),
        *("memref.expand_shape", "memref.collapse_shape", "memref.subview", "memref.cast"),
        *("tt.broadcast", "tt.expand_dims", "tt.trans", "tt.reshape", "ttg.convert_layout"),
    }
)


def rearranged_from(op: Operation) -> SSAValue | None:
    name = op_name(op)
    if name in _REARRANGING:
        return next(iter(op.operands), None)
    return None if name in (NEG, ABS) else exact_source(op)


def negated_by(op: Operation) -> SSAValue | None:
    """The `x` of `-x`, or of `0 - x`, as Triton writes it."""
    name = op_name(op)
    if name == NEG or (name == SUB and uniform_value(op.operands[0]) == 0):
        return op.operands[-1]
    return None


def factors_of(op: Operation) -> tuple[SSAValue, ...]:
    """Those of a multiply, or of an FMA that adds 0, as fusing `0 - a*b` leaves."""
    name, operands = op_name(op), operands_of(op)
    is_product = name == MUL or (name == FMA_OP and uniform_value(operands[2]) == 0)
    return operands[:2] if is_product else ()


def product_behind(value: SSAValue, signs: Signs) -> tuple[Operation, bool] | None:
    """The product that `value` is a copy of, and whether negated, even where none can fuse."""
    negated = False
    for _ in range(_MAX_STEPS):
        value, flips = signs.strip(value)
        if not isinstance(value, OpResult):
            break
        if factors_of(value.op):
            return value.op, negated != flips
        minus = negated_by(value.op)
        if (source := minus or rearranged_from(value.op)) is None:
            break
        value, negated = source, negated ^ flips ^ (minus is not None)
    return None


def last_operands(block: Block | None) -> list[SSAValue]:
    return list(block.last_op.operands) if block and block.last_op else []


def flowing_into(value: SSAValue) -> list[SSAValue]:
    """The values that a select, a yield, a branch or the start of a loop may hand to `value`."""
    if isinstance(value, OpResult):
        if op_name(value.op) == SELECT:
            return list(value.op.operands[1:])
        yields = (last_operands(region.last_block) for region in value.op.regions)
        return [each[value.index] for each in yields if value.index < len(each)]
    if not isinstance(value, BlockArgument):
        return []
    block, owner = value.block, value.block.parent_op()
    # Which operand goes to which argument differs by dialect, so all of the right type count.
    found = [operand for use in block.uses for operand in use.operation.operands]
    if owner is not None and op_name(owner) in (*COUNTED_LOOPS, "scf.while"):
        from_end = value.index - len(block.args)
        handed = [list(owner.operands), *(last_operands(r.last_block) for r in owner.regions)]
        found += (operands[from_end] for operands in handed if -from_end <= len(operands))
    return [source for source in found if source.type == value.type]
