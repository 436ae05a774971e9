"""Value numbering by random evaluation: whether two values are equal in exact arithmetic.

The program is evaluated modulo a large prime, with an arbitrary number for each input. Equal
expressions get equal fingerprints however they are spelled, also before and after fusion, and
others almost surely don't. Addresses are compared the same way.
"""

import math
from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import is_float, op_name
from fma_dialect.vocabulary import (
    Kind,
    access_of,
    assembled_part,
    computation_of,
    kind_of,
    meaning_of,
)
from fma_passes.analysis.constants import integer_value, uniform_value

PRIME = 2**61 - 1
_HALF = PRIME // 2

_POLYNOMIALS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("addf", "addi"), lambda a, b: a + b),
    **dict.fromkeys(("subf", "subi"), lambda a, b: a - b),
    **dict.fromkeys(("mulf", "muli"), lambda a, b: a * b),
    **dict.fromkeys(("fma", "fmuladd"), lambda a, b, c: a * b + c),
    "variadic_sum": lambda *terms: sum(terms),
    "variadic_product": lambda *factors: math.prod(factors),
    "negf": lambda a: -a,
    "square": lambda a: a * a,
    "shli": lambda a, b: a * pow(2, b, PRIME),
}
_IDENTITIES = (Kind.FENCE, Kind.FREEZE, Kind.ALIAS)
# Equal operands give equal results for all other kinds. Two loads of one address count as equal
# too: a store between them could only make a guard refuse too much.
_UNREPEATABLE = (Kind.OPAQUE, Kind.CALL, Kind.ALLOCATE, Kind.TEMPORARY, Kind.STORE)


def scramble(*numbers: int) -> int:
    # The power keeps results from being linear in the inputs, as a tuple's hash nearly is.
    return pow(hash(numbers), 5, PRIME)


def magnitude(fingerprint: int) -> int:
    """Return a number that is the same for a value's fingerprint and for its negation's."""
    return fingerprint if fingerprint <= _HALF else PRIME - fingerprint


def _residue(number: float) -> int:
    if not math.isfinite(number):
        return scramble(hash(str(number)))
    numerator, denominator = number.as_integer_ratio()
    # The denominator is a power of 2, and 2**61 is 1.
    return (numerator << ((1 - denominator.bit_length()) % 61)) % PRIME


def is_repeatable(op: Operation) -> bool:
    return not op.regions and computation_of(op).kind not in _UNREPEATABLE


def address_of(op: Operation, number: Callable[[SSAValue], int]) -> int:
    """Return the fingerprint of a load's or store's address. `number` gives each operand's."""
    access = access_of(op)
    assert access is not None
    indices = _mapped(op, [number(index) for index in access.indices])
    return scramble(number(access.base), *indices)


def _mapped(op: Operation, operands: list[int]) -> list[int]:
    """Apply the op's affine map to these fingerprints, if it has a map."""
    attribute = op.get_attr_or_prop("map")
    if not isinstance(attribute, AffineMapAttr):
        return operands
    count = attribute.data.num_dims
    try:
        return [each % PRIME for each in attribute.data.eval(operands[:count], operands[count:])]
    except (AssertionError, ArithmeticError, ValueError):
        return [hash(attribute), *operands]


def combined(value: OpResult, inputs: list[int]) -> int:
    """The fingerprint of a repeatable op's result, from those of its operands."""
    op = value.op
    kind, function = computation_of(op)
    if function in _POLYNOMIALS and kind is not Kind.REDUCE:
        return _POLYNOMIALS[function](*inputs) % PRIME
    if kind is Kind.CONSTANT:
        number = uniform_value(value) if is_float(value) else integer_value(value)
        if number is not None:
            return _residue(number)
    elif inputs and (kind in _IDENTITIES or _keeps_the_number(op, kind)):
        return inputs[0]
    elif kind is Kind.POW and inputs[1] == 2:
        return inputs[0] ** 2 % PRIME
    elif kind is Kind.ABS:
        return scramble(magnitude(inputs[0]), 2)
    elif kind is Kind.OFFSET and inputs:
        if (offset := meaning_of(op).table.byte_offset(op, inputs[1:])) is not None:
            return (inputs[0] + offset) % PRIME
    elif function == "affine_apply":
        return _mapped(op, inputs)[0]
    elif function == "ori" and "isDisjoint" in op.properties:
        return sum(inputs) % PRIME
    return scramble(_settings(op), value.index, hash(value.type), *inputs)


def _keeps_the_number(op: Operation, kind: Kind) -> bool:
    if kind is Kind.MOVE:
        return len(op.results) == 1 and op.operand_types == op.result_types
    return kind is Kind.CONVERT and is_float(op.operands[0]) == is_float(op.results[0])


def _settings(op: Operation) -> int:
    _, _, table, floats = meaning_of(op)
    properties = [item for item in op.properties.items() if item[0] not in floats.marks]
    properties += (item for item in op.attributes.items() if item[0] in table.inherent_attributes)
    return hash((op_name(op), *sorted(properties, key=lambda item: item[0])))


class Fingerprints:
    """Computes the fingerprint of a value when it is first asked for, and caches it."""

    def __init__(self, same_as: Callable[[SSAValue], SSAValue | None] = lambda value: None) -> None:
        """`same_as` names a value that is to count as equal to another."""
        self._same_as = same_as
        self._known: dict[SSAValue, int] = {}

    def of(self, value: SSAValue) -> int:
        known = self._known
        if (number := known.get(value)) is not None:
            return number
        if type(value) is OpResult and kind_of(value.op) is Kind.CONSTANT:
            uniform = uniform_value(value)
            number = combined(value, []) if uniform is None else _residue(uniform)
            return known.setdefault(value, number)
        # An entry is a value to visit, or one to finish now that its inputs are known.
        stack: list[tuple[SSAValue, Sequence[SSAValue] | None, bool]] = [(value, None, False)]
        while stack:
            current, inputs, is_copy = stack.pop()
            if inputs is not None:
                numbers = [known[each] for each in inputs]
                is_computed = not is_copy and isinstance(current, OpResult)
                known[current] = combined(current, numbers) if is_computed else numbers[0]  # type: ignore[arg-type]
            elif current not in known:
                same = self._same_as(current)
                if same is None and type(current) is OpResult:
                    same = assembled_part(current.op)
                if same is not None:
                    inputs = (same,)
                elif type(current) is OpResult and is_repeatable(current.op):
                    inputs = tuple(current.op.operands)
                else:
                    known[current] = scramble(len(known), 1)
                    continue
                known[current] = hash((len(known), 1)) % PRIME  # This serves on a cycle.
                stack.append((current, inputs, same is not None))
                stack += [(each, None, False) for each in inputs if each not in known]
        return known[value]

    def of_product(self, factors: Sequence[SSAValue]) -> int:
        if len(factors) == 1:
            return self.of(factors[0])
        return math.prod(map(self.of, factors)) % PRIME
