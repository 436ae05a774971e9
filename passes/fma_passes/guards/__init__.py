"""Guards: adds whose result is only right while the product is rounded first.

Each guard is a predicate on an add, and protects it from every product.
"""

from collections.abc import Container, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import symbol_name
from fma_dialect.permission import FUSING
from fma_dialect.vocabulary import Kind, defined_by
from fma_dialect.vocabulary.libm import FMA_NAMES
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.products import Product, factors_of
from fma_passes.analysis.signs import Signs
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.cancellation import cancelling_adds
from fma_passes.guards.decisions import Cause, decided_on
from fma_passes.guards.differences import Differences
from fma_passes.guards.equal_expressions import (
    EqualSums,
    find_equal_sums,
    held_by_equal_expressions,
)
from fma_passes.guards.hidden_products import HiddenProducts
from fma_passes.guards.integers import cut_to_integers
from fma_passes.guards.maxima import Maxima
from fma_passes.guards.radicands import Radicands
from fma_passes.guards.ramps import converts_an_integer, is_ramp
from fma_passes.guards.spellings import NEVER_A_PRODUCT, ProductAtAdd, minus_operand, product_behind
from fma_passes.remarks import Reason, Refusal

LEVELS = ("known", "products", "decisions", "off")
Terms: TypeAlias = dict[Operation, list[ProductAtAdd]]


class Guard(StrEnum):
    """Each guard's name, and what it tells the user."""

    SPLITTING = "splitting: the product cancels against itself through other adds"
    EQUAL_PRODUCTS = "equal-products: this difference is 0 only while unfused"
    MAXIMUM = "maximum: the product meets a maximum over itself, as in softmax"
    DOMAIN = "domain: a difference of products or quotients feeds a root or a logarithm"
    TESTED_PRODUCT = "tested-product: a test of the rounded product keeps a root or a log safe"
    REMAINDER = "remainder: a quotient is multiplied back, and what is left feeds a root or a log"
    ORIENTATION = "orientation: a difference of products is compared, or its sign is taken"
    RAMP = "ramp: counted steps are taken from their total, and may end below 0"
    INTEGER = "integer: the sum is cut to a whole number, which fusion can move by one"
    EQUAL_EXPRESSIONS = "equal-expressions: an equal one would be rounded differently"
    OWN_FMA = "own-fma: without the instruction, this function would call itself"
    DECISION = "decision: a comparison or an integer depends on it"
    DIFFERENCE = "difference: it is antisymmetric only while unfused"
    SUM = "sum: it is symmetric only while unfused"
    ROUNDING_ERROR = "rounding-error: this FMA computes a product's rounding error"

    def refusal(self, op: Operation, partner: Operation | None = None) -> Refusal:
        level = "known" if self in (Guard.DECISION, Guard.DIFFERENCE, Guard.SUM) else "off"
        return Refusal(
            Reason.GUARD, op, partner, detail=self, option=f"guard={level}", withdraws=FUSING
        )


