"""Block frequency: how often code runs, by the profile or else by the loops around it."""

from collections import defaultdict
from functools import cached_property

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.control_flow import successors_of
from fma_dialect.graphs import postorder, reachable
from fma_dialect.ir import symbol_name
from fma_dialect.vocabulary import Kind, meaning_of
from fma_dialect.vocabulary.profile import (
    ENTRY_COUNT,
    HIGHEST_COUNT,
    branch_probabilities,
    count_of,
    is_main,
    is_marked_cold,
)
from fma_passes.analysis.constants import integer_value
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.successor_operands import successor_operands
from fma_passes.analysis.survey import Survey

_COLD_SHARE = 1 / 1000
"""Code is cold if its count is at most this share of the highest count in the profile."""
_COLD_RUNS = 10_000
"""An op in `main` is cold if it runs at most this often, which takes microseconds."""
_MAX_TRIPS = 1e12


class BlockFrequency:
    """Estimates how often each op of one module runs."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._runs_in_main: dict[Loop | None, float] = {None: 1}

    def is_cold(self, op: Operation) -> bool:
        """Whether `op` is known to take a negligible share of the program's time."""
        if (count := self._counts.get(op.parent)) is not None:
            return count <= self._highest_count * _COLD_SHARE
        function = self._survey.function_of(op)
        if is_main(function):
            return self._runs(self._survey.loop_around(op)) <= _COLD_RUNS
        return is_marked_cold(function)

    def is_repeated(self, op: Operation) -> bool:
        """Whether `op` is in a loop, or in a function that a loop of the module calls."""
        survey = self._survey
        return bool(survey.loop_around(op)) or symbol_name(survey.function_of(op)) in self._looped

    def rank(self, op: Operation) -> tuple[float, ...]:
        """Return a sort key that is higher for the hotter of two ops."""
        loop, type_ = self._survey.loop_around(op), op.result_types[0]
        # A vectorised loop leaves only its last few iterations to its scalar copy.
        lanes = type_.element_count() if isinstance(type_, VectorType) else 1
        count = self._counts.get(op.parent, 0) * lanes
        is_innermost = bool(loop and loop.innermost)
        depth = loop.depth if loop else 0
        return not self.is_cold(op), count, is_innermost, depth, self.is_repeated(op), lanes

    @cached_property
    def _looped(self) -> dict[str | None, None]:
        survey, callees, in_loops = self._survey, defaultdict(list), []
        for call in survey.of_kind(Kind.CALL):
            if name := symbol_name(call, "callee"):
                callees[symbol_name(survey.function_of(call))].append(name)
                in_loops += [name] if survey.loop_around(call) and not self.is_cold(call) else []
        return reachable(in_loops, callees.__getitem__)

    def _runs(self, loop: Loop | None) -> float:
        if loop and loop not in self._runs_in_main:
            self._runs_in_main[loop] = _max_trip_count(loop) * self._runs(loop.parent)
        return self._runs_in_main[loop]

    @cached_property
    def _highest_count(self) -> float:
        return max(count_of(self._survey.root, HIGHEST_COUNT) or 0, *self._counts.values())

    @cached_property
    def _counts(self) -> dict[Block | None, float]:
        counts: dict[Block | None, float] = {}
        for function in self._survey.functions:
            entries = count_of(function, ENTRY_COUNT)
            if entries is not None and (entry := function.regions[0].first_block):
                counts |= {b: entries * each for b, each in self._frequencies(entry).items()}
        return counts

    def _frequencies(self, entry: Block) -> dict[Block, float]:
        """Return how often each block runs in one call. As in LLVM, inner loops come first."""
        order = postorder([entry], successors_of)[::-1]
        members: dict[Loop, list[Block]] = defaultdict(list)
        for block in order:
            loop = self._survey.scopes[block].loop
            while loop is not None:
                members[loop].append(block)
                loop = loop.parent
        trips: dict[Block, float] = {}
        for loop in sorted(members, key=lambda loop: -loop.depth):
            _, returning = _spread(members[loop], trips)
            trips[members[loop][0]] = 1 / max(1 - returning, 1 / _MAX_TRIPS)
        return _spread(order, trips)[0]


def _spread(blocks: list[Block], trips: dict[Block, float]) -> tuple[dict[Block, float], float]:
    """Propagate frequencies from one run of the first block.

    Returns the frequency of each block, and how often control comes back to the first.
    """
    runs: dict[Block, float] = {}
    arriving: dict[Block, float] = defaultdict(float, {blocks[0]: 1})
    for block in blocks:
        runs[block] = arriving.pop(block, 0) * trips.get(block, 1)
        if (branch := block.last_op) and branch.successors:
            for successor, share in zip(
                branch.successors, branch_probabilities(branch), strict=True
            ):
                arriving[successor] += runs[block] * share
    return runs, arriving[blocks[0]]


def _max_trip_count(loop: Loop) -> float:
    """Return an upper bound on the loop's trip count.

    The bound is huge unless each iteration tests a counter that rises from a constant to a
    constant.
    """
    header = loop.header
    entering = (
        [pair for use in header.uses for pair in successor_operands(use.operation)]
        if header
        else []
    )
    for counter in header.args if header else ():
        sources = [source for source, target in entering if target is counter]
        starts = [number for number in map(integer_value, sources) if number is not None]
        rising = [source for source in sources if _is_incremented(source, counter)]
        if starts and len(starts) + len(rising) == len(sources):
            tests = (use.operation for value in (counter, *rising) for use in value.uses)
            for test in (each for each in tests if meaning_of(each).function == "cmpi"):
                end, branch = integer_value(test.operands[1]), test.results[0].first_use
                if end is not None and branch and _ends_iteration(branch.operation, loop):
                    return end - min(starts) if end > min(starts) else _MAX_TRIPS
    return _MAX_TRIPS


def _is_incremented(value: SSAValue, counter: SSAValue) -> bool:
    op = value.owner
    is_add = isinstance(op, Operation) and meaning_of(op).function == "addi"
    return is_add and op.operands[0] is counter and (integer_value(op.operands[1]) or 0) > 0  # type: ignore[union-attr]


def _ends_iteration(branch: Operation, loop: Loop) -> bool:
    return (
        len(branch.successors) == 2
        and (loop.header in branch.successors or branch.parent is loop.header)
        and any(block not in loop.blocks for block in branch.successors)
    )
