"""Running a kernel before and after, and counting what changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from fma_dialect.permission import flag_set, flags_of
from fma_tools.numerics import blame
from fma_tools.numerics.arithmetic import Precise, Rounded
from fma_tools.numerics.evaluate import evaluate
from fma_tools.numerics.formats import Array, Format
from fma_tools.numerics.graph import Node, cone
from fma_tools.numerics.inputs import Samples
from fma_tools.numerics.kernels import Kernel, Output
from fma_tools.numerics.reference import (
    PRECISIONS,
    agree,
    at_edge_of_overflow,
    errors_in_ulps,
    true_values,
)

_MAX_CONFIRMATIONS = 32
# Enough to add the tiniest and the hugest product of several f64 factors.
_WHOLE_RANGE_PRECISIONS = (10_240, 20_480)


class Event(StrEnum):
    EXACT_CHANGE = "exact-change"
    NEW_NAN = "new-nan"
    NEW_INF = "new-inf"
    SIGN_FLIP = "sign-flip"
    LOST_ZERO = "lost-zero"


class Example(NamedTuple):
    inputs: dict[str, float]
    output: str
    before: float
    after: float


@dataclass
class Finding:
    example: Example
    count: int = 0
    harmful: bool = False
    culprit: Node | None = None


@dataclass
class Comparison:
    """Counts are of results: one for each output and sample."""

    kernel: Kernel
    results: int = 0
    changed: int = 0
    errors: list[Array] = field(default_factory=list)
    """In ulps. Each has a row for before and a row for after."""
    findings: dict[Event, Finding] = field(default_factory=dict)

    @property
    def harmful(self) -> bool:
        return any(finding.harmful for finding in self.findings.values())

    def all_errors(self) -> Array:
        return np.concatenate([np.empty((2, 0)), *self.errors], axis=1)


def examples(kernel: Kernel, samples: Samples) -> list[Example]:
    """Every output at every sample."""
    outputs = kernel.outputs
    before = evaluate([output.before for output in outputs], samples.values, Rounded())
    after = evaluate([output.after for output in outputs], samples.values, Rounded())
    return [
        _example(kernel, samples, row, output, old, new)
        for row in range(len(samples.ordinary))
        for output, old, new in zip(outputs, before, after, strict=True)
    ]


def _example(
    kernel: Kernel, samples: Samples, row: int, output: Output, before: Array, after: Array
) -> Example:
    inputs = {name: samples.values[node][row].item() for node, name in kernel.inputs.items()}
    return Example(inputs, output.name, before[row].item(), after[row].item())


def compare(kernel: Kernel, batches: Iterable[Samples], *, signed_zeros: bool) -> Comparison:
    comparison = Comparison(kernel)
    for samples in batches:
        _Batch(comparison, samples, signed_zeros).run()
    return comparison


class _Batch:
    def __init__(self, comparison: Comparison, samples: Samples, signed_zeros: bool) -> None:
        self._comparison, self._samples, self._signed_zeros = comparison, samples, signed_zeros
        self._outputs = comparison.kernel.outputs
        self._roots = [node for output in self._outputs for node in (output.before, output.after)]

    def run(self) -> None:
        samples, comparison = self._samples, self._comparison
        results = evaluate(self._roots, samples.values, Rounded())
        pairs = list(zip(self._outputs, results[::2], results[1::2], strict=True))
        ordinary = np.flatnonzero(samples.ordinary)
        truths, trusted = true_values(self._roots[::2], samples.pick(ordinary))
        for (output, before, after), truth, sure in zip(pairs, truths, trusted, strict=True):
            is_same = (before == after) & (np.signbit(before) == np.signbit(after))
            comparison.results += len(before)
            comparison.changed += int(np.sum(~is_same & ~(np.isnan(before) & np.isnan(after))))
            if isinstance(type_ := output.before.type, Format):
                errors = np.array(
                    [errors_in_ulps(r[ordinary], truth, type_) for r in (before, after)]
                )
                comparison.errors.append(errors[:, sure & ~np.isnan(errors).any(axis=0)])
                self._find_special_values(output, before, after)
        self._find_exact_changes()

    def _note(
        self,
        event: Event,
        count: int,
        row: int,
        output: Output,
        results: list[Array],
        harmful: bool,
    ) -> None:
        """Keeps the first example, or the first harmful one."""
        example = _example(self._comparison.kernel, self._samples, row, output, *results)
        finding = self._comparison.findings.setdefault(event, Finding(example))
        finding.count += count
        if harmful and not finding.harmful:
            exact = event is Event.EXACT_CHANGE
            search = blame.behind_exact_change if exact else blame.behind_non_finite
            finding.example, finding.harmful = example, True
            finding.culprit = search(output, self._samples.pick([row]))

    def _mildest(self, rows: Array) -> Array:
        """Inputs near 1 first, which make the example easiest to follow."""
        sizes = [np.abs(np.frexp(column)[1]) for column in self._samples.pick(rows).values()]
        return rows[np.argsort(np.max([np.zeros(len(rows)), *sizes], axis=0), kind="stable")]

    def _find_special_values(self, output: Output, before: Array, after: Array) -> None:
        was_finite, both_finite = np.isfinite(before), np.isfinite(before) & np.isfinite(after)
        flipped = (np.signbit(before) != np.signbit(after)) & ((before == 0) == (after == 0))
        events = {
            Event.NEW_NAN: was_finite & np.isnan(after),
            Event.NEW_INF: was_finite & np.isinf(after),
            Event.SIGN_FLIP: both_finite & flipped,
            Event.LOST_ZERO: both_finite & (before == 0) & (after != 0),
        }
        for event, mask in events.items():
            if not mask.any():
                continue
            rows = self._mildest(np.flatnonzero(mask))
            harmful = rows[:0]
            if event in (Event.NEW_NAN, Event.NEW_INF):
                harmful = rows[~at_edge_of_overflow([output.before], self._samples.pick(rows))]
            row = harmful[0] if len(harmful) else rows[0]
            self._note(event, len(rows), row, output, [before, after], len(harmful) > 0)

    def _differ(self, before: Array, after: Array, rows: Array) -> Array:
        """A lucky zero or infinity may come out otherwise under fast-math flags, so a true value
        that is not finite counts only for ordinary inputs."""
        old, new = before.astype(np.float64), after.astype(np.float64)
        zero_flipped = (before == 0) & (after == 0) & (np.signbit(old) != np.signbit(new))
        differs: Array = ~agree(before, after) | (zero_flipped & self._signed_zeros)
        return differs & (self._samples.ordinary[rows] | (np.isfinite(old) & np.isfinite(new)))

    def _find_exact_changes(self) -> None:
        samples, rows = self._samples, np.arange(len(self._samples.ordinary))
        rough = evaluate(self._roots, samples.values, Precise(PRECISIONS[0]))
        for output, before, after in zip(self._outputs, rough[::2], rough[1::2], strict=True):
            if output.before is output.after:
                continue
            suspects = self._mildest(rows[self._differ(before, after, rows)])
            is_extreme = samples.extreme[suspects]
            confirmed = self._confirmed(output, suspects[~is_extreme], PRECISIONS[2:])
            if not len(confirmed):
                confirmed = self._confirmed(output, suspects[is_extreme], _WHOLE_RANGE_PRECISIONS)
            if len(confirmed):
                results = evaluate([output.before, output.after], samples.values, Rounded())
                self._note(Event.EXACT_CHANGE, len(confirmed), confirmed[0], output, results, True)

    def _confirmed(self, output: Output, suspects: Array, precisions: Sequence[int]) -> Array:
        """The samples at which each side is the same at two precisions, and they still differ."""
        tried = suspects[:_MAX_CONFIRMATIONS]
        if not len(tried):
            return tried
        pair, inputs = [output.before, output.after], self._samples.pick(tried)
        rougher, finer = (evaluate(pair, inputs, Precise(bits)) for bits in precisions)
        is_sure = agree(rougher[0], finer[0]) & agree(rougher[1], finer[1])
        confirmed: Array = tried[is_sure & self._differ(finer[0], finer[1], tried)]
        return confirmed


def cares_for_signed_zeros(kernel: Kernel) -> bool:
    """Whether no op of the original carries `nsz`."""
    nodes = cone(output.before for output in kernel.outputs)
    return not any(flags_of(node.op) & flag_set("nsz") for node in nodes if node.op)
