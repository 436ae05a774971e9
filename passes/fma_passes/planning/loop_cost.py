"""Cycles per iteration of a loop, for a choice of fusions.

That is the larger of two bounds: the longest carried dependency, and the pressure on the ports.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import inf
from typing import TypeAlias

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import ABS, ADD, DIV, FENCE, FMA_OP, MUL, NEG, SQRT, SUB, element_type, op_name
from fma_passes.planning.carried import STORES, Carry, handed_within
from fma_passes.planning.products import MOVES, Product, Site
from fma_passes.planning.targets import Target

Inputs: TypeAlias = list[tuple[int, int]]
"""What a value waits for: other values, by number, each with the latency from it."""

# Rough figures will do for the rest: they only tell a long path from a short one.
_LATENCIES = {NEG: 0, FENCE: 0, ABS: 1, DIV: 13, SQRT: 20, **dict.fromkeys(MOVES, 0)}
_LIBRARY_CALL, _ANY_OTHER = 30, 1
# A cycle through more carried values than this is timed only roughly.
_MAX_ITERATIONS = 6
# With this many FMAs to a store, the clock no longer shows the stall.
_FMAS_THAT_HIDE_A_STORE = 8


class LoopCost:
    """Products go by their position in `offers`."""

    def __init__(
        self,
        ops: Sequence[Operation],
        carries: Sequence[Carry],
        offers: Mapping[Product, Sequence[Site]],
        target: Target,
    ) -> None:
        self._target = target
        self._counts = Counter(map(op_name, ops))
        self.stalling_stores = self._count_stalling_stores(ops, carries)
        self._site_counts = [len(sites) for sites in offers.values()]
        self._dies = [product.dies_with(sites) for product, sites in offers.items()]
        waits = _on_recurrences(list(self._dependencies(ops)), carries)
        number = {value: index for index, value in enumerate(waits)}

        def numbered(inputs: Iterable[tuple[SSAValue, int]]) -> Inputs:
            return [(number[value], latency) for value, latency in inputs if value in number]

        self._carries = [(number[a], number[b]) for a, b in carries if a in number and b in number]
        self._unfused = [numbered(inputs) for inputs in waits.values()]
        self._fused: list[dict[int, Inputs]] = []
        for product, sites in offers.items():
            factors = [(factor, target.fma_latency) for factor in product.mul.operands]
            fused = {
                number[result]: numbered([*factors, (site.other, target.fma_addend_latency)])
                for site in sites
                if (result := site.add.results[0]) in number
            }
            self._fused.append(fused)
        self._iterations = min(len(self._carries), _MAX_ITERATIONS)
        self.work = len(number) * self._iterations + len(offers)
        """The steps that one call of `cycles` takes."""

    def _count_stalling_stores(self, ops: Sequence[Operation], carries: Iterable[Carry]) -> int:
        if not self._target.stores_stall_fma:
            return 0
        accumulated = {carry.end for carry in carries}
        stored = [op.operands[0] for op in ops if op_name(op) in STORES]
        stored += (value for op in ops if op_name(op) == "linalg.yield" for value in op.operands)
        count = sum(
            isinstance(element_type(value.type), AnyFloat) and value not in accumulated
            for value in stored
        )
        products = self._counts[MUL] + self._counts[FMA_OP]
        return count if count * _FMAS_THAT_HIDE_A_STORE > products else 0

    def _dependencies(
        self, ops: Iterable[Operation]
    ) -> Iterator[tuple[SSAValue, list[tuple[SSAValue, int]]]]:
        target = self._target
        latencies = {**_LATENCIES, MUL: target.mul_latency}
        latencies[ADD] = latencies[SUB] = target.add_latency
        for op in ops:
            name = op_name(op)
            usual = _LIBRARY_CALL if name.startswith("math.") else _ANY_OTHER
            each = [latencies.get(name, usual)] * len(op.operands)
            if name == FMA_OP:
                each = [target.fma_latency, target.fma_latency, target.fma_addend_latency]
            if not op.regions:
                yield from ((r, list(zip(op.operands, each, strict=True))) for r in op.results)
            yield from ((to, [(source, 0)]) for to, source in handed_within(op))

    def affects_recurrence(self, product: int) -> bool:
        return bool(self._fused[product])

    def ops_saved(self, chosen: Iterable[int]) -> int:
        return sum(self._dies[product] for product in chosen)

    def cycles(self, chosen: Iterable[int]) -> float:
        chosen = list(chosen)
        # Rounding makes equal fractions compare equal, however they were computed.
        return round(max(self._recurrence(chosen), self._pressure(chosen)), 6)

    def _pressure(self, chosen: list[int]) -> float:
        target, counts = self._target, self._counts
        fused = sum(self._site_counts[product] for product in chosen)
        demands = [
            (counts[ADD] + counts[SUB] - fused, target.add_ports),
            (counts[MUL] - self.ops_saved(chosen), target.mul_ports),
            (counts[FMA_OP] + fused, target.fma_ports),
        ]
        # Any group of kinds must fit on the ports that the group can use.
        shared = max(
            sum(count for count, _ in group) / len({port for _, ports in group for port in ports})
            for size in (1, 2, 3)
            for group in combinations(demands, size)
        )
        stores = self.stalling_stores
        return max(shared, stores, (counts[FMA_OP] + fused + stores) / len(target.fma_ports))

    def _recurrence(self, chosen: list[int]) -> float:
        """The largest mean latency of a cycle, by Karp's formula."""
        inputs = list(self._unfused)
        for product in chosen:
            for value, fused in self._fused[product].items():
                inputs[value] = fused
        history = [[0.0] * len(self._carries)]
        for _ in range(self._iterations):
            ready = self._ready(inputs, history[-1])
            history.append([ready[end] for _, end in self._carries])
        count = self._iterations
        means = (
            min((last - times[step]) / (count - step) for step in range(count))
            for *times, last in zip(*history, strict=True)
            if last > -inf
        )
        return max(means, default=0)

    def _ready(self, inputs: list[Inputs], starts: Iterable[float]) -> list[float]:
        ready = [-inf] * len(inputs)
        for (start, _), time in zip(self._carries, starts, strict=True):
            ready[start] = time
        for value, waits in enumerate(inputs):
            if waits:
                ready[value] = max([ready[source] + latency for source, latency in waits])
        return ready

    def latency_savings(self) -> list[float]:
        """For each product, the cycles that fusing it takes off carried paths. May be negative."""
        ready = self._ready(self._unfused, [0.0] * len(self._carries))
        return [
            sum(
                ready[value] - max(ready[source] + latency for source, latency in inputs)
                for value, inputs in fused.items()
                if ready[value] > -inf and inputs
            )
            for fused in self._fused
        ]


def _on_recurrences(
    dependencies: list[tuple[SSAValue, list[tuple[SSAValue, int]]]], carries: Sequence[Carry]
) -> dict[SSAValue, list[tuple[SSAValue, int]]]:
    """The values between a carried start and a carried end, each after those it waits for."""
    starts = dict.fromkeys(carry.start for carry in carries)
    waits: dict[SSAValue, list[tuple[SSAValue, int]]] = {start: [] for start in starts}
    for value, inputs in dependencies:
        if value not in starts and any(source in waits for source, _ in inputs):
            waits[value] = waits.pop(value, []) + inputs
    needed = {carry.end for carry in carries}
    for value, inputs in reversed(waits.items()):
        if value in needed:
            needed.update(source for source, _ in inputs)
    return {value: inputs for value, inputs in waits.items() if value in needed}
