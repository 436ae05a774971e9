"""An MLIR module, with the way back to the form in which the user wrote it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import walk
from fma_tools.ir.document import Document
from fma_tools.ir.mlir.external import (
    DEBUGINFO,
    GENERIC,
    Tool,
    conversion_advice,
    find_tool,
    generic_flags,
)
from fma_tools.ir.mlir.layout import Layout
from fma_tools.ir.mlir.lexer import STRING
from fma_tools.ir.mlir.losses import is_read_roughly
from fma_tools.ir.mlir.origins import names_in, origin, own_places
from fma_tools.ir.mlir.printer import FaithfulPrinter, Unprintable
from fma_tools.ir.mlir.verifier import InvalidOp, Verifier
from fma_tools.text.encoding import encode
from fma_tools.text.source import InputError, Position, Source

_RESOURCE = re.compile(rf"({STRING}|[\w$.]++)\s*:\s*({STRING})")
_FULLY_TESTED = ("builtin", "func", "arith", "math", "fma")


@dataclass
class MlirDocument(Document):
    """A file of MLIR. Its text is the user's file, or the generic form that a tool made of that."""

    layout: Layout = field(default_factory=Layout)
    tool: Tool | None = None
    """The tool that made `source` out of the user's file, if one did."""
    has_locations: bool = False
    is_bytecode: bool = False
    positions: dict[Operation, Position] = field(default_factory=dict)
    """If a tool made `source`, this says where the ops stand in the user's file."""

    def _is_written(self, op: Operation) -> bool:
        return op in self.layout.ops

    def _hand_over(self, successors: Mapping[SSAValue, SSAValue]) -> None:
        names = self.layout.value_names
        names.update({new: names[old] for old, new in successors.items() if old in names})

    @property
    def value_names(self) -> Mapping[SSAValue, str]:
        return self.layout.value_names

    def position(self, op: Operation) -> Position:
        written = self.written_as(op)
        if written is None:
            return Position(self.source.name, self.source.first_line)
        if self.tool is not None:
            return self.positions.get(written, Position(self.source.name))
        return self.source.position(self.layout.ops[written].offset)

    def has_position(self, op: Operation) -> bool:
        """Whether `position` knows where the op stands, and does not just give the file's start."""
        written = self.written_as(op)
        return written is not None and (self.tool is None or written in self.positions)

    def origin(self, op: Operation) -> str | None:
        return origin(op.location, self.layout)

    def own_places(self, op: Operation) -> list[Position]:
        return own_places(op.location, self.layout)

    def location_names(self, op: Operation) -> list[str]:
        return names_in(op.location, self.layout)

    @property
    def source_folder(self) -> str:
        return os.path.dirname(self.source.name)

    def definitions(self) -> dict[str, str]:
        found = _RESOURCE.findall("\n".join(self.layout.resources))
        return {name.strip('"'): text.strip('"') for name, text in found}

    def error(self, op: Operation, message: str) -> InputError:
        written = self.written_as(op)
        if written is None or self.tool is not None:
            return InputError.at(self.position(op), message)
        return self.source.error(self.layout.ops[written].offset, message)

    def verify(self, after: str, *, is_ours: bool = False) -> None:
        """Verify the module after a pass.

        An op that xDSL could not verify as it was written is not held against a pass.
        """
        try:
            verifier = Verifier(self.module, self.layout)
            verifier.verify(self.layout.is_unchanged_generic, only_new_ops=is_ours)
        except InvalidOp as error:
            raise self.error(error.op, f"after {after}, {error}") from None

    def text(
        self, *, generic: bool = False, debuginfo: bool = False, no_properties: bool = False
    ) -> str:
        """The module as we print it, without a trip through the tool."""
        printer = FaithfulPrinter(
            self.layout,
            self.module,
            generic=generic,
            debuginfo=debuginfo,
            no_properties=no_properties,
        )
        try:
            return printer.document()
        except Unprintable as error:
            raise self.error(self.module, str(error)) from None

    def roughly_read_op(self) -> Operation | None:
        """An op in custom syntax that would change if printed from xDSL's reading of it."""
        written = ((op, self.layout.ops.get(op)) for op in walk(self.module))
        return next((op for op, text in written if text and is_read_roughly(op, text)), None)

    def inexact_error(self, op: Operation) -> InputError:
        return self.error(op, f"xDSL cannot give '{op.name}' exactly in generic form")

    def in_generic_form(self, via: str | None, *, debuginfo: bool = False) -> bytes:
        rough, tool = self.roughly_read_op(), self.tool or find_tool(via)
        located = debuginfo or self.has_locations
        if rough is None:
            ours = encode(self.text(generic=True, debuginfo=debuginfo))
            if tool is None or self._means_the_same(ours, tool):
                return ours
        elif tool is None:
            advice = conversion_advice(self.source.name, self.has_locations)
            raise InputError(f"{self.inexact_error(rough)}\n{advice}")
        custom = Source(self.source.name, self.text(debuginfo=located))
        return tool.convert(custom, *generic_flags(located))

    def _means_the_same(self, generic: bytes, tool: Tool) -> bool:
        """Whether the tool reads our generic form as it reads the custom syntax, if it can."""
        custom = (op for op, written in self.layout.ops.items() if not written.is_generic)
        if all(op.dialect_name() in _FULLY_TESTED for op in custom):
            return True
        expected = None
        try:
            expected = tool.convert(Source(self.source.name, self.text()), GENERIC)
            return tool.run(self.source.name, generic, GENERIC) == expected
        except InputError:
            return expected is None

    def through(self, tool: Tool, *arguments: str, located: bool) -> bytes:
        """What the tool makes of the module, in generic form."""
        text = self.text(generic=self.roughly_read_op() is None, debuginfo=located)
        return tool.convert(Source(self.source.name, text), *arguments, *generic_flags(located))

    def in_users_form(self, *, debuginfo: bool = False, allow_bytecode: bool = False) -> bytes:
        data = encode(self.text(debuginfo=debuginfo or (self.has_locations and bool(self.tool))))
        if self.tool is None:
            return data
        flags = [DEBUGINFO] if debuginfo or self.has_locations else []
        if self.is_bytecode and allow_bytecode:
            flags = ["--emit-bytecode"]
        return self.tool.run(self.source.name, data, *flags)
