"""Reading float and dense constants without changing a bit or expanding a splat."""

import math
import re
import struct
from decimal import Decimal
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    MemRefType,
    TensorType,
    VectorType,
    f80,
    f128,
)
from xdsl.ir import Attribute
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input, Span

from fma_tools.ir.mlir.lexer import Refused, TrackingLexer
from fma_tools.ir.mlir.splats import MAX_STORED_ELEMENTS
from fma_tools.ir.mlir.verbatim import Unmodelled, VerbatimAttr, meaning_of, plain_numbers, verbatim

FLOAT_LITERAL = re.compile(
    r"(0x[0-9a-fA-F]++|-?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?)\s*:\s*((?:b|t)?f[0-9]\w*+)"
)
_MODELLED_ELEMENT = re.compile(r"b?f16|f32|f64|index|[su]?i(8|16|32|64)|complex<f(32|64)>")
# xDSL lays these out otherwise than MLIR's hex strings do.
_MODELLED_UNLESS_HEX = re.compile(r"[su]?i([1-9]|[1-5][0-9]|6[0-4])|complex<[su]?i(8|16|32|64)>")
_NOT_REPRESENTABLE = (NotImplementedError, OverflowError, ValueError, struct.error)


def _from_bits(bits: int, type_: AnyFloat) -> float:
    try:
        raw = bits.to_bytes(type_.compile_time_size, "little")
        number = FloatAttr(next(type_.iter_unpack(raw)), type_).value.data
        if type_.pack((number,)) == raw:
            return number
    except _NOT_REPRESENTABLE:
        pass
    raise Unmodelled


class ConstantParser(Parser):
    """The parser's part for numbers and dense constants."""

    lexer: TrackingLexer

    def __init__(self, ctx: Context, text: str) -> None:
        super().__init__(ctx, "")
        self._parser_state = ParserState(TrackingLexer(Input(text, "")))
        self._dense_float_type: AnyFloat | None = None

    def _float_constant(self, match: re.Match[str], type_: AnyFloat) -> Attribute:
        literal = match[1]
        try:
            if literal.startswith("0x"):
                return FloatAttr(self._hex_float(literal, type_, match.start()), type_)
            # xDSL holds every float as a double.
            if type_ not in (f80, f128) or Decimal(literal) == Decimal(float(literal)):
                return FloatAttr(float(literal), type_)
        except (Unmodelled, *_NOT_REPRESENTABLE):
            pass
        return verbatim(VerbatimAttr, match[0], meaning_of(plain_numbers(literal), {}), type_)

    def _hex_float(self, literal: str, type_: AnyFloat, offset: int) -> float:
        bits = int(literal, 16)
        if bits.bit_length() > 8 * math.ceil(type_.bitwidth / 8):
            raise Refused(self.lexer.span(offset), f"the constant has too many bits for {type_}")
        return _from_bits(bits, type_)

    def _parse_optional_bool_int_or_float(self) -> tuple[Any, Span] | None:
        # xDSL would read the bits of a float as an integer.
        span = self._current_token.span
        if self._dense_float_type is None or not span.text.startswith("0x"):
            return super()._parse_optional_bool_int_or_float()
        self._consume_token()
        return self._hex_float(span.text, self._dense_float_type, span.start), span

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        start = self.pos
        if self._current_token.text != "<":
            self.raise_error("expected '<' in a dense attribute")
        end = self.lexer.skip_brackets(start)
        body = self.lexer.without_comments(start + 1, end - 1).strip()
        if type is None:
            self._resume_from(end)
            self.parse_punctuation(":", " in a dense attribute")
            type = self.parse_type()
            end = self.lexer.previous_end
        if not isinstance(type, TensorType | VectorType | MemRefType):
            raise Unmodelled
        element, count = type.element_type, math.prod(type.get_shape())
        if not _MODELLED_ELEMENT.fullmatch(str(element)) and (
            body.startswith('"') or not _MODELLED_UNLESS_HEX.fullmatch(str(element))
        ):
            raise Unmodelled
        if min(type.get_shape(), default=0) < 0:
            self.raise_error("a dense attribute needs a static shape", start)
        self._resume_from(start)
        size = element.compile_time_size
        is_splat = len(body) == len('"0x"') + 2 * size if body[:1] == '"' else body[:1] not in "["
        data = self._dense_bytes(TensorType(element, [1]) if is_splat else type)
        if is_splat or data == data[:size] * count:
            data = data[:size] * (count if count <= MAX_STORED_ELEMENTS else 1)
        self._resume_from(end)
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    def _dense_bytes(self, type_: Any) -> bytes:
        element = type_.element_type
        scalar = element.element_type if isinstance(element, ComplexType) else element
        self._dense_float_type = scalar if isinstance(scalar, AnyFloat) else None
        try:
            return super().parse_dense_int_or_fp_elements_attr(type_).data.data
        except OverflowError:
            raise Unmodelled from None
        finally:
            self._dense_float_type = None
