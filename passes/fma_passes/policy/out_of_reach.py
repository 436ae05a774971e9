"""Multiplies that feed an add in a way that no fusion here can use, so that a remark can say so.

    %p = mulf %a, %b : f32
    %w = extf %p : f32 to f64
    %r = addf %w, %c : f64

A user would expect %r to fuse. The remark names the `extf` as what stands between.
"""

from collections.abc import Callable, Iterator
from functools import cache

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import children, is_integer, op_name
from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import ROUNDING, Kind, description_of, kind_of, meaning_of
from fma_dialect.vocabulary.unknown import guessed_kind, lacks_only_a_description
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import ADDS, exact_source, trace
from fma_passes.analysis.successor_operands import successor_operands
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import copied_operands
from fma_passes.remarks import LOWER_FIRST, Reason, Remark

# A remark is a hint, so a long way round is not worth following.
_MAX_VALUES = 64

_DESCRIBE = f"say what its ops compute with --describe, or {LOWER_FIRST}"
_SPLIT_VARIADIC = "run convert-varith-to-arith first"
_ASSUME = ", and pass assume=contract, since the ops that it makes have no flags"
_OWN_TYPES = (
    "{} is described, but only ops whose operands and result have one builtin float type are "
    "rewritten; run this pass after the types are lowered"
)
_GENERALISE = "--linalg-generalize-named-ops"
_TO_LOOPS = "run mlir-opt --convert-linalg-to-loops first"
_IN_ONE_BODY = "compute both in the body of one op"


def out_of_reach(survey: Survey) -> Iterator[Remark]:
    flagged = cache(
        lambda: {survey.function_of(o) for o in survey.of_kind(*ROUNDING) if flags_of(o)}
    )
    for mul in survey.of_kind(Kind.MUL):
        yield from _beyond_barriers(mul, mul.results[0], survey)
        yield from _in_unknown_dialect(mul, survey, flagged)
    for op in survey.of_kind(Kind.OPAQUE, Kind.PURE):
        if guessed_kind(op) is Kind.MUL and not any(map(is_integer, op.results)):
            yield from _in_unknown_dialect(op, survey, flagged)
    for op in survey.of_kind(Kind.NAMED):
        yield from _in_named_op(op, survey)


def _in_unknown_dialect(
    mul: Operation, survey: Survey, flagged: Callable[[], set[Operation]]
) -> Iterator[Remark]:
    """Yield a remark for each add of `mul` where either op is one that no pass rewrites."""
    users = [use.operation for result in mul.results for use in result.uses]
    negations = [user for user in users if Kind.NEG in (kind_of(user), guessed_kind(user))]
    users += (use.operation for op in negations for result in op.results for use in result.uses)
    for add in dict.fromkeys(users):
        is_add = kind_of(add) in ADDS or guessed_kind(add) is Kind.ADD
        if is_add and add in survey.order and (unknown := [*filter(guessed_kind, (mul, add))]):
            dialect = op_name(unknown[0]).partition(".")[0]
            if described := next(filter(description_of, unknown), None):
                detail = _OWN_TYPES.format(op_name(described))
                yield Remark(Reason.UNSUPPORTED, add, mul, detail=detail)
                continue
            advice = _DESCRIBE if all(map(lacks_only_a_description, unknown)) else ""
            if kind_of(unknown[0]) is Kind.PURE:
                advice = _SPLIT_VARIADIC + _ASSUME * (survey.function_of(add) in flagged())
            yield Remark(Reason.DIALECT, add, mul, detail=dialect, advice=advice)


def _in_named_op(op: Operation, survey: Survey) -> Iterator[Remark]:
    for mul in children(op):
        if kind_of(mul) is Kind.MUL and trace(mul).sites:
            # A generic matmul is refused in its turn, unless contractions are allowed.
            generalise = f"run mlir-opt {_GENERALISE} first, and pass contractions=true"
            advice = generalise if op.results else _TO_LOOPS
            yield Remark(Reason.NAMED_OP, op, detail=op_name(op), advice=advice)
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
        dialect, advice = meaning_of(owner).table.dialect, _how_to_merge(owner, add)
        return Remark(Reason.SEPARATE_OPS, add, mul, detail=dialect, advice=advice)
    return Remark(Reason.BARRIER, add, mul, barrier, op_name(barrier))


def _how_to_merge(producer: Operation, add: Operation) -> str:
    """Advise how to merge the producer with the op that holds the add.

    MLIR merges only generic ops on tensors, and xDSL only stencils that give values.
    """
    consumer = add if kind_of(add) is Kind.NAMED else add.parent_op() or add
    meanings = [meaning_of(op) for op in (producer, consumer)]
    if {each.function for each in meanings} == {"apply_stencil"}:
        return (
            "run stencil-inlining first"
            if producer.results
            else "run this pass before stencil-bufferize, after stencil-inlining"
        )
    if {each.table.dialect for each in meanings} != {"linalg"}:
        return _IN_ONE_BODY
    flags = [_GENERALISE] * any(each.function != "generic" for each in meanings)
    command = " ".join(["mlir-opt", *flags, "--linalg-fuse-elementwise-ops"])
    return f"run {command} {'first' if producer.results else 'before bufferization'}"


def _passed_to(user: Operation, value: SSAValue) -> list[SSAValue]:
    """The values that hold the same numbers as `value`, or a rounding of them."""
    kind = kind_of(user)
    if len(user.operands) > _MAX_VALUES:
        return []
    # An op of a dialect without a table may be a cast. An unknown intrinsic is a function.
    may_be_a_cast = kind is Kind.MOVE or (kind is Kind.OPAQUE and not meaning_of(user).table.floats)
    is_unary = len(user.operands) == 1 and may_be_a_cast
    is_copy = kind is not Kind.SELECT and value in copied_operands(user)
    is_element = meaning_of(user).function == "neighbour" and value is user.operands[0]
    passed: list[SSAValue] = list(user.results) if is_unary or is_copy or is_element else []
    return passed + [to for source, to in successor_operands(user) if source is value]
