"""From a file's bytes to a document, through an outside tool where xDSL alone cannot do it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.universe import Universe
from xdsl.utils.exceptions import ParseError

from fma_dialect.ir import walk
from fma_tools.ir.mlir import external
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.external import DEBUGINFO, GENERIC, Tool
from fma_tools.ir.mlir.lexer import TOO_DEEP, Refused
from fma_tools.ir.mlir.parser import UNKNOWN_SYNTAX, RecordingParser
from fma_tools.ir.mlir.verifier import InvalidOp, make_opaque_and_verify
from fma_tools.text.encoding import decode
from fma_tools.text.files import Bytecode
from fma_tools.text.source import InputError, Position, Source, summary

_ERROR_LINE = re.compile(r":(\d+):\d+: error: ")
_LACKS_DIALECT = re.compile(
    r"Dialect `.*' not found|custom op '.*' is unknown|unknown (type|attribute)"
)
_LINE_AND_COLUMN = re.compile(r":(\d+):(\d+)$")


class SyntaxFault(InputError):
    """The text does not parse."""


class _MaybeBeyondXdsl(Exception):
    def __init__(self, error: InputError) -> None:
        self.error = error


def full_context() -> Context:
    ctx = Context(allow_unregistered=True)
    for name, factory in Universe.get_multiverse().all_dialects.items():
        ctx.register_dialect(name, factory)
    return ctx


@dataclass(frozen=True)
class Reader:
    """Reads MLIR, through an outside tool where xDSL cannot."""

    ctx: Context
    via: str | None = None
    verify: bool = True
    implicit_module: bool = True
    find_positions: bool = False
    """Whether to run any tool a second time, to learn where each op stands in the file."""

    def _parse_bytecode(self, bytecode: Bytecode) -> MlirDocument:
        name, tool = bytecode.name, external.find_tool(self.via)
        if tool is None:
            advice = external.conversion_advice(name, with_locations=True)
            raise InputError.at(Position(name), f"reading bytecode needs mlir-opt\n{advice}")
        document = self.parse_generic(name, tool.run(name, bytecode.data, GENERIC, DEBUGINFO))
        return replace(document, tool=tool, is_bytecode=True)

    def parse(self, source: Source | Bytecode) -> MlirDocument:
        if isinstance(source, Bytecode):
            return self._parse_bytecode(source)
        try:
            return self._parse(source)
        except _MaybeBeyondXdsl as failure:
            error = failure.error
        tool, located = (
            external.find_tool(self.via, source.text),
            external.has_locations(source.text),
        )
        hint = "" if self.via else external.advice_on_stablehlo(source.text)
        if tool is None:
            raise type(error)(f"{error}\n{external.conversion_advice(source.name, located)}{hint}")
        try:
            generic = tool.convert(source, *external.generic_flags(located))
        except InputError as refusal:
            raise type(error)(_combined_error(str(error), str(refusal)) + hint) from None
        document = replace(self.parse_generic(source.name, generic), has_locations=located)
        document.tool = tool
        if self.find_positions:
            self._find_positions(document, source, tool)
        return document

    def parse_generic(self, name: str, output: bytes) -> MlirDocument:
        """Parse what a tool printed. Its lines are not the user's, and an error says so."""
        try:
            document = self._parse(decode(f"{name} (in generic form)", output))
        except _MaybeBeyondXdsl as failure:
            raise failure.error from None
        document.source = Source(name, document.source.text)
        return document

    def _find_positions(self, document: MlirDocument, source: Source, tool: Tool) -> None:
        with suppress(InputError, Refused):  # Without them, remarks point to the file's start.
            output = tool.convert(external.without_locations(source), GENERIC, DEBUGINFO)
            twin = replace(self, verify=False).parse_generic(source.name, output)
            for op, same in zip(walk(document.module), walk(twin.module), strict=False):
                if place := _LINE_AND_COLUMN.search(twin.origin(same) or ""):
                    document.positions[op] = Position(source.name, int(place[1]), int(place[2]))

    def _parse(self, source: Source) -> MlirDocument:
        parser = None
        try:
            parser = RecordingParser(self.ctx, source.text)
            module = parser.parse_module(self.implicit_module)
        except MemoryError:
            raise
        except Exception as error:  # Custom parsers assert and index freely on bad input.
            fault = _syntax_fault(source, error, parser.pos if parser else 0)
            is_final = isinstance(error, Refused | RecursionError)
            if parser is None or is_final or not parser.layout.has_custom_syntax:
                raise fault from None
            raise _MaybeBeyondXdsl(fault) from None
        document = MlirDocument(
            self.ctx, module, source, parser.layout, has_locations=parser.saw_locations
        )
        try:
            make_opaque_and_verify(module, parser.layout, verify=self.verify)
        except InvalidOp as error:
            invalid = document.error(error.op, str(error))
            if error.certain or not parser.layout.has_custom_syntax:
                raise invalid from None
            raise _MaybeBeyondXdsl(invalid) from None
        for op in walk(module):
            parser.layout.remember(op)
        return document


def _combined_error(by_xdsl: str, by_tool: str) -> str:
    """Join xDSL's error and the tool's.

    One of the two may only lack a dialect. The other has read further, and comes first.
    """
    ours, theirs = (_ERROR_LINE.search(text) for text in (by_xdsl, by_tool))
    if ours and theirs and UNKNOWN_SYNTAX not in by_xdsl:
        if int(ours[1]) > int(theirs[1]) or _LACKS_DIALECT.search(by_tool):
            by_xdsl, by_tool = by_tool, by_xdsl
    elif UNKNOWN_SYNTAX in by_xdsl:
        return by_tool
    other = by_xdsl.partition("\n")[0].replace(": error: ", ": note: also tried, and failed: ", 1)
    return f"{by_tool}\n{other}"


def _syntax_fault(source: Source, error: Exception, offset: int) -> SyntaxFault:
    message = summary(error)
    if isinstance(error, ParseError):
        offset = error.span.start
    elif isinstance(error, RecursionError):
        message = TOO_DEEP
    return SyntaxFault(str(source.error(offset, message)))
