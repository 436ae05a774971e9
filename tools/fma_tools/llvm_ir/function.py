"""One function's text as an `llvm.func`, with a record of the statement behind each op."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from fma_dialect.ir import is_float
from fma_dialect.vocabulary.llvm import FLOATS
from fma_tools.llvm_ir.instructions import Instruction, Operand, parse_instruction, typed_operand
from fma_tools.llvm_ir.literals import AGGREGATE, POINTER, constant_of
from fma_tools.llvm_ir.outline import FunctionText
from fma_tools.llvm_ir.syntax import (
    NAME,
    Statement,
    Unfollowable,
    fields,
    inside,
    statements,
    unquoted,
    without_comments,
)

DEBUG_NOTE = re.compile(r"#dbg_|(?:tail )?call (?:addrspace\(\d+\) )?void @llvm\.dbg\.")
_DEFINITION = re.compile(rf"(%{NAME})\s*=\s*")
_LABEL = re.compile(rf"({NAME}):")
_OLD_LABEL = re.compile(r"; <label>:(\d+)")
_ENDS_A_BLOCK = ("return", "opaque_unreachable", "opaque_resume", "opaque_cleanupret")
_NAMED_CONSTANTS = {"null": "zero", "zeroinitializer": "zero", "poison": "poison", "undef": "undef"}
_PROPERTIES = {
    "target-cpu": "target_cpu",
    "tune-cpu": "tune_cpu",
    "target-features": "target_features",
}


class Written(NamedTuple):
    """An op as it was read."""

    slot: int
    """The number of its statement."""
    op: Operation
    operands: tuple[SSAValue, ...]
    results: tuple[SSAValue, ...]
    flags: Attribute | None


@dataclass
class Function:
    text: FunctionText
    op: Operation
    statements: list[Statement]
    written: list[Written]
    spellings: dict[SSAValue, str]
    """Each value's name, and each constant's text."""


@dataclass(slots=True)
class _Line:
    index: int
    name: str | None
    instruction: Instruction


@dataclass
class _BlockText:
    phis: list[_Line] = field(default_factory=list)
    lines: list[_Line] = field(default_factory=list)
    block: Block = field(default_factory=Block)


@cache
def _op_class(name: str) -> type[Operation]:
    """Unregistered, since xDSL's own `llvm` ops would check what is not modelled here."""
    return Context(allow_unregistered=True).get_op(name)


def read_function(text: FunctionText, attributes: Mapping[str, str]) -> Function:
    reader = _FunctionReader(text)
    try:
        body = reader.body()
    except (Unfollowable, LookupError, ValueError, OverflowError) as cause:
        error = cause if isinstance(cause, Unfollowable) else Unfollowable("unknown syntax")
        error.offset = reader.offset if error.offset is None else error.offset
        raise error from None
    properties: dict[str, Attribute] = {"sym_name": StringAttr(text.name)}
    properties |= {_PROPERTIES[k]: StringAttr(v) for k, v in attributes.items() if k in _PROPERTIES}
    properties |= {"strictfp": UnitAttr()} if "strictfp" in attributes else {}
    op = _op_class("llvm.func").create(properties=properties, regions=[body])
    return Function(text, op, reader.statements, reader.written, reader.spellings)


