"""Random inputs: ordinary ones, on which error is measured, and hard ones, to find harm."""

import math
from collections.abc import Container, Mapping

import numpy as np

from fma_tools.check.numerics.arithmetic import Rounded
from fma_tools.check.numerics.evaluate import evaluate
from fma_tools.check.numerics.formats import FORMATS, Array, Format
from fma_tools.check.numerics.graph import INPUT, Node
from fma_tools.check.numerics.integers import wrap
from fma_tools.check.numerics.kernel import Kernel
from fma_tools.check.numerics.samples import Bounds, Origin, Samples, is_within

_ORDINARY, _LARGE, _EQUAL, _NEAR, _SIMPLE, _CANCELLING, _EXTREME = range(7)
_HARD_MIX = np.array([_LARGE, _EQUAL, _EQUAL, _NEAR, _SIMPLE, _EXTREME, _CANCELLING, _CANCELLING])
_USUAL_INTEGERS = (-4, 100)
_SIMPLE_VALUES = (0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 6.0, 0.5, 0.1, 10.0)
_MAX_CANCELLATIONS = 64


def ordinary(
    kernel: Kernel, count: int, rng: np.random.Generator, bounds: Mapping[Node, Bounds]
) -> Samples:
    draw = _Draw(rng, np.full(count, _ORDINARY), kernel)
    return Samples({n: draw.any(n, bounds.get(n)) for n in kernel.inputs}, Origin.ORDINARY)


def hard(
    kernel: Kernel, count: int, rng: np.random.Generator, bounds: Mapping[Node, Bounds]
) -> Samples:
    draw = _Draw(rng, _HARD_MIX[np.arange(count) % len(_HARD_MIX)], kernel)
    usual = {node: draw.any(node, bounds.get(node)) for node in kernel.inputs}
    values = {
        node: draw.hardened(column, node.type) if isinstance(node.type, Format) else column
        for node, column in usual.items()
    }

    def keep_in_range() -> None:
        for node, column in values.items():
            values[node] = np.where(is_within(column, bounds.get(node)), column, usual[node])

    keep_in_range()
    _make_sums_cancel(kernel, values, draw)
    keep_in_range()
    return Samples(values, Origin.HARD)


def not_finite(
    finite: Samples, count: int, rng: np.random.Generator, ranged: Container[Node]
) -> Samples:
    """Returns some rows of `finite`, with a NaN or an infinity in about one input of each."""
    values = finite.pick(rng.integers(len(finite), size=count))
    free = [node for node in values if node.is_float and node not in ranged]
    for node in free:
        special = rng.choice([np.nan, np.inf, -np.inf], count)
        values[node] = np.where(rng.random(count) < 1.5 / (len(free) + 1), special, values[node])
    return Samples(values, Origin.NOT_FINITE)


