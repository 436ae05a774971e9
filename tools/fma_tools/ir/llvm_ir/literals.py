"""LLVM IR's types and constants as xDSL's, and back."""

import math
import re
import struct
from functools import cache

from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    BoolAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    VectorType,
)
from xdsl.dialects.llvm import LLVMPointerType, LLVMStructType
from xdsl.ir import Attribute

from fma_dialect.ir import element_type
from fma_tools.ir.llvm_ir.syntax import inside

POINTER = LLVMPointerType()
AGGREGATE = LLVMStructType.from_type_list([])
"""This type stands for every type that is no number, vector of numbers or pointer."""

_FLOATS: dict[str, Attribute] = {
    "half": builtin.f16,
    "bfloat": builtin.bf16,
    "float": builtin.f32,
    "double": builtin.f64,
    "x86_fp80": builtin.f80,
    "fp128": builtin.f128,
}
_FLOAT_NAMES = {type_: name for name, type_ in _FLOATS.items()}
_VECTOR = re.compile(r"<\s*(vscale\s+x\s+)?([1-9]\d{0,3})\s+x\s+(\w+)\s*>")
_INTEGER_TYPE = re.compile(r"i([1-9]\d{0,3})")
_DECIMAL = re.compile(r"[-+]?\d+\.\d*(?:[eE][-+]?\d+)?")
_NAMED = re.compile(r"[-+](?:inf|qnan)|[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?\d{1,3}")
_INTEGER = re.compile(r"-?\d{1,40}")
_HEX = re.compile(r"(0x[HR]?|f0x)([0-9a-fA-F]{1,16})")
# How `struct` reads each type's bits. A bfloat is the upper half of a float.
_LAYOUTS = {"f16": ">e", "bf16": ">f", "f32": ">f", "f64": ">d"}
_HEX_TYPES = {"0x": "f64", "0xH": "f16", "0xR": "bf16"}


@cache
def type_named(text: str) -> Attribute:
    if text in _FLOATS:
        return _FLOATS[text]
    if match := _INTEGER_TYPE.fullmatch(text):
        return IntegerType(int(match[1]))
    if (match := _VECTOR.fullmatch(text)) and type_named(match[3]) not in (POINTER, AGGREGATE):
        scalable = ArrayAttr([BoolAttr.from_bool(bool(match[1]))])
        return VectorType(type_named(match[3]), [int(match[2])], scalable)
    return POINTER if text == "ptr" else AGGREGATE


def is_scalable(type_: Attribute) -> bool:
    return isinstance(type_, VectorType) and type_.get_num_scalable_dims() > 0


def type_text(type_: Attribute) -> str:
    if isinstance(type_, VectorType):
        lanes = f"{'vscale x ' * is_scalable(type_)}{type_.get_shape()[0]}"
        return f"<{lanes} x {type_text(type_.element_type)}>"
    return _FLOAT_NAMES.get(type_) or str(type_)


def intrinsic_suffix(type_: Attribute) -> str:
    if isinstance(type_, VectorType):
        return f"{'nx' * is_scalable(type_)}v{type_.get_shape()[0]}{type_.element_type.name}"
    return type_.name


def number_of(text: str, type_: Attribute) -> float | None:
    if isinstance(type_, IntegerType):
        number = int(text) if _INTEGER.fullmatch(text) else {"true": 1, "false": 0}.get(text)
        low, high = type_.value_range()
        return number if number is not None and low <= number < high else None
    if type_.name not in _LAYOUTS:
        return None
    if _DECIMAL.fullmatch(text):
        return float(text)
    if _NAMED.fullmatch(text):
        return float.fromhex(text.replace("qnan", "nan"))
    if (match := _HEX.fullmatch(text)) is None:
        return None
    name = _HEX_TYPES.get(match[1], type_.name)
    size = struct.calcsize(_LAYOUTS[name])
    bits = int(match[2], 16) << 16 * (name == "bf16")
    return None if bits >> 8 * size else struct.unpack(_LAYOUTS[name], bits.to_bytes(size))[0]


def lane_texts(text: str, type_: VectorType) -> list[str]:
    lanes = type_.get_shape()[0]
    if text == "zeroinitializer":
        return ["0" if isinstance(type_.element_type, IntegerType) else "0.0"] * lanes
    if text.startswith("splat"):
        return [field[-1] for field in inside(text[5:].strip()) if field] * lanes
    return [field[-1] for field in inside(text) if field] if text.startswith("<") else []


def constant_of(text: str, type_: Attribute) -> Attribute | None:
    """Return a constant as an attribute, or None if it is to stay as it is written."""
    element = element_type(type_)
    if not isinstance(type_, VectorType):
        if (number := number_of(text, type_)) is None:
            return None
        if isinstance(type_, IntegerType):
            return IntegerAttr(int(number), type_)
        return FloatAttr(number, type_) if isinstance(type_, AnyFloat) else None
    numbers = [number_of(lane, element) for lane in lane_texts(text, type_)]
    # An LLVM that writes no `splat` could not read a scalable constant of ours.
    if len(numbers) != type_.get_shape()[0] or (is_scalable(type_) and text[0] != "s"):
        return None
    if any(number is None or number != number for number in numbers):
        return None
    if isinstance(element, IntegerType) and element.bitwidth > 64:
        return None
    return DenseIntOrFPElementsAttr.from_list(type_, numbers)  # type: ignore[arg-type]


def constant_text(constant: Attribute) -> str:
    if isinstance(constant, IntegerAttr):
        return str(constant.value.data)
    if isinstance(constant, FloatAttr):
        return _float_text(constant.value.data, constant.type)
    assert isinstance(constant, DenseIntOrFPElementsAttr)
    element = constant.get_element_type()
    lanes = [f"{type_text(element)} {_float_text(n, element)}" for n in constant.get_values()]
    return f"splat ({lanes[0]})" if is_scalable(constant.type) else f"<{', '.join(lanes)}>"


def _float_text(number: float, type_: Attribute) -> str:
    """Spell a float as LLVM does: in decimal only where six digits are exact."""
    prefix = {"f16": "0xH", "bf16": "0xR"}.get(type_.name)
    if prefix:
        return prefix + struct.pack(_LAYOUTS[type_.name], number)[:2].hex().upper()
    if math.isfinite(number) and float(f"{number:e}") == number:
        return f"{number:e}"
    return "0x" + struct.pack(">d", number).hex().upper()
