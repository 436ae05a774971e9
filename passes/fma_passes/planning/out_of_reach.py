"""Multiplies that feed an add in a way that no fusion here can use, so that a remark can say so."""

import re
from collections.abc import Iterator

from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Operation, SSAValue, Use

from fma_dialect.ir import (
    ADD,
    MUL,
    SHUFFLE,
    SUB,
    children,
    element_type,
    has_hidden_body,
    op_name,
)
from fma_passes.planning.carried import handed_within
from fma_passes.planning.guards.flow import rearranged_from
from fma_passes.planning.products import exact_source, trace
from fma_passes.planning.survey import Survey
from fma_passes.remarks import Reason, Remark

_FOREIGN_MULTIPLY = re.compile(r"(?!linalg\.)\w+\.(aten\.)?(f?mul|multiply)(\.\w+)?", re.IGNORECASE)
_FOREIGN_ADD = re.compile(r"\w+\.(aten\.)?(f?add|f?sub|subtract)(\.\w+)?", re.IGNORECASE)
_FOREIGN_NEGATION = re.compile(r"\w+\.(aten\.)?(f?neg|f?negate|fpext)", re.IGNORECASE)
# A remark is a hint, so a long way round is not worth following.
_MAX_VALUES = 64


def out_of_reach(survey: Survey) -> Iterator[Remark]:
    for mul in survey.named(MUL):
        yield from _beyond_barriers(mul, mul.results[0], survey)
    for name, ops in survey.by_name.items():
        if _FOREIGN_MULTIPLY.fullmatch(name):
            yield from (remark for mul in ops for remark in _in_foreign_dialect(mul, survey))
        elif has_hidden_body(ops[0]):
            yield from (remark for op in ops for remark in _in_named_op(op, survey))


def _in_foreign_dialect(mul: Operation, survey: Survey) -> Iterator[Remark]:
    if any(isinstance(element_type(t), IntegerType | IndexType) for t in mul.result_types):
        return
    users = [use.operation for result in mul.results for use in result.uses]
    negations = [user for user in users if _FOREIGN_NEGATION.fullmatch(op_name(user))]
    users += (use.operation for op in negations for result in op.results for use in result.uses)
    for user in dict.fromkeys(users):
        if _FOREIGN_ADD.fullmatch(op_name(user)) and user in survey.order:
            yield Remark(Reason.DIALECT, user, mul, detail=op_name(mul).partition(".")[0])


def _in_named_op(op: Operation, survey: Survey) -> Iterator[Remark]:
    for mul in children(op):
        if op_name(mul) == MUL and trace(mul).sites:
            yield Remark(Reason.NAMED_OP, op, detail=op_name(op))
        elif op_name(mul) == MUL:
            yield from _beyond_barriers(op, mul.results[0], survey)


def _beyond_barriers(mul: Operation, product: SSAValue, survey: Survey) -> Iterator[Remark]:
    reached: list[tuple[SSAValue, Operation | None]] = [(product, None)]
    seen: set[SSAValue | Operation] = {product}
    for value, barrier in reached:
        for use in value.uses:
            user = use.operation
            if op_name(user) in (ADD, SUB):
                shown = user if user in survey.order else user.parent_op()
                if barrier is not None and shown is not None and shown not in seen:
                    seen.add(shown)
                    yield _remark(shown, mul, barrier)
                continue
            for result in _passed_to(use):
                if result not in seen and len(seen) < _MAX_VALUES:
                    seen.add(result)
                    is_exact = exact_source(user) is value
                    reached.append((result, barrier or (None if is_exact else user)))


def _remark(add: Operation, mul: Operation, barrier: Operation) -> Remark:
    if op_name(barrier) == "linalg.yield":
        return Remark(Reason.SEPARATE_OPS, add, mul)
    return Remark(Reason.BARRIER, add, mul, barrier, op_name(barrier))


def _passed_to(use: Use) -> list[SSAValue]:
    """The values that hold the same numbers as the one used, or a rounding of them."""
    user, name = use.operation, op_name(use.operation)
    value = user.operands[use.index]
    if name == "linalg.yield" and (parent := user.parent_op()) is not None:
        outputs = parent.results or parent.operands[-len(user.operands) :]
        return list(outputs[use.index : use.index + 1])
    if name.startswith("linalg.") and user.regions and (body := user.regions[0].first_block):
        return list(body.args[use.index : use.index + 1])
    is_opaque_unary = len(user.operands) == 1 and not name.startswith(("arith.", "math.", "func."))
    if is_opaque_unary or name in (SHUFFLE, "arith.bitcast") or rearranged_from(user) is value:
        passed: list[SSAValue] = list(user.results)
    else:
        passed = list(user.results) if exact_source(user) is value else []
    return passed + [to for to, source in handed_within(user) if source is value]
