"""Choosing which products to fuse into which adds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Operation

from fma_dialect.ir import FENCE, MUL, op_name
from fma_dialect.permission import CONTRACT
from fma_passes.planning.depth import path_savings
from fma_passes.planning.guards import Guard, guarded_adds
from fma_passes.planning.independent_set import Graph, choose
from fma_passes.planning.linalg import is_contraction
from fma_passes.planning.plan import Plan
from fma_passes.planning.products import Product, Site, trace
from fma_passes.planning.rules import Rules
from fma_passes.remarks import Reason, Remark

USES = ("all", "single", "any")
_KEPT_ALIVE = "the multiply alive; uses=any fuses regardless"


class Fusion(NamedTuple):
    """The sites that one product is fused into."""

    sites: tuple[Site, ...]
    kills_multiply: bool


def site_refusal(rules: Rules, mul: Operation, site: Site) -> Remark | None:
    """Why the user's flags and opt-outs, or a loop, rule this site out."""
    if (opt_out := site.view.opt_out) is not None:
        reason = Reason.FENCE if op_name(opt_out) == FENCE else Reason.PRECISE
        return Remark(reason, site.add, mul, opt_out)
    if refusal := rules.refusal(CONTRACT, site.add, mul):
        return refusal
    if rules.survey.repeats_more(site.add, mul):
        return Remark(Reason.LOOP, site.add, mul)
    return None


@dataclass
class FusionPlanner:
    rules: Rules
    uses: str = "all"
    guard: str = "known"
    contractions: bool = False
    limit: int | None = None
    _plan: Plan[Fusion] = field(default_factory=Plan, init=False)
    _guarded: dict[Operation, Guard] = field(default_factory=dict, init=False)

    def plan(self) -> Plan[Fusion]:
        survey = self.rules.survey
        products = [p for p in map(trace, survey.named(MUL)) if p.sites]
        self._guarded = guarded_adds(survey, products, self.guard)
        offers: dict[Product, list[Site]] = {}
        for product in products:
            product.sites.sort(key=lambda site: (survey.order[site.add], site.side))
            if sites := self._offered_sites(product):
                offers[product] = sites
        if self.uses == "any":
            offers = self._earliest_wins(offers)
        for count, product in enumerate(self._choose(offers)):
            sites = offers[product]
            if self.limit is not None and count >= self.limit:
                self._refuse(Reason.LIMIT, product, sites, detail=str(self.limit))
                continue
            dies = not product.other_users and len(sites) == len(product.sites)
            self._plan.steps[product.mul] = Fusion(tuple(sites), dies)
            self._plan.replaced.update(site.add for site in sites)
        return self._plan

    def _refuse(
        self,
        reason: Reason,
        product: Product,
        sites: Iterable[Site],
        cause: Operation | None = None,
        detail: str = "",
    ) -> None:
        self._plan.refusals += (Remark(reason, s.add, product.mul, cause, detail) for s in sites)

    def _permitted_sites(self, product: Product) -> Iterator[Site]:
        mul = product.mul
        by_add: dict[Operation, list[Site]] = defaultdict(list)
        for site in product.sites:
            by_add[site.add].append(site)
        for add, (site, *twin) in by_add.items():
            refusal = site_refusal(self.rules, mul, site)
            if twin and not refusal:
                refusal = Remark(Reason.BOTH_OPERANDS, add, mul)
            if not refusal and add in self._guarded:
                refusal = Remark(Reason.GUARD, add, mul, detail=self._guarded[add])
            if not refusal and not self.contractions and is_contraction(add, mul):
                refusal = Remark(Reason.CONTRACTION, add, mul)
            if refusal:
                self._plan.refusals.append(refusal)
            else:
                yield site

    def _offered_sites(self, product: Product) -> list[Site]:
        """The sites that the product may take under `uses`."""
        sites = list(self._permitted_sites(product))
        if self.uses == "any":
            return sites
        if product.other_users or len(sites) < len(product.sites):
            permitted = {site.add for site in sites}
            keepers = product.other_users + [s.add for s in product.sites if s.add not in permitted]
            keeper = min(keepers, key=self.rules.survey.order.__getitem__)
            self._refuse(Reason.OTHER_USE, product, sites, keeper, _KEPT_ALIVE)
            return []
        if self.uses == "single" and len(sites) > 1:
            self._refuse(Reason.SHARED, product, sites)
            return []
        return sites

    def _earliest_wins(self, offers: dict[Product, list[Site]]) -> dict[Product, list[Site]]:
        owners: dict[Operation, Product] = {}
        won: dict[Product, list[Site]] = defaultdict(list)
        for product, sites in offers.items():
            for site in sites:
                owner = owners.setdefault(site.add, product)
                if owner is product:
                    won[product].append(site)
                else:
                    self._refuse(Reason.RIVAL, product, [site], owner.mul)
        return won

    def _choose(self, offers: dict[Product, list[Site]]) -> list[Product]:
        products = list(offers)
        rivals = _rivalries(offers)
        contested = any(rivals.values())
        savings = path_savings(self.rules.survey, offers) if contested else {}
        merit = {index: savings.get(product, 0) for index, product in enumerate(products)}
        chosen = choose(rivals, merit)
        for index, product in enumerate(products):
            if index not in chosen:
                winner = products[min(rivals[index] & chosen)]
                self._refuse(Reason.RIVAL, product, offers[product], winner.mul)
        return [products[index] for index in sorted(chosen)]


def _rivalries(offers: dict[Product, list[Site]]) -> Graph:
    """Products, by position, that meet at one add."""
    rivals: Graph = {index: set() for index in range(len(offers))}
    first_at: dict[Operation, int] = {}
    for index, sites in enumerate(offers.values()):
        for site in sites:
            first = first_at.setdefault(site.add, index)
            if first != index:
                rivals[first].add(index)
                rivals[index].add(first)
    return rivals
