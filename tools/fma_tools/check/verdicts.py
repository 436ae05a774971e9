"""Checking one function: running both sides within limits, and noting what that leaves in doubt."""

import gc
import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from xdsl.ir import Operation

from fma_dialect.ir import symbol_name
from fma_tools.check.numerics.budget import OverBudget, TooLong, limited
from fma_tools.check.numerics.findings import Comparison
from fma_tools.check.numerics.samples import check_range, named_range
from fma_tools.check.numerics.search import Search
from fma_tools.check.symbolic.branches import Unstructured
from fma_tools.check.symbolic.machine import Limits
from fma_tools.check.symbolic.pairing import NotComparable, Pairing, paired
from fma_tools.check.symbolic.program import Program
from fma_tools.check.symbolic.values import Unsupported
from fma_tools.check.symbolic.world import Sizes

SIZES = (5, 3)
ITERATIONS, SAMPLES = 16, 2048
BUDGET = 5
"""The default budget of a function, in millions of units."""
_STEPS, _STEPS_PER_OP, _STEPS_FOR_WHOLE_LOOPS = 40_000, 4, 400_000
_CALL_DEPTH = 48
_BUDGET_FOR_A_NODE, _WORK_BEFORE_COLLECTING = 1200, 1_000_000


@dataclass
class Verdict:
    """What the runs of one function found, and what they left in doubt."""

    comparison: Comparison = field(default_factory=Comparison)
    changed: bool = False
    problem: str | None = None
    """Why the function could not be checked, or not all of it."""
    inputs: list[str] = field(default_factory=list)
    takes_points: bool = False
    lanes_left_out: int = 0
    iterations: int | None = None
    """The number of iterations after which a loop was cut short, if one was."""
    not_reached: int = 0
    unevaluated: dict[str, int] = field(default_factory=dict)
    outside_calls: list[str] = field(default_factory=list)
    lost_in: set[str] = field(default_factory=set)
    """The calls and ops that take a changed value, and whose result had to be guessed."""
    evaluated: set[Operation] = field(default_factory=set)

    @property
    def sites_not_reached(self) -> list[Operation]:
        return [op for op, is_reached in self.comparison.is_reached.items() if not is_reached]


