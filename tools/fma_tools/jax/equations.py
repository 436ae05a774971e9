"""Rewriting every equation of a jaxpr, also those inside loops, conditions and calls."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, TypeAlias

from jax.extend import source_info_util
from jax.extend.core import Jaxpr, JaxprEqn

from fma_tools.text.source import Position

Rewrite: TypeAlias = Callable[[int, JaxprEqn, JaxprEqn], list[JaxprEqn]]
"""Takes an equation's number, the equation, and the same with its inner jaxprs rewritten."""

_PLACE = re.compile(r"(.*?):(\d+)(?::(\d+))? \(.*\)")
# JAX builds a scatter's combiner anew when it transforms the scatter, so a change there is lost.
_COMBINER = "update_jaxpr"


def rewritten(jaxpr: Any, rewrite: Rewrite) -> Any:
    """Rewrite a jaxpr, or each jaxpr in a tuple.

    Each walk numbers the equations alike. What does not change stays the same object.
    """
    numbers = count()

    def visit(old: JaxprEqn) -> list[JaxprEqn]:
        return rewrite(next(numbers), old, _with_inner(old, visit))

    return _in(jaxpr, visit)


def numbered(jaxpr: Any) -> Iterator[tuple[int, JaxprEqn]]:
    """Each equation, with the number that `rewritten` gives it."""
    found: dict[int, JaxprEqn] = {}
    rewritten(jaxpr, lambda number, old, _: [found.setdefault(number, old)])
    return iter(found.items())


def place_of(equation: JaxprEqn) -> Position | None:
    """The place in the user's Python code that made the equation."""
    if found := _PLACE.fullmatch(source_info_util.summarize(equation.source_info)):
        return Position(found[1], int(found[2]), int(found[3] or 0))
    return None


def with_places(jaxpr: Any) -> Any:
    """The equations inside one of JAX's own functions get the place of the call to it."""

    def under(caller: JaxprEqn | None) -> Callable[[JaxprEqn], list[JaxprEqn]]:
        def visit(equation: JaxprEqn) -> list[JaxprEqn]:
            if caller and not place_of(equation):
                source = equation.source_info.replace(traceback=caller.source_info.traceback)
                equation = equation.replace(source_info=source)
            return [_with_inner(equation, under(equation))]

        return visit

    return _in(jaxpr, under(None))


def _in(value: Any, visit: Callable[[JaxprEqn], list[JaxprEqn]]) -> Any:
    if isinstance(value, Jaxpr):
        equations = [new for old in value.eqns for new in visit(old)]
        return value if _are_same(equations, value.eqns) else value.replace(eqns=equations)
    # In JAX 0.10, a closed jaxpr is a wrapper with a class of its own.
    if isinstance(getattr(value, "jaxpr", None), Jaxpr) and hasattr(value, "consts"):
        inner = _in(value.jaxpr, visit)
        return value if inner is value.jaxpr else value.replace(jaxpr=inner)
    if isinstance(value, tuple):
        parts = [_in(each, visit) for each in value]
        return value if _are_same(parts, value) else getattr(value, "_make", tuple)(parts)
    return value


def _with_inner(old: JaxprEqn, visit: Callable[[JaxprEqn], list[JaxprEqn]]) -> JaxprEqn:
    params = {k: v if k == _COMBINER else _in(v, visit) for k, v in old.params.items()}
    return old if _are_same(params.values(), old.params.values()) else old.replace(params=params)


def _are_same(first: Any, second: Any) -> bool:
    return list(map(id, first)) == list(map(id, second))
