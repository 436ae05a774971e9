"""What each op means. There is one table for each dialect, and no op is told by name elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IndexType, VectorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from fma_dialect.ir import (
    children,
    is_float,
    is_float_data,
    is_number,
    op_name,
    symbol_name,
    symbol_text,
)
from fma_dialect.vocabulary import arith, libm
from fma_dialect.vocabulary.described import DescribedOps, OpDescription
from fma_dialect.vocabulary.kinds import ROUNDING, Flags, Kind
from fma_dialect.vocabulary.tables import Computation, Meaning, Table

__all__ = ["ROUNDING", "Flags", "Kind", "Meaning"]

_FILES = (
    "arith",
    "control",
    "flang",
    "llvm",
    "shaped",
    "spirv",
    "stablehlo",
    "triton",
    "xdsl_dialects",
)
_TABLES: dict[str, Table] = {
    table.dialect: table for name in _FILES for table in import_module(f"{__name__}.{name}").TABLES
}
_COMPLEX_PARTS = ("real_part", "imaginary_part")
_MAX_FIELDS = 16
_UNKNOWN = Table("", {})
# xDSL makes a class for each name of an unregistered op too.
_BY_CLASS: dict[type[Operation], Meaning] = {}
_KINDS: dict[type[Operation], Kind] = {}
# Described ops are found by name. They are never cached by class, because the meaning of each op
# also depends on its types and settings.
_DESCRIBED: dict[str, tuple[Table, DescribedOps]] = {}


def add_descriptions(dialect: str, ops: Mapping[str, OpDescription]) -> None:
    earlier = {n: each.ops[n] for n, (t, each) in _DESCRIBED.items() if t.dialect == dialect}
    floats = DescribedOps(dialect, {**earlier, **ops})
    table = _TABLES.get(dialect) or Table(dialect, {})
    table = replace(table, floats=floats, attribute=floats.attribute, stored_operand=0)
    _DESCRIBED.update(dict.fromkeys(floats.ops, (table, floats)))
    _BY_CLASS.clear()
    _KINDS.clear()


def description_of(op: Operation) -> OpDescription | None:
    described = _DESCRIBED.get(op_name(op)) if _DESCRIBED else None
    return described[1].ops[op_name(op)] if described else None


def fault_in_description(op: Operation) -> str | None:
    """Say why the user's description cannot be true of `op`, or return None."""
    described = description_of(op)
    return described.fault_in(op) if described else None


def built_in_names() -> set[str]:
    return {f"{table.dialect}.{name}" for table in _TABLES.values() for name in table.ops}


def is_built_in(name: str) -> bool:
    """Whether a table gives this op a meaning, by its name or by a rule for its whole dialect."""
    dialect, _, short = name.partition(".")
    table = _TABLES.get(dialect, _UNKNOWN)
    return short in table.ops or table.others is not Kind.OPAQUE or table.floats is not None


def meaning_of_name(name: str) -> Meaning:
    """Return the built-in meaning of the op with this name, ignoring the user's descriptions."""
    dialect, _, short = name.partition(".")
    table = _TABLES.get(dialect, _UNKNOWN)
    entry = table.ops.get(short) or Computation(table.others, "" if table is _UNKNOWN else short)
    return Meaning(entry.kind, entry.function, table, table.floats or arith.FLOATS)


def meaning_of(op: Operation) -> Meaning:
    if (known := _BY_CLASS.get(type(op))) is not None:
        return known
    if described := _DESCRIBED.get(name := op_name(op)):
        table, floats = described
        return Meaning(*floats.computation_of(op), table, floats)
    meaning = _BY_CLASS[type(op)] = meaning_of_name(name)
    _KINDS[type(op)] = meaning.kind
    return meaning


def kind_of(op: Operation) -> Kind:
    try:
        return _KINDS[type(op)]
    except KeyError:
        return meaning_of(op).kind


def attribute_of(op: Operation, name: str) -> Attribute | None:
    """Return an attribute of `op`, by the name and in the form that `arith` or `vector` uses."""
    return meaning_of(op).table.attribute(op, name)


def global_name(op: Operation) -> str | None:
    """The symbol whose address a `GLOBAL` gives."""
    symbols = (attribute_of(op, key) for key in ("name", "global_name", "symbol", "value"))
    return next(filter(None, map(symbol_text, symbols)), None)


def defined_by(value: SSAValue, *kinds: Kind) -> Operation | None:
    """The op that defines `value`, if it is of one of these kinds."""
    return value.op if type(value) is OpResult and kind_of(value.op) in kinds else None


def computation_of(op: Operation) -> Computation:
    """Return what `op` computes, also if it is an intrinsic or a call to the C library."""
    kind, function, table, _ = meaning_of(op)
    if table.by_type:
        return table.by_type(op, Computation(kind, function))
    if kind is Kind.OPAQUE and any(map(is_float, op.operands)):
        return table.intrinsic(op) or Computation(kind, function)
    if kind is Kind.CALL and len(op.results) == 1 and op.operands and is_float(op.operands[0]):
        name = symbol_name(op, "callee") or ""
        # Flang calls LLVM's intrinsics by name, as `llvm.lround.i32.f64`.
        known = libm.FUNCTIONS.get(name.split(".")[1] if name.startswith("llvm.") else name)
        if known and len(op.operands) == libm.operand_count(known):
            return known
    return Computation(kind, function)


