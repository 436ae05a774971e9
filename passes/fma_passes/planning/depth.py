"""How late each value is ready, which settles ties between products."""

from collections.abc import Iterable, Mapping

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import ADD, SUB, op_name, operands_of
from fma_passes.planning.carried import carried_values, handed_within
from fma_passes.planning.products import Product, Site, exact_source
from fma_passes.planning.survey import Survey


def _leading_to(survey: Survey, adds: Iterable[Operation]) -> list[Operation]:
    """The ops that these adds wait for, with the whole of any loop that one of them is in."""
    found = set(adds)
    for loop in {survey.places[add.parent].loop for add in found}:
        found.update(loop.ops if loop else ())
    pending = list(found)
    while pending:
        for operand in operands_of(pending.pop()):
            if isinstance(operand, OpResult) and operand.op not in found:
                found.add(operand.op)
                pending.append(operand.op)
    return sorted(found & survey.order.keys(), key=survey.order.__getitem__)


def path_savings(survey: Survey, offers: Mapping[Product, Iterable[Site]]) -> dict[Product, int]:
    """For each product, how much fusing it is worth to the dependency paths through its adds.

    Fusing saves a step only if the product is the later operand. A carried value counts as later
    than any other, and a step saved on its path outweighs all the rest.
    """
    late = len(survey.order)
    ready: dict[SSAValue, int] = {
        carry.start: late for loop in survey.loops for carry in carried_values(loop, survey)
    }
    carried = set(ready)
    offered = {(site.add, site.side): p for p, sites in offers.items() for site in sites}
    contested = {add for add, side in offered if side == 0 and (add, 1) in offered}
    savings = dict.fromkeys(offers, 0)

    def finish(op: Operation) -> int:
        times = [ready.get(operand, 0) for operand in operands_of(op)]
        if not times:
            return 0
        latest = max(times)
        if op_name(op) not in (ADD, SUB):
            return latest + (exact_source(op) is None)
        product = offered.get((op, times.index(latest)))
        if product is None or times[0] == times[1]:
            return latest + 1
        if op in contested:
            savings[product] += late if latest >= late else 1
        return latest

    for op in _leading_to(survey, contested):
        time = finish(op)
        if time:
            ready.update((result, time) for result in op.results if result not in carried)
            for receiver, source in handed_within(op) if not op.results else ():
                ready[receiver] = max(ready.get(receiver, 0), ready.get(source, 0))
    return savings
