"""Adds in one function that compute the same, and so must be rounded alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import element_type
from fma_dialect.permission import has_rounding_mode, is_precise
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.fingerprints import PRIME, Fingerprints, magnitude
from fma_passes.analysis.products import ADDS, Site, View, exact_source, factors_of
from fma_passes.analysis.signs import Signs
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.spellings import product_behind

_MAX_LINKS = 16


class Twins(NamedTuple):
    adds: list[Operation]
    """In program order."""
    exact: Fingerprints

    def choices(self, fused: Mapping[Operation, Site]) -> list[int | None]:
        """For each add, which product it takes."""
        return [self.product_at(fused[add]) if add in fused else None for add in self.adds]

    def product_at(self, site: Site) -> int:
        return magnitude(self.exact.of_product(site.term))


def find_twins(
    survey: Survey, flow: ValueFlow, exact: Fingerprints, *, may_share_a_multiply: bool
) -> Iterator[Twins]:
    """An add that the user opted out is no twin: it was meant to be rounded differently."""
    products = Counter(
        (survey.function_of(mul), magnitude(exact.of_product(factors_of(mul))))
        for mul in survey.of_kind(Kind.MUL, Kind.FMULADD)
    )
    repeating = {where for (where, _), count in products.items() if count > 1}
    equal: dict[object, list[Operation]] = defaultdict(list)
    for add in survey.of_kind(*ADDS, Kind.FMULADD):
        if (function := survey.function_of(add)) in repeating or may_share_a_multiply:
            equal[function, add.result_types[0], _terms(add, exact)].append(add)
    signs = Signs()
    for adds in (each for each in equal.values() if len(each) > 1):
        free = [add for add in adds if _takes_a_product(add, signs, flow) and not _opts_out(add)]
        if len(free) > 1:
            yield Twins(free, exact)


def _terms(add: Operation, exact: Fingerprints) -> tuple[int, ...]:
    """The same in either order, and for the negation."""
    left, right = (exact.of_product(Site(add, side, View()).term) for side in (0, 1))
    right = -right if kind_of(add) is Kind.SUB else right
    return min(tuple(sorted((sign * left % PRIME, sign * right % PRIME))) for sign in (1, -1))


def _takes_a_product(add: Operation, signs: Signs, flow: ValueFlow) -> bool:
    """One of its own precision, since fingerprints see through casts."""
    precision = element_type(add.result_types[0])
    behind = (product_behind(_under_exact_ops(v), signs, flow) for v in add.operands)
    return kind_of(add) is Kind.FMULADD or any(
        product and element_type(product.factors[0].type) == precision for product in behind
    )


def _chain(value: SSAValue) -> list[SSAValue]:
    chain = [value]
    while len(chain) < _MAX_LINKS and isinstance(value, OpResult):
        if (source := exact_source(value.op)) is None:
            break
        chain.append(value := source)
    return chain


def _under_exact_ops(value: SSAValue) -> SSAValue:
    return _chain(value)[-1]


def _opts_out(add: Operation) -> bool:
    ops = [add, *(v.op for each in add.operands for v in _chain(each) if isinstance(v, OpResult))]
    return any(
        kind_of(op) is Kind.FENCE
        or is_precise(op)
        or (kind_of(op) in (Kind.MUL, *ADDS) and has_rounding_mode(op))
        for op in ops
    )
