"""Running a function at exactly the inputs that the user gives."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from fma_tools.check.numerics import integers
from fma_tools.check.numerics.arithmetic import Rounded
from fma_tools.check.numerics.evaluate import evaluate
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.graph import Node
from fma_tools.check.numerics.kernel import Input, family_of
from fma_tools.check.numerics.samples import BadValue
from fma_tools.check.symbolic.pairing import Pairing
from fma_tools.check.symbolic.world import Sizes
from fma_tools.check.verdicts import SIZES, FunctionCheck

Point: TypeAlias = Sequence[tuple[str | None, float]]

_UNGIVEN_ELEMENT = 1.0
_LONGER = (1, 8, 64)


def run_points(check: FunctionCheck, points: Sequence[Point]) -> None:
    verdict, first = check.verdict, check.pair(check.sizes(SIZES[-1]))
    arguments = list(first.sides[0].world.arguments)
    for given in filter(None, (_named(point, arguments, first) for point in points)):
        verdict.takes_points = True
        _run_point(check, given)
    if verdict.changed and not verdict.takes_points:
        verdict.problem = "--at does not give its inputs; choose functions with --function"


def _run_point(check: FunctionCheck, given: dict[str, float]) -> None:
    """Runs one point, with more and more iterations until each loop has ended by itself."""
    for iterations in (check.iterations * factor for factor in _LONGER):
        check.verdict.iterations = None
        sizes = Sizes(SIZES[-1], _from(given), are_given=True)
        if (pairing := check.pair_whole(sizes, iterations)) is None:
            pairing = check.pair(sizes)
            check.verdict.problem = "partly checked: its loops are too long to run to their ends"
        world = pairing.sides[0].world
        point = _values(given, (world.inputs | pairing.kernel.inputs).items())
        if not np.any(evaluate(pairing.kernel.cuts, point, Rounded())):
            check.search.at(pairing.kernel, point, check.verdict.comparison, given)
            return
    check.verdict.problem = "a loop has not ended at these inputs; raise --iterations"


def _named(point: Point, arguments: list[str], pairing: Pairing) -> dict[str, float]:
    """Returns the point's values by input name, or nothing if it lacks a scalar argument."""
    others = [each.name for each in pairing.kernel.inputs.values() if not each.is_argument]
    if point[0][0] is None:
        names = arguments if len(point) == len(arguments) else arguments + others
        values = [value for _, value in point]
        return dict(zip(names, values, strict=True)) if len(names) == len(values) else {}
    given = {name or "": value for name, value in point}
    families = {family_of(name) for name in (*arguments, *others)}
    is_meant = any(family_of(name) in families for name in given)
    return given if is_meant and given.keys() >= set(arguments) else {}


def _whole(name: str, number: float) -> int:
    if not math.isfinite(number) or number != int(number):
        raise BadValue(f"input '{name}' is an integer, which cannot hold {number:g}")
    return int(number)


def _number(given: dict[str, float], name: str, default: float) -> float:
    """Returns the value that was given for an input, or for the whole array that it is in."""
    return given.get(name, given.get(family_of(name), default))


def _from(given: dict[str, float]) -> Callable[[str, int], int]:
    return lambda name, number: _whole(name, _number(given, name, number))


def _values(given: dict[str, float], inputs: Iterable[tuple[Node, Input]]) -> dict[Node, Array]:
    found = {}
    for node, each in inputs:
        number = _number(given, each.name, _UNGIVEN_ELEMENT)
        if isinstance(node.type, Format):
            found[node] = node.type.round(np.array([number], dtype=np.float64))
        else:
            found[node] = np.array(
                [integers.wrapped(_whole(each.name, number), node.type)], np.int64
            )
    return found
