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
    """The name that `arith`, `math` or `vector` has for what the op computes."""


def entries(kind: Kind, names: str) -> dict[str, Computation]:
    """Make table entries of one kind, from op names without their dialect.

    An entry such as `fadd=addf` gives the op a `function` that differs from its name.
    """
    pairs = (name.partition("=") for name in names.split())
    return {name: Computation(kind, function or name) for name, _, function in pairs}


@dataclass(frozen=True, eq=False)
class Table:
    """All that is known of one dialect."""

    dialect: str
    ops: Mapping[str, Computation]
    others: Kind = Kind.OPAQUE
    floats: FloatOps | None = None
    """The dialect's own float ops, or None if it leaves its arithmetic to `arith`."""
    flags_are_deliberate: bool = False
    """Whether a producer that uses this dialect means it when it sets no flags."""
    is_for_gpus: bool = False
    """Whether its functions, and those in its modules, run on a GPU."""
    attribute: Callable[[Operation, str], Attribute | None] = Operation.get_attr_or_prop
    """Gives an op's attribute under the name, and in the form, that `arith` or `vector` uses."""
    intrinsic: Callable[[Operation], Computation | None] = lambda op: None
    """Gives what an unlisted op computes, if its name or its attributes tell."""
    byte_offset: Callable[[Operation, Sequence[int]], int | None] = lambda op, indices: None
    """Gives the bytes that an `OFFSET` adds to its address, from the values of its indices."""
    by_type: Callable[[Operation, Computation], Computation] | None = None
    """Corrects an op's entry by its types, in a dialect whose float ops take other types too."""
    divides_by_multiplying: bool = False
    """Whether its compiler may turn a quotient into a product with a reciprocal."""
    stored_operand: int = 0
    """The position of the stored value, which is one of a `STORE`'s first two operands."""
    inherent_attributes: tuple[str, ...] = ()
    """The attributes that say what an op computes, but that the dialect keeps as no properties."""


class Meaning(NamedTuple):
    """An op's `Computation`, with its dialect."""

    kind: Kind
    function: str
    table: Table
    floats: FloatOps
