"""Guards: adds whose result is only right while the product is rounded first.

Each guard is a predicate on an add, and protects it from every product.
"""

from enum import StrEnum

from xdsl.ir import Operation, SSAValue

from fma_dialect.vocabulary import Kind
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.products import Product, Site, View, factors_of
from fma_passes.analysis.signs import Signs
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.cancellation import cancelling_adds
from fma_passes.guards.differences import Differences
from fma_passes.guards.maxima import Maxima
from fma_passes.guards.spellings import product_behind

LEVELS = ("known", "products", "off")
_WAY_OUT = "; guard=off allows it"


class Guard(StrEnum):
    SPLITTING = "splitting: the product cancels against itself through other adds" + _WAY_OUT
    EQUAL_PRODUCTS = "equal-products: this difference is 0 only while unfused" + _WAY_OUT
    MAXIMUM = "maximum: the product meets a maximum over itself, as in softmax" + _WAY_OUT
    DOMAIN = "domain: a difference of products feeds a root or a logarithm" + _WAY_OUT
    DIFFERENCE = "difference: it is antisymmetric only while unfused; guard=known allows it"
    ROUNDING_ERROR = "rounding-error: this FMA computes a product's rounding error" + _WAY_OUT


def guarded_adds(survey: Survey, products: list[Product], level: str) -> dict[Operation, Guard]:
    if level == "off" or not products:
        return {}
    flow = ValueFlow(survey)
    terms = _products_at_adds(products, flow)
    exact = Fingerprints(flow.sole_source)
    guarded: dict[Operation, Guard] = {}
    sites = [site for at_add in terms.values() for _, site in at_add]
    for add in cancelling_adds(survey, flow, sites, exact):
        is_direct = len(terms[add]) == 2 and exact.of(add.results[0]) == 0
        guarded[add] = Guard.EQUAL_PRODUCTS if is_direct else Guard.SPLITTING
    maxima, differences = Maxima(survey, flow), Differences(survey, flow)
    for add, at_add in terms.items():
        if add in guarded:
            continue
        if maxima.exist and any(maxima.meets_own_maximum(site) for _, site in at_add):
            guarded[add] = Guard.MAXIMUM
        elif len(at_add) == 2:
            is_at_risk = differences.feeds_root_or_logarithm(add)
            if (is_at_risk or level == "products") and differences.is_difference(at_add):
                guarded[add] = Guard.DOMAIN if is_at_risk else Guard.DIFFERENCE
    return guarded


def _products_at_adds(
    products: list[Product], flow: ValueFlow
) -> dict[Operation, list[tuple[tuple[SSAValue, ...], Site]]]:
    """For each add, the factors and the site of its one or two products."""
    terms: dict[Operation, list[tuple[tuple[SSAValue, ...], Site]]] = {}
    for product in products:
        factors = factors_of(product.mul)
        for site in product.sites:
            terms.setdefault(site.add, []).append((factors, site))
    # The other operand may be a product that cannot fuse, such as one in Fortran's parentheses.
    signs = Signs()
    for add, at_add in terms.items():
        site = at_add[0][1]
        if len(at_add) == 1 and (behind := product_behind(site.other, signs, flow)):
            at_add.append((behind.factors, Site(add, 1 - site.side, View(negated=behind.negated))))
    return terms


def rounding_error_fmas(survey: Survey) -> set[Operation]:
    """The FMAs that take a rounded product from the same product, unrounded."""
    if not (fmas := survey.of_kind(Kind.FMA)):
        return set()
    flow, signs = ValueFlow(survey), Signs()
    exact = Fingerprints(flow.sole_source)
    return {
        fma
        for fma in fmas
        if product_behind(fma.operands[2], signs, flow) and exact.of(fma.results[0]) == 0
    }
