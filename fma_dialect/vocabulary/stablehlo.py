"""StableHLO and CHLO, as JAX writes them. They have no FMA and no flags. XLA fuses at will."""

import math
import re
from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, IntegerType, Signedness, TensorType, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser

from fma_dialect.ir import element_type, is_float, unregistered_class
from fma_dialect.vocabulary.float_ops import NONE, FloatOps, nan_like, truths_like
from fma_dialect.vocabulary.kinds import Flags, Kind
from fma_dialect.vocabulary.tables import Computation, Table, entries

# As `arith` numbers its predicates. A test for "not equal" is true of a NaN.
_FLOAT_TESTS = {"EQ": 1, "GT": 2, "GE": 3, "LT": 4, "LE": 5, "NE": 13}
_SIGNED_TESTS = {"EQ": 0, "NE": 1, "LT": 2, "LE": 3, "GT": 4, "GE": 5}
_UNSIGNED_TESTS = {"EQ": 0, "NE": 1, "LT": 6, "LE": 7, "GT": 8, "GE": 9}
_ON_SIGNED = {
    **{"addf": "addi", "subf": "subi", "mulf": "muli", "divf": "divsi", "remf": "remsi"},
    **{"maximumf": "maxsi", "minimumf": "minsi", "absf": "absi", "cmpf": "cmpi", "negf": "negi"},
}
_ON_UNSIGNED = _ON_SIGNED | {
    "divf": "divui",
    "remf": "remui",
    "maximumf": "maxui",
    "minimumf": "minui",
}
_SUMMED_AXES = re.compile(r"lhs_contracting_dimensions\s*=\s*\[(.*?)\]")


class _StablehloOps(FloatOps):
    obeys_flags = False

    def flags(self, op: Operation) -> Flags:
        return NONE

    def set_flags(self, op: Operation, flags: Flags) -> None:
        pass

    def create(self, kind: Kind, operands: Sequence[SSAValue], beside: Operation) -> Operation:
        raise NotImplementedError

    def barrier(self, value: SSAValue) -> list[Operation]:
        if (number := nan_like(value.type)) is None:
            return []
        equal = Parser(Context(allow_unregistered=True), "#stablehlo<comparison_direction EQ>")
        nan = unregistered_class("stablehlo.constant").create(
            result_types=[value.type], properties={"value": number}
        )
        test = unregistered_class("stablehlo.compare").create(
            operands=[value, value],
            result_types=[truths_like(value.type)],
            properties={"comparison_direction": equal.parse_attribute()},
        )
        select = unregistered_class("stablehlo.select").create(
            operands=[*test.results, value, *nan.results], result_types=[value.type]
        )
        return [nan, test, select]


def _is_unsigned(value: SSAValue) -> bool:
    type_ = element_type(value.type)
    return type_ == i1 or (
        isinstance(type_, IntegerType) and type_.signedness.data is Signedness.UNSIGNED
    )


def _by_type(op: Operation, listed: Computation) -> Computation:
    """Return what `op` computes on its own types, since the table lists what it does on floats."""
    if not op.operands or is_float(operand := op.operands[0]):
        is_to_unsigned = listed.function == "convert" and any(map(_is_unsigned, op.results))
        if is_to_unsigned and element_type(op.result_types[0]) == i1:
            return Computation(Kind.COMPARE, "is_nonzero")
        return Computation(Kind.CONVERT, "fptoui") if is_to_unsigned else listed
    if listed.function == "convert" and _is_unsigned(operand):
        return Computation(Kind.CONVERT, "uitofp" if is_float(op.results[0]) else "extui")
    function = (_ON_UNSIGNED if _is_unsigned(operand) else _ON_SIGNED).get(listed.function)
    return Computation(Kind.PURE, function) if function else listed


