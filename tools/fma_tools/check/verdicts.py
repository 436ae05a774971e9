"""Checking one function: which runs it gets, and what they leave in doubt."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_tools.check import survey
from fma_tools.numerics import integers
from fma_tools.numerics.findings import Comparison, Event
from fma_tools.numerics.formats import Array, Format
from fma_tools.numerics.graph import Node
from fma_tools.numerics.samples import check_range, named_range
from fma_tools.numerics.search import Search
from fma_tools.running.branches import Unstructured
from fma_tools.running.machine import Limits, TooLong
from fma_tools.running.pairing import NotComparable, Pairing, paired
from fma_tools.running.program import Program
from fma_tools.running.values import Unsupported, has_lanes, scalar_type
from fma_tools.running.world import Sizes

Point: TypeAlias = Sequence[tuple[str | None, float]]

SIZES = (5, 3)
_SIZES_FOR_OTHER_CODE = (1, 0)
# A vectorised loop runs only from some length on.
_SIZES_FOR_COVERAGE = (18, 70, 260, 1, 0)
_STEPS, _STEPS_PER_OP, _STEPS_FOR_WHOLE_LOOPS = 40_000, 4, 400_000
_CALL_DEPTH = 12
_UNGIVEN_ELEMENT = 1.0


@dataclass
class Verdict:
    comparison: Comparison = field(default_factory=Comparison)
    changed: bool = False
    problem: str | None = None
    """Why it could not be checked, or not all of it."""
    inputs: list[str] = field(default_factory=list)
    takes_points: bool = False
    lanes_left_out: int = 0
    iterations: int | None = None
    """After how many a loop was cut short, if one was."""
    not_reached: int = 0


@dataclass
class FunctionCheck:
    ops: tuple[Sequence[Operation], Sequence[Operation]]
    """Each side's, the function first."""
    programs: tuple[Program, Program]
    search: Search
    iterations: int
    only_rounding_changed: bool
    """Whether the other side comes from our passes alone, which keep loops and calls."""

    def __post_init__(self) -> None:
        self._verdict = Verdict()
        self._functions = self.ops[0][0], self.ops[1][0]
        steps = _STEPS + _STEPS_PER_OP * len(self.ops[0])
        fewer = [n for n in (self.iterations, 4, 2) if n <= self.iterations]
        self._limits = [Limits(n, n, _CALL_DEPTH, steps) for n in dict.fromkeys(fewer)]
        self._limits += (Limits(n, n, 0, steps) for n in (min(self.iterations, 2), 1))
        self._evaluated: set[Operation] = set()

    def run(self, points: Sequence[Point], *, is_same: bool) -> Verdict:
        verdict = self._verdict
        try:
            if points:
                self._run_points(points)
            elif is_same:
                self._pair(self._sizes(SIZES[0]))
            else:
                self._run_sizes()
        except (NotComparable, Unstructured) as reason:
            verdict.problem = str(reason)
        except (TooLong, RecursionError):
            verdict.problem = "it takes too many steps to run"
        except (Unsupported, LookupError, ValueError, StopIteration):
            verdict.problem = "an op's operands or attributes do not fit its types"
        if is_same:
            verdict.problem = None
        return verdict

    def _sizes(self, size: int, *, is_crowded: bool = False) -> Sizes:
        def adjust(name: str, number: int) -> int:
            if (bounds := named_range(name, self.search.ranges)) is None:
                return number
            check_range(name, 64, bounds, may_stick_out=False)
            low, high = math.ceil(bounds[0]), math.floor(bounds[1])
            return high if size == SIZES[-1] else min(max(number, low), high)

        return Sizes(size, adjust, is_crowded)

    def _pair(self, sizes: Sizes, *, whole_loops: bool = False) -> Pairing:
        """With the longest loops that fit, and whole ones where the two are cut differently."""
        pairing = self._with_whole_loops(sizes) if whole_loops else None
        while pairing is None:
            try:
                pairing = paired(self._functions, self.programs, sizes, self._limits[0])
            except TooLong:
                if len(self._limits) == 1:
                    raise
                del self._limits[0]
        before, after = pairing.sides
        if before.cuts != after.cuts and not self.only_rounding_changed:
            pairing = self._with_whole_loops(sizes)
            if pairing is None:
                raise NotComparable("its loops differ, and are too long to run to their ends")
        verdict = self._verdict
        for side in pairing.sides:
            self._evaluated |= side.evaluated
            verdict.iterations = side.limits.iterations if side.cuts else verdict.iterations
        verdict.changed |= pairing.kernel.changed
        verdict.lanes_left_out = max(verdict.lanes_left_out, pairing.lanes_left_out)
        names = (each.name for each in (*pairing.kernel.fixed, *pairing.kernel.inputs.values()))
        verdict.inputs = verdict.inputs or list(names)
        if pairing.has_unseen_constants:
            verdict.problem = "its constants differ, and not all of their elements were run"
        return pairing

    def _with_whole_loops(self, sizes: Sizes) -> Pairing | None:
        steps = max(_STEPS_FOR_WHOLE_LOOPS, self._limits[0].steps)
        limits = self._limits[0]._replace(counted_iterations=steps, steps=steps)
        try:
            return paired(self._functions, self.programs, sizes, limits)
        except TooLong:
            return None

    def _unreached(self) -> list[list[Operation]]:
        return [
            [op for op in ops if op not in self._evaluated and survey.computes(op)]
            for ops in self.ops
        ]

    def _run_sizes(self) -> None:
        verdict = self._verdict
        always = SIZES + (() if self.only_rounding_changed else _SIZES_FOR_OTHER_CODE)
        runs = [self._sizes(size) for size in dict.fromkeys(always + _SIZES_FOR_COVERAGE)]
        runs.insert(len(always) + 1, self._sizes(_SIZES_FOR_COVERAGE[0], is_crowded=True))
        for sizes in runs:
            reached, is_needed = len(self._evaluated), sizes.size in always
            if not is_needed and not any(self._unreached()):
                break
            pairing = self._pair(sizes)
            if pairing.kernel.changed and (is_needed or len(self._evaluated) > reached):
                self.search.run(pairing.kernel, verdict.comparison)
            if not sizes.matters or Event.EXACT_CHANGE in verdict.comparison.findings:
                break
        old, new = self._unreached()
        verdict.not_reached = len(new)
        if survey.work_of(old) != survey.work_of(new):
            verdict.problem = f"no run reached a changed op, near {op_name((new or old)[0])}"

    def _run_points(self, points: Sequence[Point]) -> None:
        verdict, first = self._verdict, self._pair(self._sizes(SIZES[-1]))
        for given in filter(None, (self._named(point, first) for point in points)):
            verdict.takes_points = True
            kernel = self._pair(Sizes(SIZES[-1], _from(given)), whole_loops=True).kernel
            point = {
                node: _held(given.get(each.name, given.get(each.family, _UNGIVEN_ELEMENT)), node)
                for node, each in kernel.inputs.items()
            }
            self.search.at(kernel, point, verdict.comparison)
        if verdict.changed and not verdict.takes_points:
            verdict.problem = "--at does not give its inputs; choose functions with --function"

    def _named(self, point: Point, pairing: Pairing) -> dict[str, float]:
        """Empty unless the point gives each scalar argument."""
        arguments = list(self._scalar_arguments())
        others = [each.name for each in pairing.kernel.inputs.values() if not each.is_argument]
        if point[0][0] is None:
            names = arguments if len(point) == len(arguments) else arguments + others
            values = [value for _, value in point]
            return dict(zip(names, values, strict=True)) if len(names) == len(values) else {}
        given = {name or "": value for name, value in point}
        families = {name.partition("[")[0] for name in (*arguments, *others)}
        is_meant = any(name.partition("[")[0] in families for name in given)
        return given if is_meant and given.keys() >= set(arguments) else {}

    def _scalar_arguments(self) -> Iterator[str]:
        for argument in self._functions[0].regions[0].blocks[0].args:
            if scalar_type(argument.type) and not has_lanes(argument.type):
                yield self.programs[0].value_names.get(argument, "?")


def _whole(number: float) -> int:
    return int(number) if math.isfinite(number) else 0


def _from(given: dict[str, float]) -> Callable[[str, int], int]:
    return lambda name, number: _whole(given.get(name, given.get(name.partition("[")[0], number)))


def _held(number: float, node: Node) -> Array:
    if isinstance(node.type, Format):
        return node.type.round(np.array([number], dtype=np.float64))
    return np.array([integers.wrapped(_whole(number), node.type)], dtype=np.int64)
