"""xDSL's parser, made to record how each op was written and to take linear time."""

import re
from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    DictionaryAttr,
    IndexType,
    LocationAttr,
    ModuleOp,
    UnregisteredOp,
)
from xdsl.ir import AttributeInvT, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from fma_tools.ir.mlir.layout import WrittenOp, WrittenRegion
from fma_tools.ir.mlir.lexer import GAP, MAX_NESTING, STRING, TOO_DEEP, Refused
from fma_tools.ir.mlir.limits import MAX_OPS, TOO_MANY_OPS, first_excess
from fma_tools.ir.mlir.upstream_syntax import UpstreamSyntaxParser

UNKNOWN_SYNTAX = "xDSL does not know the custom syntax of"
_FLAG_PROPERTIES = frozenset({"fastmath", "fastmathFlags"})
_LABEL_FIRST = re.compile(rf"\{{{GAP}\^")
_UP_TO_RESOURCES_END = re.compile(rf'(?>[^"#/]++|{STRING}|//[^\n]*+|#(?!-\}}))*+#-\}}')


class _Scope(dict[str, tuple[SSAValue, ...]]):
    """The visible values by name, in a dictionary that is never copied.

    xDSL would copy it for each region. We drop the region's own names at its end instead.
    """

    def copy(self) -> "_Scope":
        return self


def _move_inherent_attributes(op: Operation, written: WrittenOp) -> None:
    """Move flags from an op's attributes to its properties.

    MLIR takes `{fastmath = ...}` for the op's flags, unless a generic op has the property.
    """
    for name in op.attributes.keys() & _FLAG_PROPERTIES:
        if isinstance(op, IRDLOperation) and name in op.get_irdl_definition().properties:
            flags = op.attributes.pop(name)
            if not (written.is_generic and re.search(rf"<\{{[^}}]*\b{name}\b", written.pieces[0])):
                op.properties[name] = flags


