"""Multiplies that feed an add in a way that no fusion here can use, so that a remark can say so.

    %p = mulf %a, %b : f32
    %w = extf %p : f32 to f64
    %r = addf %w, %c : f64

A user would expect %r to fuse. The remark names the `extf` as what stands between.
"""

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import children, is_integer, op_name
from fma_dialect.vocabulary import Kind, kind_of, meaning_of
from fma_dialect.vocabulary.unknown import guessed_kind
from fma_passes.analysis.handovers import handovers
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import ADDS, exact_source, trace
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import copied_operands
from fma_passes.remarks import Reason, Remark

# A remark is a hint, so a long way round is not worth following.
_MAX_VALUES = 64


def out_of_reach(survey: Survey) -> Iterator[Remark]:
    for mul in survey.of_kind(Kind.MUL):
        yield from _beyond_barriers(mul, mul.results[0], survey)
    for op in survey.of_kind(Kind.OPAQUE):
        if guessed_kind(op) is Kind.MUL and not any(map(is_integer, op.results)):
            yield from _in_unknown_dialect(op, survey)
    for op in survey.of_kind(Kind.NAMED):
        yield from _in_named_op(op, survey)


def _in_unknown_dialect(mul: Operation, survey: Survey) -> Iterator[Remark]:
    users = [use.operation for result in mul.results for use in result.uses]
    negations = [user for user in users if guessed_kind(user) is Kind.NEG]
    users += (use.operation for op in negations for result in op.results for use in result.uses)
    for user in dict.fromkeys(users):
        if guessed_kind(user) is Kind.ADD and user in survey.order:
            yield Remark(Reason.DIALECT, user, mul, detail=op_name(mul).partition(".")[0])


def _in_named_op(op: Operation, survey: Survey) -> Iterator[Remark]:
    for mul in children(op):
        if kind_of(mul) is Kind.MUL and trace(mul).sites:
            yield Remark(Reason.NAMED_OP, op, detail=op_name(op))
        elif kind_of(mul) is Kind.MUL:
            yield from _beyond_barriers(op, mul.results[0], survey)


def _beyond_barriers(mul: Operation, product: SSAValue, survey: Survey) -> Iterator[Remark]:
    reached: list[tuple[SSAValue, Operation | None, Loop | None]] = [(product, None, None)]
    seen: set[SSAValue | Operation] = {product}
    for value, barrier, loop in reached:
        for use in value.uses:
            user = use.operation
            is_exact = exact_source(user) is value
            if kind_of(user) in ADDS and not is_exact:
                shown = user if user in survey.order else user.parent_op()
                if barrier and shown and shown not in seen and survey.is_outside(user.parent, loop):
                    seen.add(shown)
                    yield _remark(shown, mul, barrier)
                continue
            for result in user.results if is_exact else _passed_to(user, value):
                if result not in seen and len(seen) < _MAX_VALUES:
                    seen.add(result)
                    first = barrier or (None if is_exact else user)
                    reached.append((result, first, survey.loop_to_leave(value, result, loop)))


def _remark(add: Operation, mul: Operation, barrier: Operation) -> Remark:
    owner = barrier.parent_op()
    if owner and kind_of(owner) in (Kind.ELEMENTWISE, Kind.NAMED) and barrier.next_op is None:
        return Remark(Reason.SEPARATE_OPS, add, mul)
    return Remark(Reason.BARRIER, add, mul, barrier, op_name(barrier))


def _passed_to(user: Operation, value: SSAValue) -> list[SSAValue]:
    """The values that hold the same numbers as `value`, or a rounding of them."""
    kind = kind_of(user)
    if len(user.operands) > _MAX_VALUES:
        return []
    # An op of a dialect without a table may be a cast. An unknown intrinsic is a function.
    may_be_a_cast = kind is Kind.MOVE or (kind is Kind.OPAQUE and not meaning_of(user).table.floats)
    is_unary = len(user.operands) == 1 and may_be_a_cast
    is_copy = kind is not Kind.SELECT and value in copied_operands(user)
    passed: list[SSAValue] = list(user.results) if is_unary or is_copy else []
    return passed + [to for source, to in handovers(user) if source is value]
