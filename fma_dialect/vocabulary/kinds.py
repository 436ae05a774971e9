"""The terms in which a dialect's table says what its ops mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation

Flags: TypeAlias = frozenset[FastMathFlag]


class Kind(IntEnum):
    """All that the passes need to know of an op."""

    OPAQUE = auto()
    """It may do anything with its operands."""
    PURE = auto()
    """Equal operands give equal results, and nothing more is known."""

    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    NEG = auto()
    ABS = auto()
    FMA = auto()
    FMULADD = auto()
    """A multiply and an add that may fuse with each other alone."""
    SQRT = auto()
    RSQRT = auto()
    POW = auto()
    LOG = auto()
    ROUND = auto()
    """To a whole number: floor, ceiling and the like."""
    LIBRARY = auto()
    """Any other slow function, such as a sine."""
    MAX = auto()
    MIN = auto()
    COMPARE = auto()
    REDUCE = auto()
    """A vector to one number, by the attribute `kind` or else as `function` says."""
    CONSTANT = auto()

    SELECT = auto()
    CONVERT = auto()
    """The same number in another type, as nearly as that holds it."""
    MOVE = auto()
    """The same bits. It is exact if the types are equal."""
    FENCE = auto()
    PARENTHESES = auto()
    SHUFFLE = auto()
    BROADCAST = auto()
    SPLAT = auto()
    """Like a broadcast, but no pass builds one."""
    REARRANGE = auto()
    """Numbers of the first operand, in other places."""
    ASSEMBLE = auto()
    """Numbers of several operands, as an insert gives."""

    ALLOCATE = auto()
    GLOBAL = auto()
    TEMPORARY = auto()
    """New memory that holds the first operand."""
    ALIAS = auto()
    """The first operand's address."""
    OFFSET = auto()
    """An address in the first operand's buffer."""
    LOAD = auto()
    STORE = auto()
    COPY = auto()
    """From one buffer to another."""
    DEBUG = auto()
    """Tells a debugger of a value, and must not keep it alive."""

    MODULE = auto()
    CALL = auto()
    RETURN = auto()
    IF = auto()
    """Each region runs at most once. A region of any op not listed is taken for a loop."""
    FOR = auto()
    """The first argument counts, and the rest are carried."""
    WHILE = auto()
    ELEMENTWISE = auto()
    """The body runs on the elements of the operands."""
    NAMED = auto()
    """The body follows from the name, so a change to it would be lost."""


@dataclass(frozen=True, eq=False)
class FloatOps:
    """How a dialect writes flags, and which classes build its float ops."""

    flags_property: str
    flags_class: str
    classes: Mapping[Kind, str]
    """Each as `module:class`, since most of xDSL's dialects are slow to import."""
    flags_are_deliberate: bool = False
    """Whether one of these ops without flags forbids fusion, rather than says nothing."""

    def op_class(self, kind: Kind) -> type[Operation]:
        loaded: type[Operation] = _load(self.classes[kind])
        return loaded

    def flags_attribute(self, flags: Flags) -> Attribute:
        return _flags_attribute(self.flags_class, flags)


@cache
def _load(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(module), name)


@cache
def _flags_attribute(path: str, flags: Flags) -> Attribute:
    attribute: Attribute = _load(path)(flags)
    return attribute


class Entry(NamedTuple):
    kind: Kind
    function: str
    """What it computes, under the name that `arith`, `math` or `vector` gives that."""


def entries(kind: Kind, names: str) -> dict[str, Entry]:
    """`names` lists ops without their dialect. `fadd=addf` gives one another `function`."""
    pairs = (name.partition("=") for name in names.split())
    return {name: Entry(kind, function or name) for name, _, function in pairs}


@dataclass(frozen=True, eq=False)
class Table:
    dialect: str
    ops: Mapping[str, Entry]
    others: Kind = Kind.OPAQUE
    floats: FloatOps | None = None
    """None for a dialect that leaves its arithmetic to `arith`."""
    flags_are_deliberate: bool = False
    """Whether a producer that uses this dialect means it when it sets no flags."""
    byte_offset: Callable[[Operation, Sequence[int]], int | None] = lambda op, indices: None
    """What an `OFFSET` adds to its address, given numbers for its other operands."""
    stored_operand: int = 0
    """Of a `STORE`'s first two operands, the one that is the value."""


class Meaning(NamedTuple):
    kind: Kind
    function: str
    table: Table
    floats: FloatOps
