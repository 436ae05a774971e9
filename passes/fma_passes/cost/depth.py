"""The critical paths through a function's adds, which settle ties between products."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from xdsl.ir import Operation, OpResult

from fma_dialect.graphs import reachable
from fma_dialect.ir import is_float
from fma_passes.analysis.loops import Dependency, Loop, dependencies_of, ready_times
from fma_passes.analysis.products import Product, Site, exact_source
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import copied_operands


def _leading_to(survey: Survey, adds: Iterable[Operation]) -> list[Operation]:
    """The ops outside loops that these adds wait for."""

    def waits_for(op: Operation) -> list[Operation]:
        return [v.op for v in op.operands if type(v) is OpResult and not survey.loop_of(v)]

    found = reachable(adds, waits_for).keys() & survey.order.keys()
    return sorted(found, key=survey.order.__getitem__)


def path_savings(survey: Survey, offers: Mapping[Product, Iterable[Site]]) -> dict[Product, int]:
    """For each product, how much fusing it is worth to the dependency paths through its adds.

    Fusing saves a step only if the product is the later operand. A carried value counts as later
    than any other, and a step saved on its path outweighs all the rest.
    """
    late = len(survey.order)
    offered = {(site.add, site.side): p for p, sites in offers.items() for site in sites}
    contested: dict[Loop | None, set[Operation]] = defaultdict(set)
    for add, side in offered:
        if side == 0 and (add, 1) in offered:
            contested[survey.loop_around(add)].add(add)
    savings = dict.fromkeys(offers, 0)

    def finish(step: Dependency, times: list[int]) -> int:
        op, latest = step.op, max(times)
        if op is None:
            return latest
        product = offered.get((op, times.index(latest)))
        if product is None or len(times) != 2 or times[0] == times[1]:
            computes = is_float(step.inputs[0]) and not (exact_source(op) or copied_operands(op))
            return latest + computes
        if (op, 0) in offered and (op, 1) in offered:
            savings[product] += late if latest >= late else 1
        return latest

    for loop, adds in contested.items():
        if loop is None:
            ready_times(dependencies_of(_leading_to(survey, adds)), {}, finish)
        else:
            ready_times(loop.dependencies, {carry.start: late for carry in loop.carries}, finish)
    return savings
