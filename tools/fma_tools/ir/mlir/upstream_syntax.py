"""The custom syntax of common upstream ops that xDSL cannot read.

Lowered tensor code and imported C nearly always hold one of these ops, and would otherwise need
`mlir-opt`. Each op is built as its generic form would build it.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    MemRefType,
    NoneAttr,
    StringAttr,
    TensorType,
    UnitAttr,
    UnregisteredOp,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import UnresolvedOperand
from xdsl.utils.exceptions import ParseError

from fma_dialect.vocabulary.llvm import DYNAMIC_INDEX
from fma_tools.ir.mlir.attributes import AttributeParser
from fma_tools.ir.mlir.fast_path import FastParser
from fma_tools.ir.mlir.float_ops import CONSTANT, constant_type

_NO_WRAP_BITS = {"inbounds": 3, "nusw": 2, "nuw": 4}
# xDSL's own passes and targets look for `inbounds` where xDSL's parser puts it.
_READ_BY_XDSL = re.compile(r"llvm\.getelementptr\s++(?:inbounds\s++)?%")


class _Parts(NamedTuple):
    entries: dict[str, Attribute]
    """These are the op's properties and attributes together."""
    operands: Sequence[SSAValue] = ()
    result_types: Sequence[Attribute] = ()


class UpstreamSyntaxParser(FastParser):
    """The parser's part for custom syntax that xDSL lacks, or reads only in part."""

    def _parse_upstream_syntax(self) -> Operation | None:
        """Parse the op whose name is the current token, or return None if it is left to xDSL."""
        name = self._current_token.text
        if name == CONSTANT:
            return self._constant()
        parse = FORMATS.get(name)
        if parse is None and self._is_unknown_intrinsic(name):
            parse = UpstreamSyntaxParser._intrinsic
        if parse is None or _READ_BY_XDSL.match(self.lexer.input.content, self.pos):
            return None
        self._consume_token()
        entries, operands, result_types = parse(self)
        # A name that starts with a dialect is a discardable attribute. Any other is a property.
        return self._get_op_by_name(name).create(
            operands=operands,
            result_types=result_types,
            properties={key: value for key, value in entries.items() if "." not in key},
            attributes={key: value for key, value in entries.items() if "." in key},
        )

    def _is_unknown_intrinsic(self, name: str) -> bool:
        is_call = self.lexer.input.content.startswith("(", self._current_token.span.end)
        is_intrinsic = is_call and name.startswith("llvm.intr.")
        return is_intrinsic and issubclass(self._get_op_by_name(name), UnregisteredOp)

    def _constant(self) -> Operation:
        """Parse an `arith.constant`, since xDSL cannot tell the type of a value held as text."""
        start = self._consume_token().span
        attributes = self.parse_optional_attr_dict()
        value = self.parse_attribute()
        type_ = constant_type(value)
        if type_ is None or isinstance(type_, NoneAttr):
            self.raise_error("the constant needs a type", start.start)
        return ConstantOp.create(
            result_types=[type_], properties={"value": value}, attributes=attributes
        )

    def _attribute_spelled(self, text: str) -> Attribute:
        """Return an attribute that the custom syntax abbreviates, given its full text."""
        try:
            attribute = AttributeParser(self.ctx, text).parse_attribute()
        except ParseError as error:  # Its place is in `text`, which the user never wrote.
            self.raise_error(error.msg)
        self.layout.spell(attribute, text)
        return attribute

    def _operand_list(self) -> list[UnresolvedOperand]:
        return self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_unresolved_operand)

    def _dimensions(self) -> Attribute:
        numbers = self.parse_comma_separated_list(self.Delimiter.SQUARE, self.parse_integer)
        return DenseArrayBase.from_list(i64, numbers)

    def _types(self, keyword: str) -> tuple[list[Attribute], Attribute]:
        """Parse `: a, b to c`, where `to` is the keyword."""
        self.parse_punctuation(":")
        before = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_type)
        self.parse_keyword(keyword)
        return list(before), self.parse_type()

    def _with_function_type(
        self, entries: dict[str, Attribute], operands: Sequence[UnresolvedOperand]
    ) -> _Parts:
        entries |= self.parse_optional_attr_dict()
        self.parse_punctuation(":")
        type_ = self.parse_function_type()
        values = self.resolve_operands(operands, type_.inputs.data, self.pos)
        return _Parts(entries, values, type_.outputs.data)

    def _intrinsic(self) -> _Parts:
        operands = self.parse_comma_separated_list(
            self.Delimiter.PAREN, self.parse_unresolved_operand
        )
        return self._with_function_type({}, operands)

    def _module_flags(self) -> _Parts:
        return _Parts({"flags": self.parse_attribute(), **self.parse_optional_attr_dict()})

    def _getelementptr(self) -> _Parts:
        bits = 0
        while (flag := self.parse_optional_keyword_in(_NO_WRAP_BITS)) is not None:
            bits |= _NO_WRAP_BITS[flag]
            self.parse_optional_punctuation("|")
        operands = [self.parse_unresolved_operand()]

        def index() -> int:
            if (operand := self.parse_optional_unresolved_operand()) is None:
                return self.parse_integer()
            operands.append(operand)
            return DYNAMIC_INDEX

        indices = self.parse_comma_separated_list(self.Delimiter.SQUARE, index)
        parts = self._with_function_type({"noWrapFlags": IntegerAttr(bits, i32)}, operands)
        self.parse_punctuation(",")
        parts.entries["elem_type"] = self.parse_type()
        parts.entries["rawConstantIndices"] = DenseArrayBase.from_list(i32, indices)
        return parts

    def _copy(self) -> _Parts:
        operands, entries = self._operand_list(), self.parse_optional_attr_dict()
        source, target = self._types("to")
        return _Parts(entries, self.resolve_operands(operands, [*source, target], self.pos))

    def _global(self) -> _Parts:
        entries: dict[str, Attribute] = {}
        if (visibility := self.parse_optional_str_literal()) is not None:
            entries["sym_visibility"] = StringAttr(visibility)
        if self.parse_optional_keyword("constant"):
            entries["constant"] = UnitAttr()
        entries["sym_name"] = self.parse_symbol_name()
        self.parse_punctuation(":")
        type_ = entries["type"] = self.parse_type()
        if not isinstance(type_, MemRefType):
            self.raise_error("a memref type expected")
        if self.parse_optional_punctuation("="):
            entries["initial_value"] = self._initial_value(type_)
        return _Parts(entries | self.parse_optional_attr_dict())

    def _initial_value(self, type_: MemRefType) -> Attribute:
        if self.parse_optional_keyword("uninitialized"):
            return UnitAttr()
        start = self.pos
        self._resume_from(self._extent())
        tensor = TensorType(type_.element_type, type_.shape)
        return self._attribute_spelled(f"{self._text_from(start)} : {tensor}")

    def _contract(self) -> _Parts:
        entries = self.parse_optional_attr_dict()
        if isinstance(iterators := entries.get("iterator_types"), ArrayAttr):
            entries["iterator_types"] = ArrayAttr(
                self._attribute_spelled(f"#vector.iterator_type<{each.data}>")
                if isinstance(each, StringAttr)
                else each
                for each in iterators.data
            )
        operands = self._operand_list()
        entries |= self.parse_optional_attr_dict()
        factors, sum_ = self._types("into")
        return _Parts(entries, self.resolve_operands(operands, [*factors, sum_], self.pos), [sum_])

    def _multi_reduction(self) -> _Parts:
        with self.in_angle_brackets():
            kind = self._attribute_spelled(f"#vector.kind<{self.parse_identifier()}>")
        self.parse_punctuation(",")
        operands, entries = self._operand_list(), self.parse_optional_attr_dict()
        entries |= {"kind": kind, "reduction_dims": self._dimensions()}
        source, sum_ = self._types("to")
        return _Parts(entries, self.resolve_operands(operands, [*source, sum_], self.pos), [sum_])

    def _transpose(self) -> _Parts:
        operand = self.parse_unresolved_operand()
        self.parse_punctuation(",")
        entries = {"permutation": self._dimensions(), **self.parse_optional_attr_dict()}
        source, result = self._types("to")
        return _Parts(entries, self.resolve_operands([operand], source, self.pos), [result])


FORMATS: dict[str, Callable[[UpstreamSyntaxParser], _Parts]] = {
    "llvm.getelementptr": UpstreamSyntaxParser._getelementptr,
    "llvm.module_flags": UpstreamSyntaxParser._module_flags,
    "memref.copy": UpstreamSyntaxParser._copy,
    "memref.global": UpstreamSyntaxParser._global,
    "vector.contract": UpstreamSyntaxParser._contract,
    "vector.multi_reduction": UpstreamSyntaxParser._multi_reduction,
    "vector.transpose": UpstreamSyntaxParser._transpose,
}
