"""Ops in one function that compute the same, and so must be rounded alike.

    %p = mulf %a, %b        %x = subf %p, %c
    %q = mulf %a, %b        %y = subf %q, %c        store %q, %cell

%q has another use, so only %x would fuse, and `%x == %y` could be false. Then neither may.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import element_type
from fma_dialect.permission import opts_out
from fma_dialect.vocabulary import Kind, defined_by, kind_of
from fma_passes.analysis.fingerprints import PRIME, Fingerprints, magnitude
from fma_passes.analysis.products import ADDS, Product, Site, exact_source, factors_of
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.hidden_products import HiddenProducts
from fma_passes.guards.spellings import NEVER_A_PRODUCT

_MAX_LINKS = 16


class EqualSums(NamedTuple):
    """Adds whose terms are equal in exact arithmetic."""

    adds: list[Operation]
    """The adds, in program order."""
    exact: Fingerprints

    def choices(self, fused: Mapping[Operation, Site]) -> list[int | None]:
        """For each add, which product it takes."""
        return [self.product_at(fused[add]) if add in fused else None for add in self.adds]

    def product_at(self, site: Site) -> int:
        return magnitude(self.exact.of_product(site.term))


def find_equal_sums(
    survey: Survey, flow: ValueFlow, exact: Fingerprints, *, may_share_a_multiply: bool
) -> Iterator[EqualSums]:
    """Yield each group of adds in one function whose terms are equal.

    An add that the user opted out does not count, because it was meant to be rounded differently.
    """
    products = Counter(
        (survey.function_of(mul), magnitude(exact.of_product(factors_of(mul))))
        for mul in survey.of_kind(Kind.MUL, Kind.FMULADD)
    )
    repeated = {key for key, count in products.items() if count > 1 or may_share_a_multiply}
    functions = {function for function, _ in repeated}
    equal: dict[object, list[Operation]] = defaultdict(list)
    for add in survey.of_kind(*ADDS, Kind.FMULADD):
        if (function := survey.function_of(add)) in functions and _may_take_a_product(add):
            left, right = _terms(add, exact)
            if (function, magnitude(left)) in repeated or (function, magnitude(right)) in repeated:
                equal[function, add.results[0].type, _unordered(left, right)].append(add)
    groups = [adds for adds in equal.values() if len(adds) > 1]
    operands = (operand for adds in groups for add in adds for operand in add.operands)
    behind = HiddenProducts(flow, (_chain(operand)[-1] for operand in operands))
    for adds in groups:
        alike: dict[frozenset[int], list[Operation]] = defaultdict(list)
        for add in adds:
            alike[frozenset(_free_products(add, behind, exact))].append(add)
        yield from (
            EqualSums(each, exact) for free, each in alike.items() if free and len(each) > 1
        )


def sites_of_equal_sums(
    groups: Sequence[EqualSums], products: Sequence[Product]
) -> Iterable[list[tuple[Product, Site]]]:
    """For each group and each of its products, the sites of that product."""
    group_of = {add: group for group in groups for add in group.adds}
    found: dict[object, list[tuple[Product, Site]]] = defaultdict(list)
    for product in products if groups else ():
        for site in product.sites:
            if group := group_of.get(site.add):
                found[group.adds[0], group.product_at(site)].append((product, site))
    return found.values()


def held_by_equal_expressions(
    survey: Survey, exact: Fingerprints, kind: Kind, groups: Sequence[Sequence[Operation]]
) -> set[Operation]:
    """The ops that must stay because an equal op does. A group is rewritten whole or not at all."""
    if not groups:
        return set()
    equal: dict[object, list[Operation]] = defaultdict(list)
    keys: dict[Operation, object] = {}
    for op in survey.of_kind(kind):
        makers = (v.op for v in op.operands if isinstance(v, OpResult))
        if not opts_out(op) and not any(map(opts_out, makers)):
            factors = frozenset(magnitude(exact.of(v)) for v in op.operands)
            result = op.results[0]
            keys[op] = survey.function_of(op), result.type, factors, magnitude(exact.of(result))
            equal[keys[op]].append(op)
    group_of = {op: group for group in groups for op in group}
    pending = [op for op in keys if op not in group_of]
    held: set[Operation] = set()
    while pending:
        for op in equal.pop(keys.get(pending.pop()), ()):
            if op in group_of and op not in held:
                held.update(group_of[op])
                pending += group_of[op]
    return held


def _may_take_a_product(add: Operation) -> bool:
    if kind_of(add) is Kind.FMULADD:
        return True
    left, right = add.operands
    return not (defined_by(left, *NEVER_A_PRODUCT) and defined_by(right, *NEVER_A_PRODUCT))


def _terms(add: Operation, exact: Fingerprints) -> tuple[int, int]:
    kind, operands = kind_of(add), add.operands
    if kind is Kind.FMULADD:
        return exact.of_product(factors_of(add)), exact.of(operands[2])
    left, right = exact.of(operands[0]), exact.of(operands[1])
    return left, -right % PRIME if kind is Kind.SUB else right


def _unordered(left: int, right: int) -> tuple[int, int]:
    """Return a key for two terms that is the same if they are swapped, or both negated."""
    minus_left, minus_right = -left % PRIME, -right % PRIME
    return min((left, right), (right, left), (minus_left, minus_right), (minus_right, minus_left))


def _free_products(add: Operation, behind: HiddenProducts, exact: Fingerprints) -> Iterator[int]:
    """Yield the fingerprints of the products at `add` that no opt-out protects.

    One in another precision is left out here, because fingerprints do not tell casts apart.
    """
    if opts_out(add):
        return
    operands = list(add.operands)
    if kind_of(add) is Kind.FMULADD:
        yield magnitude(exact.of_product(operands[:2]))
        del operands[:2]
    precision = element_type(add.results[0].type)
    for operand in operands:
        chain = _chain(operand)
        product = behind.certain(chain[-1])
        is_alike = product and element_type(product.factors[0].type) == precision
        if is_alike and not any(opts_out(v.op) for v in chain if isinstance(v, OpResult)):
            yield magnitude(exact.of(operand))


def _chain(value: SSAValue) -> list[SSAValue]:
    chain = [value]
    while len(chain) < _MAX_LINKS and isinstance(value, OpResult):
        if (source := exact_source(value.op)) is None:
            break
        chain.append(value := source)
    return chain
