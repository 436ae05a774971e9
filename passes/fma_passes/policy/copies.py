"""One decision for all the copies that inlining and unrolling have made of a site.

    %x = fmuladd %a, %b, %sum   loc("step.h":3:14)      // In a function of its own.
    %y = fmuladd %c, %d, %acc   loc("step.h":3:14)      // In a loop that is faster unfused.

Deciding each by itself would make `step` give two answers for one input. So the loop's wish holds
for both. If one copy must not be fused, as for a guard, none is.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from xdsl.ir import Operation

from fma_dialect.graphs import connected_components
from fma_dialect.ir import element_type
from fma_dialect.permission import OPTIMISED, REASSOC, UNSEEN_COPY, flags_of
from fma_dialect.vocabulary import kind_of
from fma_passes.analysis.block_frequency import BlockFrequency
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.products import Offers, Product, Site, factors_of
from fma_passes.analysis.survey import Survey
from fma_passes.remarks import OPT_OUTS, Reason, Remark

# A copy that is refused for one of these reasons was set apart by the user or the CPU.
_MEANT_TO_DIFFER = (*OPT_OUTS, Reason.FLAGS, Reason.TYPE, Reason.NO_NATIVE_FMA)


class Copies(NamedTuple):
    """Sites that are to be rounded alike."""

    sites: list[tuple[Product, Site]]
    is_certain: bool = True
    """Whether the sites are surely copies, which must round alike.

    They are not if they may be different parts of one statement, or may be regrouped anyway.
    """


def find_copies(survey: Survey, products: Iterable[Product]) -> Iterator[Copies]:
    at_add: dict[Operation, list[tuple[Product, Site]]] = defaultdict(list)
    for product in products:
        for site in product.sites:
            at_add[site.add].append((product, site))
    groups: dict[Hashable, Copies] = {}
    for add, sites in at_add.items():
        if (place := survey.place_of(add)) is None:
            continue
        for rank, (product, site) in enumerate(sites):
            key: tuple[Hashable, ...] = (survey.place_of(product.mul), product.mul is add)
            # Flang gives all the ops of a statement one place, and so does the lowering of an op.
            is_coarse = key == (place, False)
            if is_coarse:
                constants = frozenset(map(uniform_value, (*factors_of(product.mul), site.other)))
                key += (rank, len(sites), constants)
            key += (place, element_type(add.result_types[0]))
            is_certain = not is_coarse and not flags_of(add) >= REASSOC
            groups.setdefault(key, Copies([], is_certain)).sites.append((product, site))
    if groups and OPTIMISED in survey.root.attributes:
        yield from _possible_copies(survey, at_add)
    yield from (group for group in groups.values() if len(group.sites) > 1)


def _possible_copies(
    survey: Survey, at_add: Mapping[Operation, list[tuple[Product, Site]]]
) -> Iterator[Copies]:
    """Yield groups of like sites in one function, of which only some have a source location.

    LLVM drops the location of an op that it hoists, so such an op may be a copy of any like site.
    """
    alike: dict[Hashable, list[tuple[Product, Site]]] = defaultdict(list)
    for add, sites in at_add.items():
        for rank, (product, site) in enumerate(() if UNSEEN_COPY in add.attributes else sites):
            constants = frozenset(map(uniform_value, factors_of(product.mul)))
            shape = kind_of(add), element_type(add.result_types[0]), rank, len(sites), constants
            alike[survey.function_of(add), shape].append((product, site))
    for sites in alike.values():
        if len({survey.place_of(site.add) is None for _, site in sites}) == 2:
            yield Copies(sites, is_certain=False)


class CopyAgreement:
    """Changes a choice of products, so that each group of copies is fused whole or not at all."""

    def __init__(
        self,
        frequency: BlockFrequency,
        offers: Offers,
        refusals: Iterable[Remark],
        *,
        may_share: bool,
    ) -> None:
        """With `may_share`, as under `uses=any`, only a guarded copy holds the others back."""
        self._frequency, self._offers, self._may_share = frequency, offers, may_share
        self._offered = {site for sites in offers.values() for site in sites}
        self._reasons = {(each.op, each.partner): each.reason for each in refusals}

    def changes(self, groups: Iterable[Copies], chosen: Offers) -> dict[Product, Operation | None]:
        """Map each product to be dropped to the copy to blame, and each to be added to None."""
        changes: dict[Product, Operation | None] = {}
        classes = list(self._classes(groups))
        tied = {product for members, _ in classes for product in members}
        takers = {site.add: p for p, sites in chosen.items() if p not in tied for site in sites}
        for members, blocker in sorted(classes, key=lambda each: self._rank(each[0]), reverse=True):
            highest = self._rank(members)
            hottest = [each for each in members if self._rank([each]) == highest]
            against = [each for each in hottest if each not in chosen]
            adds = [site.add for each in members for site in self._offers[each]]
            if blocker is None and len(against) * 2 > len(hottest):
                blocker = self._offers[against[0]][0].add
            # A hotter class, or a member of this one, has the add.
            blocker = blocker or next((a for a in adds if takers.get(a) in tied), None)
            blocker = blocker or (adds[0] if len(set(adds)) < len(adds) else None)
            if blocker:
                changes |= {each: blocker for each in members if each in chosen}
                continue
            changes |= {takers[add]: add for add in adds if add in takers}
            changes |= {each: None for each in members if each not in chosen}
            takers |= {site.add: each for each in members for site in self._offers[each]}
        return changes

    def _rank(self, products: Iterable[Product]) -> tuple[float, ...]:
        return max(self._frequency.rank(self._offers[each][0].add) for each in products)

    def _classes(
        self, groups: Iterable[Copies]
    ) -> Iterator[tuple[list[Product], Operation | None]]:
        """The products that stand or fall together, with an add among their copies that must stay.

        A product goes into all its adds or none, so it ties their groups together.
        """
        neighbours: dict[Product, list[Product]] = defaultdict(list)
        blockers: dict[Product, Operation] = {}
        for sites, is_certain in groups:
            free = [product for product, site in sites if site in self._offered]
            held = (s.add for p, s in sites if self._holds_the_rest(p, s, is_certain))
            if free and (blocker := next(held, None)):
                blockers[free[0]] = blocker
            for product in free:
                neighbours[product].append(free[0])
                neighbours[free[0]].append(product)
        for members in connected_components(neighbours, neighbours.__getitem__):
            yield members, next((blockers[each] for each in members if each in blockers), None)

    def _holds_the_rest(self, product: Product, site: Site, is_certain: bool) -> bool:
        reason = self._reasons.get((site.add, product.mul))
        if site in self._offered or reason in _MEANT_TO_DIFFER:
            return False
        return reason is Reason.GUARD or (is_certain and not self._may_share)
