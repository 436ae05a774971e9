"""Which function evaluates an op, by what the vocabulary says that it does."""

from collections.abc import Sequence
from functools import lru_cache

from xdsl.ir import Operation

from fma_dialect.vocabulary import Kind, computation_of, is_function, kind_of
from fma_tools.check.symbolic import (
    accesses,
    addresses,
    aggregates,
    arithmetic,
    calls,
    control,
    shapes,
    structured,
    tensors,
)
from fma_tools.check.symbolic.intrinsics import intrinsic_handler
from fma_tools.check.symbolic.library import library_function, run_library_function
from fma_tools.check.symbolic.long_double import has_long_double, run_long_double
from fma_tools.check.symbolic.machine import OPS_REMEMBERED, Handler, Machine
from fma_tools.check.symbolic.values import Value


def _nothing(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [machine.world.null()] * len(op.results)


def _each(kind: Kind, functions: str, handler: Handler) -> dict[tuple[Kind, str], Handler]:
    return {(kind, function): handler for function in functions.split()}


_BY_KIND: dict[Kind, Handler] = {
    Kind.CONSTANT: arithmetic.constant,
    Kind.SELECT: arithmetic.select,
    **dict.fromkeys((Kind.MOVE, Kind.FENCE, Kind.FREEZE), arithmetic.move),
    **dict.fromkeys((Kind.BROADCAST, Kind.SPLAT), shapes.broadcast),
    Kind.SHUFFLE: shapes.shuffle,
    Kind.REDUCE: shapes.reduce_vector,
    Kind.ALLOCATE: addresses.allocate,
    Kind.GLOBAL: addresses.global_address,
    Kind.ALIAS: addresses.alias,
    Kind.LOAD: accesses.load,
    Kind.STORE: accesses.store,
    Kind.DEBUG: _nothing,
    Kind.CALL: calls.call,
    Kind.WHILE: control.while_loop,
}
_BY_FUNCTION = (
    _each(Kind.PURE, "zero poison", arithmetic.zero_or_poison)
    | _each(Kind.PURE, "variadic_sum variadic_product", arithmetic.variadic)
    | _each(Kind.PURE, "ptrtoint", arithmetic.to_integer)
    | _each(Kind.PURE, "inttoptr", arithmetic.to_pointer)
    | _each(Kind.ALLOCATE, "initialised", accesses.allocate_initialised)
    | _each(Kind.ASSEMBLE, "constant_aggregate from_parts", aggregates.from_fields)
    | _each(Kind.REARRANGE, "real_part imaginary_part", aggregates.part_of_complex)
    | _each(Kind.PURE, "dim", shapes.dimension)
    | _each(Kind.PURE, "empty", shapes.empty)
    | _each(Kind.PURE, "affine_apply affine_min affine_max", addresses.affine_function)
    | _each(Kind.PURE, "sum_of_products", structured.contraction)
    | _each(Kind.PURE, "dummy_scope", _nothing)
    | _each(Kind.REARRANGE, "extract element extractelement", shapes.extract)
    | _each(Kind.REARRANGE, "extractvalue", aggregates.extract_field)
    | _each(Kind.REARRANGE, "extract_slice", shapes.extract_slice)
    | _each(Kind.REARRANGE, "transpose", shapes.transpose)
    | _each(Kind.REARRANGE, "stretch", shapes.broadcast)
    | _each(Kind.REARRANGE, "shape_cast expand_shape collapse_shape expand_dims", shapes.reshape)
    | _each(Kind.REARRANGE, "cast reshape convert_layout", shapes.reshape)
    | _each(Kind.ASSEMBLE, "insert with_element insertelement", shapes.insert)
    | _each(Kind.ASSEMBLE, "shuffle", shapes.shuffle)
    | _each(Kind.ASSEMBLE, "insertvalue", aggregates.insert_field)
    | _each(Kind.ASSEMBLE, "insert_slice", shapes.insert_slice)
    | _each(Kind.ASSEMBLE, "from_elements", shapes.from_elements)
    | _each(Kind.OFFSET, "getelementptr", addresses.element_pointer)
    | _each(Kind.OFFSET, "designate array_coor coordinate_of", addresses.fortran_element)
    | _each(Kind.OFFSET, "subview", addresses.subview)
    | _each(Kind.OFFSET, "expand_shape collapse_shape", addresses.reshape_buffer)
    | _each(Kind.COPY, "copy", accesses.copy_buffer)
    | _each(Kind.COPY, "memcpy memmove", accesses.copy_bytes)
    | _each(Kind.OPAQUE, "memset", accesses.set_bytes)
    | _each(Kind.OPAQUE, "free", _nothing)
    | _each(Kind.OPAQUE, "constant", arithmetic.constant)
    | _each(Kind.PURE, "iota", tensors.iota)
    | _each(Kind.PURE, "dot_general", tensors.dot_general)
    | _each(Kind.REARRANGE, "slice", tensors.static_slice)
    | _each(Kind.REARRANGE, "dynamic_slice", tensors.dynamic_slice)
    | _each(Kind.REARRANGE, "reverse", tensors.reverse)
    | _each(Kind.REARRANGE, "reduce_precision", tensors.reduce_precision)
    | _each(Kind.ASSEMBLE, "optimization_barrier", tensors.same_values)
    | _each(Kind.ASSEMBLE, "dynamic_update_slice", tensors.update_slice)
    | _each(Kind.ASSEMBLE, "concatenate", tensors.concatenate)
    | _each(Kind.ASSEMBLE, "pad", tensors.pad)
    | _each(Kind.ELEMENTWISE, "fold", tensors.fold)
    | _each(Kind.IF, "case", control.case)
    | _each(Kind.OPAQUE, "index", structured.loop_index)
    | _each(Kind.IF, "if execute_region alloca_scope", control.branch)
    | _each(Kind.IF, "affine_if", control.affine_branch)
    | _each(Kind.FOR, "for affine_for do_loop", control.counted_loop)
    | _each(Kind.ELEMENTWISE, "generic", structured.generic)
    | _each(Kind.ELEMENTWISE, "map", structured.map_elements)
    | _each(Kind.ELEMENTWISE, "reduce", structured.reduce)
    | _each(Kind.NAMED, " ".join(structured.ELEMENTWISE), structured.named_elementwise)
    | _each(Kind.NAMED, "rearrange", structured.rearrange)
    | _each(Kind.NAMED, " ".join(structured.CONTRACTIONS), structured.contraction)
)


@lru_cache(maxsize=OPS_REMEMBERED)
def handler_for(op: Operation) -> Handler | None:
    if is_function(op):  # It is checked by itself.
        return _nothing
    if handler := intrinsic_handler(op):
        return handler
    if library_function(op):
        return run_library_function
    if has_long_double(op):
        return run_long_double
    if computation_of(op).function == "neighbour":  # It loads from around a point that is unknown.
        return None
    if arithmetic.is_lanewise(op):
        return calls.library_call if kind_of(op) is Kind.CALL else arithmetic.lanewise
    return _BY_FUNCTION.get(computation_of(op)) or _BY_KIND.get(kind_of(op))
