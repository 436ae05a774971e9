"""How a module was written, so that whatever no pass changed can be written the same way."""

from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from fma_tools.ir.mlir.shortcuts import operands_of


class WrittenRegion(NamedTuple):
    """A region as it was read."""

    region: Region
    labelled: bool
    """Whether the entry block has a label, rather than arguments named in the op's own text."""


def state_of(op: Operation) -> tuple[object, ...]:
    """All that an op's own text says, other than which values and blocks it names."""
    state = dict(op.properties), dict(op.attributes), [v.type for v in operands_of(op) + op.results]
    if not op.regions:
        return state
    entry_blocks = [region.first_block for region in op.regions]
    return *state, op.regions, [block and (block.args, block.arg_types) for block in entry_blocks]


@dataclass(slots=True)
class WrittenOp:
    """An op as it was read: its text, and the state that shows whether it has changed."""

    offset: int
    """Where the op's name starts."""
    pieces: list[str]
    """The op's text from the name up to the location, cut where the regions stand."""
    regions: list[WrittenRegion]
    example: Operation | None = None
    """An earlier op whose text differs only in the values that it names."""
    # The rest is filled in once the whole module is read.
    state: tuple[object, ...] = ()
    operands: tuple[SSAValue, ...] = ()
    successors: tuple[Block, ...] = ()
    results: tuple[SSAValue, ...] = ()

    @property
    def is_generic(self) -> bool:
        return self.pieces[0].startswith('"')


@dataclass
class Layout:
    """All that the parser records for the printer."""

    ops: dict[Operation, WrittenOp] = field(default_factory=dict)
    implied: dict[Operation, tuple[object, ...]] = field(default_factory=dict)
    """Ops that custom syntax stands for without spelling them, each with its state."""
    value_names: dict[SSAValue, str] = field(default_factory=dict)
    """Each value's name is one such as `x`, or `x#1` for a member of a group."""
    block_names: dict[Block, str] = field(default_factory=dict)
    spellings: dict[int, tuple[Attribute, str]] = field(default_factory=dict)
    """This holds the text of each attribute, and of each location without its `loc()`.

    The key is the `id`, since xDSL takes some different attributes for equal.
    """
    aliases: dict[str, str] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)
    """Alias definitions before the last op."""
    trailer: list[str] = field(default_factory=list)
    """Alias definitions after the last op."""
    resources: list[str] = field(default_factory=list)
    has_custom_syntax: bool = False

    def spell(self, attribute: Attribute, text: str) -> None:
        self.spellings[id(attribute)] = attribute, text

    def spelling(self, attribute: Attribute) -> str | None:
        known = self.spellings.get(id(attribute))
        return known[1] if known else None

    def remember(self, op: Operation) -> None:
        """Note the op as it is now, to tell later whether a pass has changed it."""
        written = self.ops.get(op)
        if written is None:
            self.implied[op] = state_of(op)
            return
        written.state = state_of(op)
        written.operands, written.results = operands_of(op), op.results
        if op.next_op is None:
            written.successors = tuple(op.successors)

    def is_unchanged_generic(self, op: Operation) -> bool:
        written = self.ops.get(op)
        return written is not None and written.is_generic and written.state == state_of(op)
