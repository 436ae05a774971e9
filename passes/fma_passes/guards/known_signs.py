"""What is known of each value's sign, and so which sums can cancel.

    %p = mulf %x, %x        %q = mulf %y, %y        %r = mulf %x, %y
    %s = addf %p, %q        %t = addf %p, %r        %u = addf %r, %c

The terms of %s are never negative, so %s cannot cancel. %t adds two products whose signs may
differ, so it can. %u shows no minus and holds only one product, and is assumed not to cancel.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import reduce
from operator import xor
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from fma_dialect.graphs import postorder, reachable
from fma_dialect.ir import is_float
from fma_dialect.vocabulary import Kind, computation_of, is_function
from fma_dialect.vocabulary.edges import is_never_negative, takes_either_sign
from fma_passes.analysis.alias_sets import AliasSet
from fma_passes.analysis.constants import integer_value, uniform_value
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards.extremes import extreme_of
from fma_passes.guards.spellings import Summand, divided, multiplied, summands


class Sign(NamedTuple):
    """A value's sign, as a product of the signs of other values, of which nothing is known."""

    unknowns: int
    """The XOR of those values' fingerprints, so that a repeated factor drops out."""
    is_negated: bool = False


POSITIVE, NEGATIVE = Sign(0), Sign(0, is_negated=True)


class _Source(NamedTuple):
    """A term that is a copy of a value, or of what a buffer holds or a function returns."""

    factors: tuple[FlowNode]
    is_negated: bool = False


class _Formula(NamedTuple):
    """A value as the sum of some terms, or else as a choice among them."""

    terms: Sequence[Summand | _Source]
    is_sum: bool = False
    is_exact: bool = True
    """Whether the value is computed from exactly these terms.

    If it is not, the terms are a function's operands, a vector's lanes or the contents of memory.
    Their sign then passes to the value only if it is known to be positive or known to be negative.
    """
    is_open: bool = False
    """Whether the value can also come from outside the module."""


class _Facts(NamedTuple):
    """What one pass in program order can tell of a value."""

    sign: Sign | None
    """The value's sign, or None for 0 and NaN, which agree with every sign."""
    product: Sign | None = None
    """The sign of the product that the value is, or that it holds as a term."""
    clashes: bool = False
    """Whether the value is a sum of products whose signs are not known to agree."""


