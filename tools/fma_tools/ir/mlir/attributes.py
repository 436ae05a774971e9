"""Reading attributes and types: keep each one's spelling, and hold it as text if xDSL cannot."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from xdsl.context import Context
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import AnyFloat, ArrayAttr, NoneAttr, UnitAttr, UnregisteredAttr
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind
from xdsl.utils.mlir_lexer import StringLiteral

from fma_tools.ir.mlir.constants import FLOAT_LITERAL, ConstantParser
from fma_tools.ir.mlir.layout import Layout
from fma_tools.ir.mlir.lexer import GAP, MAX_NESTING, TOO_DEEP, Refused
from fma_tools.ir.mlir.verbatim import (
    Unmodelled,
    VerbatimAttr,
    VerbatimType,
    meaning_of,
    plain_numbers,
    verbatim,
)

_SHAPED_TYPES = ("tensor", "memref", "vector", "complex", "tuple")
_TYPED_ATTRIBUTES = ("dense", "sparse", "dense_resource")
_BRACKETED_ATTRIBUTES = ("array", "affine_map", "affine_set", "strided", "distinct")
_OPENING = re.compile(rf"{GAP}[<\[]")
_NUMBER_STARTS = (Kind.FLOAT_LIT, Kind.INTEGER_LIT, Kind.MINUS)


def _may_be_beyond_xdsl(text: str) -> bool:
    """Whether failing to parse this says more about xDSL than about the text."""
    if text.startswith(_SHAPED_TYPES):
        return "!" in text or "," in text
    return not text.startswith("#arith.fastmath")


def _compares_every_parameter(attribute: Attribute) -> bool:
    if not isinstance(attribute, ParametrizedAttribute):
        return True
    return len(dataclasses.fields(attribute)) >= len(attribute.parameters)


class AttributeParser(ConstantParser):
    """The parser's part for attributes and types. What xDSL would change is kept as text."""

    def __init__(self, ctx: Context, text: str) -> None:
        super().__init__(ctx, text)
        self.layout = Layout()
        self._by_text: dict[str, Attribute] = {}
        self._alias_meanings: dict[str, str] = {}
        self._first_of_class: dict[type[Attribute], Attribute] = {}
        self._attribute_depth = 0

    def parse_optional_type(self) -> TypeAttribute | None:
        token = self._current_token
        if token.kind is Kind.EXCLAMATION_IDENT or token.text in _SHAPED_TYPES:
            type_ = self._bracketed(super().parse_optional_type, is_type=True)
            if not isinstance(type_, TypeAttribute):
                self.raise_error("type expected", token.span)
            return type_
        if token.kind is not Kind.L_PAREN:
            return super().parse_optional_type()
        with self._one_deeper():
            return super().parse_optional_type()

    def parse_optional_attribute(self) -> Attribute | None:
        token = self._current_token
        if token.kind in _NUMBER_STARTS and (constant := self._float_at(self.pos)):
            self._resume_from(constant[1])
            return constant[0]
        if token.kind is Kind.HASH_IDENT or token.text in _BRACKETED_ATTRIBUTES:
            return self._bracketed(super().parse_optional_attribute, is_type=False)
        if token.text in _TYPED_ATTRIBUTES:
            return self._elements()
        if token.kind is Kind.BYTES_LIT:
            literal = self._consume_token().span
            content = cast(StringLiteral, literal).bytes_contents
            return verbatim(VerbatimAttr, literal.text, repr(content), NoneAttr())
        with self._one_deeper():
            return super().parse_optional_attribute()

    @contextmanager
    def _one_deeper(self) -> Iterator[None]:
        if self._attribute_depth >= MAX_NESTING:
            raise Refused(self._current_token.span, TOO_DEEP)
        self._attribute_depth += 1
        try:
            yield
        finally:
            self._attribute_depth -= 1

    def _text_from(self, start: int) -> str:
        return self.lexer.without_comments(start, self.lexer.previous_end).rstrip()

    def _keep(self, text: str, attribute: Attribute) -> None:
        self._by_text[text] = attribute
        self.layout.spell(attribute, text)

    def _float_at(self, offset: int) -> tuple[Attribute, int] | None:
        """Return the typed float constant at an offset and its end, if there is one."""
        match = FLOAT_LITERAL.match(self.lexer.input.content, offset)
        if match is None or match[2] not in self._builtin_float_types:
            return None
        if match[0] not in self._by_text:
            type_ = cast(AnyFloat, self._builtin_float_types[match[2]])
            self._keep(match[0], self._float_constant(match, type_))
        return self._by_text[match[0]], match.end()

    def _extent(self) -> int:
        """The end of the current name with the brackets that belong to it."""
        content, token = self.lexer.input.content, self._current_token
        end = token.span.end
        if token.kind is not Kind.BARE_IDENT:
            has_body = content.startswith("<", end)
            return self.lexer.skip_brackets(end, in_dialect=True) if has_body else end
        for _ in range(2 if token.text == "distinct" else 1):
            if (opening := _OPENING.match(content, end)) is None:
                self.raise_error(f"expected '<' after '{token.text}'")
            end = self.lexer.skip_brackets(opening.end() - 1)
        return end

    def _bracketed(self, parse: Callable[[], Attribute | None], *, is_type: bool) -> Attribute:
        start, end = self.pos, self._extent()
        text = self.lexer.without_comments(start, end)
        if text[0] in "#!" and "." not in text and "<" not in text:
            if text not in self.attribute_aliases:
                raise Refused(self._current_token.span, f"undefined alias '{text}'")
            self._consume_token()
            return self.attribute_aliases[text]
        attribute = self._by_text.get(text)
        if attribute is None:
            attribute = self._modelled(parse, text, end)
            if attribute is None:
                meaning = plain_numbers(text) if text.startswith("array") else text
                kind = VerbatimType if is_type else VerbatimAttr
                attribute = verbatim(kind, text, self._meaning(meaning), NoneAttr())
            self._keep(text, attribute)
        self._resume_from(end)
        return attribute

    def _modelled(
        self, parse: Callable[[], Attribute | None], text: str, end: int
    ) -> Attribute | None:
        if text.startswith("array") and "0x" in text:
            return None
        try:
            attribute = parse()
        except (Refused, MemoryError, RecursionError):
            raise
        except Exception:  # A dialect's parser may fail in any way on syntax that it lacks.
            if _may_be_beyond_xdsl(text):
                return None
            raise
        read_too_little = self.pos < end
        if attribute is None or read_too_little or isinstance(attribute, UnregisteredAttr):
            return None
        if _compares_every_parameter(attribute):
            return attribute
        # xDSL takes any two of this class for equal, as with `#dlti.dl_spec`. So only the first
        # value is modelled, and any other is held as text.
        first = self._first_of_class.setdefault(type(attribute), attribute)
        return attribute if str(first) == str(attribute) else None

    def _meaning(self, text: str) -> str:
        return meaning_of(text, self._alias_meanings)

    def _elements(self) -> Attribute:
        start, end = self.pos, self._extent()
        try:
            if self._current_token.text == "sparse":
                raise Unmodelled
            attribute = super().parse_optional_attribute()
            assert attribute is not None
        except Unmodelled:
            self._resume_from(end)
            type_ = self._parse_attribute_type()
            meaning = self._meaning(plain_numbers(self.lexer.without_comments(start, end)))
            attribute = verbatim(VerbatimAttr, self._text_from(start), meaning, type_)
        self.layout.spell(attribute, self._text_from(start))
        return attribute

    def _parse_value(self) -> Attribute:
        """Parse an attribute in a place where a `:` after it can only bring its type."""
        start = self.pos
        attribute = self.parse_attribute()
        if self._current_token.kind is not Kind.COLON:
            return attribute
        meaning = self._meaning(self._text_from(start))
        self._consume_token()
        type_ = self.parse_type()
        return verbatim(VerbatimAttr, self._text_from(start), meaning, type_)

    def _parse_attribute_entry(self) -> tuple[str, Attribute]:
        name = self.parse_optional_identifier_or_str_literal()
        if name is None:
            raise ParseError(self._current_token.span, "attribute name expected")
        return name, self._parse_value() if self.parse_optional_punctuation("=") else UnitAttr()

    def _parse_optional_array_attr(self) -> ArrayAttr[Attribute] | None:
        items = self.parse_optional_comma_separated_list(self.Delimiter.SQUARE, self._parse_value)
        return None if items is None else ArrayAttr(items)

    def _parse_dialect_resource_handle(
        self, dialect_name: str, interface: OpAsmDialectInterface
    ) -> str:
        # xDSL keeps blobs in one table for the process, and renames a key that it has seen.
        return self.parse_identifier_or_str_literal()
