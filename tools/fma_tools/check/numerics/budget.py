"""How much work one function may take. It is counted, not timed, so that every machine agrees.

A unit is about a microsecond of an ordinary computer.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf

_UNITS_PER_STEP = 16


class OverBudget(Exception):
    """The function has used up its budget."""


class TooLong(Exception):
    """One run has used up its steps. A run with shorter loops may still fit."""


@dataclass
class Balance:
    """The units that are left for the function, and the steps that are left for its current run."""

    units: float = inf
    steps: float = inf


_CURRENT = ContextVar("budget", default=Balance())  # noqa: B039


@contextmanager
def limited(units: float) -> Iterator[Balance]:
    token = _CURRENT.set(Balance(units))
    try:
        yield left()
    finally:
        _CURRENT.reset(token)


def left() -> Balance:
    return _CURRENT.get()


def spend(units: float) -> None:
    budget = _CURRENT.get()
    budget.units -= units
    if budget.units < 0:
        raise OverBudget


def spend_steps(steps: float = 1) -> None:
    """Charges steps to the run and the function. A step is the work of interpreting one op."""
    budget = _CURRENT.get()
    budget.steps -= steps
    spend(steps * _UNITS_PER_STEP)
    if budget.steps < 0:
        raise TooLong


@contextmanager
def if_affordable(share: float = 0.5) -> Iterator[None]:
    """Runs optional work, and gives it up once it has taken `share` of the remaining budget."""
    budget = _CURRENT.get()
    kept = budget.units * (1 - share) if budget.units < inf else 0
    budget.units -= kept
    try:
        with suppress(OverBudget):
            yield
    finally:
        budget.units += kept
