"""Guards find the adds whose result is only right while the product is rounded first.

Each entry of `GUARDS` names one or two tests, which are methods of `Evidence`. If a guard objects
to an add, no product is fused into that add. The first guard that objects gives the remark.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from xdsl.ir import Operation

from fma_dialect.permission import FUSING
from fma_dialect.vocabulary import Kind
from fma_passes.analysis.products import Product
from fma_passes.analysis.survey import Survey
from fma_passes.guards.equal_expressions import (
    EqualSums,
    find_equal_sums,
    held_by_equal_expressions,
)
from fma_passes.guards.evidence import Evidence, Finding
from fma_passes.guards.hidden_products import HiddenProducts
from fma_passes.remarks import Reason, Refusal

LEVELS = ("known", "products", "decisions", "off")


class Objection(NamedTuple):
    """What a guard tells the user about one op."""

    message: str
    cause: Operation | None = None
    """The op that the remark blames, such as the square root that the result reaches."""
    level: str = "known"

    def refusal(self, op: Operation, partner: Operation | None = None) -> Refusal:
        option = "guard=off" if self.level == "known" else "guard=known"
        return Refusal(
            Reason.GUARD, op, partner, self.cause, self.message, option=option, withdraws=FUSING
        )


class Guard(NamedTuple):
    """One reason to leave an op's rounding as it is written."""

    name: str
    explanation: str
    on_result: Callable[[Evidence, Operation], Finding] | None = None
    """The test that objects to any change in how an op's result is rounded."""
    on_products: Callable[[Evidence, Operation], Finding] | None = None
    """The test that looks at the products which an add takes."""
    level: str = "known"
    spares_exact_products: bool = False
    """Whether to ignore `on_result` at an add whose only product is by a power of two.

    Such a product is exact unless it overflows or underflows, so the FMA gives the same result.
    """


_NAN_EDGE = Guard(
    "edge",
    "a rounding error could push a root, a logarithm or the like out of its domain, and give NaN",
    on_result=Evidence.may_become_nan,
    on_products=Evidence.has_a_tested_product,
    spares_exact_products=True,
)
_DECISION = Guard(
    "decision",
    "a comparison or an integer depends on it",
    on_result=Evidence.is_decided_on,
    level="decisions",
)
# The remarks of the last three guards say that guard=known allows the fusion. That is true only if
# no guard of the level "known" objects, so all the guards of that level must come first.
GUARDS = (
    Guard(
        "equal-products",
        "this difference is 0 only while unfused",
        on_products=Evidence.has_equal_products,
    ),
    Guard(
        "splitting",
        "the product cancels against itself through other adds",
        on_products=Evidence.splits_a_product,
    ),
    Guard(
        "maximum",
        "the product meets a maximum over itself, as in softmax",
        on_products=Evidence.meets_a_maximum,
    ),
    Guard(
        "own-fma",
        "without the instruction, this function would call itself",
        on_result=Evidence.is_in_own_fma,
    ),
    _NAN_EDGE,
    Guard(
        "integer",
        "the sum or its product is cut to a whole number, which fusion can move by one",
        on_result=Evidence.is_cut_to_an_integer,
        on_products=Evidence.has_a_cut_product,
    ),
    Guard(
        "edge",
        "a sum that can cancel is compared, or its sign is taken",
        on_result=Evidence.may_change_sign,
        on_products=Evidence.is_a_tested_difference,
        spares_exact_products=True,
    ),
    Guard(
        "ramp",
        "counted steps are taken from their total, and may end below 0",
        on_products=Evidence.ends_a_ramp,
    ),
    _DECISION,
    Guard(
        "difference",
        "it is antisymmetric only while unfused",
        on_products=Evidence.is_a_difference,
        level="products",
    ),
    Guard(
        "sum",
        "it is symmetric only while unfused",
        on_products=Evidence.has_two_products,
        level="products",
    ),
)
# These two objections depend on what a pass has planned, so the planners raise them.
EQUAL_EXPRESSIONS = Objection("equal-expressions: an equal one would be rounded differently")
ROUNDING_ERROR = Objection("rounding-error: this FMA computes a product's rounding error")


class Guards:
    """The guards of one level, on one module."""

    def __init__(self, survey: Survey, level: str) -> None:
        self._survey, self._evidence = survey, Evidence(survey)
        self._guards = [g for g in GUARDS if level != "off" and g.level in ("known", level)]
        self._of_quotients = [g for g in self._guards if g in (_NAN_EDGE, _DECISION)]

    def decides(self, op: Operation) -> bool:
        """Whether the level promises that `op`'s result stays as it is."""
        return _DECISION in self._of_quotients and bool(self._evidence.is_decided_on(op))

    def on_result(self, op: Operation) -> Objection | None:
        """The objection to any change in how `op`'s result is rounded."""
        return self._first_objection(self._guards, op)

    def on_quotient(self, op: Operation) -> Objection | None:
        """The objection to turning a divide or a power into a reciprocal square root."""
        return self._first_objection(self._of_quotients, op)

    def on_adds(
        self, products: list[Product], open_adds: list[Operation]
    ) -> tuple[dict[Operation, Objection], dict[Operation, Operation]]:
        """Return the objection at each guarded add, and the hidden multiplies of guarded adds.

        The guards test each add that takes one of `products`. They also test each of `open_adds`,
        the adds that a back end may fuse, if it takes a hidden product: one that comes through a
        variable or a call, say. The second result has the adds whose products are all hidden.
        """
        if not self._guards or not (products or open_adds):
            return {}, {}
        hidden = self._evidence.note_products(products, open_adds)
        guarded = {
            add: objection
            for add in self._evidence.terms
            if (objection := self._first_objection(self._guards, add, has_products=True))
        }
        return guarded, {add: mul for add, mul in hidden.items() if add in guarded}

    def _first_objection(
        self, guards: Iterable[Guard], op: Operation, *, has_products: bool = False
    ) -> Objection | None:
        evidence = self._evidence
        for name, explanation, on_result, on_products, level, spares_exact in guards:
            finding = on_result and on_result(evidence, op)
            if has_products and finding and spares_exact and evidence.has_an_exact_product(op):
                finding = None
            if has_products and on_products and not finding:
                finding = on_products(evidence, op)
            if finding:
                cause = finding if isinstance(finding, Operation) else None
                return Objection(f"{name}: {explanation}", cause, level)
        return None

    def rounding_error_fmas(self) -> set[Operation]:
        """The FMAs that take a rounded product from the same product, unrounded."""
        if not self._guards:
            return set()
        exact = self._evidence.exact
        fmas = [fma for fma in self._survey.of_kind(Kind.FMA) if exact.of(fma.results[0]) == 0]
        behind = HiddenProducts(self._evidence.flow, (fma.operands[2] for fma in fmas))
        return {fma for fma in fmas if behind.certain(fma.operands[2])}

    def equal_sums(self, *, may_share_a_multiply: bool = False) -> list[EqualSums]:
        if not self._guards:
            return []
        survey, flow, exact = self._survey, self._evidence.flow, self._evidence.exact
        return list(find_equal_sums(survey, flow, exact, may_share_a_multiply=may_share_a_multiply))

    def held_by_equal_expressions(
        self, kind: Kind, groups: Sequence[Sequence[Operation]]
    ) -> set[Operation]:
        """The ops of these planned rewrites that would no longer round as an equal op does."""
        if not self._guards:
            return set()
        return held_by_equal_expressions(self._survey, self._evidence.exact, kind, groups)
