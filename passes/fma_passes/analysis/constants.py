"""Reading float constants and changing their signs, bit for bit."""

import math

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from fma_dialect.ir import element_type
from fma_dialect.vocabulary import Kind, defined_by, kind_of

SPLATS = (Kind.BROADCAST, Kind.SPLAT)
_MAY_BE_CONSTANT = (Kind.CONSTANT, Kind.NEG, *SPLATS)
# xDSL cannot print f80 or f128, and some small types lack a sign or a negative zero.
_RESIGNABLE = ("f16", "bf16", "f32", "f64")
_MAX_SPLATS = 8
_FLIP_SIGN = bytes(byte ^ 0x80 for byte in range(256))
_CLEAR_SIGN = bytes(byte & 0x7F for byte in range(256))


def _constant_op(value: SSAValue) -> Operation | None:
    for _ in range(_MAX_SPLATS):
        if (splat := defined_by(value, *SPLATS)) is None:
            break
        value = splat.operands[0]
    return defined_by(value, Kind.CONSTANT)


def uniform_value(value: SSAValue) -> float | None:
    """The number in every lane of a scalar, splat or broadcast constant, or its negation."""
    if type(value) is not OpResult or (kind := kind_of(op := value.op)) not in _MAY_BE_CONSTANT:
        return None
    if kind is Kind.NEG:
        number = None if defined_by(op.operands[0], Kind.NEG) else uniform_value(op.operands[0])
        return None if number is None else -number
    constant = _constant_op(value) if kind in SPLATS else op
    attribute = constant.get_attr_or_prop("value") if constant else None
    if isinstance(attribute, FloatAttr):
        return attribute.value.data
    if isinstance(attribute, DenseIntOrFPElementsAttr):
        element, data = attribute.get_element_type(), attribute.data.data
        if isinstance(element, AnyFloat) and data:
            first = data[: element.compile_time_size]
            # The bytes are compared, because `is_splat` takes 0.0 and -0.0 for equal.
            if data == first * (len(data) // len(first)):
                return float(element.unpack(first, 1)[0])
    return None


def integer_value(value: SSAValue) -> int | None:
    constant = defined_by(value, Kind.CONSTANT)
    attribute = constant.get_attr_or_prop("value") if constant else None
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def absorbs_sign(value: SSAValue) -> bool:
    """Whether `value` is a constant, or a splat of one, that `with_sign` can rewrite."""
    constant = defined_by(value, *_MAY_BE_CONSTANT) and _constant_op(value)
    if constant is None or element_type(value.type).name not in _RESIGNABLE:
        return False
    # The copy gets its number as a property, which would not replace one in the attributes.
    attribute = constant.properties.get("value")
    if isinstance(attribute, FloatAttr):
        return not math.isnan(attribute.value.data)
    return isinstance(attribute, DenseIntOrFPElementsAttr)


def with_sign(attribute: Attribute | None, *, absolute: bool) -> Attribute:
    """Return the constant negated or, with `absolute`, made positive."""
    if isinstance(attribute, FloatAttr):
        number = attribute.value.data
        return FloatAttr(abs(number) if absolute else -number, attribute.type)
    assert isinstance(attribute, DenseIntOrFPElementsAttr)
    size = attribute.get_element_type().compile_time_size
    data = bytearray(attribute.data.data)
    top_bytes = slice(size - 1, None, size)
    data[top_bytes] = data[top_bytes].translate(_CLEAR_SIGN if absolute else _FLIP_SIGN)
    return DenseIntOrFPElementsAttr(attribute.type, BytesAttr(bytes(data)))
