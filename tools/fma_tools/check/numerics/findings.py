"""What a comparison has found, over all of its batches."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.graph import Node
from fma_tools.check.numerics.kernel import Kernel, Output


class Event(StrEnum):
    """The kinds of finding, the gravest first."""

    EXACT_CHANGE = "exact-change"
    NEW_NAN = "new-nan"
    NEW_INF = "new-inf"
    JUMP = "jump"
    LOST_ERROR_TERM = "lost-error-term"
    LOST_DIGITS = "lost-digits"
    SIGN_FLIP = "sign-flip"
    LOST_ZERO = "lost-zero"


class Example(NamedTuple):
    """One result, before and after, with the inputs that gave it."""

    kernel: Kernel
    output: Output
    sample: dict[Node, Array]
    """The value of each input, as a column with one row."""
    before: float
    after: float


@dataclass
class Finding:
    """How often an event was seen, with its best example."""

    example: Example
    oddness: float
    is_grave: bool
    rests_on: Sequence[str]
    """The guesses without which the example might not come about."""
    count: int = 0
    has_sure_case: bool = False

    @property
    def harmful(self) -> bool:
        return self.is_grave and not self.rests_on


@dataclass
class Comparison:
    """What the batches of one function have shown.

    It counts a result for each output and sample.
    """

    results: int = 0
    changed: int = 0
    errors: list[Array] = field(default_factory=list)
    """The errors in ulps. Each array has a row for before and a row for after."""
    findings: dict[Event, Finding] = field(default_factory=dict)
    values: list[Example] = field(default_factory=list)
    """Every output at the inputs that the user gave."""
    extremes: dict[str, tuple[float, Example]] = field(default_factory=dict)
    """For each limit that a user may set, the result that passes it furthest, with its score."""
    is_reached: dict[Operation, bool] = field(default_factory=dict)
    """For each site of a search, whether any input has taken the branches that lead to it."""

    @property
    def harmful(self) -> bool:
        return any(finding.harmful for finding in self.findings.values())

    def all_errors(self) -> Array:
        return np.concatenate([np.empty((2, 0)), *self.errors], axis=1)

    def note(self, event: Event, found: Finding) -> None:
        """Adds a finding. A grave example is preferred, then a sure one, and then the plainest."""
        known = self.findings.get(event, replace(found, count=0))
        best = min(known, found, key=lambda e: (not e.is_grave, bool(e.rests_on), e.oddness))
        self.findings[event] = replace(
            best,
            count=known.count + found.count,
            has_sure_case=known.has_sure_case or not found.rests_on,
        )
