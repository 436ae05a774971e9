"""One function's text as an `llvm.func`, with a record of the statement behind each op."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from fma_dialect.ir import unregistered_class
from fma_dialect.vocabulary import Flags
from fma_dialect.vocabulary.llvm import FLOATS
from fma_tools.ir.llvm_ir.instructions import parse_instruction
from fma_tools.ir.llvm_ir.literals import AGGREGATE, POINTER, constant_of
from fma_tools.ir.llvm_ir.operands import Instruction, Operand, typed_operand
from fma_tools.ir.llvm_ir.outline import FunctionText, Global, symbols_in
from fma_tools.ir.llvm_ir.syntax import (
    NAME,
    Statement,
    UnsupportedSyntax,
    code_of,
    fields,
    inside,
    members,
    statements,
    unquoted,
)

DEBUG_NOTE = re.compile(r"#dbg_|(?:tail\s+)?call\s+(?:addrspace\(\d+\)\s*)?void\s+@llvm\.dbg\.")
_DEFINITION = re.compile(rf"(%{NAME})\s*=\s*")
_LABEL = re.compile(rf"({NAME}):")
_CATCH_SWITCH = "llvm.opaque_catchswitch"
"""No op may stand between a `catchswitch` and its block's phis, so it has them as its results."""
_NAMED_CONSTANTS = {"null": "zero", "zeroinitializer": "zero", "poison": "poison", "undef": "undef"}
_EXPRESSIONS = ("getelementptr (", "ptrtoint (", "inttoptr (", "addrspacecast (", "sub (")
"""The constant expressions that become the ops of the same name."""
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
    flags: Flags


@dataclass
class Function:
    """A function as ops, with all that is needed to write it back."""

    text: FunctionText
    op: Operation
    statements: list[Statement]
    written: list[Written]
    spellings: dict[SSAValue, str]
    """Each value's name, and each constant's text."""
    counts_on_numbering: bool
    """Whether a value or a later block has no name, and so takes the next number."""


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


def read_function(text: FunctionText, attributes: Mapping[str, str]) -> Function:
    reader = _FunctionReader(text)
    try:
        body = reader.body()
    except (UnsupportedSyntax, LookupError, ValueError, OverflowError) as cause:
        error = (
            cause if isinstance(cause, UnsupportedSyntax) else UnsupportedSyntax("unknown syntax")
        )
        error.offset = reader.offset if error.offset is None else error.offset
        raise error from None
    properties: dict[str, Attribute] = {"sym_name": StringAttr(text.name)}
    properties |= {_PROPERTIES[k]: StringAttr(v) for k, v in attributes.items() if k in _PROPERTIES}
    properties |= {name: UnitAttr() for name in ("strictfp", "cold") if name in attributes}
    if any(each.data for each in reader.parameters):
        properties["arg_attrs"] = ArrayAttr(reader.parameters)
    op = unregistered_class("llvm.func").create(properties=properties, regions=[body])
    return Function(
        text, op, reader.statements, reader.written, reader.spellings, reader.counts_on_numbering
    )


def read_global(definition: Global) -> Operation:
    """Return an op for a global. Of the global's initialiser, only the addresses are kept."""
    addresses = Block(map(_address_of, dict.fromkeys(definition.symbols)))
    name = "llvm.mlir.alias" if definition.is_alias else "llvm.mlir.global"
    return unregistered_class(name).create(
        properties={"sym_name": StringAttr(definition.name)}, regions=[Region(addresses)]
    )


