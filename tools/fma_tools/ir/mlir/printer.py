"""A printer that writes each unchanged op as the input spelled it, and leaves the rest to xDSL."""

import re
from functools import cache
from io import StringIO
from itertools import groupby

from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    AnyFloat,
    DenseIntOrFPElementsAttr,
    LocationAttr,
    ModuleOp,
    f80,
    f128,
)
from xdsl.ir import Attribute, BlockArgument, Operation, Region, SSAValue
from xdsl.printer import Printer

from fma_dialect.ir import op_name
from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import Flags, is_function
from fma_tools.ir.mlir.float_ops import ELEMENTWISE
from fma_tools.ir.mlir.layout import Layout, WrittenOp, WrittenRegion, state_of
from fma_tools.ir.mlir.lexer import STRING, SUFFIX_ID
from fma_tools.ir.mlir.locations import parts_of
from fma_tools.ir.mlir.losses import is_printed_roughly
from fma_tools.ir.mlir.names import Names, group_of
from fma_tools.ir.mlir.shortcuts import operands_of

_REFERENCE = re.compile(rf"{STRING}|([%^]{SUFFIX_ID})(?:\s*+#0*([0-9]+))?")
_SHORT_NAME = re.compile(r"\w+(?![\w.$])")


class Unprintable(Exception):
    """The module cannot be printed in the form that was asked for."""


@cache
def _flags_text(flags: Flags) -> str:
    return " " + str(FastMathFlagsAttr(flags)).removeprefix("#arith.") if flags else ""


def _renamed(text: str, renames: dict[str, str]) -> str:
    """Rename the values and blocks in an op's text.

    `%y #1` and `%y#01` are `%y#1`, and `%y#0` is `%y`.
    """

    def rename(match: re.Match[str]) -> str:
        name = match[1] if match[2] in (None, "0") else f"{match[1]}#{match[2]}"
        return renames.get(name, match[0])

    return _REFERENCE.sub(rename, text)


