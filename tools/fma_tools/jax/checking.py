"""`check`: `fma-check` on a Python function, with the real XLA as the judge."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from fma_tools.check.command import report_of, status_of
from fma_tools.check.files import check_source
from fma_tools.check.options import parse_arguments
from fma_tools.check.records import Record
from fma_tools.check.text import as_text, described
from fma_tools.check.verdicts import BUDGET
from fma_tools.jax.inputs import Inputs
from fma_tools.jax.judging import ADVICE, Judge
from fma_tools.jax.real_runs import RealRuns
from fma_tools.jax.tracing import generic_form
from fma_tools.text.printable import printable
from fma_tools.text.source import Source

_HARMLESS = ("unchanged", "changed")
_GAPS = ("unevaluated", "lost_in", "loops_cut_at", "ops_not_reached", "sites_not_reached")


@dataclass(frozen=True)
class CheckReport:
    """What fusion can do to a function. Print it."""

    json: Mapping[str, Any]
    """As `fma-check --json` gives it. Each finding also has `under_jit`."""

    @property
    def ok(self) -> bool:
        """Whether all was checked, and no harm was found."""
        is_clear = all(kernel["status"] in _HARMLESS for kernel in self.json["kernels"])
        return is_clear and status_of(dict(self.json)) == 0

    def __str__(self) -> str:
        notes = "\n".join(line for kernel in self.json["kernels"] for line in _notes(kernel))
        return "\n\n".join(filter(None, (as_text(dict(self.json)), notes)))


def check(
    function: Callable[..., Any], /, *args: Any, budget: int = BUDGET, **kwargs: Any
) -> CheckReport:
    """Run the function with and without `jit`, and search for other inputs that fusion harms.

    Arrays and floats are searched over. Any other argument stays as it is given. `budget` limits
    the search, in millions of steps.
    """
    if not isinstance(budget, int) or budget < 1:
        raise ValueError(f"budget must be a positive integer, not {budget!r}")
    leaves, tree = jax.tree.flatten_with_path((args, kwargs))
    searched = {at: leaf for at, (_, leaf) in enumerate(leaves) if _is_searched(leaf)}

    def main(*arrays: Any) -> Any:
        given = dict(zip(searched, arrays, strict=True))
        filled = (given.get(at, leaf) for at, (_, leaf) in enumerate(leaves))
        positional, named = jax.tree.unflatten(tree, filled)
        return jax.tree.leaves(function(*positional, **named))

    inputs = Inputs([_name_of(leaves[at][0], function) for at in searched], [*searched.values()])
    runs = RealRuns(main, inputs.given)
    judge = Judge(runs, inputs)
    seen = judge.at_given_arguments()
    name = getattr(function, "__name__", "function")
    options = parse_arguments([f"<{name}>", "--function=main", f"--budget={budget}"])
    source = Source(f"<{name}>", generic_form(runs.jitted, *inputs.given))
    result = check_source(source, options, inputs.names)
    if result.error:
        raise ValueError(result.error)
    for kernel in result.records:
        _put_in_python_terms(kernel, name, function)
        _settle(kernel, seen, judge)
    return CheckReport(report_of(options, [result]))


def _settle(kernel: Record, seen: Record, judge: Judge) -> None:
    """What was seen at the given arguments takes the place of the search's finding of its kind."""
    kernel["findings"] = seen | {
        event: judge.judged(event, finding, has_cut_loops=bool(kernel["loops_cut_at"]))
        for event, finding in kernel["findings"].items()
        if event not in seen
    }
    kernel["unevaluated"] |= judge.unevaluated_sums()
    is_dismissed = any(finding["under_jit"] is False for finding in kernel["findings"].values())
    if any(finding["harm"] for finding in kernel["findings"].values()):
        kernel["status"] = "harm"
    elif kernel["problem"]:
        kernel["status"] = "not-checked"
    elif any(map(kernel.get, _GAPS)) or any(f["possible"] for f in kernel["findings"].values()):
        kernel["status"] = "unsure"
    elif kernel["status"] == "harm" or is_dismissed:
        kernel["status"] = "changed"


def _put_in_python_terms(kernel: Record, name: str, function: Callable[..., Any]) -> None:
    kernel |= {"function": name, "name": name, "source": None}
    if code := getattr(inspect.unwrap(function), "__code__", None):
        kernel |= {"file": code.co_filename, "line": code.co_firstlineno, "column": 1}
    if kernel["problem"]:
        kernel["problem"] = kernel["problem"].replace(
            "raise --budget", "give check a larger budget"
        )
    for finding in kernel["findings"].values():
        blame, finding["blame"] = finding["blame"], None
        if blame and (place := re.fullmatch(r"(.*):(\d+):(\d+)", blame["origin"] or "")):
            finding["blame"] = blame | {
                "file": place[1],
                "line": int(place[2]),
                "column": int(place[3]),
                "origin": None,
                "source": None,
                "opt_out": ADVICE,
            }


def _notes(kernel: Record) -> Iterator[str]:
    for event, finding in kernel["findings"].items():
        if finding["under_jit"] is False:
            what = described(event, finding | {"harm": True})
            yield printable(f"Another back end's danger, which XLA does not show here: {what}")
        elif finding["possible"]:
            yield printable(
                f"Not confirmed under jit, and not ruled out: {described(event, finding)}"
            )
        elif finding["harm"] and not finding["blame"]:
            yield "No barrier mends a finding without a line, so its cause may not be fusion."
    if kernel["status"] not in ("harm", *_HARMLESS):
        yield "No harm was seen, but not everything was checked, so the report is not ok."


def _is_searched(leaf: object) -> bool:
    return isinstance(leaf, float | np.floating | np.ndarray | jax.Array | jax.ShapeDtypeStruct)


def _name_of(path: tuple[Any, ...], function: Callable[..., Any]) -> str:
    """As `params.w` for a leaf in the dictionary that is the parameter `params`."""
    is_named, first, *inner = (jax.tree_util.keystr((key,), simple=True) for key in path)
    parameters = inspect.signature(function).parameters.values()
    positional = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
    if is_named == "0":
        first = positional[int(first)] if int(first) < len(positional) else f"arg{first}"
    return ".".join([first, *inner])