class KnownSigns:
    """The signs of some values, and of all the values that their signs depend on."""

    def __init__(self, flow: ValueFlow, values: Iterable[SSAValue]) -> None:
        self._flow = flow
        # A caller outside the module may pass other arguments than the one call within it does.
        self._exact = Fingerprints(lambda v: None if _is_parameter(v) else flow.sole_source(v))
        self._formulas: dict[FlowNode, _Formula] = {}
        self._facts: dict[FlowNode, _Facts] = {}
        self._agreeing: set[FlowNode] = set()
        starts: Iterable[FlowNode] = values
        order = postorder(starts, self._inputs_and_operands)
        for node in order:
            self._facts[node] = self._find_facts(node)
        self._showing_a_minus = self._spread_minus_signs(order)

    def is_never_negative(self, value: SSAValue) -> bool:
        return value in self._facts and self._facts[value].sign in (POSITIVE, None)

    def shows_a_minus(self, value: SSAValue) -> bool:
        """Whether the code that computes `value` gives a reason to think that it may be negative.

        The reasons are a subtraction, a negation, a negative constant, a function such as `sin`,
        and a sum of products whose signs may differ. An input of unknown sign is no such reason.
        """
        return value in self._showing_a_minus

    def can_cancel(self, value: SSAValue) -> bool:
        """Whether `value` is a sum that shows a minus and whose terms may have opposite signs."""
        formula = self._formulas.get(value)
        is_free = formula is not None and formula.is_sum and value not in self._agreeing
        return is_free and self.shows_a_minus(value)

    def _inputs(self, node: FlowNode) -> list[FlowNode]:
        if node not in self._formulas:
            self._formulas[node] = self._formula_of(node)
        return [factor for term in self._formulas[node].terms for factor in term.factors]

    def _inputs_and_operands(self, node: FlowNode) -> list[FlowNode]:
        """List the nodes to analyse before `node`.

        These include the operand of an absolute value, whose sign is hidden but which can still
        cancel.
        """
        inputs = self._inputs(node)
        if not inputs and type(node) is OpResult and is_computed(node.op):
            return [each for each in node.op.operands if is_float(each)]
        return inputs

    def _formula_of(self, node: FlowNode) -> _Formula:
        op = node.op if type(node) is OpResult else None
        if op is not None:
            kind, function = computation = computation_of(op)
            if kind is Kind.CONSTANT or is_never_negative(computation) or _is_even_power(op):
                return _Formula(())
            if terms := summands(op):
                return _Formula(terms, is_sum=len(terms) > 1, is_exact=kind is not Kind.REDUCE)
            if factors := multiplied(op) or divided(op):
                return _Formula([Summand(factors)])
            if function == "copysign":
                return _Formula([Summand((op.operands[1],))])
        sources = self._flow.sources(node)
        if op is not None and not sources and is_computed(op):
            sources = [each for each in op.operands if is_float(each)]
        is_open = isinstance(node, AliasSet) or _is_parameter(node)
        return _Formula([_Source((each,)) for each in sources], is_exact=False, is_open=is_open)

    def _unknown(self, node: FlowNode) -> Sign:
        return Sign(self._exact.of(node) if isinstance(node, SSAValue) else hash(node))

    def _facts_of_term(self, term: Summand | _Source) -> _Facts:
        # A value that a loop carries has no facts yet.
        facts = [self._facts.get(each) or _Facts(self._unknown(each)) for each in term.factors]
        signs = [each.sign for each in facts if each.sign is not None]
        if len(signs) < len(facts):
            return _Facts(None)
        is_negated = reduce(xor, (each.is_negated for each in signs), term.is_negated)
        sign = Sign(reduce(xor, (each.unknowns for each in signs)), is_negated)
        if len(facts) > 1:
            return _Facts(sign, sign)
        held = facts[0].product
        return _Facts(sign, held and Sign(held.unknowns, held.is_negated != term.is_negated))

    def _find_facts(self, node: FlowNode) -> _Facts:
        formula = self._formulas[node]
        op = node.op if type(node) is OpResult else None
        if not formula.terms:
            return _Facts(self._sign_of_leaf(node, op))
        terms = list(map(self._facts_of_term, formula.terms))
        signs = {each.sign for each in terms} - {None}
        products = list(dict.fromkeys(each.product for each in terms if each.product))
        if formula.is_exact:
            if len(signs) <= 1:
                self._agreeing.add(node)
            sign = next(iter(signs), None) if len(signs) <= 1 else self._unknown(node)
            is_quotient = op is not None and bool(divided(op))
            product = products[0] if products and not is_quotient else None
            return _Facts(sign, product, len(products) > 1)
        # Two lanes or two iterations are different numbers, so only a certain sign carries over.
        unknown = self._unknown(node)
        is_certain = not formula.is_open and len(signs) == 1
        sign = next((s for s in signs if is_certain and s and not s.unknowns), unknown)
        if op is not None and self._is_held_above_zero(op):
            sign = POSITIVE
        if op is not None and not formula.is_sum and is_computed(op):
            return _Facts(unknown if takes_either_sign(computation_of(op)) else sign)
        product = products[0] if products and not isinstance(node, AliasSet) else None
        if formula.is_sum and not sign.unknowns:
            self._agreeing.add(node)
        is_unknown = any(each.unknowns for each in products)
        return _Facts(
            sign, unknown if product and is_unknown else product, formula.is_sum and is_unknown
        )

    def _sign_of_leaf(self, node: FlowNode, op: Operation | None) -> Sign | None:
        if op is None:
            return self._unknown(node)
        if (number := uniform_value(op.results[0])) is not None:
            return None if number == 0 or math.isnan(number) else Sign(0, number < 0)
        is_positive = is_never_negative(computation_of(op)) or _is_even_power(op)
        return POSITIVE if is_positive else self._unknown(node)

    def _is_held_above_zero(self, op: Operation) -> bool:
        kind, function = computation_of(op)
        if function in ("clampf", "clamp_middle"):
            return self.is_never_negative(op.operands[function == "clampf"])
        is_maximum = kind is not Kind.REDUCE and extreme_of(op, self._exact) is Kind.MAX
        return is_maximum and any(map(self.is_never_negative, op.operands))

    def _spread_minus_signs(self, order: list[FlowNode]) -> Container[FlowNode]:
        """The values that a minus reaches. A value that is never negative hides it again."""
        signed = [node for node in order if self._facts[node].sign not in (POSITIVE, None)]
        users: dict[FlowNode, list[FlowNode]] = defaultdict(list)
        for node in signed:
            for each in self._inputs(node):
                users[each].append(node)
        return reachable(filter(self._brings_a_minus, signed), users.__getitem__)

    def _brings_a_minus(self, node: FlowNode) -> bool:
        sign, _, clashes = self._facts[node]
        if clashes or sign == NEGATIVE or (type(node) is OpResult and _hides_a_minus(node.op)):
            return True
        return any(term.is_negated for term in self._formulas[node].terms)


def is_computed(op: Operation) -> bool:
    """Whether `op` is a known function of its float operands, and no mere copy of one."""
    kind, function = computation_of(op)
    return kind in _FUNCTIONS or function in ("clampf", "clamp_middle", "copysign")


_FUNCTIONS = (
    *(Kind.ABS, Kind.MAX, Kind.MIN, Kind.REDUCE),
    *(Kind.SQRT, Kind.RSQRT, Kind.POW, Kind.LOG, Kind.LIBRARY),
)


def _is_parameter(node: FlowNode) -> bool:
    if not isinstance(node, BlockArgument) or (owner := node.block.parent_op()) is None:
        return False
    return is_function(owner) and node.block is owner.regions[0].first_block


def _is_even_power(op: Operation) -> bool:
    """Whether `op` is a power that is never negative.

    With a fraction for its exponent, a power of a negative number is NaN instead.
    """
    if computation_of(op).function not in ("powf", "fpowi"):
        return False
    exponent = op.operands[1]
    number = uniform_value(exponent) if is_float(exponent) else integer_value(exponent)
    return number is not None and number % 2 != 1


def _hides_a_minus(op: Operation) -> bool:
    computation = computation_of(op)
    if computation.kind is not Kind.CONSTANT:
        return takes_either_sign(computation)
    lanes: Iterable[object] = getattr(op.get_attr_or_prop("value"), "iter_values", tuple)()
    return any(lane < 0 for lane in lanes if isinstance(lane, float))
