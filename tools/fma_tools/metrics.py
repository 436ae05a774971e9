"""The figures by which a function is compared before and after."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.ir import (
    ABS,
    ADD,
    CONSTANT,
    FMA_OP,
    MUL,
    NEG,
    SUB,
    defined_by,
    element_type,
    op_name,
)
from fma_tools.functions import TOP_LEVEL, functions

_FMAS = (FMA_OP, "vector.fma")


class Metrics(NamedTuple):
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


def _measure(ops: Sequence[Operation]) -> Metrics:
    counts = Counter(map(op_name, ops))
    fmas = sum(counts[name] for name in _FMAS)
    return Metrics(
        arithmetic=counts[MUL] + counts[ADD] + counts[SUB] + fmas,
        multiplies=counts[MUL],
        fmas=fmas,
        signs=counts[NEG] + counts[ABS],
        path=_longest_path(ops),
        live=_peak_live(ops),
    )


def _is_float(value: SSAValue) -> bool:
    return isinstance(element_type(value.type), AnyFloat)


def _longest_path(ops: Sequence[Operation]) -> int:
    """In ops that compute on floats. Sign ops are free, and a loop's body counts once."""
    depth: dict[SSAValue, int] = {}
    for op in ops:
        name = op_name(op)
        computes = name.startswith(("arith.", "math.", *_FMAS)) and name not in (NEG, ABS)
        step = computes and any(map(_is_float, op.operands))
        reached = max((depth.get(operand, 0) for operand in op.operands), default=0) + step
        depth.update(dict.fromkeys(op.results, reached))
    return max(depth.values(), default=0)


def _peak_live(ops: Sequence[Operation]) -> int:
    """In the order written. Constants are left out, as they need no register between uses."""
    position = {op: index for index, op in enumerate(ops)}
    end = dict(position)
    for op in reversed(ops):
        if (parent := op.parent_op()) in end:
            end[parent] = max(end[parent], end[op])
    last_use: dict[SSAValue, int] = {}
    for op in ops:
        for value in op.operands:
            if _is_float(value) and not defined_by(value, CONSTANT):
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
