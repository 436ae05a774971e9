"""Ops that move numbers about without changing them, or change only their precision."""

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import ABS, NEG, op_name
from fma_passes.planning.constants import SPLATS
from fma_passes.planning.products import exact_source

_REARRANGING = frozenset(
    {
        *SPLATS,
        *("arith.extf", "arith.truncf", "fir.convert", "fir.no_reassoc", "hlfir.no_reassoc"),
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