class _Draw:
    """The choices that all inputs of one sample share."""

    def __init__(self, rng: np.random.Generator, kinds: Array, kernel: Kernel) -> None:
        self.rng, self.kinds = rng, kinds
        self.count = count = len(kinds)
        formats = [node.type for node in kernel.inputs if isinstance(node.type, Format)]
        narrowest = min(formats, key=lambda each: each.max_exponent, default=FORMATS["f64"])
        # Binary orders of magnitude on each side of 1. Products of the large ones stay finite.
        usual = np.minimum(rng.choice([1, 4, 10], count), narrowest.max_exponent // 4)
        large = min(narrowest.max_exponent // 3, 64)
        is_large = (self.kinds == _LARGE) | ((self.kinds != _ORDINARY) & (rng.random(count) < 0.4))
        self._spread = np.where(is_large, large, usual)
        self._all_positive = rng.random(count) < 0.4
        self._pool = [self._magnitudes() for _ in range(2)]
        # Of many inputs, as in a variance, chance would never make all equal.
        self._all_equal = self._all_positive & (np.arange(count) % 3 == 0)

    def _magnitudes(self) -> Array:
        return np.exp2(self.rng.uniform(-1, 1, self.count) * self._spread)

    def _signed(self, magnitudes: Array) -> Array:
        return (
            np.where(self._all_positive | (self.rng.random(self.count) < 0.5), 1, -1) * magnitudes
        )

    def any(self, node: Node, bounds: Bounds | None) -> Array:
        if not isinstance(node.type, Format):
            low, high = bounds or _USUAL_INTEGERS
            whole = self.rng.integers(math.ceil(low), math.floor(high), self.count, endpoint=True)
            return wrap(whole, node.type)
        if bounds is None:
            return node.type.round(self._signed(self._magnitudes()))
        is_open = bounds[1] == np.inf
        return node.type.round(self._magnitudes()) if is_open else self._within(*bounds, node.type)

    def _within(self, low: float, high: float, type_: Format) -> Array:
        """Draws uniformly from a range. In a range of one sign, half the draws are log-uniform."""
        share = self.rng.random(self.count)
        values = low * (1 - share) + high * share
        if low > 0 or high < 0:
            spread = np.sign(low) * abs(low) ** (1 - share) * abs(high) ** share
            values = np.where(self.rng.random(self.count) < 0.5, values, spread)
        values = type_.round(np.clip(values, -type_.largest, type_.largest))
        # Other inputs with this range draw from the same two, so that some are equal.
        self._pool = [np.where((p >= low) & (p <= high), p, values) for p in self._pool]
        return values

    def hardened(self, plain: Array, type_: Format) -> Array:
        rng, count = self.rng, self.count
        shared = type_.round(np.where(self._all_equal | (rng.random(count) < 0.5), *self._pool))
        exponents = rng.uniform(type_.min_exponent, type_.max_exponent - 1, count)
        hard = {
            _EQUAL: self._signed(shared),
            _NEAR: shared + rng.integers(-2, 3, count) * type_.ulp(shared),
            _SIMPLE: self._signed(rng.choice(_SIMPLE_VALUES, count)),
            _EXTREME: np.where(rng.random(count) < 0.3, plain, self._signed(np.exp2(exponents))),
        }
        return type_.round(
            np.select([self.kinds == kind for kind in hard], [*hard.values()], plain)
        )


def _cancellations(kernel: Kernel) -> list[tuple[Node, tuple[Node, ...], Node | None, int]]:
    """Returns each way for an input to make a sum 0, as `(input, rest, factor, sign)`.

    The sum is 0 where `input * factor` equals `sign` times the product of `rest`.
    """
    found: list[tuple[Node, tuple[Node, ...], Node | None, int]] = []
    for node in kernel.original_nodes:
        if node.kind == "fma":
            sides = [(node.operands[2], node.operands[:2])]
        elif node.kind in ("addf", "subf"):
            sides = [(node.operands[0], node.operands[1:]), (node.operands[1], node.operands[:1])]
        else:
            continue
        for term, rest in sides:
            sign = 1 if node.kind == "subf" else -1
            if term.kind == "negf":
                term, sign = term.operands[0], -sign
            if term.kind == INPUT:
                found.append((term, rest, None, sign))
            elif term.kind == "mulf":
                pairs = (term.operands, term.operands[::-1])
                found += ((x, rest, factor, sign) for x, factor in pairs if x.kind == INPUT)
    return found


def _make_sums_cancel(kernel: Kernel, values: dict[Node, Array], draw: _Draw) -> None:
    options = _cancellations(kernel)
    rows = np.flatnonzero(draw.kinds == _CANCELLING)
    if not options or not len(rows):
        return
    options = [options[i] for i in draw.rng.permutation(len(options))[:_MAX_CANCELLATIONS]]
    needed = list(
        {node: None for _, rest, factor, _ in options for node in (*rest, factor) if node}
    )
    inputs = {node: column[rows] for node, column in values.items()}
    known = dict(zip(needed, evaluate(needed, inputs, Rounded()), strict=True))
    choice = draw.rng.integers(len(options), size=len(rows))
    for index, (unknown, rest, factor, sign) in enumerate(options):
        assert isinstance(unknown.type, Format)
        target = sign * np.prod([known[node] for node in rest], axis=0)
        solved = unknown.type.round(target / known[factor] if factor else target)
        values[unknown][rows[choice == index]] = solved[choice == index]