class RecordingParser(UpstreamSyntaxParser):
    """xDSL's parser, which also records each op's text."""

    def __init__(self, ctx: Context, text: str, *, fast: bool = True) -> None:
        super().__init__(ctx, text)
        self.ssa_values = _Scope()
        self._fast = fast
        self._first_forward_use: dict[str, Span] = {}
        self._open_ops: list[list[tuple[int, int, WrittenRegion]]] = []
        """For each op being read, the regions read so far, with their starts and ends."""
        self._before_location = (0, 0)
        """These are the ends of the token before the last location, and of that location."""

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        if excess := first_excess(self.lexer.input.content):
            raise Refused(self.lexer.span(excess[0]), excess[1])
        ops: list[Operation] = []
        layout = self.layout
        while (kind := self._current_token.kind) is not Kind.EOF:
            if kind in (Kind.HASH_IDENT, Kind.EXCLAMATION_IDENT):
                (layout.trailer if ops else layout.header).append(self._alias_definition())
            elif kind is Kind.FILE_METADATA_BEGIN:
                layout.resources.append(self._resources())
            else:
                ops.append(self.expect(self.parse_optional_operation, "operation expected"))
                layout.header += layout.trailer
                layout.trailer.clear()
        for name in self.forward_ssa_references:
            raise Refused(self._first_forward_use[name], f"use of undefined value %{name}")
        self._check_location_aliases()
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            return ops[0]
        if not allow_implicit_module:
            raise Refused(self.lexer.span(0), "builtin.module operation expected")
        return ModuleOp(ops)

    def _alias_definition(self) -> str:
        name = self._consume_token()
        if name.text in self.attribute_aliases:
            raise Refused(name.span, f"redefinition of alias '{name.text}'")
        self.parse_punctuation("=", " after an alias's name")
        start = self.pos
        value = self.attribute_aliases[name.text] = self._parse_value()
        text = self.layout.aliases[name.text] = self._text_from(start)
        self._alias_meanings[name.text] = self._meaning(text)
        if not text.startswith("loc") and not isinstance(value, AnyFloat):
            self.layout.spell(value, name.text)
        return f"{name.text} = {text}"

    def _resources(self) -> str:
        start = self._current_token.span
        match = _UP_TO_RESOURCES_END.match(self.lexer.input.content, start.end)
        if match is None:
            raise Refused(start, "expected '#-}' at the end of the resources")
        self._resume_from(match.end())
        return self._text_from(start.start)

    def _parse_block_body(self, block: Block) -> None:
        while True:
            if self._fast:
                self._read_plain_lines(block)
            if (op := self.parse_optional_operation()) is None:
                return
            block.add_op(op)

    def parse_operation(self) -> Operation:
        start = self.pos
        if len(self.layout.ops) >= MAX_OPS:
            raise Refused(self._current_token.span, TOO_MANY_OPS)
        self._open_ops.append([])
        results = self._parse_op_result_list()
        name_start = self.pos
        try:
            op = self._parse_own_syntax(results)
            if op is None:
                self._resume_from(start)
                op = super().parse_operation()
        except VerifyException as error:  # It knows no place, and we are past the op by now.
            self.raise_error(f"the op's types or attributes do not fit: {error}", name_start)
        self._record(op, name_start, self._open_ops.pop())
        return op

    def _parse_own_syntax(self, results: Sequence[tuple[Span, int]]) -> Operation | None:
        """Parse an op whose custom syntax is read here, or return None to leave it to xDSL."""
        token = self._current_token
        if token.kind is not Kind.BARE_IDENT:
            return None
        self.layout.has_custom_syntax = True
        if (op := self._parse_upstream_syntax()) is None:
            if issubclass(self._get_op_by_name(token.text), UnregisteredOp):
                self.raise_error(f"{UNKNOWN_SYNTAX} '{token.text}'")
            return None
        op.location = self.parse_optional_location() or op.location
        if results:
            if len(results) != 1 or results[0][1] != len(op.results):
                self.raise_error("the op's results and their names do not match", token.span)
            self._register_ssa_definition(results[0][0].text[1:], op.results, results[0][0])
        return op

    def parse_optional_location(self) -> LocationAttr | None:
        before = self.lexer.previous_end
        location = super().parse_optional_location()
        if location is not None:
            self._before_location = before, self.lexer.previous_end
        return location

    def _record(
        self, op: Operation, start: int, regions: list[tuple[int, int, WrittenRegion]]
    ) -> None:
        end = self.lexer.previous_end
        if self._before_location[1] == end:
            end = self._before_location[0]
        pieces, piece_start = [], start
        for region_start, region_end, _ in regions:
            pieces.append(self.lexer.without_comments(piece_start, region_start))
            piece_start = region_end
        pieces.append(self.lexer.without_comments(piece_start, end).rstrip())
        written = self.layout.ops[op] = WrittenOp(start, pieces, [each[2] for each in regions])
        if op.attributes:
            _move_inherent_attributes(op, written)
        if self._fast and written.is_generic and not regions:
            self._note_example(op, written)
        if not written.is_generic and op.name == "func.func" and not regions and "{" in pieces[0]:
            self._recover_argument_attributes(op, start)

    def _recover_argument_attributes(self, declaration: Operation, start: int) -> None:
        """Parse the attributes of a declaration's arguments again, since xDSL drops them."""
        end = self.lexer.previous_end
        self._resume_from(start)
        while self._current_token.kind is not Kind.L_PAREN:
            self._consume_token()

        def argument() -> DictionaryAttr:
            if self.parse_optional_argument() is None:
                self.parse_type()
            attributes = DictionaryAttr(self.parse_optional_attr_dict())
            self.parse_optional_location()
            return attributes

        arguments = self.parse_comma_separated_list(self.Delimiter.PAREN, argument)
        if any(each.data for each in arguments):
            declaration.properties["arg_attrs"] = ArrayAttr(arguments)
        self._resume_from(end)

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        start, visible = self.pos, len(self.ssa_values)
        if len(self._open_ops) > MAX_NESTING:
            raise Refused(self._current_token.span, TOO_DEEP)
        region = super().parse_optional_region(arguments)
        if region is not None:
            while len(self.ssa_values) > visible:
                self.ssa_values.popitem()
            labelled = _LABEL_FIRST.match(self.lexer.input.content, start) is not None
            written = WrittenRegion(region, labelled)
            self._open_ops[-1].append((start, self.lexer.previous_end, written))
        return region

    def _parse_block(self) -> Block:
        label = self._current_token
        name = label.text[1:]
        block = self._get_block_from_name(label.span) if label.kind is Kind.CARET_IDENT else None
        if block is None:
            self.raise_error("expected an operation, a block label or '}'")
        if block in self.layout.block_names:
            raise Refused(label.span, f"redefinition of block ^{name}")
        self.layout.block_names[block] = name
        # xDSL's own would make a name hint of the label, which fails for `^0`.
        self.forward_block_references.pop(name)
        self._consume_token()
        self._parse_optional_block_arg_list(block)
        self.parse_punctuation(":")
        self._parse_block_body(block)
        return block

    def parse_optional_successor(self) -> Block | None:
        label = self._parse_optional_token(Kind.CARET_IDENT)
        return None if label is None else self._get_block_from_name(label.span)

    def parse_affine_map_of_ssa_ids(self) -> tuple[AffineMap, Sequence[SSAValue[IndexType]]]:
        # xDSL makes symbols of the indices, which MLIR rejects for an induction variable.
        symbolic, operands = super().parse_affine_map_of_ssa_ids()
        count = symbolic.num_symbols
        dimensions = [AffineExpr.dimension(index) for index in range(count)]
        return symbolic.replace_dims_and_symbols((), dimensions, count, 0), operands

    def resolve_operand(
        self, operand: UnresolvedOperand, type: AttributeInvT
    ) -> SSAValue[AttributeInvT]:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self._first_forward_use[name] = operand.span
        return super().resolve_operand(operand, type)

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span) -> None:
        super()._register_ssa_definition(name, values, span)
        for index, value in enumerate(values):
            self.layout.value_names[value] = name if len(values) == 1 else f"{name}#{index}"
