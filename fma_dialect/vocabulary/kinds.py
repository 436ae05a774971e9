"""The kinds of op that the passes tell apart."""

from enum import IntEnum, auto
from typing import TypeAlias

from xdsl.dialects.utils import FastMathFlag

Flags: TypeAlias = frozenset[FastMathFlag]


class Kind(IntEnum):
    """All that the passes need to know of an op."""

    OPAQUE = auto()
    """An unknown op, which may do anything with its operands."""
    PURE = auto()
    """An op of which we know only that equal operands give equal results."""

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
    """A rounding to a whole number, such as a floor or a ceiling."""
    LIBRARY = auto()
    """Any other slow function, such as a sine."""
    MAX = auto()
    MIN = auto()
    COMPARE = auto()
    REDUCE = auto()
    """A reduction of a vector to one number. Its attribute `kind`, or else `function`, says how."""
    CONSTANT = auto()

    SELECT = auto()
    CONVERT = auto()
    """A conversion of a number to another type, as nearly as that type can hold it."""
    MOVE = auto()
    """A copy of the operand's bits. It keeps the number if the two types are equal."""
    FENCE = auto()
    """An identity by which the author asks for its operand to be rounded."""
    FREEZE = auto()
    """An identity that asks for nothing, and that no pass removes."""
    SHUFFLE = auto()
    BROADCAST = auto()
    SPLAT = auto()
    """A broadcast that no pass builds."""
    REARRANGE = auto()
    """An op that gives numbers of its first operand, in other places."""
    ASSEMBLE = auto()
    """An op that puts together the numbers of several operands, as an insert does."""

    ALLOCATE = auto()
    GLOBAL = auto()
    DEFINITION = auto()
    """The definition of a global or an alias. Its region gives the initial value."""
    TEMPORARY = auto()
    """An allocation that holds the first operand."""
    ALIAS = auto()
    """An op that gives the same address as its first operand."""
    OFFSET = auto()
    """An op that gives an address within its first operand's buffer."""
    LOAD = auto()
    STORE = auto()
    COPY = auto()
    """A copy from one buffer to another."""
    DEBUG = auto()
    """An op that tells a debugger of a value, and must not keep that value alive."""

    MODULE = auto()
    DIRECTIVE = auto()
    """An op that sets how the functions beside it are compiled."""
    CALL = auto()
    RETURN = auto()
    IF = auto()
    """An op whose regions each run at most once. The region of an unknown op counts as a loop."""
    FOR = auto()
    """A loop whose first block argument is the induction variable. The others are carried."""
    WHILE = auto()
    ELEMENTWISE = auto()
    """An op whose body runs on the elements of its operands."""
    NAMED = auto()
    """An op whose body follows from its name, so that a change to the body would be lost."""


ROUNDING = (
    *(Kind.ADD, Kind.SUB, Kind.MUL, Kind.DIV, Kind.FMA, Kind.FMULADD),
    *(Kind.SQRT, Kind.RSQRT, Kind.POW),
)
"""The kinds whose rounding a pass may change."""
