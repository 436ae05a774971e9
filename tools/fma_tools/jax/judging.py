"""Turning what the real XLA does into findings, and holding the search's findings to it."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from fma_tools.check.numerics.findings import Event
from fma_tools.check.records import Record
from fma_tools.jax.barrier import sums_in
from fma_tools.jax.equations import numbered, place_of
from fma_tools.jax.inputs import Inputs, subscript, with_like_points
from fma_tools.jax.real_runs import Arrays, Change, RealRuns
from fma_tools.keep.format import entry_for
from fma_tools.keep.lists import Place

ADVICE = "use protect(), and if that leaves the site, put the entry in a file for its keep option"

_OPS = {"add": "add", "add_any": "add", "sub": "subtract", "reduce_sum": "reduce"}
_OPS |= dict.fromkeys(("scatter-add", "scatter-sub"), "scatter")
_NOT_FINITE = (Event.NEW_NAN, Event.NEW_INF)


@dataclass(frozen=True)
class Judge:
    """Each finding's `under_jit` says whether it happened here, or is None if that is open."""

    runs: RealRuns
    inputs: Inputs

    def at_given_arguments(self) -> Record:
        given, found = self.inputs.given, dict[str, Record]()
        if any(isinstance(each, jax.ShapeDtypeStruct) for each in given):
            return found
        for change in self.runs.changes(given):
            if change.event and change.event not in found:
                found[change.event.value] = self._harm(change, given, self.inputs.shown_as_given())
        return found

    def unevaluated_sums(self) -> Counter[str]:
        """The sums that the search cannot evaluate, also those inside the functions it calls."""
        names = map(_op_name, sums_in(self.runs.closed).values())
        return Counter(name for name in names if name.endswith(("scatter", "reduce_window")))

    def judged(self, event: str, finding: Record, *, has_cut_loops: bool) -> Record:
        """A finding of the search, after a run at its inputs."""
        own = self.inputs.own(finding["example"]["inputs"])
        has_guesses = finding["rests_on"] or own != finding["example"]["inputs"]
        finding = finding | {"example": finding["example"] | {"inputs": own}, "under_jit": None}
        if not finding["harm"] and not finding["possible"]:
            return finding
        unsettled = finding | {"harm": False, "possible": True}
        # A `while_loop` may never end at inputs at which the search did not see it end.
        has_while = any(each.primitive.name == "while" for _, each in numbered(self.runs.closed))
        if has_while and has_cut_loops:
            return unsettled
        point, is_changed = self.inputs.arguments_at(own), False
        for arguments in [point] if has_while else with_like_points(point):
            for change in self.runs.changes(arguments):
                is_changed = True
                if change.event == event or event not in _NOT_FINITE:
                    harm = self._harm(change, arguments, self.inputs.shown(arguments, list(own)))
                    if not harm["blame"] and change.event != event:
                        return unsettled
                    return finding | harm | {"count": finding["count"]}
        # If XLA fuses here with another outcome, other inputs may well show the harm.
        if is_changed or has_guesses:
            return unsettled
        return finding | {"harm": False, "possible": False, "under_jit": False}

    def _harm(self, change: Change, arguments: Arrays, inputs: dict[str, str]) -> Record:
        index = tuple(np.argwhere(change.where)[0])
        result = f"(result {change.result})" if self.runs.closed.out_avals[1:] else "(result)"
        values = {"before": str(change.before[index]), "after": str(change.after[index])}
        return {
            "count": int(change.where.sum()),
            "harm": True,
            "possible": False,
            "rests_on": [],
            "under_jit": True,
            "example": {"inputs": inputs, "output": result + subscript(index), **values},
            "blame": _blame(self.runs.culprit(arguments, change)),
        }


def _op_name(equation: Any) -> str:
    return "stablehlo." + _OPS.get(equation.primitive.name, "reduce_window")


def _blame(equation: Any) -> Record | None:
    if equation is None or (place := place_of(equation)) is None:
        return None
    path = os.path.realpath(place.file) if os.path.exists(place.file) else place.file
    return {
        "op": _op_name(equation),
        **place._asdict(),
        "origin": None,
        "source": None,
        "keep": entry_for(Place(path, place.line, place.column), "."),
        "opt_out": ADVICE,
    }
