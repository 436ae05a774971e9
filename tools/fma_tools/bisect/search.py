"""Finding a set of sites whose unfusing mends a test, and from which none can be dropped.

The caller has seen the test fail with no site kept unfused, and pass with all. A binary search
finds the shortest prefix of the sites that mends it, whose last site is thus needed. That site is
held, and the search goes on among those before it, until the held ones mend the test alone.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Suspect = TypeVar("Suspect", bound=Hashable)

# To catch a flaky test, each answer that the result rests on is asked again this often.
_REPEATS, _REPEATS_FOR_ONE_SITE = 2, 3


class Flaky(Exception):
    """The same sites were kept twice, and the test gave two answers."""


class NoCulprits(Exception):
    """Keeping all the sites does not mend the test."""


class TooMany(Exception):
    """More sites are needed than the limit. Those found and the suspects still mend the test."""


class Bisection(Generic[Suspect]):
    """The search's state, which is worth showing if it is interrupted."""

    def __init__(
        self, sites: Sequence[Suspect], passes: Callable[[frozenset[Suspect]], bool]
    ) -> None:
        self._passes = passes
        self._answers: dict[frozenset[Suspect], bool] = {frozenset(): False}
        self.is_confirming = False
        self.found: list[Suspect] = []
        self.suspects = list(sites)
        """Keeping these sites and those in `found` unfused mends the test."""

    def find(self, limit: float = math.inf) -> None:
        while not self._ask(self.found):
            if len(self.found) >= limit:
                raise TooMany
            self._find_next()

    def run(self, limit: float = math.inf) -> list[Suspect]:
        self.find(limit)
        self.suspects, self.is_confirming = [], True
        # Unfusing one site may expose another's fault, so an early find may be needless now.
        while (fewer := next(filter(self._ask, map(self._without, self.found)), None)) is not None:
            self.found = fewer
        for _ in range(_REPEATS if len(self.found) > 1 else _REPEATS_FOR_ONE_SITE):
            for kept in (*map(self._without, self.found), self.found):
                if self._passes(frozenset(kept)) != self._ask(kept):
                    raise Flaky
        return self.found

    def _ask(self, kept: Iterable[Suspect]) -> bool:
        if (key := frozenset(kept)) not in self._answers:
            self._answers[key] = self._passes(key)
        return self._answers[key]

    def _without(self, site: Suspect) -> list[Suspect]:
        return [each for each in self.found if each != site]

    def _find_next(self) -> None:
        failing = 0
        while len(self.suspects) - failing > 1:
            prefix = self.suspects[: (failing + len(self.suspects)) // 2]
            if self._ask(self.found + prefix):
                self.suspects = prefix
            else:
                failing = len(prefix)
        if not self._ask(self.found + self.suspects):
            raise NoCulprits
        self.found.insert(0, self.suspects.pop())
