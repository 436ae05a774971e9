"""LLVM IR as a module for the passes, with the way back to its text."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import symbol_name
from fma_dialect.permission import OPTIMISED
from fma_dialect.vocabulary.data_layout import DataLayout, GlobalValue
from fma_dialect.vocabulary.llvm import rounding_words
from fma_tools.ir.document import Document
from fma_tools.ir.llvm_ir.debug_info import DebugInfo, InlinedCopy
from fma_tools.ir.llvm_ir.function import Function, Written, read_function, read_global
from fma_tools.ir.llvm_ir.initialisers import value_of_global
from fma_tools.ir.llvm_ir.outline import FunctionText, Outline
from fma_tools.ir.llvm_ir.profile import add_profile
from fma_tools.ir.llvm_ir.syntax import NAME, STRING, Statement, UnsupportedSyntax, unquoted
from fma_tools.ir.llvm_ir.writer import write_module
from fma_tools.text.files import LLVM_IR_START
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source

MAX_LINES = 2_000_000
"""The functions that are read may have this many lines in all."""
_ONE_LINE_BODY = re.compile(r"\}[ \t]*(?:;[^\n]*)?\r?(?:\n|$)")
_DEFINITION = re.compile(rf"\n([%@]{NAME}) *= *(?:type )?((?>[^\r\n!\";]++|{STRING})*+)")
_LONE_CR = re.compile(r"\r(?![\r\n]|\Z)")
_CONSTRAINED = "@llvm.experimental.constrained.fmuladd"


def has_float_work(function: FunctionText) -> bool:
    """Whether the function names an op whose rounding or flags a pass may change."""
    body = function.body
    return any(word in body for word in rounding_words())


def with_float_work(outline: Outline) -> Iterable[FunctionText]:
    return filter(has_float_work, outline.functions)


def all_functions(outline: Outline) -> Iterable[FunctionText]:
    return outline.functions


class LlvmDocument(Document):
    """A file of LLVM IR. Its module has an `llvm.func` for each function that was read."""

    def __init__(
        self,
        source: Source,
        choose: Callable[[Outline], Iterable[FunctionText]] = with_float_work,
        *,
        with_neighbours: bool = True,
    ) -> None:
        """Read the functions that `choose` gives into ops.

        `with_neighbours` adds those that are linked to them, which the guards may need.
        """
        self.outline = outline = Outline(source.text)
        _check_outline(source, outline)
        module = ModuleOp([], {"llvm.target_triple": StringAttr(outline.triple)})
        module.attributes["llvm.data_layout"] = StringAttr(outline.data_layout)
        if outline.is_optimised:
            module.attributes[OPTIMISED] = UnitAttr()
        super().__init__(Context(allow_unregistered=True), module, source)
        self.debug_info = DebugInfo(source.text)
        self.functions: list[Function] = []
        self._unread: list[FunctionText] = []
        chosen = list(choose(outline))
        if with_neighbours:
            linked = outline.with_neighbours(chosen)
            chosen = [each for each in outline.functions if each.name in linked]
            module.body.block.add_ops(read_global(g) for g in outline.globals if g.name in linked)
        if sum(source.text.count("\n", each.start, each.body_end) for each in chosen) > MAX_LINES:
            message = f"the functions to be read have more than {MAX_LINES:,} lines"
            raise InputError.at(Position(source.name), message)
        for text in chosen:
            self._add(text)
        add_profile(source.text, module, self.functions)

    def _add(self, text: FunctionText) -> None:
        try:
            function = read_function(text, self.outline.attributes(text))
        except UnsupportedSyntax as error:
            self._unread.append(text)
            if has_float_work(text):
                self._warn(error.offset or text.start, text, f"is left as it is: {error}")
            return
        if (offset := self.source.text.find(_CONSTRAINED, text.start, text.body_end)) >= 0:
            advice = "which the back end may fuse; compile it with -ffp-contract=off to stop that"
            self._warn(offset, text, f"keeps its constrained fmuladd, {advice}")
        self.functions.append(function)
        self.module.body.block.add_op(function.op)

    def _warn(self, offset: int, function: FunctionText, message: str) -> None:
        text = printable(f"function '{function.name}' {message}")
        self.warnings.append((self.source.position(offset), text))

    @cached_property
    def _statements(self) -> dict[Operation, Statement]:
        found = {w.op: f.statements[w.slot] for f in self.functions for w in f.written}
        headers = {f.op: Statement(f.text.start, f.text.body_start, "") for f in self.functions}
        return found | headers

    def _is_written(self, op: Operation) -> bool:
        return op in self._statements

    def _hand_over(self, successors: Mapping[SSAValue, SSAValue]) -> None:
        def current(values: tuple[SSAValue, ...]) -> tuple[SSAValue, ...]:
            return tuple(map(successors.get, values, values))

        for function in self.functions:
            spellings = function.spellings
            if replaced := successors.keys() & spellings.keys():
                spellings.update({successors[old]: spellings.pop(old) for old in replaced})
                function.written = [
                    Written(slot, op, current(operands), current(results), flags)
                    for slot, op, operands, results, flags in function.written
                ]
        vars(self).pop("value_names", None)

    def _statement(self, op: Operation) -> Statement:
        written = self.written_as(op)
        return self._statements[written] if written else Statement(0, 0, "")

    @cached_property
    def value_names(self) -> Mapping[SSAValue, str]:
        """The name of each value, for messages.

        A numbered argument gets its name in the source, and a numbered call gets its callee's name.
        """
        names = {v: n.lstrip("%@") for f in self.functions for v, n in f.spellings.items()}
        for function in self.functions:
            for value in function.spellings:
                if isinstance(value.owner, Operation) and names[value].isdecimal():
                    names[value] = symbol_name(value.owner, "callee") or names[value]
            arguments = function.op.regions[0].blocks[0].args
            in_source = self.debug_info.argument_names(function.text.header)
            # The calling convention may split a struct, or add an argument for the result.
            if len(in_source) == len(arguments) and "sret" not in function.text.header:
                pairs = zip(arguments, in_source, strict=True)
                names |= {v: name for v, name in pairs if names.get(v, "").isdecimal()}
        return names

    def position(self, op: Operation) -> Position:
        start, _, code = self._statement(op)
        return self.source.position(self.source.text.find(code[:1], start))

    def function_place(self, function: Operation) -> Position | None:
        start, end, _ = self._statement(function)
        return self.debug_info.function_place(self.source.text[start:end])

    def own_places(self, op: Operation) -> list[Position]:
        return self.debug_info.places(self._statement(op).code)[:1]

    def place_of(self, op: Operation) -> Position | None:
        if self.debug_info.has_columns:
            return super().place_of(op)
        return next(iter(self.own_places(op)), None)

    def inlined_copy(self, op: Operation) -> InlinedCopy | None:
        return self.debug_info.inlined_copy(self._statement(op).code)

    def inlined_at(self, op: Operation) -> list[Position]:
        return self.debug_info.places(self._statement(op).code)[1:]

    @property
    def source_folder(self) -> str:
        return self.debug_info.directory

    def main_sources(self) -> set[str]:
        return {self.debug_info.main_file}

    def origin(self, op: Operation) -> str | None:
        return next((f"{p.file}:{p.line}:{p.column}" for p in self.own_places(op)), None)

    def definitions(self) -> dict[str, str]:
        """Return the text of each named type, global, and function that could not be read."""
        return self._top_level | {f"@{each.name}": each.body for each in self._unread}

    @cached_property
    def _top_level(self) -> dict[str, str]:
        return dict(_DEFINITION.findall("\n" + self.source.text))

    @cached_property
    def _globals(self) -> dict[str, str]:
        definitions = self._top_level.items()
        return {unquoted(name[1:]): text for name, text in definitions if name[0] == "@"}

    @cached_property
    def _layout(self) -> DataLayout:
        return DataLayout(self._top_level, self.outline.data_layout)

    def global_value(self, name: str) -> GlobalValue:
        return value_of_global(self._globals.get(name, ""), self._layout)

    def unread_functions(self) -> list[str]:
        return [each.name for each in self._unread if has_float_work(each)]

    def text(self, *, as_written: Container[Operation] = ()) -> str:
        """Return the IR's text.

        The functions in `as_written` come back as they were, whatever was done to their ops.
        """
        functions = [each for each in self.functions if each.op not in as_written]
        return write_module(self.outline, functions, self._statement)


def _check_outline(source: Source, outline: Outline) -> None:
    """Refuse a file of another kind, and one that was cut short. This is no full verifier."""
    # LLVM ends a comment there, so we would miss the code that follows.
    if lone := _LONE_CR.search(source.text):
        raise source.error(lone.start(), "a line ends in CR alone; save the file with LF or CRLF")
    if not LLVM_IR_START.match(source.text) and not source.text.lstrip().startswith("/*"):
        raise source.error(len(source.text) - len(source.text.lstrip()), "this is not LLVM IR")
    for function in outline.functions:
        if not function.is_closed and not _ONE_LINE_BODY.search(function.body):
            raise source.error(function.start, "the function has no closing brace")
