"""Cycles per iteration of a loop, for a choice of fusions.

That is the larger of the two bounds of modulo scheduling: the longest carried dependency (RecMII),
and the pressure on the ports (ResMII).

    %p = mulf %x, %y
    %next = addf %sum, %p       // %sum is the last iteration's %next

On Zen 3 each iteration waits 3 cycles for the add. Fused, it waits 4 for the FMA, so it is slower.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import inf
from typing import TypeAlias

from xdsl.dialects.builtin import VectorType
from xdsl.ir import OpResult, SSAValue

from fma_dialect.ir import element_type, is_float
from fma_dialect.vocabulary import Kind, access_of, computation_of, kind_of
from fma_passes.analysis.loops import CarriedValue, Loop
from fma_passes.analysis.products import Product, Site, factors_of
from fma_passes.analysis.signs import negated_operand
from fma_passes.cost.targets import Target

Inputs: TypeAlias = list[tuple[int, float]]
"""The values that one value depends on, by number, each with the latency from it."""

# Rough figures will do for the rest: they only tell a long path from a short one.
_LATENCIES = {
    **dict.fromkeys((Kind.NEG, Kind.FENCE, Kind.MOVE, Kind.FREEZE), 0),
    **dict.fromkeys((Kind.RSQRT, Kind.POW, Kind.LOG, Kind.LIBRARY), 30),
    Kind.DIV: 13,
    Kind.SQRT: 20,
}
_ANY_OTHER = 1
_CHAINABLE = (Kind.ADD, Kind.SUB, Kind.FMULADD)
# Taken off an unchained add's latency, so that a tie goes to the choice that would win if every
# add were chained. On Zen 5, that choice runs the `julia` kernel 6% faster.
_TIE_BREAK = 0.001
# A cycle through more carried values than this is timed only roughly.
_MAX_ITERATIONS = 6
# With more FMA slots than this per store, the store's included, the stall is too small to measure.
_MAX_SLOTS_PER_STALL = 8


def latencies_of(target: Target) -> dict[Kind, int]:
    adds = dict.fromkeys((Kind.ADD, Kind.SUB), target.add_latency)
    return {**_LATENCIES, **adds, Kind.MUL: target.mul_latency, Kind.FMA: target.fma_latency}


class LoopCost:
    """The cost model of one loop. It knows each product by its position in `offers`."""

    def __init__(
        self, loop: Loop, offers: Mapping[Product, Sequence[Site]], target: Target
    ) -> None:
        self._target = target
        offered = {product.mul for product in offers}
        self._kinds = {
            op: Kind.NEG if op not in offered and negated_operand(op) else computation_of(op).kind
            for op in loop.ops
        }
        self._counts = Counter(self._kinds.values())
        # Until it is fused, an `fmuladd` is a multiply and an add.
        self._counts[Kind.MUL] += self._counts[Kind.FMULADD]
        self._counts[Kind.ADD] += self._counts[Kind.FMULADD] + self._counts[Kind.SUB]
        self._slots_per_store = target.stalled_fma_slots or 1
        self.stalling_stores = self._count_stalling_stores(loop)
        self._site_counts = [len(sites) for sites in offers.values()]
        self._dies = [product.dies_with(sites) for product, sites in offers.items()]
        waits = _on_recurrences(self._waits(loop), loop.recurrences)
        number = {value: index for index, value in enumerate(waits)}

        def numbered(inputs: Iterable[tuple[SSAValue, int]]) -> Inputs:
            return [(number[value], latency) for value, latency in inputs if value in number]

        self._carries: dict[int, list[int]] = {}
        """For each carried start, the ends that may become it."""
        for carry in loop.recurrences:
            if carry.start in number and carry.end in number:
                self._carries.setdefault(number[carry.start], []).append(number[carry.end])
        self._unfused = [numbered(inputs) for inputs in waits.values()]
        self._chained: dict[int, list[tuple[int, int]]] = {}
        """For each add, the adds that get its result early, and at which of their inputs."""
        if target.chained_add_latency:
            self._chain_adds(list(waits))
        self._fused: list[dict[int, Inputs]] = []
        for product, sites in offers.items():
            factors = [(factor, target.fma_latency) for factor in factors_of(product.mul)]
            fused = {
                number[result]: numbered([*factors, (site.other, target.fma_addend_latency)])
                for site in sites
                if (result := site.add.results[0]) in number
            }
            self._fused.append(fused)
        self._iterations = min(len(self._carries), _MAX_ITERATIONS)
        self.work = len(number) * self._iterations + len(offers)
        """The steps that one call of `cycles` takes."""

    def _count_stalling_stores(self, loop: Loop) -> int:
        if not self._target.stores_stall_fma:
            return 0
        accumulated = {carry.end for carry in loop.recurrences if carry.in_place}
        stores = (access_of(op) for op in loop.ops if kind_of(op) is Kind.STORE)
        stored = [store.value for store in stores if store]
        if loop.op and kind_of(loop.op) is Kind.ELEMENTWISE:
            stored += loop.ops[-1].operands
        count = sum(
            is_float(value) and _bits(value) >= self._target.stalling_store_bits
            for value in stored
            if value not in accumulated
        )
        products = self._counts[Kind.MUL] + self._counts[Kind.FMA]
        # With as many wide loads as products, the loads are the bottleneck and hide the stall.
        if self._target.stalling_store_bits and self._counts[Kind.LOAD] >= products:
            return 0
        slots = products + count * self._slots_per_store
        return count if slots <= count * _MAX_SLOTS_PER_STALL else 0

    def _waits(self, loop: Loop) -> Iterator[tuple[SSAValue, list[tuple[SSAValue, int]]]]:
        target = self._target
        latencies = latencies_of(target)
        by_operand = {
            Kind.FMA: [target.fma_latency] * 2 + [target.fma_addend_latency],
            Kind.FMULADD: [target.mul_latency + target.add_latency] * 2 + [target.add_latency],
        }
        for value, inputs, op in loop.dependencies:
            kind = self._kinds[op] if op else Kind.MOVE
            each = by_operand.get(kind) or [latencies.get(kind, _ANY_OTHER)] * len(inputs)
            yield value, list(zip(inputs, each, strict=True))

    def _chain_adds(self, values: list[SSAValue]) -> None:
        """Shorten each step from an add to an add.

        The saving goes to the add that receives, not the one that gives. Around a cycle that is
        the same, and a carried value then needs only one time, whoever reads it.
        """
        kinds = [self._kinds.get(v.op) if isinstance(v, OpResult) else None for v in values]
        origins = self._origins(kinds)
        for value, inputs in enumerate(self._unfused):
            for index, (source, latency) in enumerate(inputs if kinds[value] in _CHAINABLE else ()):
                # The latency tells an `fmuladd`'s addend from its factors.
                if latency == self._target.add_latency and kinds[origins[source]] in _CHAINABLE:
                    inputs[index] = source, self._target.chained_add_latency
                    self._chained.setdefault(origins[source], []).append((value, index))
                else:
                    inputs[index] = source, latency - _TIE_BREAK

    def _origins(self, kinds: list[Kind | None]) -> list[int]:
        """Return the value that each value is a copy of, in this iteration or an earlier one.

        Of several sources, the last counts.
        """
        origins: list[int] = []
        for value, inputs in enumerate(self._unfused):
            is_copy = kinds[value] not in _CHAINABLE and not any(latency for _, latency in inputs)
            sources = [origins[source] for source, _ in inputs if is_copy and source < value]
            origins.append(max(sources, default=value))
        for _ in range(min(len(self._carries), _MAX_ITERATIONS)):
            last = {start: max(origins[e] for e in ends) for start, ends in self._carries.items()}
            origins = [last.get(origin, origin) for origin in origins]
        return origins

    def affects_recurrence(self, product: int) -> bool:
        return bool(self._fused[product])

    def ops_saved(self, chosen: Iterable[int]) -> int:
        return sum(self._dies[product] for product in chosen)

    def cycles(self, chosen: Iterable[int]) -> float:
        chosen = list(chosen)
        # Rounding makes equal fractions compare equal, however they were computed.
        return round(max(self._recurrence_bound(chosen), self._resource_bound(chosen)), 6)

    def _resource_bound(self, chosen: list[int]) -> float:
        target, counts = self._target, self._counts
        fused = sum(self._site_counts[product] for product in chosen)
        demands = [
            (counts[Kind.ADD] - fused, target.add_ports),
            (counts[Kind.MUL] - self.ops_saved(chosen), target.mul_ports),
            (counts[Kind.FMA] + fused, target.fma_ports),
        ]
        # Any group of kinds must fit on the ports that the group can use.
        shared = max(
            sum(count for count, _ in group) / len({port for _, ports in group for port in ports})
            for size in (1, 2, 3)
            for group in combinations(demands, size)
        )
        stores = self.stalling_stores
        slots = counts[Kind.FMA] + fused + stores * self._slots_per_store
        bound = max(shared, stores, slots / len(target.fma_ports))
        # Where wide ops are split, the front end has time to spare, so a tie goes to not fusing.
        return bound + (fused * _TIE_BREAK if stores and target.splits_wide_ops else 0)

    def _recurrence_bound(self, chosen: list[int]) -> float:
        """The largest mean latency of a cycle, by Karp's formula."""
        inputs = list(self._unfused)
        fmas = {value: fused for p in chosen for value, fused in self._fused[p].items()}
        # An FMA neither gives nor gets a result early.
        for fma in fmas:
            for add, index in self._chained.get(fma, ()):
                inputs[add] = list(inputs[add])
                inputs[add][index] = inputs[add][index][0], self._target.add_latency - _TIE_BREAK
        for value, fused in fmas.items():
            inputs[value] = fused
        history = [[0.0] * len(self._carries)]
        for _ in range(self._iterations):
            ready = self._ready(inputs, history[-1])
            history.append([max(ready[end] for end in ends) for ends in self._carries.values()])
        count = self._iterations
        means = (
            min((last - times[step]) / (count - step) for step in range(count))
            for *times, last in zip(*history, strict=True)
            if last > -inf
        )
        return max(means, default=0)

    def _ready(self, inputs: list[Inputs], starts: Iterable[float]) -> list[float]:
        ready = [-inf] * len(inputs)
        for start, time in zip(self._carries, starts, strict=True):
            ready[start] = time
        for value, waits in enumerate(inputs):
            if waits:
                ready[value] = max([ready[source] + latency for source, latency in waits])
        return ready

    def latency_savings(self) -> list[float]:
        """Return the cycles that fusing each product takes off carried paths, which may be < 0."""
        ready = self._ready(self._unfused, [0.0] * len(self._carries))
        return [
            sum(
                ready[value] - max(ready[source] + latency for source, latency in inputs)
                for value, inputs in fused.items()
                if ready[value] > -inf and inputs
            )
            for fused in self._fused
        ]


def _bits(value: SSAValue) -> int:
    lanes = value.type.element_count() if isinstance(value.type, VectorType) else 1
    return lanes * getattr(element_type(value.type), "bitwidth", 0)


def _on_recurrences(
    dependencies: Iterable[tuple[SSAValue, list[tuple[SSAValue, int]]]],
    carries: Sequence[CarriedValue],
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
