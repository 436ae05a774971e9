"""Which batches of inputs a kernel gets."""

from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fma_dialect.vocabulary import Flags
from fma_tools.check.numerics import edges, inputs
from fma_tools.check.numerics.accuracy import destroyed_error_terms
from fma_tools.check.numerics.arithmetic import Rounded
from fma_tools.check.numerics.budget import if_affordable, left, spend
from fma_tools.check.numerics.compare import COST_OF_RESULT, Comparer
from fma_tools.check.numerics.evaluate import cost_of
from fma_tools.check.numerics.findings import Comparison, Event
from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.graph import DECISIONS, Node
from fma_tools.check.numerics.guesses import Guesses
from fma_tools.check.numerics.jumps import Jumps
from fma_tools.check.numerics.kernel import Kernel, family_of
from fma_tools.check.numerics.plain import (
    converted_integers,
    on_one_grid,
    plain,
    with_large_integers,
)
from fma_tools.check.numerics.samples import Bounds, Origin, Ranges, Samples, bounds_of, named_range

_Draw: TypeAlias = Callable[[Kernel, int, np.random.Generator, Mapping[Node, Bounds]], Samples]

_BATCH = 4096
# Plain inputs at which a decision flips may be one in thousands.
_MAX_PLAIN, _MAX_PLAIN_WITHOUT_DECISIONS, _MEETING_STARTS = 65_536, 8192, 8192
_MIN_ROWS, _MAX_LARGE = 64, 8192
_MAX_VALUES = 25_000_000
"""The limit on rows times nodes, which bounds the memory that a batch takes."""
_EDGE_STARTS, _MAX_EDGE_TARGETS = 512, 256
# A function may need several searches, so one plans for only a part of what is left of its budget.
_SHARE_OF_BUDGET, _MOST_FOR_EDGES = 0.25, 0.4
_SHARE_FOR_SAMPLES, _SHARE_FOR_PLAIN, _SHARE_FOR_EDGES = 0.3, 0.4, 0.1
# In the budget's units, for each input that is drawn: once, and in each row.
_COST_OF_INPUT, _COST_OF_VALUE = 100, 0.15
_NOT_FINITE_ROWS, _USUAL_ROWS = 256, 64


@dataclass(frozen=True)
class Search:
    """The user's settings for the search for harm."""

    samples: int
    seed: int
    ranges: Ranges
    assumed_flags: Flags
    watched: Collection[str]
    may_be_wrong: bool = True
    """Whether the other side is a rewrite. A compiler's fusion changes no exact value."""

    def _comparer(
        self, kernel: Kernel, comparison: Comparison, given: Container[str] = ()
    ) -> Comparer:
        def is_vouched_for(name: str) -> bool:
            return bool(named_range(name, self.ranges)) or name in given or family_of(name) in given

        bounds = bounds_of(kernel, self.ranges)
        usual = inputs.ordinary(kernel, _USUAL_ROWS, np.random.default_rng(0), bounds)
        jumps, guesses = Jumps(kernel, usual), Guesses(kernel, is_vouched_for)
        allowance = _SHARE_OF_BUDGET * left().units
        return Comparer(
            kernel,
            comparison,
            jumps,
            guesses,
            allowance,
            self.assumed_flags,
            self.watched,
            self.may_be_wrong,
            destroyed_error_terms(kernel, usual),
        )

    def at(
        self,
        kernel: Kernel,
        point: Mapping[Node, Array],
        comparison: Comparison,
        given: Container[str] = (),
    ) -> None:
        """Compares the two sides at one point. `given` names the inputs that the user set."""
        samples = Samples(dict(point), Origin.GIVEN)
        self._comparer(kernel, comparison, given).examine(samples, is_counted=True)

    def run(self, kernel: Kernel, comparison: Comparison) -> None:
        """Compares the two sides on each kind of input. The seed moves only the ordinary inputs."""
        if not kernel.inputs:
            self.at(kernel, {}, comparison)
            comparison.values.clear()
            return
        comparer, bounds = self._comparer(kernel, comparison), bounds_of(kernel, self.ranges)
        seeded, fixed = np.random.default_rng([self.seed, 1]), np.random.default_rng(0)
        cost = cost_of(kernel.nodes, Rounded()) + COST_OF_RESULT * len(kernel.outputs)
        cost += _COST_OF_VALUE * len(kernel.inputs)

        def rows(share: float, most: int) -> int:
            affordable = min(
                share * comparer.allowance / cost,
                _MAX_VALUES * max(self.samples / _BATCH, 1) / len(kernel.nodes),
            )
            return int(min(max(affordable, _MIN_ROWS), most))

        def drawn(draw: _Draw, count: int, rng: np.random.Generator = fixed) -> Samples:
            spend(len(kernel.inputs) * (_COST_OF_INPUT + _COST_OF_VALUE * count))
            return draw(kernel, count, rng, bounds)

        samples = rows(_SHARE_FOR_SAMPLES, self.samples)
        for draw, total, rng in (
            (inputs.ordinary, samples - samples // 2, seeded),
            (inputs.hard, samples // 2, fixed),
        ):
            for start in range(0, total, _BATCH):
                comparer.examine(drawn(draw, min(_BATCH, total - start), rng), is_counted=True)
        decides = any(node.kind in DECISIONS for node in kernel.nodes)
        most = _MAX_PLAIN if decides else _MAX_PLAIN_WITHOUT_DECISIONS
        comparer.examine(typed := drawn(plain, rows(_SHARE_FOR_PLAIN, most)))
        if converted_integers(kernel):
            count = rows(_SHARE_FOR_EDGES, _MAX_LARGE)
            comparer.examine(drawn(with_large_integers, count, np.random.default_rng(1)))
        if self.may_be_wrong:
            count = rows(_SHARE_FOR_EDGES, _NOT_FINITE_ROWS)
            comparer.examine(inputs.not_finite(typed, count, fixed, self._ranged(kernel)))
        allowance = _SHARE_FOR_EDGES * comparer.allowance
        with if_affordable(_MOST_FOR_EDGES):
            if targets := edges.edge_targets(kernel)[:_MAX_EDGE_TARGETS]:
                count = rows(_SHARE_FOR_EDGES / 8, _EDGE_STARTS)
                others, first = drawn(inputs.ordinary, count).values, np.arange(count) % len(typed)
                starts = {n: np.concatenate([c, others[n]]) for n, c in typed.pick(first).items()}
                for batch in edges.at_edges(targets, starts, fixed, bounds, allowance):
                    comparer.examine(batch)
            jump = comparison.findings.get(Event.JUMP)
            if (targets := edges.meetings(comparer.jumps.pairs.values())) and not (
                jump and jump.harmful
            ):
                starts = drawn(on_one_grid, rows(_SHARE_FOR_EDGES / 4, _MEETING_STARTS)).values
                if len(batch := edges.at_plain_meetings(targets, starts, fixed, bounds, allowance)):
                    comparer.examine(batch)

    def _ranged(self, kernel: Kernel) -> set[Node]:
        return {n for n, (_, high) in bounds_of(kernel, self.ranges).items() if high < np.inf}
