"""`check`: `fma-check` on a Python function."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from fma_tools.check.command import report_of, status_of
from fma_tools.check.files import check_source
from fma_tools.check.options import parse_arguments
from fma_tools.check.text import as_text
from fma_tools.jax.tracing import generic_form
from fma_tools.text.source import Source

_ADVICE = "use protect(), and if that leaves the site, put the entry in a file for its keep option"


@dataclass(frozen=True)
class CheckReport:
    """What fusion can do to a function. Print it."""

    json: Mapping[str, Any]
    """As `fma-check --json` gives it."""

    @property
    def ok(self) -> bool:
        """Whether all was checked, and no harm was found."""
        return status_of(dict(self.json)) == 0

    def __str__(self) -> str:
        return as_text(dict(self.json))


def check(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> CheckReport:
    """Search for inputs, of these arguments' shapes and types, at which XLA's fusion does harm.

    Arrays and floats are searched over. Any other argument stays as it is given.
    """
    leaves, tree = jax.tree.flatten_with_path((args, kwargs))
    searched = {at: leaf for at, (_, leaf) in enumerate(leaves) if _is_searched(leaf)}

    def main(*arrays: Any) -> Any:
        given = dict(zip(searched, arrays, strict=True))
        filled = (given.get(at, leaf) for at, (_, leaf) in enumerate(leaves))
        positional, named = jax.tree.unflatten(tree, filled)
        return function(*positional, **named)

    text = generic_form(jax.jit(main, keep_unused=True), *searched.values())
    name = getattr(function, "__name__", "function")
    names = [_name_of(leaves[at][0], function) for at in searched]
    options = parse_arguments([f"<{name}>", "--function=main"])
    result = check_source(Source(f"<{name}>", text), options, names)
    if result.error:
        raise ValueError(result.error)
    code = getattr(inspect.unwrap(function), "__code__", None)
    for kernel in result.records:
        kernel["function"] = kernel["name"] = name
        kernel["source"] = None
        kernel |= (
            {"file": code.co_filename, "line": code.co_firstlineno, "column": 1} if code else {}
        )
        for blame in filter(None, (each["blame"] for each in kernel["findings"].values())):
            blame["opt_out"] = _ADVICE
            if place := re.fullmatch(r"(.*):(\d+):(\d+)", blame["origin"] or ""):
                blame |= {
                    "file": place[1],
                    "line": int(place[2]),
                    "column": int(place[3]),
                    "origin": None,
                    "source": None,
                }
    return CheckReport(report_of(options, [result]))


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
