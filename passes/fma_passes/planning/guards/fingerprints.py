"""Telling whether two values are equal in exact arithmetic, however each is spelled.

The program is evaluated modulo a large prime, with an arbitrary number for each input. Equal
expressions get equal fingerprints, also before and after fusion, and others almost surely don't.
"""

import math
from collections.abc import Callable, Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import ABS, ADD, CONSTANT, FENCE, FMA_OP, MUL, NEG, SUB, op_name, operands_of
from fma_passes.planning.carried import LOADS
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.guards.flow import PARENTHESES
from fma_passes.planning.products import MOVES, exact_source

PRIME = 2**61 - 1

_POLYNOMIALS: dict[str, Callable[..., int]] = {
    ADD: lambda a, b: a + b,
    SUB: lambda a, b: a - b,
    MUL: lambda a, b: a * b,
    NEG: lambda a: -a,
    FMA_OP: lambda a, b, c: a * b + c,
}
_IDENTITIES = (FENCE, "arith.extf", "arith.truncf", *PARENTHESES)
# Equal operands give equal results. Two loads of one address count as equal: a store between
# them could only make a guard refuse too much.
_REPEATABLE = (
    *("arith.", "math.", "index.", "vector.", "tensor.extract", "tensor.splat", "affine.apply"),
    *("fir.convert", "hlfir.designate", "tt.splat", "tt.broadcast", "tt.expand_dims", *LOADS),
)


def _scramble(*numbers: int) -> int:
    # The power keeps results from being linear in the inputs, as a tuple's hash nearly is.
    return pow(hash(numbers), 5, PRIME)


def _residue(number: float) -> int:
    if not math.isfinite(number):
        return _scramble(hash(str(number)))
    numerator, denominator = number.as_integer_ratio()
    # The denominator is a power of 2, and 2**61 is 1.
    return (numerator << ((1 - denominator.bit_length()) % 61)) % PRIME


def magnitude(fingerprint: int) -> int:
    """The same for a value and its negation."""
    return min(fingerprint, PRIME - fingerprint)


class Fingerprints:
    def __init__(self, same_as: Callable[[SSAValue], SSAValue | None] = lambda value: None) -> None:
        """`same_as` names a value that is to count as equal to another."""
        self._same_as = same_as
        self._known: dict[SSAValue, int] = {}

    def of(self, value: SSAValue) -> int:
        known = self._known
        if value in known:
            return known[value]
        stack: list[tuple[SSAValue, Sequence[SSAValue] | None]] = [(value, None)]
        while stack:
            current, inputs = stack.pop()
            if inputs is not None:
                known[current] = self._combine(current, [known[each] for each in inputs])
            elif current not in known:
                # An input keeps this number, and a cycle in a graph region ends at it.
                known[current] = _scramble(len(known), 1)
                if (inputs := self._inputs(current)) is not None:
                    stack.append((current, inputs))
                    stack += ((each, None) for each in inputs if each not in known)
        return known[value]

    def _inputs(self, value: SSAValue) -> Sequence[SSAValue] | None:
        if (same := self._same_as(value)) is not None:
            return [same]
        if not isinstance(value, OpResult) or value.op.regions:
            return None
        name = op_name(value.op)
        is_repeatable = name.startswith(_REPEATABLE) or name in _IDENTITIES or name in MOVES
        return operands_of(value.op) if is_repeatable else None

    def _combine(self, value: SSAValue, inputs: list[int]) -> int:
        if self._same_as(value) is not None:
            return inputs[0]
        assert isinstance(value, OpResult)
        op = value.op
        name = op_name(op)
        if name in _POLYNOMIALS:
            return _POLYNOMIALS[name](*inputs) % PRIME
        if name == CONSTANT and (number := uniform_value(value)) is not None:
            return _residue(number)
        if name in _IDENTITIES or (name in MOVES and exact_source(op) is not None):
            return inputs[0]
        if name == ABS:
            return _scramble(magnitude(inputs[0]), 2)
        return _scramble(_settings(op), value.index, hash(value.type), *inputs)


def _settings(op: Operation) -> int:
    properties = [item for item in op.properties.items() if item[0] != "fastmath"]
    return hash((op_name(op), *sorted(properties, key=lambda item: item[0])))
