"""Which sizes and loop lengths a function is run with, when the user gives no inputs."""

from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_tools.check import survey
from fma_tools.check.numerics.budget import OverBudget, if_affordable
from fma_tools.check.numerics.findings import Event
from fma_tools.check.symbolic.pairing import Pairing
from fma_tools.check.verdicts import SIZES, FunctionCheck

# These sizes are for code that differs in more than rounding, and for indices into short tables.
_SMALL_SIZES = (1, 0)
# A vectorised loop runs only from some length on.
_SIZES_FOR_COVERAGE = (18, 70, 260, 1, 0)
_LONGER = 16
_MAX_CONSTANTS, _LARGEST_CONSTANT = 4, 1 << 20


class Runs:
    """Runs one function in as many ways as it takes to reach all that changed."""

    def __init__(self, check: FunctionCheck) -> None:
        self._check, self._verdict = check, check.verdict
        old, new = map(survey.constants, check.ops)
        self._differing = [number for _, number in (old - new) + (new - old)]
        old_ops, new_ops = (Counter(map(op_name, ops)) for ops in check.ops)
        self._has_same_ops = old_ops == new_ops
        # An earlier pass, which fused the other product of each sum, may have found these.
        self._found_before = set(check.verdict.comparison.findings)
        self._lost_before = set(check.verdict.lost_in)

    def run(self) -> None:
        check, verdict = self._check, self._verdict
        sizes_matter = self._at_usual_sizes()
        if verdict.iterations and not self._is_settled:
            with self._optional():
                self._with_longer_loops()
        if not check.only_rounding_changed:
            self._at_differing_constants()
            if sizes_matter and self._has_same_ops and not self._is_settled:
                self._search(check.pair(replace(check.sizes(SIZES[-1]), is_uneven=True)))
        self._for_coverage(sizes_matter)
        old, new = self._unreached()
        verdict.not_reached = len(new)
        fusion = check.programs[1].fusion
        if sites := [op for op in new if fusion and survey.is_site(op) and fusion.permits(op)]:
            verdict.problem = f"no run reached a site, near {op_name(sites[0])}"
        elif survey.work_of(old) != survey.work_of(new):
            verdict.problem = f"no run reached a changed op, near {op_name((new or old)[0])}"
        elif self._has_same_ops and not verdict.changed:
            # Integers may differ and mean the same, as in `i < 10` and `i <= 9`.
            unseen = [n for n in self._differing if isinstance(n, float) or verdict.iterations]
            if unseen:
                verdict.problem = f"no run depended on a constant that differs, such as {unseen[0]}"

    @property
    def _is_settled(self) -> bool:
        return Event.EXACT_CHANGE in self._verdict.comparison.findings

    def _search(self, pairing: Pairing | None) -> None:
        check = self._check
        if pairing and (kernel := pairing.kernel).changed:
            outline = len(kernel.nodes), len(kernel.inputs), *(n.outline for n in kernel.roots)
            if outline not in check.searched or not check.only_rounding_changed:
                check.searched.add(outline)
                check.search.run(kernel, self._verdict.comparison)

    def _optional(self) -> AbstractContextManager[None]:
        """Returns a context that drops the work if it is too costly and only adds samples.

        Where only the rounding differs, other sizes and longer loops do no more than that.
        """
        return if_affordable() if self._check.only_rounding_changed else nullcontext()

    def _at_usual_sizes(self) -> bool:
        """Searches at the usual sizes, and returns whether any size is an input."""
        check = self._check
        self._search(check.pair(sizes := check.sizes(SIZES[0])))
        if not sizes.matters:
            return False
        needs_small = sizes.is_too_large or not check.only_rounding_changed
        for size in SIZES[1:] + _SMALL_SIZES * needs_small:
            if not self._is_settled:
                with self._optional():
                    self._search(check.pair(check.sizes(size)))
        return True

    def _with_longer_loops(self) -> None:
        """Runs longer loops, since a sum may cancel or a ramp end only in the last iteration."""
        check = self._check
        if pairing := check.pair_longer(check.sizes(SIZES[0]), _LONGER * check.iterations):
            is_whole = not any(side.cuts for side in pairing.sides)
            if is_whole:
                self._replace_doubts(pairing)
            elif not check.only_rounding_changed:
                self._search(pairing)

    def _replace_doubts(self, whole: Pairing) -> None:
        """Replaces the doubtful findings with those of a run in which no loop is cut short.

        A doubt may have come of the cut. If it did not, the whole run raises it again.
        """
        verdict, findings = self._verdict, self._verdict.comparison.findings
        doubts = {
            e: findings.pop(e) for e in findings.keys() - self._found_before if findings[e].rests_on
        }
        self._check.searched.clear()
        try:
            self._search(whole)
        except OverBudget:
            findings |= doubts | findings
            raise
        verdict.lost_in, verdict.iterations = whole.lost_in | self._lost_before, None

    def _at_differing_constants(self) -> None:
        """Tries as a size each integer that only one side has, which may be a bound or a mask."""
        check = self._check
        numbers = {n for n in self._differing if type(n) is int and 0 < n <= _LARGEST_CONSTANT}
        for size in sorted(
            {n + more for n in sorted(numbers)[-_MAX_CONSTANTS:] for more in (0, 1)}
        ):
            if not self._is_settled:
                self._search(check.pair_longer(check.sizes(size), size + 2))

    def _for_coverage(self, sizes_matter: bool) -> None:
        check = self._check
        first, *others = map(check.sizes, _SIZES_FOR_COVERAGE)
        runs = [replace(first, is_crowded=True, fixed={})]
        if sizes_matter:
            runs = [first, *runs, *others, replace(first, growth=first.size, fixed={})]
        for sizes in runs:
            if self._is_settled or not any(self._unreached()):
                return
            reached, pairing = len(check.evaluated), check.pair(sizes)
            self._search(pairing if len(check.evaluated) > reached else None)

    def _unreached(self) -> list[list[Operation]]:
        evaluated = self._check.evaluated
        return [
            [op for op in ops if op not in evaluated and survey.computes(op)]
            for ops in self._check.ops
        ]
