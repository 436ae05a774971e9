"""Keeping many searches linear in total, while letting a few go far."""

from fma_passes.analysis.sums import SUM_OPS
from fma_passes.analysis.survey import Survey

_STEPS_PER_SEARCH = 48
_RESERVE_PER_ADD, _RESERVE_PER_SITE = 10, 4
_MIN_RESERVE = 4_000


class Budget:
    """The steps that a guard's searches have left between them."""

    def __init__(self, survey: Survey) -> None:
        # Only adds count, so that code without floats has no say in how far a search goes.
        self._left = _MIN_RESERVE + _RESERVE_PER_ADD * len(survey.of_kind(*SUM_OPS))

    def start_search(self, size: int = 1) -> None:
        self._left = max(self._left, _STEPS_PER_SEARCH + _RESERVE_PER_SITE * size)

    def spend(self, steps: int = 1) -> bool:
        """Charge some steps, and return whether the search may go on."""
        self._left -= steps
        return self._left >= 0
