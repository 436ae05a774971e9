"""The terms in which a dialect's table says what its ops mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Attribute, Operation

from fma_dialect.vocabulary.float_ops import FloatOps
from fma_dialect.vocabulary.kinds import Kind


class Computation(NamedTuple):
    """What an op does: roughly, for the passes, and exactly, for the checker."""

    kind: Kind
    function: str
    """What it computes, under the name that `arith`, `math` or `vector` gives that."""


def entries(kind: Kind, names: str) -> dict[str, Computation]:
    """`names` lists ops without their dialect. `fadd=addf` gives one another `function`."""
    pairs = (name.partition("=") for name in names.split())
    return {name: Computation(kind, function or name) for name, _, function in pairs}


@dataclass(frozen=True, eq=False)
class Table:
    """All that is known of one dialect."""

    dialect: str
    ops: Mapping[str, Computation]
    others: Kind = Kind.OPAQUE
    floats: FloatOps | None = None
    """None for a dialect that leaves its arithmetic to `arith`."""
    flags_are_deliberate: bool = False
    """Whether a producer that uses this dialect means it when it sets no flags."""
    is_for_gpus: bool = False
    """Whether its functions, and those in its modules, run on a GPU."""
    attribute: Callable[[Operation, str], Attribute | None] = Operation.get_attr_or_prop
    """Gives an op's attribute under the name, and in the form, that `arith` or `vector` uses."""
    intrinsic: Callable[[Operation], Computation | None] = lambda op: None
    """What an op that is not listed computes, if its name or its attributes tell."""
    byte_offset: Callable[[Operation, Sequence[int]], int | None] = lambda op, indices: None
    """What an `OFFSET` adds to its address, given numbers for its other operands."""
    by_type: Callable[[Operation, Computation], Computation] | None = None
    """For a dialect whose ops are listed as they work on floats, but take other types too."""
    divides_by_multiplying: bool = False
    """Whether its compiler may turn a quotient into a product with a reciprocal."""
    stored_operand: int = 0
    """Of a `STORE`'s first two operands, the one that is the value."""
    inherent_attributes: tuple[str, ...] = ()
    """Those that say what an op computes, though the dialect does not keep them as properties."""


class Meaning(NamedTuple):
    """An op's `Computation`, with its dialect."""

    kind: Kind
    function: str
    table: Table
    floats: FloatOps
