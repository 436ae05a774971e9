"""Integer ops and comparisons. An integer is held sign-extended in int64, so a true i1 is -1."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from fma_tools.numerics.formats import Array


def _quotient(a: int, b: int) -> int:
    """Toward zero. Division by zero is undefined, so any answer will do."""
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _shift(count: int) -> int:
    return min(max(count, 0), 64)


_SIGNED: dict[str, Callable[..., int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.divsi": _quotient,
    "arith.remsi": lambda a, b: a - b * _quotient(a, b),
    "arith.floordivsi": lambda a, b: b and a // b,
    "arith.ceildivsi": lambda a, b: b and -(-a // b),
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.shli": lambda a, b: a << _shift(b),
    "arith.shrsi": lambda a, b: a >> _shift(b),
    "math.absi": abs,
    **dict.fromkeys(("arith.extsi", "arith.trunci", "arith.index_cast"), int),
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    "arith.divui": _quotient,
    "arith.remui": lambda a, b: b and a % b,
    "arith.ceildivui": _SIGNED["arith.ceildivsi"],
    "arith.maxui": max,
    "arith.minui": min,
    "arith.shrui": _SIGNED["arith.shrsi"],
    "math.ctpop": int.bit_count,
    **dict.fromkeys(("arith.extui", "arith.index_castui"), int),
}
INTEGER_OPS = _SIGNED.keys() | _UNSIGNED.keys()
# In the order of MLIR's predicates.
_ORDERINGS = (np.less, np.less_equal, np.greater, np.greater_equal)
_INTEGER_TESTS = (np.equal, np.not_equal, *_ORDERINGS, *_ORDERINGS)
_FIRST_UNSIGNED_TEST = 6
_FLOAT_TESTS = ("", "=", ">", ">=", "<", "<=", "<>", "<=>")
_UNORDERED_FLOAT_TESTS = ("=?", ">?", ">=?", "<?", "<=?", "<>?", "?", "<=>?")


def wrap(numbers: Sequence[int], width: int) -> Array:
    half = 1 << (width - 1)
    return np.array([(number + half) % (2 * half) - half for number in numbers], dtype=np.int64)


def as_python(values: Array, width: int, *, unsigned: bool) -> Array:
    numbers = values.astype(object)
    return numbers % (1 << width) if unsigned else numbers


def truth(mask: Array) -> Array:
    return -mask.astype(np.int64)


def integer_op(name: str, operands: Sequence[Array], source_width: int, width: int) -> Array:
    numbers = (as_python(each, source_width, unsigned=name in _UNSIGNED) for each in operands)
    return wrap(list(map(_UNSIGNED.get(name) or _SIGNED[name], *numbers)), width)


def compare_integers(predicate: int, operands: Sequence[Array], width: int) -> Array:
    unsigned = predicate >= _FIRST_UNSIGNED_TEST
    a, b = (as_python(each, width, unsigned=unsigned) for each in operands)
    return truth(_INTEGER_TESTS[predicate](a, b))


def compare_floats(predicate: int, a: Array, b: Array) -> Array:
    outcomes = {"<": a < b, "=": a == b, ">": a > b}
    outcomes["?"] = ~(outcomes["<"] | outcomes["="] | outcomes[">"])
    holds = np.zeros(len(a), dtype=bool)
    for outcome in (*_FLOAT_TESTS, *_UNORDERED_FLOAT_TESTS)[predicate]:
        holds |= outcomes[outcome]
    return truth(holds)
