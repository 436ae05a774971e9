"""The figures by which a function is compared before and after."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.ir import is_float
from fma_dialect.vocabulary import Kind, computation_of, defined_by
from fma_passes.analysis.signs import negated_operand
from fma_tools.ir.functions import TOP_LEVEL, functions

_COMPUTING = (
    *(Kind.ADD, Kind.SUB, Kind.MUL, Kind.DIV, Kind.FMA, Kind.SQRT, Kind.RSQRT, Kind.POW, Kind.LOG),
    *(Kind.ROUND, Kind.LIBRARY, Kind.MAX, Kind.MIN, Kind.COMPARE, Kind.CONVERT, Kind.SELECT),
)


class Metrics(NamedTuple):
    """One function's figures. `LABELS` says what each counts."""

    arithmetic: int = 0
    multiplies: int = 0
    fmas: int = 0
    signs: int = 0
    path: int = 0
    live: int = 0


LABELS = {
    "arithmetic": "arithmetic ops",
    "multiplies": "multiplies",
    "fmas": "FMAs",
    "signs": "sign ops",
    "path": "longest dependency path",
    "live": "peak live float values",
}


def measure(module: Operation) -> dict[str, Metrics]:
    measured = {name: _measure(ops) for name, ops in functions(module).items()}
    return {name: m for name, m in measured.items() if name != TOP_LEVEL or any(m)}


def free_negations(module: Operation) -> Counter[str]:
    """Count, for each function, the negations that only FMAs use."""
    return Counter({name: sum(map(_is_free, ops)) for name, ops in functions(module).items()})


def _is_free(op: Operation) -> bool:
    """Whether the op is a negation that only FMAs use. They have a form for each sign."""
    users = (_kind(use.operation) for result in op.results for use in result.uses)
    return _kind(op) is Kind.NEG and all(kind in (Kind.FMA, Kind.FMULADD) for kind in users)


def _kind(op: Operation) -> Kind:
    kind, function = computation_of(op)
    return Kind.FMA if function == "fma" else Kind.NEG if negated_operand(op) else kind


def _measure(ops: Sequence[Operation]) -> Metrics:
    """Measure one function. An `fmuladd` counts as a multiply and an add."""
    counts = Counter(map(_kind, ops))
    multiplies, adds = counts[Kind.MUL], counts[Kind.ADD] + counts[Kind.SUB]
    return Metrics(
        arithmetic=multiplies + adds + counts[Kind.FMA] + 2 * counts[Kind.FMULADD],
        multiplies=multiplies + counts[Kind.FMULADD],
        fmas=counts[Kind.FMA],
        signs=counts[Kind.NEG] + counts[Kind.ABS],
        path=_longest_path(ops),
        live=_peak_live(ops),
    )


def _longest_path(ops: Sequence[Operation]) -> int:
    """Return the length of the longest dependency path, in ops that compute on floats.

    Sign ops are free, and a loop's body counts once.
    """
    depth: dict[SSAValue, int] = {}
    for op in ops:
        kind = _kind(op)
        computes = kind in _COMPUTING and any(map(is_float, op.operands))
        steps = (2, 2, 1) if kind is Kind.FMULADD else [computes] * len(op.operands)
        times = (depth.get(value, 0) + step for value, step in zip(op.operands, steps, strict=True))
        depth.update(dict.fromkeys(op.results, max(times, default=0)))
    return max(depth.values(), default=0)


def _peak_live(ops: Sequence[Operation]) -> int:
    """Return the most float values that are live at once, with the ops in the order written.

    Constants and free negations need no register between uses.
    """
    position = {op: index for index, op in enumerate(ops)}
    end = dict(position)
    for op in reversed(ops):
        if (parent := op.parent_op()) in end:
            end[parent] = max(end[parent], end[op])
    last_use: dict[SSAValue, int] = {}
    free: dict[SSAValue, SSAValue | None] = {
        op.results[0]: negated_operand(op) for op in ops if _is_free(op)
    }
    for op in ops:
        for value in (free.get(operand) or operand for operand in op.operands):
            if is_float(value) and not defined_by(value, Kind.CONSTANT):
                # A value from outside a region stays live through all of it.
                owner, user = value.owner, op
                region = owner.parent_region()
                while user.parent_region() is not region and (outer := user.parent_op()) in end:
                    user = outer
                last = position[op] if user is op else end[user] + 1
                last_use[value] = max(last_use.get(value, 0), last)
    changes = [0] * (len(ops) + 2)
    for value, last in last_use.items():
        owner = value.owner
        if isinstance(owner, Block):
            start = position.get(owner.first_op or ops[0], 1) - 1
        else:
            start = end.get(owner, 0)
        changes[start] += 1
        changes[max(last, start)] -= 1
    return max(accumulate(changes))