class _FunctionReader:
    def __init__(self, text: FunctionText) -> None:
        self._text = text
        self.offset = text.start
        """This is the offset of the statement being read, to which an error points."""
        self.statements: list[Statement] = []
        self.written: list[Written] = []
        self.spellings: dict[SSAValue, str] = {}
        self.counts_on_numbering = False
        self.parameters: list[DictionaryAttr] = []
        self._next_number = 0
        self._values: dict[str, SSAValue] = {}
        self._constants: dict[tuple[int, str], SSAValue] = {}
        self._constant_ops: list[Operation] = []

    def body(self) -> Region:
        text = self._text
        if not text.is_closed:
            raise UnsupportedSyntax("its body is not on lines of its own")
        self.statements = statements(text.text, text.body_start, text.body_end)
        entry = _BlockText()
        self._read_parameters(entry.block)
        blocks = self._blocks(entry)
        self._define_values(blocks)
        for label, each in blocks.items():
            self._connect(label, each, blocks)
        if self._constant_ops and (first := entry.block.first_op):
            entry.block.insert_ops_before(self._constant_ops, first)
        return Region([each.block for each in blocks.values()])

    def _define(self, name: str, value: SSAValue) -> None:
        if self._values.setdefault(name, value) is not value:
            raise UnsupportedSyntax(f"'{name}' is defined twice")
        self.spellings[value] = name

    def _name(self, written: str | None) -> str:
        """Return the name of a value or a block. One without a name takes the next number."""
        name = written or f"%{self._next_number}"
        if name[1:].isdecimal():
            self._next_number = int(name[1:]) + 1
        return name

    def _read_parameters(self, entry: Block) -> None:
        tokens = [token for part in fields(code_of(self._text.header)) for token in part]
        name = [token[0] for token in tokens].index("@")
        for part in inside(tokens[name + 1]):
            if part != ["..."]:
                written = part.pop() if part[1:] and part[-1][0] == "%" else None
                type_, text = typed_operand([*part, self._name(written)])
                self._define(text, entry.insert_arg(type_ or AGGREGATE, len(entry.args)))
                copied = [b[1:-1] for a, b in pairwise(part) if a == "byval" and b[0] == "("]
                self.parameters.append(
                    DictionaryAttr({"llvm.byval": StringAttr(copied[0])} if copied else {})
                )

    def _blocks(self, entry: _BlockText) -> dict[str, _BlockText]:
        definitions = [_DEFINITION.match(statement.code) for statement in self.statements]
        names = {match[1] for match in definitions if match} | self._values.keys()
        blocks: dict[str, _BlockText] = {}
        current: _BlockText | None = None
        for index, (start, _, code) in enumerate(self.statements):
            self.offset, defined = start, definitions[index]
            if not defined and (not code or DEBUG_NOTE.match(code) or code[:12] == "uselistorder"):
                continue
            label = None if defined else _LABEL.fullmatch(code)
            if label or current is None:
                self.counts_on_numbering |= bool(blocks) and not label
                if (name := self._name(f"%{label[1]}" if label else None)) in blocks:
                    raise UnsupportedSyntax("a label is defined twice")
                current = blocks[name] = _BlockText() if blocks else entry
            if label:
                continue
            instruction = parse_instruction(code[defined.end() :] if defined else code, names)
            line = _Line(index, None, instruction)
            if defined or instruction.has_result:
                self.counts_on_numbering |= not defined
                line.name = self._name(defined[1] if defined else None)
                names.add(line.name)
            (current.phis if instruction.op_name == "llvm.phi" else current.lines).append(line)
            current = None if instruction.ends_block else current
        return blocks

    def _define_values(self, blocks: Mapping[str, _BlockText]) -> None:
        """Create the ops and values, before any operand is looked up.

        A use may stand above its definition.
        """
        lines = [line for each in blocks.values() for line in (*each.phis, *each.lines)]
        used_as = {name: t for line in lines for t, name in line.instruction.operands if t}
        for each in blocks.values():
            block = each.block
            phis: Sequence[SSAValue] = [
                block.insert_arg(phi.instruction.result_type or AGGREGATE, len(block.args))
                for phi in each.phis
            ]
            for line in each.lines:
                self.offset, instruction = self.statements[line.index].start, line.instruction
                type_ = instruction.result_type or used_as.get(line.name or "", AGGREGATE)
                types = [type_] if line.name else []
                if is_switch := instruction.op_name == _CATCH_SWITCH:
                    types += block.arg_types
                op = unregistered_class(instruction.op_name).create(
                    result_types=types, properties=instruction.properties
                )
                block.add_op(op)
                if line.name:
                    self._define(line.name, op.results[0])
                phis = op.results[1:] if is_switch else phis
            for phi, value in zip(each.phis, phis, strict=True):
                self._define(phi.name or "", value)

    def _connect(self, label: str, text: _BlockText, blocks: Mapping[str, _BlockText]) -> None:
        if not text.lines:
            raise UnsupportedSyntax("a block is empty")
        for line, op in zip(text.lines, text.block.ops, strict=True):
            self.offset, instruction = self.statements[line.index].start, line.instruction
            operands = list(map(self._value, instruction.operands))
            if instruction.ends_block != (op.next_op is None):
                raise UnsupportedSyntax("a block does not end with its branch or return")
            if instruction.op_name == _CATCH_SWITCH:
                operands += text.block.args
            if instruction.labels:
                op.successors = [blocks[name].block for name in instruction.labels]
                phis = (phi for name in instruction.labels for phi in blocks[name].phis)
                operands += (self._value(phi.instruction.incoming[label]) for phi in phis)
            op.operands = operands
            flags = FLOATS.flags(op)
            self.written.append(Written(line.index, op, tuple(operands), tuple(op.results), flags))

    def _value(self, operand: Operand) -> SSAValue:
        type_, text = operand
        if text[0] == "%":
            if (value := self._values.get(text)) is None:
                raise UnsupportedSyntax(f"'{text}' is not defined")
            if type_ is not None and value.type is not type_ and value.type != type_:
                raise UnsupportedSyntax(f"'{text}' is used with another type than it has")
            return value
        if (key := (id(type_), text)) not in self._constants:
            op = self._constant(type_ or AGGREGATE, text)
            self._constant_ops.append(op)
            self._constants[key] = op.results[0]
            self.spellings[op.results[0]] = text
        return self._constants[key]

    def _constant(self, type_: Attribute, text: str) -> Operation:
        name, operands = "llvm.opaque_constant", []
        properties: dict[str, Attribute] = {"code": StringAttr(text)}
        if text[0] == "@":
            return _address_of(unquoted(text[1:]))
        if (value := constant_of(text, type_)) is not None:
            name, properties = "llvm.mlir.constant", {"value": value}
        elif text in _NAMED_CONSTANTS:
            name, properties = f"llvm.mlir.{_NAMED_CONSTANTS[text]}", {}
        elif text[0] in "{[<":
            name, properties = "llvm.constant_aggregate", {}
            operands = [self._value(typed_operand(part)) for part in members(text)]
        elif type_ is not AGGREGATE and text.startswith(_EXPRESSIONS) and "inrange" not in text:
            offset = parse_instruction(text.replace("(", "", 1)[:-1], ())
            name, properties = offset.op_name, offset.properties
            operands = list(map(self._value, offset.operands))
        elif "@" in text:
            addresses = [_address_of(symbol) for symbol in symbols_in(text)]
            self._constant_ops += addresses
            self.spellings |= {op.results[0]: text for op in addresses}
            name, operands = "llvm.constant_expression", [op.results[0] for op in addresses]
        return _create(name, operands, type_, properties)


def _address_of(symbol: str) -> Operation:
    return _create("llvm.mlir.addressof", [], POINTER, {"global_name": StringAttr(symbol)})


def _create(
    name: str, operands: Sequence[SSAValue], type_: Attribute, properties: Mapping[str, Attribute]
) -> Operation:
    return unregistered_class(name).create(
        operands=operands, result_types=[type_], properties=properties
    )