def _terms(dot: Operation) -> Attribute | None:
    """The number of products that a `dot_general` adds up for each element of its result."""
    if not dot.operands or not isinstance(left := dot.operands[0].type, TensorType):
        return None
    listed = _SUMMED_AXES.search(str(dot.get_attr_or_prop("dot_dimension_numbers")))
    axes = set(map(int, re.findall(r"\d+", listed[1]))) if listed else set()
    extents = [extent for axis, extent in enumerate(left.get_shape()) if axis in axes]
    return IntegerAttr(math.prod(extents), i64) if min(extents, default=0) >= 0 else None


def _attribute(op: Operation, name: str) -> Attribute | None:
    if name == "terms":
        return _terms(op)
    if name != "predicate":
        return op.get_attr_or_prop(name)
    words = set(re.findall(r"\w+", str(op.get_attr_or_prop("comparison_direction"))))
    operand = op.operands[0]
    tests = _UNSIGNED_TESTS if _is_unsigned(operand) else _SIGNED_TESTS
    tests = _FLOAT_TESTS if is_float(operand) else tests
    return next((IntegerAttr(tests[each], i64) for each in words & tests.keys()), None)


STABLEHLO = Table(
    "stablehlo",
    entries(Kind.ADD, "add=addf")
    | entries(Kind.SUB, "subtract=subf")
    | entries(Kind.MUL, "multiply=mulf")
    | entries(Kind.DIV, "divide=divf")
    | entries(Kind.NEG, "negate=negf")
    | entries(Kind.ABS, "abs=absf")
    | entries(Kind.SQRT, "sqrt")
    | entries(Kind.RSQRT, "rsqrt")
    | entries(Kind.POW, "power=powf")
    | entries(Kind.LOG, "log log_plus_one=log1p")
    | entries(Kind.ROUND, "floor ceil round_nearest_afz=round round_nearest_even=roundeven")
    | entries(Kind.MAX, "maximum=maximumf")
    | entries(Kind.MIN, "minimum=minimumf")
    | entries(Kind.LIBRARY, "exponential=exp exponential_minus_one=expm1 sine=sin cosine=cos")
    | entries(Kind.LIBRARY, "tan tanh atan2 cbrt logistic remainder=remf")
    | entries(Kind.COMPARE, "compare=cmpf sign")
    | entries(Kind.CONSTANT, "constant")
    | entries(Kind.SELECT, "select")
    | entries(Kind.CONVERT, "convert")
    | entries(Kind.MOVE, "bitcast_convert=bitcast")
    | entries(Kind.SPLAT, "broadcast_in_dim=broadcast")
    | entries(Kind.REARRANGE, "reshape transpose reverse slice dynamic_slice gather")
    # XLA fuses across these two, though their names promise otherwise.
    | entries(Kind.REARRANGE, "reduce_precision")
    | entries(Kind.ASSEMBLE, "optimization_barrier")
    | entries(Kind.ASSEMBLE, "concatenate pad dynamic_update_slice")
    | entries(Kind.PURE, "clamp=clamp_middle is_finite=isfinite iota dot_general convolution")
    | entries(Kind.PURE, "and=andi or=ori xor=xori not shift_left=shli")
    | entries(Kind.PURE, "shift_right_logical=shrui shift_right_arithmetic=shrsi")
    | entries(Kind.ELEMENTWISE, "reduce=fold reduce_window")
    | entries(Kind.OPAQUE, "sort=ordered")
    | entries(Kind.WHILE, "while=while_carrying")
    | entries(Kind.IF, "if case"),
    floats=_StablehloOps(),
    attribute=_attribute,
    by_type=_by_type,
    divides_by_multiplying=True,
)
CHLO = Table(
    "chlo",
    entries(Kind.PURE, "square")
    | entries(Kind.OPAQUE, "top_k=ordered")
    | entries(Kind.LIBRARY, "erf erfc sinh cosh asin acos atan asinh acosh atanh"),
    floats=STABLEHLO.floats,
)
SHARDY = Table("sdy", entries(Kind.FREEZE, "sharding_constraint=copy reshard=copy"))

TABLES = (STABLEHLO, CHLO, SHARDY)
