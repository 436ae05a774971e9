"""Lines that are read in one match, as most of a large file can be.

Such a line holds one plain float op or constant, or an op in generic form that differs from an
earlier one only in its values.
Anything unusual is left to xDSL's parser, which builds the same IR and reports the errors.
"""

import re
from functools import cache, cached_property

from xdsl.dialects.arith import ConstantOp, FastMathFlagsAttr
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Block, Operation

from fma_dialect.permission import FAST, NONE, flag_set
from fma_tools.ir.mlir.constants import FLOAT_LITERAL
from fma_tools.ir.mlir.float_ops import ELEMENTWISE, constant_type
from fma_tools.ir.mlir.layout import WrittenOp
from fma_tools.ir.mlir.lexer import SUFFIX_ID
from fma_tools.ir.mlir.locations import LocationParser
from fma_tools.ir.mlir.shortcuts import operands_of, simple_op

_OPERANDS = f"(?P<operands>%{SUFFIX_ID}(?>, %{SUFFIX_ID})*+)"
_FLAGS = "fastmath<(?P<flags>none|fast|(?>(?:{})(?:,(?!>)|(?=>)))++)>".format("|".join(FAST))
_TYPE = r"(?P<type>\w++(?:<[\w?\[\]]++>)?)"


def _line(op: str) -> re.Pattern[str]:
    location = r"(?: loc\((?P<location>#\w++)\))?"
    return re.compile(
        rf"%(?P<result>{SUFFIX_ID}) = (?P<op>{op}){location}\n\s*+(?!loc|/)", re.ASCII
    )


_CUSTOM = _line(rf"(?P<name>[a-z]++\.\w++) {_OPERANDS}(?: {_FLAGS})? : {_TYPE}")
_GENERIC = _line(
    rf'"(?P<name>[a-z]++\.\w++)"\({_OPERANDS}\) <\{{fastmath = #arith\.{_FLAGS}\}}> : '
    rf"\({_TYPE}(?P<more>(?>, (?P=type))*+)\) -> (?P=type)"
)
_ANY_GENERIC = re.compile(
    rf'(?:%(?P<result>{SUFFIX_ID}) = )?(?P<op>(?P<name>"\w++\.[\w.]++")\({_OPERANDS}?\)'
    r"(?P<rest> [<{:][^\n]*?))(?: loc\((?P<location>#\w++)\))?\n\s*+(?!loc|/)",
    re.ASCII,
)
_CONSTANT = _line(rf"arith\.constant (?P<value>{FLOAT_LITERAL.pattern})")


@cache
def _flags(text: str | None) -> FastMathFlagsAttr:
    if text is None or text == "none":
        return FastMathFlagsAttr(NONE)
    return FastMathFlagsAttr(FAST if text == "fast" else flag_set(*text.split(",")))


class FastParser(LocationParser):
    """The parser, with a short way for the commonest lines."""

    @cached_property
    def _examples(self) -> dict[tuple[str, str], Operation]:
        """Map a generic op's text before and after its operands to the first op that had it."""
        return {}

    def _note_example(self, op: Operation, written: WrittenOp) -> None:
        line = _ANY_GENERIC.match(self.lexer.input.content, written.offset)
        if line and written.pieces == [line["op"]] and len(op.results) <= 1:
            self._examples.setdefault((line["name"], line["rest"]), op)

    def _read_plain_lines(self, block: Block) -> None:
        """Add ops to the block for as long as the lines are plain."""
        text, layout = self.lexer.input.content, self.layout
        start = offset = self.pos
        while line := (
            _CUSTOM.match(text, offset)
            or _CONSTANT.match(text, offset)
            or _GENERIC.match(text, offset)
            or _ANY_GENERIC.match(text, offset)
        ):
            name = line["result"]
            if name in self.ssa_values or name in self.forward_ssa_references:
                break
            example = None
            if line.re is _ANY_GENERIC:
                example = self._examples.get((line["name"], line["rest"]))
                op = example and self._like(example, line)
            else:
                op = self._plain_constant(line) if line.re is _CONSTANT else self._plain_op(line)
            if op is None:
                break
            if location := line["location"]:
                op.location = self._location(location, line.start("location") - len("loc("))
            for result in op.results:
                self.ssa_values[name] = (result,)
                if not name.isdigit():
                    result.name_hint = name
                layout.value_names[result] = name
            layout.ops[op] = WrittenOp(line.start("op"), [line["op"]], [], example)
            layout.has_custom_syntax |= line.re in (_CUSTOM, _CONSTANT)
            block.add_op(op)
            offset = line.end()
        if offset != start:
            self._resume_from(offset)

    def _like(self, example: Operation, line: re.Match[str]) -> Operation | None:
        names = line["operands"][1:].split(", %") if line["operands"] else []
        expected = operands_of(example)
        if len(names) != len(expected) or len(example.results) != bool(line["result"]):
            return None
        operands = []
        for name, same in zip(names, expected, strict=True):
            values = self.ssa_values.get(name)
            if not values or not (values[0].type is same.type or values[0].type == same.type):
                return None
            operands.append(values[0])
        types = [result.type for result in example.results]
        op = simple_op(type(example), operands, types, dict(example.properties))
        op.attributes.update(example.attributes)
        return op

    def _plain_op(self, line: re.Match[str]) -> Operation | None:
        names = line["operands"][1:].split(", %")
        if ELEMENTWISE.get(line["name"]) != len(names):
            return None
        if line.re is _GENERIC and line["more"].count(",") + 1 != len(names):
            return None
        # An operand has this type, so we have read its text before.
        type_ = self._builtin_float_types.get(line["type"]) or self._by_text.get(line["type"])
        op_type = self.ctx.get_op(line["name"])
        if type_ is None or op_type.name == UnregisteredOp.name:
            return None
        operands = []
        for name in names:
            values = self.ssa_values.get(name)
            if not values or not (values[0].type is type_ or values[0].type == type_):
                return None
            operands.append(values[0])
        return simple_op(op_type, operands, [type_], {"fastmath": _flags(line["flags"])})

    def _plain_constant(self, line: re.Match[str]) -> Operation | None:
        value = self._float_at(line.start("value"))
        type_ = value and constant_type(value[0])
        return simple_op(ConstantOp, (), [type_], {"value": value[0]}) if value and type_ else None
