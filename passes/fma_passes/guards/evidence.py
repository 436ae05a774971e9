"""What the guards can ask about one module. Each analysis is made when it is first needed."""

import math
from collections.abc import Container, Iterable
from functools import cached_property
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import symbol_name
from fma_dialect.vocabulary import Kind, defined_by
from fma_dialect.vocabulary.libm import FMA_NAMES
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.products import Product, factors_of
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.cancellation import cancelling_adds
from fma_passes.guards.decisions import Cause, decided_on
from fma_passes.guards.differences import Differences
from fma_passes.guards.edges import Edges
from fma_passes.guards.hidden_products import HiddenProducts
from fma_passes.guards.integers import Integers
from fma_passes.guards.maxima import Maxima
from fma_passes.guards.ramps import converts_an_integer, is_ramp
from fma_passes.guards.spellings import NEVER_A_PRODUCT, ProductAtAdd, minus_operand
from fma_passes.guards.upstream import Upstream

Finding: TypeAlias = Operation | bool | None
"""A test's answer. Where another op is to blame, the test gives that op in place of True."""


class Evidence:
    """The tests that the guards make of an op, and the analyses that they share."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.terms: dict[Operation, list[ProductAtAdd]] = {}
        """The one or two products that each add takes."""

    def note_products(
        self, products: list[Product], open_adds: list[Operation]
    ) -> dict[Operation, Operation]:
        """Record each add's products in `terms`.

        Returns the multiply behind each add whose products are all hidden.
        """
        terms = self.terms
        for product in products:
            factors = factors_of(product.mul)
            for site in product.sites:
                terms.setdefault(site.add, []).append((factors, site))
        lone = [at_add[0][1] for at_add in terms.values() if len(at_add) == 1]
        siteless = [add for add in open_adds if add not in terms]
        operands = [*(site.other for site in lone), *(v for add in siteless for v in add.operands)]
        unclear = (each for each in operands if not defined_by(each, *NEVER_A_PRODUCT))
        behind = HiddenProducts(self.flow, unclear)
        # Refusing a site leaves a multiply in the code, so there a hidden product must be certain.
        # An add with no site loses only a flag, so there a possible product is enough.
        for site in lone:
            if other := behind.certain(site.other):
                terms[site.add].append(other.opposite_to(site))
        hidden: dict[Operation, Operation] = {}
        for add in siteless:
            for side, found in enumerate(map(behind.possible, add.operands)):
                if found and minus_operand(add) is None:
                    terms.setdefault(add, []).append(found.at(add, side))
                    hidden.setdefault(add, found.op)
        return hidden

    def has_equal_products(self, add: Operation) -> Finding:
        is_pair = add in self._cancelling and len(self.terms[add]) == 2
        return is_pair and self.exact.of(add.results[0]) == 0

    def splits_a_product(self, add: Operation) -> Finding:
        return add in self._cancelling

    def meets_a_maximum(self, add: Operation) -> Finding:
        maxima = self._maxima
        return maxima.exist and any(maxima.meets_own_maximum(site) for _, site in self.terms[add])

    def is_in_own_fma(self, op: Operation) -> Finding:
        return bool(self._own_fmas) and self._survey.function_of(op) in self._own_fmas

    def may_become_nan(self, op: Operation) -> Finding:
        """Find the root, logarithm or the like that a rounding error in `op` can make NaN."""
        return self._edges.may_become_nan.get(op.results[0])

    def has_a_tested_product(self, add: Operation) -> Finding:
        """Find the root or the like that `add` reaches, if the code also compares its product."""
        root = self._edges.radicands.get(add.results[0])
        return root and any(map(self._edges.is_tested, self._factors_at(add))) and root

    def is_cut_to_an_integer(self, op: Operation) -> Finding:
        return self._integers.cut.get(op.results[0])

    def has_a_cut_product(self, add: Operation) -> Finding:
        return next(filter(None, map(self._integers.cut_of_product, self._factors_at(add))), None)

    def may_change_sign(self, op: Operation) -> Finding:
        return self._edges.may_change_sign.get(op.results[0])

    def is_a_tested_difference(self, add: Operation) -> Finding:
        """Find the test that reads the sign of this difference of two products, however much later.

        The last step of a recurrence is left out, since it is rounded as often as a long sum is.
        """
        test = self.is_a_difference(add) and self._edges.tested_anywhere.get(add.results[0])
        loop = self._survey.loop_around(add) if test else None
        return None if loop and add.results[0] in loop.recurring else test

    def ends_a_ramp(self, add: Operation) -> Finding:
        return self._has_counts and is_ramp(self.terms[add], self.flow, self.exact)

    def is_decided_on(self, op: Operation) -> Finding:
        return op.results[0] in self._decided_on

    def is_a_difference(self, add: Operation) -> Finding:
        return self._differences.is_difference(self.terms[add])

    def has_two_products(self, add: Operation) -> Finding:
        return len(self.terms[add]) == 2

    def has_an_exact_product(self, add: Operation) -> bool:
        """Whether the add's only product is by a power of two, which needs no rounding."""
        (factors, _), *others = self.terms[add]
        numbers = (uniform_value(factor) for factor in factors)
        is_scaled = any(number and abs(math.frexp(number)[0]) == 0.5 for number in numbers)
        return is_scaled and len(factors) == 2 and not others

    def _factors_at(self, add: Operation) -> Iterable[tuple[SSAValue, ...]]:
        return (factors for factors, _ in self.terms[add])

    @cached_property
    def flow(self) -> ValueFlow:
        return ValueFlow(self._survey)

    @cached_property
    def exact(self) -> Fingerprints:
        return Fingerprints(self.flow.sole_source)

    @cached_property
    def _upstream(self) -> Upstream:
        return Upstream(self._survey, self.flow)

    @cached_property
    def _cancelling(self) -> set[Operation]:
        sites = [site for at_add in self.terms.values() for _, site in at_add]
        return set(cancelling_adds(self._survey, self.flow, sites, self.exact))

    @cached_property
    def _maxima(self) -> Maxima:
        return Maxima(self._survey, self.flow, self.exact)

    @cached_property
    def _own_fmas(self) -> set[Operation]:
        return {each for each in self._survey.functions if symbol_name(each) in FMA_NAMES}

    @cached_property
    def _edges(self) -> Edges:
        return Edges(self._survey, self.flow, self.exact, self._upstream)

    @cached_property
    def _integers(self) -> Integers:
        return Integers(self._survey, self.flow, self.exact, self._upstream)

    @cached_property
    def _differences(self) -> Differences:
        return Differences(self.flow)

    @cached_property
    def _has_counts(self) -> bool:
        return any(map(converts_an_integer, self._survey.of_kind(Kind.CONVERT)))

    @cached_property
    def _decided_on(self) -> Container[Cause]:
        return decided_on(self._survey, self.flow)
