"""Integer ops and comparisons. An integer is held sign-extended in int64, so a true i1 is -1."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fma_tools.check.numerics.formats import Array


def _quotient(a: int, b: int) -> int:
    """Divides, rounding toward zero. Division by zero is undefined, so any answer will do."""
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _shift(count: int) -> int:
    return min(max(count, 0), 64)


_SIGNED: dict[str, Callable[..., int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divsi": _quotient,
    "remsi": lambda a, b: a - b * _quotient(a, b),
    "floordivsi": lambda a, b: b and a // b,
    "ceildivsi": lambda a, b: b and -(-a // b),
    "maxsi": max,
    "minsi": min,
    "shli": lambda a, b: a << _shift(b),
    "shrsi": lambda a, b: a >> _shift(b),
    "absi": abs,
    **dict.fromkeys(("extsi", "trunci", "index_cast"), int),
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    "divui": _quotient,
    "remui": lambda a, b: b and a % b,
    "ceildivui": _SIGNED["ceildivsi"],
    "maxui": max,
    "minui": min,
    "shrui": _SIGNED["shrsi"],
    "ctpop": int.bit_count,
    **dict.fromkeys(("extui", "index_castui"), int),
}
_UNARY = ("absi", "extsi", "trunci", "index_cast", "ctpop", "extui", "index_castui")
OPERAND_COUNTS = {name: 1 if name in _UNARY else 2 for name in _SIGNED | _UNSIGNED}
# These are the same ops for whole arrays. Their results have yet to be wrapped.
_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    **{name: _SIGNED[name] for name in ("addi", "subi", "muli", "andi", "ori", "xori", "absi")},
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "shrsi": lambda a, b: a >> np.clip(b, 0, 64),
    "shrui": lambda a, b: a >> np.clip(b, 0, 64),
    "shli": lambda a, b: a << np.clip(b, 0, 64),
    "remsi": lambda a, b: np.where(b == 0, a, np.fmod(a, b + (b == 0))),
    "divsi": lambda a, b: np.where(b == 0, 0, (a - np.fmod(a, b + (b == 0))) // (b + (b == 0))),
}
_RESIZING = ("extsi", "trunci", "index_cast", "extui", "index_castui")
# In the order of MLIR's predicates.
_ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
_INTEGER_TESTS = (operator.eq, operator.ne, *_ORDERINGS, *_ORDERINGS)
_FIRST_UNSIGNED_TEST = 6
_FLOAT_TESTS = ("", "=", ">", ">=", "<", "<=", "<>", "<=>")
_UNORDERED_FLOAT_TESTS = ("=?", ">?", ">=?", "<?", "<=?", "<>?", "?", "<=>?")


def wrapped(number: int, width: int) -> int:
    half = 1 << (width - 1)
    return (number + half) % (2 * half) - half


def wrap(values: Array, width: int) -> Array:
    return values.astype(np.int64) << 64 - width >> 64 - width


def unsigned(values: Array, width: int) -> Array:
    return values.astype(np.uint64) & np.uint64((1 << width) - 1)


def truth(mask: Array) -> Array:
    return -mask.astype(np.int64)


def _is_unsigned(name: str, predicate: Hashable) -> bool:
    return name in _UNSIGNED or (name == "cmpi" and int(str(predicate)) >= _FIRST_UNSIGNED_TEST)


def _function(name: str, predicate: Hashable) -> Callable[..., Any]:
    if name == "cmpi":
        return _INTEGER_TESTS[int(str(predicate))]
    return _UNSIGNED.get(name) or _SIGNED[name]


def folded(name: str, numbers: Sequence[int], source_width: int, predicate: Hashable) -> int:
    if _is_unsigned(name, predicate):
        numbers = [number % (1 << source_width) for number in numbers]
    return int(_function(name, predicate)(*numbers))


def cost(name: str) -> float:
    """Returns what the op costs for each row, in the budget's units."""
    is_quick = name in _ON_ARRAYS or name in _RESIZING or name not in OPERAND_COUNTS
    return 0.005 if is_quick else 0.6


def integer_op(
    name: str, operands: Sequence[Array], source_width: int, width: int, predicate: Hashable
) -> Array:
    if _is_unsigned(name, predicate):
        operands = [unsigned(each, source_width) for each in operands]
    function = _function(name, predicate)
    if name in _RESIZING:
        return wrap(operands[0], width)
    if name in _ON_ARRAYS or name == "cmpi":
        return wrap(_ON_ARRAYS.get(name, function)(*operands), width)
    numbers = map(function, *(each.tolist() for each in operands))
    return np.array([wrapped(number, width) for number in numbers], dtype=np.int64)


def compare_floats(predicate: int, a: Array, b: Array) -> Array:
    outcomes = {"<": a < b, "=": a == b, ">": a > b}
    outcomes["?"] = ~(outcomes["<"] | outcomes["="] | outcomes[">"])
    holds = np.zeros(len(a), dtype=bool)
    for outcome in (*_FLOAT_TESTS, *_UNORDERED_FLOAT_TESTS)[predicate]:
        holds |= outcomes[outcome]
    return truth(holds)