@dataclass
class FunctionCheck:
    """Runs both sides of one function, and shortens its loops until they fit the limits."""

    ops: tuple[Sequence[Operation], Sequence[Operation]]
    """The ops of each side, starting with the function's own op."""
    programs: tuple[Program, Program]
    search: Search
    iterations: int
    budget: float
    only_rounding_changed: bool
    """Whether the other side comes from our passes alone, which keep loops and calls."""
    calls_a_change_by_pointer: bool
    """Whether the function may call a changed function through a pointer."""

    def __post_init__(self) -> None:
        self.verdict = Verdict()
        self._functions = self.ops[0][0], self.ops[1][0]
        steps = _STEPS * max(1, self.iterations // ITERATIONS) + _STEPS_PER_OP * len(self.ops[0])
        fewer = [n for n in (self.iterations, ITERATIONS, 4, 2) if n <= self.iterations]
        self._limits = [Limits(n, n, _CALL_DEPTH, steps) for n in dict.fromkeys(fewer)]
        self._limits += (Limits(n, n, 1, steps) for n in (min(self.iterations, 2), 1))
        self.evaluated = self.verdict.evaluated
        self.searched: set[Hashable] = set()
        """The outlines of the kernels that need no second search."""
        # All runs share these tables, so that none has to learn again what each input is for.
        self._learnt = Sizes(0)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Applies the budget, and notes whatever ends the check early. Earlier findings stand."""
        try:
            with limited(self.budget) as budget:
                yield
        except OverBudget:
            self.verdict.problem = "partly checked: it used up its steps; raise --budget"
        except (NotComparable, Unstructured) as reason:
            self.verdict.problem = str(reason)
        except (TooLong, RecursionError):
            self.verdict.problem = "partly checked: it takes too many steps to run"
        except (Unsupported, LookupError, ValueError, StopIteration):
            self.verdict.problem = "an op's operands or attributes do not fit its types"
        if self.budget - budget.units > _WORK_BEFORE_COLLECTING:
            gc.collect()  # Runs leave cycles behind, and the commands collect rarely.

    def sizes(self, size: int) -> Sizes:
        def adjust(name: str, number: int) -> int:
            if (bounds := named_range(name, self.search.ranges)) is None:
                return number
            check_range(name, 64, bounds, may_stick_out=False)
            low, high = math.ceil(bounds[0]), math.floor(bounds[1])
            return high if size == SIZES[-1] else min(max(number, low), high)

        return replace(self._learnt, size=size, adjust=adjust)

    def pair(self, sizes: Sizes) -> Pairing:
        """Runs both sides with the longest loops that fit, or whole ones if the cuts differ."""
        while (pairing := self._within(sizes, self._limits[0])) is None or self._is_too_large(
            pairing
        ):
            if len(self._limits) == 1:
                raise TooLong
            del self._limits[0]
        if not self._is_comparable(pairing):
            pairing = self.pair_whole(sizes)
        if pairing is None:
            raise NotComparable("its loops differ, and are too long to run to their ends")
        return self._noted(pairing)

    def pair_whole(self, sizes: Sizes, iterations: int = 0) -> Pairing | None:
        """Runs each loop of known length to its end, and any other loop for `iterations`."""
        usual = self._limits[0]
        steps = max(_STEPS_FOR_WHOLE_LOOPS, usual.steps)
        limits = Limits(max(iterations, usual.iterations), steps, usual.call_depth, steps)
        pairing = self._within(sizes, limits)
        return pairing and self._noted(pairing)

    def pair_longer(self, sizes: Sizes, iterations: int) -> Pairing | None:
        """Runs each loop of known length for `iterations`, if that fits the usual steps."""
        usual = self._limits[0]
        if usual.iterations < self.iterations:
            return None
        limits = usual._replace(counted_iterations=max(iterations, usual.iterations))
        pairing = self._within(sizes, limits)
        return self._noted(pairing) if pairing and self._is_comparable(pairing) else None

    def _within(self, sizes: Sizes, limits: Limits) -> Pairing | None:
        try:
            return paired(self._functions, self.programs, sizes, limits)
        except TooLong:
            return None

    def _is_too_large(self, pairing: Pairing) -> bool:
        """Whether the kernel is too large for the budget, and shorter loops are left to try."""
        if not (self._limits[1:] and self.only_rounding_changed and pairing.kernel.changed):
            return False
        shorter, is_large = (
            self._limits[1],
            len(pairing.kernel.nodes) * _BUDGET_FOR_A_NODE > self.budget,
        )
        return (
            is_large
            and shorter.call_depth > 1
            and shorter.iterations < pairing.sides[0].longest_loop
        )

    def _is_comparable(self, pairing: Pairing) -> bool:
        before, after = pairing.sides
        return before.cuts == after.cuts or self.only_rounding_changed

    def _noted(self, pairing: Pairing) -> Pairing:
        verdict = self.verdict
        for side in pairing.sides:
            self.evaluated |= side.evaluated
            verdict.iterations = side.limits.iterations if side.cuts else verdict.iterations
            if side.unfollowed:
                name = min(symbol_name(function) or "" for function in side.unfollowed)
                verdict.problem = f"partly checked: its calls are too long to follow, as to {name}"
        verdict.changed |= pairing.kernel.changed
        verdict.lost_in |= pairing.lost_in
        if pairing.has_unknown_callee and self.calls_a_change_by_pointer and not verdict.changed:
            verdict.lost_in.add("a call by pointer")
        verdict.lanes_left_out = max(verdict.lanes_left_out, pairing.lanes_left_out)
        names = (each.name for each in (*pairing.kernel.fixed, *pairing.kernel.inputs.values()))
        verdict.inputs = verdict.inputs or list(names)
        if pairing.has_unseen_constants:
            verdict.problem = "its constants differ, and not all of their elements were run"
        return pairing
