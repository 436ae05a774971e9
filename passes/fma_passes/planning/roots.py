"""Choosing the square roots and powers that become `math.rsqrt`."""

from collections.abc import Iterator

from xdsl.ir import Operation

from fma_dialect.ir import DIV, FENCE, POW, SQRT, op_name
from fma_dialect.permission import CONTRACT, flag_set
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.plan import Plan
from fma_passes.planning.rules import Rules
from fma_passes.remarks import Reason, Remark

_QUOTIENT = flag_set("contract", "arcp")
# powf(x, -0.5) is +inf at -0 and +0 at -inf, where rsqrt is -inf and NaN.
_POWER = flag_set("afn", "nsz", "ninf")
_KEPT_ALIVE = "the square root alive; give the divide a square root of its own"


def _divides_by(user: Operation, op: Operation) -> bool:
    return op_name(user) == DIV and [v is op.results[0] for v in user.operands] == [False, True]


def _users(op: Operation) -> list[Operation]:
    return [use.operation for use in op.results[0].uses]


def decide(op: Operation, rules: Rules) -> tuple[tuple[Operation, ...], list[Remark]]:
    """The ops that a sqrt or powf lets us replace, or else the refusals."""
    if op_name(op) == POW:
        if uniform_value(op.operands[1]) != -0.5:
            return (), []
        refusal = rules.refusal(_POWER, op, None)
        return ((), [refusal]) if refusal else ((op,), [])
    users = sorted(_users(op), key=lambda user: rules.survey.order.get(user, -1))
    refusals = [remark for user in users for remark in _refusals(op, user, rules)]
    refused = {remark.op for remark in refusals}
    divides = dict.fromkeys(u for u in users if _divides_by(u, op) and u not in refused)
    keeper = next((user for user in users if user not in divides), None)
    if keeper is None:
        return tuple(divides), []
    return (), refusals + [Remark(Reason.OTHER_USE, d, op, keeper, _KEPT_ALIVE) for d in divides]


def _refusals(sqrt: Operation, user: Operation, rules: Rules) -> Iterator[Remark]:
    if op_name(user) == FENCE:
        fenced = (each for each in _users(user) if _divides_by(each, user))
        yield from (Remark(Reason.FENCE, divide, sqrt, user) for divide in fenced)
    elif _divides_by(user, sqrt):
        needed = CONTRACT if uniform_value(user.operands[0]) in (1, -1) else _QUOTIENT
        if refusal := rules.refusal(needed, user, sqrt):
            yield refusal


def plan_roots(rules: Rules, limit: int | None) -> Plan[tuple[Operation, ...]]:
    plan: Plan[tuple[Operation, ...]] = Plan()
    for op in rules.survey.named(SQRT, POW):
        replaced, refusals = decide(op, rules)
        plan.refusals += refusals
        if limit is not None and len(plan.steps) >= limit:
            partner = op if op_name(op) == SQRT else None
            plan.refusals += (Remark(Reason.LIMIT, r, partner, None, str(limit)) for r in replaced)
        elif replaced:
            plan.steps[op] = replaced
    return plan
