"""Maxima and minima, also where they are written as a comparison and a select."""

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.vocabulary import Kind, attribute_of, combiner_of, computation_of, defined_by
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.fingerprints import Fingerprints

# The predicates of `arith.cmpf`, both ordered and unordered.
_GREATER, _LESS = (2, 3, 9, 10), (4, 5, 11, 12)


def predicate_of(comparison: Operation) -> int | None:
    predicate = attribute_of(comparison, "predicate")
    return predicate.value.data if isinstance(predicate, IntegerAttr) else None


def extreme_of(op: Operation, exact: Fingerprints) -> Kind | None:
    """Return `MAX` or `MIN` if `op` gives the largest or the smallest of its float operands."""
    kind = computation_of(op).kind
    if kind is Kind.REDUCE:
        combiner = combiner_of(op)
        return Kind.MAX if "max" in combiner else Kind.MIN if "min" in combiner else None
    if kind is not Kind.SELECT:
        return kind if kind in (Kind.MAX, Kind.MIN) else None
    condition, *choices = op.operands
    test = defined_by(condition, Kind.COMPARE)
    if test is None or (predicate := predicate_of(test)) not in (*_GREATER, *_LESS):
        return None
    compared, chosen = list(map(exact.of, test.operands)), list(map(exact.of, choices))
    if compared not in (chosen, chosen[::-1]):
        return None
    return Kind.MAX if (predicate in _GREATER) == (compared == chosen) else Kind.MIN


def clamp_of(
    value: SSAValue, exact: Fingerprints
) -> tuple[SSAValue, SSAValue | None, SSAValue | None] | None:
    """If `value` is a clamp, return the clamped value with its lower and its upper limit.

    A maximum or a minimum with a constant is a clamp on one side.
    """
    if type(value) is not OpResult:
        return None
    op, function = value.op, computation_of(value.op).function
    if function == "clampf":
        return op.operands[0], op.operands[1], op.operands[2]
    if function == "clamp_middle":
        return op.operands[1], op.operands[0], op.operands[2]
    if len(op.operands) < 2 or (extreme := extreme_of(op, exact)) is None:
        return None
    limited, limit = op.operands[-2], op.operands[-1]
    if uniform_value(limit) is None:
        limited, limit = limit, limited
    if uniform_value(limit) is None:
        return None
    return (limited, limit, None) if extreme is Kind.MAX else (limited, None, limit)
