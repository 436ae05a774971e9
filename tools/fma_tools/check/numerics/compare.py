"""Running a kernel before and after on one batch of inputs, and noting what changed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import Flags
from fma_tools.check.numerics import accuracy
from fma_tools.check.numerics.arithmetic import Precise, Rounded
from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.evaluate import cost_of, evaluate
from fma_tools.check.numerics.exactness import Exactness
from fma_tools.check.numerics.findings import Comparison, Event, Example, Finding
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.guesses import CUT_LOOP, REDRAWS, Guesses
from fma_tools.check.numerics.jumps import Jumps
from fma_tools.check.numerics.kernel import Kernel, Output
from fma_tools.check.numerics.reach import conditions, reached
from fma_tools.check.numerics.reference import (
    PRECISIONS,
    at_edge_of_overflow,
    errors_in_ulps,
    true_values,
)
from fma_tools.check.numerics.samples import Origin, Samples, oddness

_MIN_REFERENCE_ROWS, _COST_OF_MORE_DIGITS = 16, 8
# The parts of a search's allowance that one batch may spend on true values.
_SHARE_FOR_ERRORS, _SHARE_FOR_EXACTNESS, _SHARE_FOR_DIGITS = 0.3, 0.03, 0.1
# In the budget's units, for each output: once in a batch, in each row, and for each true value.
_COST_OF_OUTPUT, COST_OF_RESULT, _COST_OF_TRUTH = 80, 0.04, 4
# Only so many of the plainest cases of a finding are looked into.
_MAX_OUTPUTS, _MAX_ROWS = 4, 128


@dataclass
class Comparer:
    """Adds what each batch of inputs shows to one comparison."""

    kernel: Kernel
    comparison: Comparison
    jumps: Jumps
    guesses: Guesses
    allowance: float
    """The units of the budget that the whole search should take."""
    assumed_flags: Flags
    watched: Collection[str]
    """The findings that the user wants to hear of, however slight."""
    may_be_wrong: bool
    error_terms: Collection[Output]
    """The outputs that hold an error term which the rewrite destroys."""

    @cached_property
    def flags(self) -> Flags:
        ops = {node.op for node in self.kernel.original_nodes if node.op}
        return self.assumed_flags.union(*map(flags_of, ops))

    def for_output(self, output: Output) -> "Comparer":
        kernel = replace(self.kernel, outputs=[output], cuts=[])
        return replace(self, kernel=kernel, jumps=self.jumps.within(kernel))

    def examine(self, samples: Samples, *, is_counted: bool = False) -> None:
        _Batch(self, samples).run(is_counted)


class _Batch:
    def __init__(self, comparer: Comparer, samples: Samples) -> None:
        self._comparer, self._samples = comparer, samples
        self._kernel, self._comparison = comparer.kernel, comparer.comparison
        nodes = [*self._kernel.roots, *comparer.jumps.needed_nodes, *self._kernel.cuts]
        self._is_given = samples.origin is Origin.GIVEN
        is_reached, sites = self._comparison.is_reached, self._kernel.sites.values()
        self._seeks_sites = not self._is_given and not all(map(is_reached.get, sites))
        nodes += conditions(self._kernel) if self._seeks_sites else ()
        spend(len(self._kernel.outputs) * (_COST_OF_OUTPUT + COST_OF_RESULT * len(samples)))
        self._results = dict(zip(nodes, evaluate(nodes, samples.values, Rounded()), strict=True))
        self._changed = [each for each in self._kernel.outputs if each.before is not each.after]

    def run(self, is_counted: bool) -> None:
        kernel, samples, comparer = self._kernel, self._samples, self._comparer
        if self._is_given:
            self._comparison.values += (self._example(output, 0) for output in kernel.outputs)
        if not self._changed:
            return
        if self._seeks_sites:
            self._note_sites()
        if is_counted:
            self._count()
        if self._is_given or samples.origin is Origin.ORDINARY:
            self._measure_errors()
        if comparer.may_be_wrong:
            allowance = _SHARE_FOR_EXACTNESS * comparer.allowance
            changes = Exactness(kernel, samples, comparer.flags, allowance).changes(self._results)
            self._note(Event.EXACT_CHANGE, changes, lambda output, rows: rows)
        if samples.origin is Origin.NOT_FINITE:
            return
        is_typed = self._is_given or samples.origin is Origin.PLAIN
        jumps = self._cases(Event.JUMP)
        self._note(Event.JUMP, jumps, lambda output, rows: rows[: len(rows) * is_typed])
        for event in (Event.NEW_NAN, Event.NEW_INF):
            self._note(event, self._cases(event), self._far_from_overflow)
        self._note(Event.LOST_ERROR_TERM, self._cases(Event.LOST_ERROR_TERM), lambda _, rows: rows)
        # Any sum that cancels loses digits when it is unfused, as it does in the source.
        if self._is_given or (is_typed and not kernel.only_unfuses):
            self._note_lost_digits()
        self._note_slight(Event.SIGN_FLIP)
        self._note_slight(Event.LOST_ZERO)

    def _cases(self, event: Event) -> dict[Output, Array]:
        """Returns, for each output, the rows that show the event."""
        if event is Event.JUMP:
            return self._comparer.jumps.rows_by_output(self._samples, self._results)
        floats = (output for output in self._changed if output.before.is_float)
        if event is Event.LOST_ERROR_TERM:
            floats = (output for output in floats if output in self._comparer.error_terms)
        return {o: np.flatnonzero(_TESTS[event](o, *self._pair(o))) for o in floats}

    def _pair(self, output: Output) -> tuple[Array, Array]:
        return self._results[output.before], self._results[output.after]

    def _example(self, output: Output, row: int) -> Example:
        before, after = (values[row].item() for values in self._pair(output))
        return Example(self._kernel, output, self._samples.pick([row]), before, after)

    def _offer(self, limit: str, output: Output, scores: Array, rows: Array) -> None:
        extremes = self._comparison.extremes
        if len(rows) and scores.max() > extremes.get(limit, (-np.inf,))[0]:
            extremes[limit] = float(scores.max()), self._example(output, rows[scores.argmax()])

    def _note_sites(self) -> None:
        is_reached = self._comparison.is_reached
        live = set(reached(self._kernel, self._results, len(self._samples)))
        for node, op in self._kernel.sites.items():
            is_reached[op] = is_reached.get(op, False) or node in live

    def _count(self) -> None:
        self._comparison.results += len(self._samples) * len(self._kernel.outputs)
        for output in self._changed:
            before, after = self._pair(output)
            is_same = (before == after) & (np.signbit(before) == np.signbit(after))
            rows = np.flatnonzero(~is_same & ~(np.isnan(before) & np.isnan(after)))
            self._comparison.changed += len(rows)
            self._offer("change", output, np.zeros(len(rows)), rows)

    def _measure_errors(self) -> None:
        """Measures each side's errors in ulps, for all float outputs but destroyed error terms.

        An error term's true value is 0, so destroying it would count as a gain.
        """
        floats = (output for output in self._kernel.outputs if output.before.is_float)
        if not (outputs := [each for each in floats if each not in self._comparer.error_terms]):
            return
        cost = 2 * cost_of(self._kernel.original_nodes, Precise(PRECISIONS[0])) + 1
        cost += _COST_OF_TRUTH * len(outputs) + len(self._kernel.inputs)
        affordable = int(_SHARE_FOR_ERRORS * self._comparer.allowance / cost)
        rows = np.arange(min(len(self._samples), max(affordable, _MIN_REFERENCE_ROWS)))
        spend(len(outputs) * (_COST_OF_OUTPUT + _COST_OF_TRUTH * len(rows)))
        befores, retries = [each.before for each in outputs], affordable // _COST_OF_MORE_DIGITS + 1
        truths, trusted = true_values(befores, self._samples.pick(rows), retries)
        for output, truth, is_sure in zip(outputs, truths, trusted, strict=True):
            type_ = output.before.type
            assert isinstance(type_, Format)
            errors = np.array([errors_in_ulps(r[rows], truth, type_) for r in self._pair(output)])
            measured = rows[is_sure & ~np.isnan(errors).any(axis=0)]
            before, after = errors = errors[:, measured]
            self._comparison.errors.append(errors)
            self._offer("max-ulp", output, after, measured)
            self._offer("less-accurate", output, np.log2((1 + after) / (1 + before)), measured)

    def _plainest(self, found: Mapping[Output, Array]) -> list[tuple[Output, Array]]:
        """Returns a few of the outputs, each with a few rows, the plainest inputs first."""
        found = {output: rows for output, rows in found.items() if len(rows)}
        if not found:
            return []
        rows = np.unique(np.concatenate(list(found.values())))
        self._oddness[rows] = oddness(self._samples.pick(rows), len(rows))
        ranked = [(o, r[np.argsort(self._oddness[r], kind="stable")]) for o, r in found.items()]
        ranked.sort(key=lambda each: self._oddness[each[1][0]])
        return [(output, rows[:_MAX_ROWS]) for output, rows in ranked[:_MAX_OUTPUTS]]

    @cached_property
    def _oddness(self) -> Array:
        return np.zeros(len(self._samples))

    def _note(
        self, event: Event, found: Mapping[Output, Array], harmful: Callable[[Output, Array], Array]
    ) -> None:
        count, (sure, doubtful) = sum(map(len, found.values())), self._by_doubt(event, found)
        for cases in (sure, doubtful):
            for output, rows in self._plainest(cases):
                bad = harmful(output, rows)
                rows = bad if len(bad) else rows
                rests_on: list[str] = []
                if cases is doubtful:
                    rows, rests_on = self._despite_guesses(event, output, rows)
                example, plainness = self._example(output, rows[0]), self._oddness[rows[0]]
                finding = Finding(example, plainness, len(bad) > 0, rests_on, count)
                self._comparison.note(event, finding)
                count = 0
                if finding.harmful:
                    return

    @cached_property
    def _is_cut(self) -> Array:
        cuts = (self._results[each] != 0 for each in self._kernel.cuts)
        return np.asarray(np.any([np.zeros(len(self._samples), bool), *cuts], axis=0))

    def _by_doubt(
        self, event: Event, found: Mapping[Output, Array]
    ) -> tuple[Mapping[Output, Array], Mapping[Output, Array]]:
        """Splits the cases into the sure ones, and those that depend on a guess or a cut loop.

        An exact change is always sure: programs that differ for some result of a call are not the
        same, whatever the call really returns.
        """
        if event is Event.EXACT_CHANGE:
            return found, {}
        reach = self._comparer.guesses.reach
        masks = {output: self._is_cut[rows] | reach(output) for output, rows in found.items()}
        sure = {output: found[output][~mask] for output, mask in masks.items()}
        return sure, {output: found[output][mask] for output, mask in masks.items()}

    def _despite_guesses(
        self, event: Event, output: Output, rows: Array
    ) -> tuple[Array, list[str]]:
        """Returns the rows that show the event whatever is guessed, and an empty list.

        If there are none, it returns the doubtful rows, and the guesses that they rest on.
        """
        guesses, whole = self._comparer.guesses, rows[~self._is_cut[rows]]
        if not len(whole):
            return rows, [CUT_LOOP]
        if not guesses.sizes:
            values = guesses.redrawn(self._samples.pick(whole), len(whole))
            alone = self._comparer.for_output(output)
            again = _Batch(alone, Samples(values, self._samples.origin))._cases(event)
            times = np.bincount(again.get(output, whole[:0]) // REDRAWS, minlength=len(whole))
            if (times == REDRAWS).any():
                return whole[times == REDRAWS], []
        return whole, guesses.behind(output)

    def _far_from_overflow(self, output: Output, rows: Array) -> Array:
        far: Array = rows[~at_edge_of_overflow([output.before], self._samples.pick(rows))]
        return far

    def _note_lost_digits(self) -> None:
        found = self._cases(Event.LOST_DIGITS)
        cost = cost_of(self._kernel.original_nodes, Precise(PRECISIONS[1])) + _COST_OF_TRUTH
        most = int(_SHARE_FOR_DIGITS * self._comparer.allowance / (2 * _MAX_OUTPUTS * cost))
        # The user's one point is cheap, so all of its results are looked into.
        cases = found.items() if self._is_given else self._plainest(found)
        lost = {output: self._robbed(output, rows, most) for output, rows in cases if len(rows)}
        self._note(Event.LOST_DIGITS, lost, lambda _, rows: rows)

    def _robbed(self, output: Output, rows: Array, most: int) -> Array:
        """Returns the rows in which the original was right, and no jump explains the loss."""
        samples, rows = self._samples, rows[: max(most, _MIN_REFERENCE_ROWS)]
        steady = self._comparer.jumps.without_jumps(output, samples, self._results, rows)
        rows = rows[accuracy.differs_in_half(output, self._results[output.before][rows], steady)]
        if len(rows):
            rows = rows[accuracy.is_right(output.before, samples.pick(rows))]
        if len(rows) and not self._is_given:
            rows = rows[: most // accuracy.NEIGHBOURS + 1]
            rows = rows[accuracy.is_right_nearby(output.before, samples.pick(rows))]
        return rows

    def _note_slight(self, event: Event) -> None:
        """Notes a sign flip or a lost zero, by default only where the original was right.

        Any sum that cancels shows both, so most cases are noise.
        """
        tells_all = self._is_given or event in self._comparer.watched
        found = self._cases(event) if tells_all or self._samples.origin is Origin.PLAIN else {}
        if not tells_all:
            found = {o: rows[self._was_right(o, rows)] for o, rows in self._plainest(found)}
        self._note(event, found, lambda output, rows: rows[:0])

    def _was_right(self, output: Output, rows: Array) -> Array:
        """Whether, in each row, the original has the true sign or all inputs are whole.

        At whole numbers, any rounding is the program's own doing, so those rows count too.
        """
        inputs, before = self._samples.pick(rows), self._results[output.before][rows]
        (truth,), (is_sure,) = true_values([output.before], inputs)
        is_whole = np.all([np.ones(len(rows)), *(c == np.rint(c) for c in inputs.values())], axis=0)
        is_right = is_sure & (np.sign(truth.astype(np.float64)) == np.sign(before))
        return np.asarray(is_right | is_whole)


def _has_flipped(_: Output, before: Array, after: Array) -> Array:
    flipped = (np.signbit(before) != np.signbit(after)) & ((before == 0) == (after == 0))
    both: Array = flipped & np.isfinite(before) & np.isfinite(after)
    return both


_TESTS: dict[Event, Callable[[Output, Array, Array], Array]] = {
    Event.NEW_NAN: lambda _, old, new: np.isfinite(old) & np.isnan(new),
    Event.NEW_INF: lambda _, old, new: np.isfinite(old) & np.isinf(new),
    Event.LOST_ERROR_TERM: accuracy.is_broken,
    Event.LOST_DIGITS: accuracy.differs_in_half,
    Event.SIGN_FLIP: _has_flipped,
    Event.LOST_ZERO: lambda _, old, new: (old == 0) & (new != 0) & np.isfinite(new),
}
