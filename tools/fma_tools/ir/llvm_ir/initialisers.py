"""Turning the text of a global's initialiser into its bytes."""

import re
import struct

from xdsl.dialects.builtin import IntegerType

from fma_dialect.vocabulary.data_layout import (
    DataLayout,
    GlobalValue,
    Image,
    TypeLayout,
    UnknownType,
)
from fma_tools.ir.llvm_ir.literals import number_of, type_named
from fma_tools.ir.llvm_ir.operands import type_text_of, typed_operand
from fma_tools.ir.llvm_ir.syntax import bytes_of, fields, inside, members, unquoted

_MAX_BYTES = 1 << 24
_ZEROS = ("zeroinitializer", "null", "undef", "poison")
_PACKING = {"f16": ("half", "e"), "f32": ("float", "f"), "f64": ("double", "d")}
_NEVER_EVALUATED = ("f80", "f128")
_WORD = re.compile(r"\b(constant|global)\s")


def value_of_global(definition: str, layout: DataLayout) -> GlobalValue:
    """Return a global's initial value. `definition` is the text that follows the `=`."""
    if (word := _WORD.search(definition)) is None:
        return GlobalValue()
    linkage, is_constant = set(definition[: word.start()].split()), word[1] == "constant"
    is_private = not linkage.isdisjoint({"internal", "private"})
    image = None
    if (is_constant or is_private) and "externally_initialized" not in linkage:
        image = _image(fields(definition[word.end() :])[0], layout)
    return GlobalValue(image, is_constant)


def _image(tokens: list[str], layout: DataLayout) -> Image | None:
    try:
        type_ = layout.of(type_text_of(tokens))
        if tokens[-1] in _ZEROS:
            return Image(type_.size, bytes(1), {})
        if type_.size > _MAX_BYTES or not tokens[1:]:
            return None
        writer = _Writer(layout, type_.size)
        writer.write(0, type_, tokens)
    except (UnknownType, LookupError, ValueError, OverflowError):
        return None
    return Image(type_.size, bytes(writer.data), writer.addresses)


class _Writer:
    def __init__(self, layout: DataLayout, size: int) -> None:
        self._layout, self.data = layout, bytearray(size)
        self.addresses: dict[int, tuple[str, int]] = {}

    def write(self, offset: int, type_: TypeLayout, tokens: list[str]) -> None:
        value = tokens[-1]
        if value in _ZEROS or type_.name in _NEVER_EVALUATED:
            return
        if type_.name == "ptr" and "inttoptr" in tokens:  # As an offset in a C++ vtable is.
            self.write(offset, type_._replace(name=f"i{8 * type_.size}"), inside(value)[0][:2])
        elif type_.name == "ptr":
            self.addresses[offset] = self._address(tokens)
        elif value[0] == '"':
            self.data[offset : offset + type_.size] = bytes_of(value).ljust(type_.size, b"\0")
        elif type_.element or type_.fields:
            parts = members(value) * (type_.length if "splat" in tokens else 1)
            for (at, each), part in zip(type_.parts(), parts, strict=True):
                self.write(offset + at, each, part)
        elif type_.size:
            data = _little_endian(value, type_.name)
            self.data[offset : offset + len(data)] = data[:: 1 - 2 * self._layout.is_big_endian]

    def _address(self, tokens: list[str]) -> tuple[str, int]:
        text = typed_operand(tokens).text
        if text[0] == "@":
            return unquoted(text[1:]), 0
        if not text.startswith("getelementptr"):
            return "", 0
        element, base, *indices = inside(tokens[-1])
        symbol, start = self._address(base)
        steps = self._layout.of(type_text_of(element)).steps([int(each[-1]) for each in indices])
        return symbol, start + sum(index * stride for index, stride in steps)


def _little_endian(text: str, name: str) -> bytes:
    written, code = _PACKING.get(name, (name, ""))
    if (number := number_of(text, type_ := type_named(written))) is None:
        raise UnknownType
    if isinstance(type_, IntegerType):
        size = -(-type_.bitwidth // 8)
        return (int(number) % (1 << type_.bitwidth)).to_bytes(size, "little")
    return struct.pack(f"<{code}", number)