class Guards:
    """The guards of one level, on one module. Each analysis is made when it is first needed."""

    def __init__(self, survey: Survey, level: str) -> None:
        self._survey, self._level = survey, level

    @cached_property
    def _flow(self) -> ValueFlow:
        return ValueFlow(self._survey)

    @cached_property
    def _exact(self) -> Fingerprints:
        return Fingerprints(self._flow.sole_source)

    @cached_property
    def _cut_to_integers(self) -> set[SSAValue]:
        return cut_to_integers(self._survey, self._flow)

    @cached_property
    def _decided_on(self) -> Container[Cause]:
        return decided_on(self._survey, self._flow)

    @cached_property
    def _own_fmas(self) -> set[Operation]:
        return {each for each in self._survey.functions if symbol_name(each) in FMA_NAMES}

    def decides(self, op: Operation) -> bool:
        """Whether the level promises that `op`'s result stays as it is."""
        return self._level == "decisions" and op.results[0] in self._decided_on

    def on_result(self, op: Operation) -> Guard | None:
        """The guard against any change to how `op`'s result is rounded."""
        if self._level == "off":
            return None
        if self._own_fmas and self._survey.function_of(op) in self._own_fmas:
            return Guard.OWN_FMA
        if op.results[0] in self._cut_to_integers:
            return Guard.INTEGER
        return Guard.DECISION if self.decides(op) else None

    def on_adds(
        self, products: list[Product], open_adds: list[Operation]
    ) -> tuple[dict[Operation, Guard], dict[Operation, Operation]]:
        """The guard at each add of these products, and at each of `open_adds` that hides one.

        Also returns the guarded adds of the second kind, each with its product.
        """
        if self._level == "off" or not (products or open_adds):
            return {}, {}
        terms, hidden = _products_at_adds(products, open_adds, self._flow)
        guarded = self._on_terms(terms)
        return guarded, {add: mul for add, mul in hidden.items() if add in guarded}

    def _on_terms(self, terms: Terms) -> dict[Operation, Guard]:
        survey, flow, exact = self._survey, self._flow, self._exact
        guarded: dict[Operation, Guard] = {}
        sites = [site for at_add in terms.values() for _, site in at_add]
        for add in cancelling_adds(survey, flow, sites, exact):
            is_direct = len(terms[add]) == 2 and exact.of(add.results[0]) == 0
            guarded[add] = Guard.EQUAL_PRODUCTS if is_direct else Guard.SPLITTING
        maxima, differences = Maxima(survey, flow), Differences(survey, flow)
        radicands = Radicands(survey, flow, exact)
        has_counts = any(map(converts_an_integer, survey.of_kind(Kind.CONVERT)))
        for add, at_add in terms.items():
            if add in guarded:
                continue
            if maxima.exist and any(maxima.meets_own_maximum(site) for _, site in at_add):
                guarded[add] = Guard.MAXIMUM
            elif add in radicands and differences.is_with_product_or_quotient(at_add):
                guarded[add] = Guard.DOMAIN
            elif add in radicands and radicands.has_tested_product(at_add):
                guarded[add] = Guard.TESTED_PRODUCT
            elif add in radicands and radicands.multiplies_back(at_add):
                guarded[add] = Guard.REMAINDER
            elif (guard := self.on_result(add)) and guard is not Guard.DECISION:
                guarded[add] = guard
            elif differences.is_orientation(add, at_add):
                guarded[add] = Guard.ORIENTATION
            elif has_counts and is_ramp(at_add, flow, exact):
                guarded[add] = Guard.RAMP
            elif guard:  # Its remark advises guard=known, so every known guard must come first.
                guarded[add] = guard
            elif self._level == "products" and len(at_add) == 2:
                guarded[add] = Guard.DIFFERENCE if differences.is_difference(at_add) else Guard.SUM
        return guarded

    def rounding_error_fmas(self) -> set[Operation]:
        """The FMAs that take a rounded product from the same product, unrounded."""
        if self._level == "off":
            return set()
        signs = Signs()
        return {
            fma
            for fma in self._survey.of_kind(Kind.FMA)
            if product_behind(fma.operands[2], signs, self._flow)
            and self._exact.of(fma.results[0]) == 0
        }

    def equal_sums(self, *, may_share_a_multiply: bool = False) -> list[EqualSums]:
        if self._level == "off":
            return []
        survey, flow, exact = self._survey, self._flow, self._exact
        return list(find_equal_sums(survey, flow, exact, may_share_a_multiply=may_share_a_multiply))

    def held_by_equal_expressions(
        self, kind: Kind, groups: Sequence[Sequence[Operation]]
    ) -> set[Operation]:
        """The ops of these planned rewrites that would no longer round as an equal op does."""
        if self._level == "off":
            return set()
        return held_by_equal_expressions(self._survey, self._exact, kind, groups)


def _products_at_adds(
    products: list[Product], open_adds: list[Operation], flow: ValueFlow
) -> tuple[Terms, dict[Operation, Operation]]:
    """Each add's one or two products. Also a multiply for each add that has only hidden ones."""
    terms: Terms = {}
    for product in products:
        factors = factors_of(product.mul)
        for site in product.sites:
            terms.setdefault(site.add, []).append((factors, site))
    lone = [at_add[0][1] for at_add in terms.values() if len(at_add) == 1]
    siteless = [add for add in open_adds if add not in terms]
    operands = [*(site.other for site in lone), *(v for add in siteless for v in add.operands)]
    behind = HiddenProducts(flow, (v for v in operands if not defined_by(v, *NEVER_A_PRODUCT)))
    # To refuse a site costs an op, so that takes more evidence than to take a flag off an add.
    for site in lone:
        if other := behind.certain(site.other):
            terms[site.add].append(other.opposite_to(site))
    hidden: dict[Operation, Operation] = {}
    for add in siteless:
        for side, found in enumerate(map(behind.possible, add.operands)):
            if found and minus_operand(add) is None:
                terms.setdefault(add, []).append(found.at(add, side))
                hidden.setdefault(add, found.op)
    return terms, hidden
