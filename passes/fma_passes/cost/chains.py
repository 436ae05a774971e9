"""Long chains of dependent FMAs, which pay with no loop in sight.

    %p = mulf %x, %c3       %s = addf %p, %c2
    %q = mulf %x, %s        %t = addf %q, %c1       ...

Each step waits for a multiply and then an add, and fused for one op. In a determinant or a dot
product the multiplies run side by side, so fusing saves next to nothing there.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from fma_dialect.graphs import postorder, reachable
from fma_dialect.ir import is_float
from fma_dialect.vocabulary import Kind, defined_by, kind_of
from fma_passes.analysis.products import Product, Site, factors_of

_ARITHMETIC = (
    *(Kind.ADD, Kind.SUB, Kind.MUL, Kind.DIV, Kind.NEG, Kind.FMA, Kind.FMULADD, Kind.CONVERT),
    *(Kind.SHUFFLE, Kind.REARRANGE, Kind.ASSEMBLE, Kind.BROADCAST, Kind.SELECT),
)
# The more a step looks like Horner's rule, the likelier it is in a maths library's hot path.
_WITH_CONSTANT, _WITH_SAME_FACTOR, _ANY_STEP = 4, 3, 2
_LONG = 12
_HIGH_DEGREE, _SITES_IN_A_POLYNOMIAL = 4, 2


class _Chain(NamedTuple):
    """The chain of fusable steps, and the polynomial, that lead up to a value."""

    length: int = 0
    factor: SSAValue | None = None
    """The factor that the chain's last step multiplied by."""
    variable: SSAValue | None = None
    """The variable in which the value is a polynomial."""
    degree: int = 0
    sites: int = 0


def _inputs(op: Operation) -> list[Operation]:
    return [each for v in op.operands if is_float(v) and (each := defined_by(v, *_ARITHMETIC))]


def in_long_chains(sites: Mapping[Operation, tuple[Product, Site]]) -> set[Operation]:
    """Return the adds among `sites` that lead to the end of a long chain, or follow from it."""
    chains: dict[SSAValue, _Chain] = {}
    users: dict[Operation, list[Operation]] = defaultdict(list)
    ends = []
    for op in postorder(sites, _inputs):
        for each in _inputs(op):
            users[each].append(op)
        chain = chains[op.results[0]] = _chain_at(op, sites.get(op), chains)
        # Estrin's scheme keeps a polynomial's chains short.
        is_polynomial = chain.degree >= _HIGH_DEGREE and chain.sites >= _SITES_IN_A_POLYNOMIAL
        ends += [op] if op in sites and (chain.length >= _LONG or is_polynomial) else []
    return sites.keys() & reachable(reachable(ends, users.__getitem__), _inputs)


def _is_constant(value: SSAValue) -> bool:
    """Whether `value` is a constant or is loaded from a global, such as a table of coefficients."""
    if load := defined_by(value, Kind.LOAD):
        offset = defined_by(value := load.operands[0], Kind.OFFSET)
        value = offset.operands[0] if offset and len(offset.operands) == 1 else value
    return defined_by(value, Kind.CONSTANT, Kind.GLOBAL) is not None


def _chain_at(
    op: Operation, fusion: tuple[Product, Site] | None, chains: Mapping[SSAValue, _Chain]
) -> _Chain:
    def of(value: SSAValue) -> _Chain:
        return chains.get(value) or (_Chain() if _is_constant(value) else _Chain(0, None, value, 1))

    inputs = [of(value) for value in op.operands if is_float(value)] or [_Chain()]
    longest = max(inputs, key=lambda chain: chain.length)
    length, factor = longest.length, longest.factor
    if fusion:
        product, site = fusion
        other, last = sorted(factors_of(product.mul), key=lambda value: of(value).length)
        is_same = of(last).factor is other or not of(last).length
        step = _WITH_SAME_FACTOR if is_same else _ANY_STEP
        step = _WITH_CONSTANT if _is_constant(site.other) else step
        if of(last).length + step > length:
            length, factor = of(last).length + step, other
    kind, highest = kind_of(op), max(inputs, key=lambda chain: chain.degree)
    is_mixed = any(chain.variable not in (None, highest.variable) for chain in inputs)
    if (is_mixed and highest.degree == 1) or kind in (Kind.DIV, Kind.SELECT):
        return _Chain(length, factor, op.results[0], 1)
    degrees = [chain.degree * (chain.variable is highest.variable) for chain in inputs]
    if kind in (Kind.MUL, Kind.FMA, Kind.FMULADD):
        degrees[:2] = [sum(degrees[:2])]
    count = min(sum(chain.sites for chain in inputs) + bool(fusion), _SITES_IN_A_POLYNOMIAL)
    return _Chain(length, factor, highest.variable, min(max(degrees), _HIGH_DEGREE), count)
