"""Choosing among the products that compete for the same adds.

    %m = mulf %a, %b
    %l = mulf %a, %c        %x = addf %m, %l
    %r = mulf %b, %d        %y = addf %m, %r

An add has room for one product, so %m is a rival of %l at %x, and of %r at %y. Fusing %m would
remove one multiply. Fusing %l and %r removes two, so that is the plan.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from xdsl.ir import Operation

from fma_dialect.permission import CONTRACT, NONE
from fma_dialect.vocabulary import Flags
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import Offers, Product, Site
from fma_passes.analysis.survey import Survey
from fma_passes.cost.depth import path_savings
from fma_passes.cost.independent_set import Interference, choose
from fma_passes.cost.loop_cost import LoopCost
from fma_passes.cost.targets import Target
from fma_passes.cost.timing import fastest
from fma_passes.policy.copies import find_copies
from fma_passes.policy.sites import Candidate, SiteRules
from fma_passes.remarks import Reason, Refusal

_KEPT_ALIVE = "the multiply alive; uses=any fuses regardless"


class ProductSelector:
    """Picks the products to fuse, among those that the site rules and the option `uses` allow."""

    def __init__(
        self,
        survey: Survey,
        rules: SiteRules,
        uses: str,
        target_of: Callable[[Operation], Target | None],
    ) -> None:
        self._survey, self._rules, self._uses, self._target_of = survey, rules, uses, target_of
        self.offers: Offers = {}
        """The sites that each product was allowed to take, whether or not it was chosen."""
        self.refusals: list[Refusal] = []

    def select(self, products: list[Product], negations: list[Product]) -> Offers:
        """Choose the products to fuse, and replace the offers and refusals of any earlier call."""
        self.refusals.clear()
        self.offers.clear()
        chosen = self._choose(products)
        # `x * -1` goes with any FMA that can take its sign. Only elsewhere is it a product.
        taken = {site.add for sites in chosen.values() for site in sites}
        left = (replace(n, sites=[s for s in n.sites if s.add not in taken]) for n in negations)
        return chosen | self._choose([negation for negation in left if negation.sites])

    def refuse(
        self,
        reason: Reason,
        product: Product,
        sites: Iterable[Site],
        cause: Operation | None = None,
        detail: str = "",
        withdraws: Flags = NONE,
    ) -> Refusal:
        """Refuse each of these sites, and return the refusal without its add."""
        refusal = Refusal(reason, product.mul, product.mul, cause, detail, withdraws=withdraws)
        self.refusals += (replace(refusal, op=site.add) for site in sites)
        return refusal

    def _target(self, product: Product) -> Target | None:
        return self._target_of(self._survey.function_of(product.mul))

    def _permitted_sites(self, product: Product) -> Iterator[Site]:
        mul, target = product.mul, self._target(product)
        by_add: dict[Operation, list[Site]] = defaultdict(list)
        for site in product.sites:
            by_add[site.add].append(site)
        for add, (site, *twins) in by_add.items():
            candidate = Candidate(add, mul, site, twins[0] if twins else None, target)
            if refusal := self._rules.refusal(candidate):
                self.refusals.append(refusal)
            else:
                yield site

    def _offered_sites(self, product: Product) -> list[Site]:
        """The sites that the product may take under `uses`."""
        sites = list(self._permitted_sites(product))
        if self._uses == "any":
            return sites
        if not product.dies_with(sites):
            permitted = {site.add for site in sites}
            keepers = product.other_users + [s.add for s in product.sites if s.add not in permitted]
            keeper = min(keepers, key=self._survey.order.__getitem__)
            self.refuse(Reason.OTHER_USE, product, sites, keeper, _KEPT_ALIVE)
            return []
        if self._uses == "single" and len(sites) > 1:
            self.refuse(Reason.SHARED, product, sites)
            return []
        return sites

    def _earliest_wins(self, offers: Offers) -> Offers:
        owners: dict[Operation, Product] = {}
        won: Offers = defaultdict(list)
        for product, sites in offers.items():
            for site in sites:
                owner = owners.setdefault(site.add, product)
                if owner is product:
                    won[product].append(site)
                else:
                    self.refuse(Reason.RIVAL, product, [site], owner.mul)
        return won

    def _choose(self, products: list[Product]) -> Offers:
        survey = self._survey
        offers: Offers = {}
        for product in products:
            product.sites.sort(key=lambda site: (survey.order[site.add], site.side))
            if sites := self._offered_sites(product):
                offers[product] = sites
        if self._uses == "any":
            offers = self._earliest_wins(offers)
        self.offers |= offers
        savings = path_savings(survey, offers)
        by_loop: dict[Loop | None, Offers] = defaultdict(dict)
        for product, sites in offers.items():
            loop, target = survey.loop_around(product.mul), self._target(product)
            # An outer loop's time is spent in its inner loops.
            is_timed = target and target.add_ports and loop and loop.header and loop.innermost
            by_loop[loop if is_timed else None][product] = sites
        chosen = (
            p for loop, group in by_loop.items() for p in self._choose_among(loop, group, savings)
        )
        return {product: offers[product] for product in chosen}

    def _choose_among(
        self, timed_loop: Loop | None, offers: Offers, savings: dict[Product, int]
    ) -> Iterator[Product]:
        products, rivals = list(offers), _rivalries(offers)
        merit = {index: savings.get(product, 0) for index, product in enumerate(products)}
        target = self._target(products[0])
        if timed_loop is None or target is None:
            chosen = choose(rivals, merit)
        else:
            cost, position = LoopCost(timed_loop, offers, target), dict(zip(products, count()))
            groups = find_copies(self._survey, products)
            copies = ([position[product] for product, _ in group.sites] for group in groups)
            chosen = fastest(cost, rivals, merit, list(map(len, offers.values())), copies)
        taken = {site.add: products[i].mul for i in chosen for site in offers[products[i]]}
        for index, product in enumerate(products):
            if index in chosen:
                yield product
            elif winners := rivals[index] & chosen:
                first = products[min(winners)].mul
                for site in offers[product]:
                    self.refuse(Reason.RIVAL, product, [site], taken.get(site.add, first))
            else:
                assert target is not None
                self.refuse(
                    Reason.SLOWER, product, offers[product], detail=target.name, withdraws=CONTRACT
                )


def _rivalries(offers: Offers) -> Interference:
    """Build the interference graph, which joins products that meet at one add, by position."""
    rivals: Interference = {index: set() for index in range(len(offers))}
    first_at: dict[Operation, int] = {}
    for index, sites in enumerate(offers.values()):
        for site in sites:
            first = first_at.setdefault(site.add, index)
            if first != index:
                rivals[first].add(index)
                rivals[index].add(first)
    return rivals
