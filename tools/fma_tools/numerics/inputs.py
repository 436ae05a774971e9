"""Seeded inputs: ordinary ones, on which error is measured, and hard ones, to find harm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fma_tools.numerics.arithmetic import Rounded
from fma_tools.numerics.evaluate import each_value
from fma_tools.numerics.formats import FORMATS, Array, Format
from fma_tools.numerics.graph import INPUT, Node, cone
from fma_tools.numerics.integers import wrap
from fma_tools.numerics.kernels import Kernel

Ranges: TypeAlias = Mapping[str | None, tuple[float, float]]
"""By input name. The range under None holds for all other float inputs."""

_ORDINARY, _LARGE, _EQUAL, _NEAR, _SIMPLE, _CANCELLING, _EXTREME = range(7)
_MIX = np.array(
    [_ORDINARY] * 8 + [_LARGE, _EQUAL, _EQUAL, _NEAR, _SIMPLE, _EXTREME] + [_CANCELLING] * 2
)
_SIMPLE_VALUES = (0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 6.0, 0.5, 0.1, 10.0)
_MAX_CANCELLATIONS = 64


@dataclass
class Samples:
    values: dict[Node, Array]
    ordinary: Array
    """Which samples error is measured on."""
    extreme: Array

    def pick(self, indices: Array | Sequence[int]) -> dict[Node, Array]:
        return {node: values[indices] for node, values in self.values.items()}


def exactly(kernel: Kernel, points: Sequence[Sequence[float]]) -> Samples:
    values = {}
    for node, column in zip(kernel.inputs, zip(*points, strict=True), strict=True):
        if isinstance(node.type, Format):
            values[node] = node.type.round(np.array(column, dtype=np.float64))
        else:
            values[node] = wrap(np.nan_to_num(column).astype(np.int64).tolist(), node.type)
    return Samples(values, np.ones(len(points), dtype=bool), np.zeros(len(points), dtype=bool))


def drawn(kernel: Kernel, count: int, seed: Sequence[int], ranges: Ranges) -> Samples:
    formats = [node.type for node in kernel.inputs if isinstance(node.type, Format)]
    narrowest = min(formats, key=lambda each: each.max_exponent, default=FORMATS["f64"])
    draw = _Draw(np.random.default_rng(seed), count if kernel.inputs else 1, narrowest)
    values, plain, limits = {}, {}, {}
    for node, name in kernel.inputs.items():
        bounds = ranges.get(name, ranges.get(name.partition("[")[0]))
        if isinstance(node.type, Format):
            limits[node] = bounds = bounds or ranges.get(None)
            plain[node] = draw.within(*bounds, node.type) if bounds else draw.ordinary(node.type)
            values[node] = draw.hardened(plain[node], node.type)
        else:
            low, high = map(int, bounds or (-4, 100))
            values[node] = wrap(draw.rng.integers(low, high + 1, draw.count).tolist(), node.type)

    def keep_in_range() -> None:
        for node, bounds in limits.items():
            low, high = bounds or (-np.inf, np.inf)
            fits = np.isfinite(values[node]) & (values[node] >= low) & (values[node] <= high)
            values[node] = np.where(fits, values[node], plain[node])

    keep_in_range()
    _make_sums_cancel(kernel, values, draw)
    keep_in_range()
    return Samples(values, draw.kinds == _ORDINARY, draw.kinds == _EXTREME)


class _Draw:
    """The choices that all inputs of one sample share."""

    def __init__(self, rng: np.random.Generator, count: int, narrowest: Format) -> None:
        self.rng, self.count = rng, count
        self.kinds = _MIX[np.arange(count) % len(_MIX)]
        # Binary orders of magnitude on each side of 1. Products of the large ones stay finite.
        usual = np.minimum(rng.choice([1, 4, 10], count), narrowest.max_exponent // 4)
        large = min(narrowest.max_exponent // 3, 64)
        is_large = (self.kinds == _LARGE) | ((self.kinds != _ORDINARY) & (rng.random(count) < 0.4))
        self._spread = np.where(is_large, large, usual)
        self._all_positive = rng.random(count) < 0.4
        self._pool = [self._magnitudes() for _ in range(2)]

    def _magnitudes(self) -> Array:
        return np.exp2(self.rng.uniform(-1, 1, self.count) * self._spread)

    def _signed(self, magnitudes: Array) -> Array:
        return (
            np.where(self._all_positive | (self.rng.random(self.count) < 0.5), 1, -1) * magnitudes
        )

    def ordinary(self, type_: Format) -> Array:
        return type_.round(self._signed(self._magnitudes()))

    def within(self, low: float, high: float, type_: Format) -> Array:
        """Evenly spread. In a range of one sign, half are spread over the orders of magnitude."""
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
        shared = type_.round(np.where(rng.random(count) < 0.5, *self._pool))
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
    """Inputs that can zero a sum: `input * factor` must be `sign` times the product of the rest."""
    found: list[tuple[Node, tuple[Node, ...], Node | None, int]] = []
    for node in cone(output.before for output in kernel.outputs):
        if node.kind == "math.fma":
            sides = [(node.operands[2], node.operands[:2])]
        elif node.kind in ("arith.addf", "arith.subf"):
            sides = [(node.operands[0], node.operands[1:]), (node.operands[1], node.operands[:1])]
        else:
            continue
        for term, rest in sides:
            sign = 1 if node.kind == "arith.subf" else -1
            if term.kind == "arith.negf":
                term, sign = term.operands[0], -sign
            if term.kind == INPUT:
                found.append((term, rest, None, sign))
            elif term.kind == "arith.mulf":
                pairs = (term.operands, term.operands[::-1])
                found += ((x, rest, factor, sign) for x, factor in pairs if x.kind == INPUT)
    return found


def _make_sums_cancel(kernel: Kernel, values: dict[Node, Array], draw: _Draw) -> None:
    options = _cancellations(kernel)
    rows = np.flatnonzero(draw.kinds == _CANCELLING)
    if not options or not len(rows):
        return
    options = [options[i] for i in draw.rng.permutation(len(options))[:_MAX_CANCELLATIONS]]
    needed = {node for _, rest, factor, _ in options for node in (*rest, factor) if node}
    inputs = {node: column[rows] for node, column in values.items()}
    known = {n: v for n, v in each_value(list(needed), inputs, Rounded()) if n in needed}
    choice = draw.rng.integers(len(options), size=len(rows))
    for index, (unknown, rest, factor, sign) in enumerate(options):
        assert isinstance(unknown.type, Format)
        target = sign * np.prod([known[node] for node in rest], axis=0)
        solved = unknown.type.round(target / known[factor] if factor else target)
        values[unknown][rows[choice == index]] = solved[choice == index]
