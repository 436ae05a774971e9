"""The share of a loop's time that fusing saves, once all else that bounds it is counted.

    %x = load %a[%i]        %p = mulf %x, %s
    %y = load %b[%i]        %r = addf %p, %y        store %r, %b[%i]

The FMA halves the arithmetic, but each iteration waits for its two loads and its store either way.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import is_float
from fma_dialect.vocabulary import Kind, computation_of, kind_of
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import Product, Site, factors_of
from fma_passes.cost.loop_cost import LoopCost, latencies_of
from fma_passes.cost.targets import Target

# These are the cycles that one op takes, roughly, on any core of the last ten years.
_LOAD, _STORE, _DIVIDE, _ROOT = 1 / 3, 1 / 2, 3, 4
_CALL, _BRANCH = 20, 1
_CHASED_LOAD = 40
_LOAD_LATENCY, _SCHEDULER_ENTRIES = 5, 64
# Bounds that are close to each other add up in part, so they are joined by a norm, not a maximum.
_NORM = 4
_CALLED = (Kind.CALL, Kind.POW, Kind.LOG, Kind.LIBRARY)
# These become part of another instruction, or none.
_FREE = (Kind.CONSTANT, Kind.OFFSET, Kind.ALIAS, Kind.GLOBAL, Kind.DEBUG, Kind.FREEZE, Kind.MOVE)

_Instruction: TypeAlias = tuple[list[int], int]
"""An instruction, as the earlier instructions that it waits for, and its latency."""


def loop_gain(loop: Loop, fusions: Mapping[Product, Sequence[Site]], target: Target) -> float:
    cost, every = LoopCost(loop, fusions, target), range(len(fusions))
    kinds = Counter(computation_of(op).kind for op in loop.ops)
    if loop.op and loop.header and kind_of(loop.op) is Kind.ELEMENTWISE:
        kinds.update([Kind.LOAD] * len(loop.header.args) + [Kind.STORE])
    unchanged = (
        kinds[Kind.LOAD] * _LOAD,
        kinds[Kind.STORE] * _STORE,
        kinds[Kind.DIV] * _DIVIDE + (kinds[Kind.SQRT] + kinds[Kind.RSQRT]) * _ROOT,
        _CHASED_LOAD * loop.chases_pointers,
    )
    stalls = _CALL * sum(kinds[kind] for kind in _CALLED) + _BRANCH * _inner_branches(loop.ops)
    width = 6 if len({*target.add_ports, *target.fma_ports}) > 2 else 4

    def cycles(arithmetic: float, fused: Mapping[Product, Sequence[Site]]) -> float:
        bounds = (
            arithmetic,
            _dispatch_bound(_instructions(loop, fused, target), width),
            *unchanged,
        )
        return float(sum(bound**_NORM for bound in bounds) ** (1 / _NORM)) + stalls

    return 1 - cycles(cost.cycles(every), fusions) / cycles(cost.cycles(()), {})


def _instructions(
    loop: Loop, fusions: Mapping[Product, Sequence[Site]], target: Target
) -> list[_Instruction]:
    fused = {site.add: (product, site) for product, sites in fusions.items() for site in sites}
    gone = {product.mul for product, sites in fusions.items() if product.dies_with(sites)}
    latencies = {**latencies_of(target), Kind.LOAD: _LOAD_LATENCY}
    found: list[_Instruction] = []
    makers: dict[SSAValue, int] = {}

    def issue(inputs: Iterable[SSAValue], latency: int, *after: int) -> int:
        found.append(([*after, *(makers[each] for each in inputs if each in makers)], latency))
        return len(found) - 1

    for op in filter(_is_issued, loop.ops):
        kind = computation_of(op).kind
        if op in fused:
            product, site = fused[op]
            last = issue((*factors_of(product.mul), site.other), target.fma_latency)
        elif kind is Kind.FMULADD:
            product_made = issue(factors_of(op), target.mul_latency)
            last = issue([op.operands[2]], target.add_latency, product_made)
        elif op in gone:
            continue
        else:
            last = issue(op.operands, latencies.get(kind, 1))
        makers |= dict.fromkeys(op.results, last)
    return found


def _dispatch_bound(instructions: list[_Instruction], width: int) -> float:
    """Return the cycles per iteration that the scheduler's width and size allow.

    Instructions enter the scheduler in order, and wait there for their operands. So long chains
    fill it, and hold up later iterations that do not depend on them.
    """
    now, waiting = 0.0, [0.0] * _SCHEDULER_ENTRIES
    iterations = _SCHEDULER_ENTRIES // len(instructions) + 1
    ends = []
    for _ in range(3 * iterations):
        ready: list[float] = []
        for inputs, latency in instructions:
            now = max(now + 1 / width, waiting[0])
            start = max([now, *(ready[each] for each in inputs)])
            heapq.heapreplace(waiting, start)
            ready.append(start + latency)
        ends.append(now)
    return (ends[-1] - ends[iterations - 1]) / (2 * iterations)


def _is_issued(op: Operation) -> bool:
    kind = kind_of(op)
    # Most integer arithmetic in optimised code ends up in an address.
    return kind not in _FREE and (kind is Kind.STORE or any(map(is_float, op.results)))


def _inner_branches(ops: Sequence[Operation]) -> int:
    """Count the loop's branches, apart from its own back edge, which is always predicted."""
    choices = sum(len(op.successors) > 1 or kind_of(op) is Kind.IF for op in ops)
    return max(choices - 1, 0)
