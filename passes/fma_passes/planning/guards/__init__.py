"""Guards: adds whose result is only right while the product is rounded first.

Each guard is a predicate on an add, and protects it from every product.
"""

from enum import StrEnum

from xdsl.ir import Operation

from fma_dialect.ir import FMA_OP
from fma_passes.planning.guards.cancellation import cancelling_adds
from fma_passes.planning.guards.differences import Differences
from fma_passes.planning.guards.fingerprints import Fingerprints
from fma_passes.planning.guards.flow import product_behind
from fma_passes.planning.guards.maxima import Maxima
from fma_passes.planning.products import Product, Site, View
from fma_passes.planning.signs import Signs
from fma_passes.planning.survey import Survey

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
    guarded: dict[Operation, Guard] = {}
    terms: dict[Operation, list[tuple[Operation, Site]]] = {}
    for product in products:
        for site in product.sites:
            terms.setdefault(site.add, []).append((product.mul, site))
    # The other operand may be a product that cannot fuse, such as one in Fortran's parentheses.
    signs = Signs()
    for add, at_add in terms.items():
        site = at_add[0][1]
        if len(at_add) == 1 and (behind := product_behind(site.other, signs)):
            at_add.append((behind[0], Site(add, 1 - site.side, View(negated=behind[1]))))
    exact = Fingerprints()
    for add in cancelling_adds(survey, [site for at in terms.values() for _, site in at], exact):
        is_direct = len(terms.get(add, ())) == 2 and exact.of(add.results[0]) == 0
        guarded[add] = Guard.EQUAL_PRODUCTS if is_direct else Guard.SPLITTING
    maxima, differences = Maxima(survey), Differences(survey)
    for add, at_add in terms.items():
        if add in guarded:
            continue
        if any(maxima.meets_own_maximum(site) for _, site in at_add):
            guarded[add] = Guard.MAXIMUM
        elif len(at_add) == 2:
            is_at_risk = differences.feeds_root_or_logarithm(add)
            if (is_at_risk or level == "products") and differences.is_difference(at_add):
                guarded[add] = Guard.DOMAIN if is_at_risk else Guard.DIFFERENCE
    return guarded


def rounding_error_fmas(survey: Survey) -> set[Operation]:
    """The FMAs that take a rounded product from the same product, unrounded."""
    exact, signs = Fingerprints(), Signs()
    return {
        fma
        for fma in survey.named(FMA_OP)
        if product_behind(fma.operands[2], signs) and exact.of(fma.results[0]) == 0
    }