def is_in_arith(op: Operation) -> bool:
    """Whether this float op is one of `arith` or `math`, which xDSL's back ends start from."""
    return meaning_of(op).floats is arith.FLOATS


def is_function(op: Operation) -> bool:
    return op.get_attr_or_prop("function_type") is not None or op_name(op).endswith(".func")


def has_hidden_body(op: Operation) -> bool:
    return kind_of(op) is Kind.NAMED


def visible_user(user: Operation, definition: Operation) -> Operation:
    """Return the op that the passes see as reading the result of `definition`.

    That is `user`, unless `user` is in the hidden body of an op and `definition` is outside that
    body.
    """
    owner = None if user.parent is definition.parent else user.parent_op()
    return owner if owner is not None and has_hidden_body(owner) else user


def must_start_its_block(op: Operation) -> bool:
    return meaning_of(op).function == "landingpad"


def may_fuse_inside(op: Operation) -> bool:
    """Whether `op` multiplies and adds in a way that no flag of its own can keep apart."""
    kind, function, *_ = meaning_of(op)
    if kind is Kind.NAMED:
        body = {kind_of(child) for child in children(op)}
        is_harmless = function == "rearrange" or (body and not {Kind.MUL, Kind.ADD} <= body)
        return not is_harmless and any(map(is_float_data, op.operands))
    return function == "sum_of_products" or (kind is Kind.PURE and function == "fma")


def is_passive(op: Operation) -> bool:
    """Whether `op` is known to decide nothing by its operands, as a print or a `free` is."""
    if kind_of(op) is Kind.CALL:
        return libm.PASSIVE.fullmatch(symbol_name(op, "callee") or "") is not None
    return meaning_of(op).function in ("print", "free") or (op.next_op is None and not op.results)


def picks_lanes(op: Operation) -> bool:
    """Whether `op` takes lanes of one vector, and so can move from a product to its factors."""
    kind, function, _, _ = meaning_of(op)
    is_known = kind is Kind.REARRANGE and function in ("shape_cast", "extract", "extractelement")
    return is_known and bool(op.operands) and type(op.operands[0].type) is VectorType


def assembled_part(op: Operation) -> SSAValue | None:
    """The value that `op` takes back out of a complex number or a struct that was made from it."""
    if kind_of(op) is not Kind.REARRANGE or not op.operands:
        return None
    function, whole = meaning_of(op).function, defined_by(op.operands[0], Kind.ASSEMBLE)
    if function in _COMPLEX_PARTS and whole and meaning_of(whole).function == "from_parts":
        return whole.operands[_COMPLEX_PARTS.index(function)]
    for _ in range(_MAX_FIELDS if function in ("extractvalue", "extract_value") else 0):
        if whole is None or meaning_of(whole).function not in ("insertvalue", "insert_value"):
            break
        if _field_of(whole) == _field_of(op):
            return whole.operands[1]
        if not is_number(whole.operands[1]):
            break  # A struct within the struct may hold the field.
        whole = defined_by(whole.operands[0], Kind.ASSEMBLE)
    return None


def _field_of(op: Operation) -> Attribute | None:
    return op.get_attr_or_prop("position") or op.get_attr_or_prop("coor")


def combiner_of(reduction: Operation) -> str:
    """A text that names how a `REDUCE` op combines its lanes, with `add` or `max` in it, say."""
    return str(reduction.get_attr_or_prop("kind") or computation_of(reduction).function)


def sums_lanes(op: Operation) -> bool:
    """Whether `op` adds the lanes of its second operand to its first, as LLVM's reduction does."""
    kind, function, _, _ = meaning_of(op)
    if kind is not Kind.REDUCE or function != "addf" or len(op.operands) != 2:
        return False
    type_ = op.operands[1].type
    return isinstance(type_, VectorType) and not type_.get_num_scalable_dims()


def folding_op(add: Operation) -> Operation | None:
    """The reduction of tensors that this op is the whole body of."""
    parent = add.parent_op()
    is_whole = add.prev_op is None and add.next_op is not None and add.next_op.next_op is None
    return parent if is_whole and parent and meaning_of(parent).function == "fold" else None


def reads_only_shape(op: Operation) -> bool:
    return kind_of(op) is Kind.PURE and meaning_of(op).function in ("dim", "rank")


def may_copy_memory(store: Operation) -> bool:
    """Whether the store copies from an address that it is given, as Fortran's `a = b` does."""
    return meaning_of(store).function == "assign" and not is_number(store.operands[0])


def reducing_iterators(op: Operation) -> list[bool]:
    """For each loop of an `ELEMENTWISE` op, outermost first, whether it reduces."""
    iterators = op.get_attr_or_prop("iterator_types")
    if not isinstance(iterators, ArrayAttr):
        return [False] if meaning_of(op).function == "apply_stencil" else []
    return ["reduction" in str(iterator) for iterator in iterators]


class Access(NamedTuple):
    """The parts of a `LOAD` or a `STORE`."""

    value: SSAValue
    """What is loaded or stored."""
    base: SSAValue
    indices: list[SSAValue]


def access_of(op: Operation) -> Access | None:
    meaning, operands = meaning_of(op), list(op.operands)
    if meaning.kind is Kind.LOAD and operands and len(op.results) == 1:
        value: SSAValue = op.results[0]
    elif meaning.kind is Kind.STORE and len(operands) > 1:
        value = operands.pop(meaning.table.stored_operand)
    else:
        return None
    return Access(value, operands[0], [v for v in operands[1:] if type(v.type) is IndexType])