class _FunctionReader:
    def __init__(self, text: FunctionText) -> None:
        self._text = text
        self.offset = text.start
        """Where an error is."""
        self.statements: list[Statement] = []
        self.written: list[Written] = []
        self.spellings: dict[SSAValue, str] = {}
        self._values: dict[str, SSAValue] = {}
        self._constants: dict[tuple[int, str], SSAValue] = {}
        self._constant_ops: list[Operation] = []

    def body(self) -> Region:
        text = self._text
        if not text.is_closed:
            raise Unfollowable("its body is not on lines of its own")
        self.statements = statements(text.text, text.body_start, text.body_end)
        entry = _BlockText()
        blocks = self._blocks(entry, self._read_parameters(entry.block))
        self._define_values(blocks)
        for label, each in blocks.items():
            self._connect(label, each, blocks)
        if self._constant_ops and (first := entry.block.first_op):
            entry.block.insert_ops_before(self._constant_ops, first)
        return Region([each.block for each in blocks.values()])

    def _define(self, name: str, value: SSAValue) -> None:
        if self._values.setdefault(name, value) is not value:
            raise Unfollowable(f"'{name}' is defined twice")
        self.spellings[value] = name

    def _read_parameters(self, entry: Block) -> str:
        """Returns the name that the entry block has if it is given none."""
        tokens = [token for part in fields(without_comments(self._text.header)) for token in part]
        name = [token[0] for token in tokens].index("@")
        number = 0
        for part in inside(tokens[name + 1]):
            if part != ["..."]:
                named = part if part[1:] and part[-1][0] == "%" else [*part, f"%{number}"]
                type_, text = typed_operand(named)
                number = int(text[1:]) + 1 if text[1:].isdecimal() else number
                self._define(text, entry.insert_arg(type_ or AGGREGATE, len(entry.args)))
        return f"%{number}"

    def _blocks(self, entry: _BlockText, entry_label: str) -> dict[str, _BlockText]:
        definitions = [_DEFINITION.match(statement.code) for statement in self.statements]
        names = {match[1] for match in definitions if match} | self._values.keys()
        blocks: dict[str, _BlockText] = {}
        current = entry
        for index, (start, _, code) in enumerate(self.statements):
            self.offset, defined = start, definitions[index]
            if (
                label := _LABEL.fullmatch(code)
                if code
                else _OLD_LABEL.match(self._text.text, start)
            ):
                if f"%{label[1]}" in blocks:
                    raise Unfollowable("a label is defined twice")
                current = blocks[f"%{label[1]}"] = _BlockText() if blocks else entry
            elif defined or (code and not DEBUG_NOTE.match(code) and code[:12] != "uselistorder"):
                if not blocks:
                    blocks[entry_label] = entry
                instruction = parse_instruction(code[defined.end() :] if defined else code, names)
                line = _Line(index, defined[1] if defined else None, instruction)
                (current.phis if instruction.op_name == "llvm.phi" else current.lines).append(line)
        return blocks

    def _define_values(self, blocks: Mapping[str, _BlockText]) -> None:
        """Before any operand is looked up, since a use may stand above its definition."""
        lines = [line for each in blocks.values() for line in (*each.phis, *each.lines)]
        used_as = {name: t for line in lines for t, name in line.instruction.operands if t}
        for each in blocks.values():
            block = each.block
            for phi in each.phis:
                type_ = phi.instruction.result_type or AGGREGATE
                self._define(phi.name or "", block.insert_arg(type_, len(block.args)))
            for line in each.lines:
                self.offset, instruction = self.statements[line.index].start, line.instruction
                if instruction.result_type and not line.name:
                    raise Unfollowable("a result has no name")
                type_ = instruction.result_type or used_as.get(line.name or "", AGGREGATE)
                op = _op_class(instruction.op_name).create(
                    result_types=[type_] if line.name else [], properties=instruction.properties
                )
                block.add_op(op)
                if line.name:
                    self._define(line.name, op.results[0])

    def _connect(self, label: str, text: _BlockText, blocks: Mapping[str, _BlockText]) -> None:
        if not text.lines:
            raise Unfollowable("a block is empty")
        for line, op in zip(text.lines, text.block.ops, strict=True):
            self.offset, instruction = self.statements[line.index].start, line.instruction
            operands = list(map(self._value, instruction.operands))
            if bool(instruction.labels or instruction.op_name[5:] in _ENDS_A_BLOCK) != (
                op.next_op is None
            ):
                raise Unfollowable("a block does not end with its branch or return")
            # Nothing can be put between the phis of such a block and its end.
            if instruction.op_name.endswith("catchswitch") and any(map(is_float, text.block.args)):
                raise Unfollowable("a catchswitch has a float phi")
            if instruction.labels:
                op.successors = [blocks[name].block for name in instruction.labels]
                phis = (phi for name in instruction.labels for phi in blocks[name].phis)
                operands += (self._value(phi.instruction.incoming[label]) for phi in phis)
            op.operands = operands
            flags = op.properties.get(FLOATS.flags_property)
            self.written.append(Written(line.index, op, tuple(operands), tuple(op.results), flags))

    def _value(self, operand: Operand) -> SSAValue:
        type_, text = operand
        if text[0] == "%":
            if (value := self._values.get(text)) is None:
                raise Unfollowable(f"'{text}' is not defined")
            if type_ is not None and value.type is not type_ and value.type != type_:
                raise Unfollowable(f"'{text}' is used with another type than it has")
            return value
        if (key := (id(type_), text)) not in self._constants:
            op = self._constant(type_ or AGGREGATE, text)
            self._constant_ops.append(op)
            self._constants[key] = op.results[0]
            self.spellings[op.results[0]] = text
        return self._constants[key]

    def _constant(self, type_: Attribute, text: str) -> Operation:
        name, operands, properties = "llvm.opaque_constant", [], {}
        if text[0] == "@":
            name, properties = "llvm.mlir.addressof", {"global_name": _global(text)}
        elif (value := constant_of(text, type_)) is not None:
            name, properties = "llvm.mlir.constant", {"value": value}
        elif text in _NAMED_CONSTANTS:
            name = f"llvm.mlir.{_NAMED_CONSTANTS[text]}"
        elif type_ is POINTER and text.startswith("getelementptr (") and "inrange" not in text:
            offset = parse_instruction(text.replace("(", "", 1)[:-1], ())
            name, properties = offset.op_name, offset.properties
            operands = list(map(self._value, offset.operands))
        return _create(name, operands, type_, properties)


def _global(text: str) -> Attribute:
    return StringAttr(unquoted(text[1:]))


def _create(
    name: str, operands: Sequence[SSAValue], type_: Attribute, properties: Mapping[str, Attribute]
) -> Operation:
    return _op_class(name).create(operands=operands, result_types=[type_], properties=properties)
