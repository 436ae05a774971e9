"""Choosing the square roots and powers that become `math.rsqrt`.

    %s = sqrt %x
    %a = divf %one, %s      %b = divf %y, %s

Both uses of %s divide by it, so it can go: %a becomes the `rsqrt`, and %b a multiply by that.
With any other use, the square root would stay, and nothing is rewritten.
"""

from collections.abc import Iterator
from typing import TypeAlias

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.permission import CONTRACT, FUSING, flag_set
from fma_dialect.vocabulary import Flags, Kind, computation_of, kind_of, meaning_of, visible_user
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.survey import Survey
from fma_passes.guards import EQUAL_EXPRESSIONS, Guards
from fma_passes.policy.opt_outs import opted_out
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.plan import Plan
from fma_passes.remarks import OPT_OUTS, Reason, Refusal

RootPlan: TypeAlias = Plan[tuple[Operation, ...]]
"""The plan of `fuse-rsqrt`.

Each step lists all the divides by one root, under the first of them. A power lists itself.
"""

_QUOTIENT = flag_set("contract", "arcp")
# powf(x, -0.5) is +inf at -0 and +0 at -inf, where rsqrt is -inf and NaN.
_POWER = flag_set("afn", "nsz", "ninf")
_KEPT_ALIVE = "the square root alive; give the divide a square root of its own"
_NO_RSQRT = "LLVM has no rsqrt to emit; run this pass while the code is in arith and math"
_LIBRARY_CALL = "a call to the C library may set errno; write it as an op of the math dialect"


def divides_by(user: Operation, op: Operation) -> bool:
    is_divide = kind_of(user) is Kind.DIV
    return is_divide and [v is op.results[0] for v in user.operands] == [False, True]


def _users(op: Operation) -> list[Operation]:
    return [visible_user(use.operation, op) for use in op.results[0].uses]


def _decide_root(
    op: Operation, permissions: Permissions
) -> tuple[tuple[Operation, ...], list[Refusal]]:
    """The ops that a sqrt or powf lets us replace, or else the refusals."""
    if computation_of(op).kind is Kind.POW:
        if uniform_value(op.operands[1]) != -0.5:
            return (), []
        refusal = _refusal(_POWER, op, None, permissions)
        return ((), [refusal]) if refusal else ((op,), [])
    users = sorted(_users(op), key=lambda user: permissions.survey.order.get(user, -1))
    refusals = [remark for user in users for remark in _refusals(op, user, permissions)]
    refused = {remark.op for remark in refusals}
    divides = dict.fromkeys(u for u in users if divides_by(u, op) and u not in refused)
    keeper = next((user for user in users if user not in divides), None)
    if keeper is None:
        return tuple(divides), []
    return (), refusals + [Refusal(Reason.OTHER_USE, d, op, keeper, _KEPT_ALIVE) for d in divides]


def _refusal(
    needed: Flags, op: Operation, sqrt: Operation | None, permissions: Permissions
) -> Refusal | None:
    root = sqrt or op
    is_call = kind_of(root) in (Kind.CALL, Kind.OPAQUE)
    refusal = None if is_call else permissions.refusal(needed, op, sqrt)
    if refusal and refusal.reason in OPT_OUTS:
        return refusal
    if any(Kind.RSQRT not in meaning_of(each).floats.buildable for each in (op, root)):
        return Refusal(Reason.UNSUPPORTED, op, sqrt, detail=_NO_RSQRT)
    return Refusal(Reason.UNSUPPORTED, op, sqrt, detail=_LIBRARY_CALL) if is_call else refusal


def _refusals(sqrt: Operation, user: Operation, permissions: Permissions) -> Iterator[Refusal]:
    if kind_of(user) is Kind.FENCE:
        fenced = (each for each in _users(user) if divides_by(each, user))
        yield from (
            Refusal(Reason.FENCE, divide, sqrt, user, op_name(user), withdraws=FUSING)
            for divide in fenced
        )
    elif divides_by(user, sqrt):
        needed = CONTRACT if uniform_value(user.operands[0]) in (1, -1) else _QUOTIENT
        if refusal := _refusal(needed, user, sqrt, permissions):
            yield refusal


def plan_roots(permissions: Permissions, guard: str, limit: int | None) -> RootPlan:
    plan: RootPlan = Plan(limit)
    guards = Guards(permissions.survey, guard)
    roots: dict[Operation, tuple[Operation, ...]] = {}
    for op in permissions.survey.computing(Kind.SQRT, Kind.POW):
        replaced, refusals = _decide_root(op, permissions)
        plan.refusals += refusals
        sqrt = op if kind_of(op) is Kind.SQRT else None
        if keeper := next(filter(guards.on_quotient, replaced), None):
            plan.refusals += (
                objection.refusal(each, sqrt)
                if (objection := guards.on_quotient(each))
                else Refusal(Reason.OTHER_USE, each, sqrt, keeper, _KEPT_ALIVE)
                for each in replaced
            )
        elif replaced:
            roots[op] = replaced
    held = guards.held_by_equal_expressions(Kind.DIV, [*roots.values()])
    held |= guards.held_by_equal_expressions(Kind.POW, [*roots.values()])
    for op, replaced in roots.items():
        sqrt = op if kind_of(op) is Kind.SQRT else None
        if held.isdisjoint(replaced):
            plan.propose({replaced[0]: replaced}, replaced, sqrt)
        else:
            plan.refusals += (EQUAL_EXPRESSIONS.refusal(each, sqrt) for each in replaced)
    plan.never_fused = _protected(plan, permissions.survey)
    return plan


def _protected(plan: RootPlan, survey: Survey) -> list[Operation]:
    """The guarded or opted-out divides. A back end may find their root even behind a call."""
    kept = opted_out(survey) if survey.computing(Kind.SQRT) else ()
    refused = {refusal.op for refusal in plan.refusals if refusal.withdraws == FUSING}
    return [op for op in survey.of_kind(Kind.DIV) if op in refused or op in kept]