class FaithfulPrinter(Printer):
    """xDSL's printer, which writes an unchanged op from its recorded text."""

    def __init__(
        self,
        layout: Layout,
        module: ModuleOp,
        *,
        generic: bool = False,
        debuginfo: bool = False,
        no_properties: bool = False,
    ) -> None:
        self._text = StringIO()
        all_generic = generic or (bool(layout.ops) and not layout.has_custom_syntax)
        super().__init__(self._text, all_generic, no_properties)
        self._layout, self._module, self._debuginfo = layout, module, debuginfo
        self._names = Names(layout, module)
        self._new_aliases: list[str] = []
        self._respelled: set[Operation | None] = set()

    def document(self) -> str:
        self.print_op(self._module)
        layout = self._layout
        lines = [*layout.header, self._text.getvalue(), *layout.trailer, *self._new_aliases]
        return "\n".join([*lines, *(f"\n{block}" for block in layout.resources), ""])

    def print_op(self, op: Operation) -> None:
        if op.regions and is_function(op):
            self._names.enter_function(op)
        written = self._layout.ops.get(op)
        pieces = self._original_text(op, written) if written else None
        if written and pieces:
            self._print_results(op)
            for piece, region in zip(pieces, written.regions, strict=False):
                self.print_string(piece, indent=0)
                self._print_written_region(region, written.is_generic)
            self.print_string(pieces[-1], indent=0)
        elif not self.print_generic_format and (text := self._plain_float_op(op)):
            self._print_results(op)
            self.print_string(text)
            self.print_attribute(op.results[0].type)
        else:
            self._respelled.add(op)
            generic = self.print_generic_format
            self.print_generic_format = generic or is_printed_roughly(op)
            super().print_op(op)
            self.print_generic_format = generic
        self._print_location(op.location)

    def _plain_float_op(self, op: Operation) -> str | None:
        """Return a plain float op's text up to its type.

        xDSL's assembly format would print the same in ten times the time.
        """
        if op.name not in ELEMENTWISE or op.attributes or list(op.properties) != ["fastmath"]:
            return None
        names = ", ".join([f"%{self._names.of(operand)}" for operand in operands_of(op)])
        return f"{op.name} {names}{_flags_text(flags_of(op))} : "

    def _original_text(self, op: Operation, written: WrittenOp) -> list[str] | None:
        """Return the op's recorded text with the current names, or None if it no longer fits."""
        if self.print_properties_as_attributes or state_of(op) != written.state:
            return None
        if self.print_generic_format and not written.is_generic:
            return None
        if written.regions and any(each.region.parent is not op for each in written.regions):
            return None
        renames = self._renames(op, written)
        if renames is None:
            return None
        pieces = written.pieces
        if renames:
            pieces = [_renamed(piece, renames) for piece in pieces]
        # `return` stands for `func.return` only inside the custom syntax of its own dialect.
        short = not pieces[0].startswith(op.name) and _SHORT_NAME.match(pieces[0])
        if short and op.name != ModuleOp.name and not self._takes_short_name(op):
            pieces = [op.name + pieces[0][short.end() :], *pieces[1:]]
        return pieces

    def _takes_short_name(self, op: Operation) -> bool:
        parent = op.parent_op()
        if parent is None or parent in self._respelled or self._layout.ops[parent].is_generic:
            return False
        return op_name(parent).partition(".")[0] == op.dialect_name()

    def _renames(self, op: Operation, written: WrittenOp) -> dict[str, str] | None:
        """The names to change in the op's text, or None if one would have to become two."""
        operands = operands_of(op)
        if len(operands) != len(written.operands):
            return None
        is_simple = not written.regions and not written.successors
        if is_simple and operands == written.operands and self._names.are_as_written(operands):
            return {}
        values = list(zip(written.operands, operands, strict=True))
        for region, labelled in written.regions:
            if not labelled and region.first_block is not None:
                values += ((argument, argument) for argument in region.first_block.args)
        layout = self._layout
        pairs = [
            (f"%{layout.value_names[old]}", f"%{self._names.of(new)}")
            for old, new in values
            if old in layout.value_names
        ]
        if written.successors:
            if len(op.successors) != len(written.successors):
                return None
            for old_block, new_block in zip(written.successors, op.successors, strict=True):
                new_name = self._get_block_name(new_block)
                pairs.append((f"^{layout.block_names[old_block]}", f"^{new_name}"))
        if all(old == new for old, new in pairs):
            return {}
        renames = {old.removesuffix("#0"): new for old, new in pairs}
        return renames if len(renames) == len(set(pairs)) else None

    def _print_written_region(self, written: WrittenRegion, is_generic: bool) -> None:
        region = written.region
        last = region.first_block.last_op if region.first_block else None
        is_implied = (
            last is not None
            and region.first_block is region.last_block
            and self._layout.implied.get(last) == state_of(last)
        )
        self.print_region(region, written.labelled, written.labelled or is_generic, not is_implied)

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        self._blocks.update(self._names.of_blocks(region))
        super().print_region(
            region, print_entry_block_args, print_empty_block, print_block_terminators
        )
        self._names.leave(region)

    def _print_results(self, op: Operation) -> None:
        if len(op.results) == 1:
            (result,) = op.results
            self.print_string(f"%{self._names.of(result)} = ")
        elif op.results:
            groups = groupby(group_of(self._names.of(result)) for result in op.results)
            sizes = ((name, len(list(members))) for name, members in groups)
            names = (f"%{name}:{size}" if size > 1 else f"%{name}" for name, size in sizes)
            self.print_string(", ".join(names) + " = ")

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        # xDSL also counts lines and columns, for diagnostics that are never printed here.
        if indent == 0 or "\n" not in text:
            self._text.write(text)
        else:
            super().print_string(text, indent=indent)

    def _print_new_line(self, indent: int | None = None, print_message: bool = True) -> None:
        self._text.write("\n" + "  " * (self._indent if indent is None else indent))

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._names.of(value)
        self.print_string(f"%{name}")
        return name

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        super().print_block_argument(arg, print_type)
        if print_type:
            self._print_location(arg.location)

    def _print_location(self, location: LocationAttr) -> None:
        if location is UNKNOWN_LOC and not self._debuginfo:
            return
        text = self._layout.spelling(location)
        if text is None:
            parts = [
                self._layout.spelling(p) or str(p)[len("loc(") : -1] for p in parts_of(location)
            ]
            text = f"fused[{', '.join(dict.fromkeys(parts))}]" if len(parts) > 1 else parts[0]
            # Only a bare alias may be used before its definition.
            if self._layout.trailer and "#" in text:
                text = self._new_alias(text)
        self.print_string(f" loc({text})", indent=0)

    def _new_alias(self, location: str) -> str:
        name = f"#fused{len(self._new_aliases)}"
        while name in self._layout.aliases:
            name += "_"
        self._new_aliases.append(f"{name} = loc({location})")
        return name

    def print_attribute(self, attribute: Attribute) -> None:
        spelling = self._layout.spelling(attribute)
        if spelling is None:
            spelling = _exact_spelling(attribute)
        elif isinstance(attribute, LocationAttr) and not self.printing_location:
            spelling = f"loc({spelling})"
        if spelling is None:
            super().print_attribute(attribute)
        else:
            self.print_string(spelling, indent=0)

    def print_float(self, value: float, type: AnyFloat) -> None:
        if type in (f80, f128):
            raise Unprintable(f"a pass computed an {type} constant, which xDSL cannot do exactly")
        super().print_float(value, type)


def _exact_spelling(attribute: Attribute) -> str | None:
    """Spell in hex a new dense constant that mixes 0 and -0, which xDSL would print as a splat."""
    if not isinstance(attribute, DenseIntOrFPElementsAttr) or len(attribute) < 2:
        return None
    data, size = attribute.data.data, attribute.get_element_type().compile_time_size
    if data == data[:size] * len(attribute) or not attribute.is_splat():
        return None
    return f'dense<"0x{data.hex().upper()}"> : {attribute.type}'
