"""The policy of `fuse-fma`: may this add take this product, and if not, why?

The patterns ask `FusionPlan.allows`. `FusionPlanner.plan` works out all the answers beforehand:

1. The guards (`guards/`) find the adds that must round as they are written.
2. `sites.py` refuses each site that breaks a rule of its own, such as a missing flag.
3. `selection.py` chooses among the products that compete for an add.
4. `payoff.py` drops the fusions that gain too little, under `when=faster`.
5. `copies.py` gives all the copies of a site one decision.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from xdsl.ir import Operation

from fma_dialect.permission import CONTRACT, FUSING, flags_of
from fma_dialect.vocabulary import Kind, meaning_of
from fma_passes.analysis.block_frequency import BlockFrequency
from fma_passes.analysis.products import ADDS, Match, Offers, Product, Site, trace
from fma_passes.analysis.signs import negated_operand
from fma_passes.analysis.sums import distributions
from fma_passes.cost.targets import Target
from fma_passes.guards import EQUAL_EXPRESSIONS, Guards, Objection
from fma_passes.guards.equal_expressions import EqualSums, sites_of_equal_sums
from fma_passes.policy.copies import Copies, CopyAgreement, find_copies
from fma_passes.policy.opt_outs import opted_out
from fma_passes.policy.payoff import unprofitable
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.plan import Plan
from fma_passes.policy.selection import ProductSelector
from fma_passes.policy.sites import SiteRules
from fma_passes.remarks import Reason, Refusal

USES = ("all", "single", "any")
_ROUNDS_TO_ALIGN = 3
_COPY_STAYS = (
    "another copy of this expression stays unfused, and all must round alike; "
    "see that copy's remark"
)


class Fusion(NamedTuple):
    """The multiply that one add is to take, and where it takes it."""

    mul: Operation
    site: Site


@dataclass
class FusionPlan(Plan[Fusion]):
    """Answers the patterns' one question: may this add take this product, and if not, why?"""

    may_keep_multiplies: bool = False
    """Whether the user wants FMAs even where the multiply stays for another use."""

    def allows(self, match: Match) -> bool:
        chosen = self.steps.get(match.site.add)
        if chosen is None:
            return False
        return chosen.mul is match.product.mul and chosen.site.side == match.site.side


def _scales_a_sum(mul: Operation) -> bool:
    return flags_of(mul) >= CONTRACT and any(distributions(mul))


@dataclass
class FusionPlanner:
    """Makes the plan of `fuse-fma`, whose options are its fields."""

    permissions: Permissions
    uses: str = "all"
    guard: str = "known"
    contractions: bool = False
    limit: int | None = None
    target_of: Callable[[Operation], Target | None] = lambda _: None
    """Gives each function's target. It is asked only about functions that have a site."""
    when: str = "always"
    obeys_flags: bool = True
    """Whether the back end fuses only where fast-math flags allow it.

    If the back end ignores flags, the guards also look for hidden products at adds with no flags.
    """
    guarded: dict[Operation, Objection] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        may_keep = self.uses == "any"
        self._plan = FusionPlan(self.limit, may_keep_multiplies=may_keep)
        self.guards = Guards(self.permissions.survey, self.guard)
        self._rules = SiteRules(
            self.permissions,
            self.guards,
            self.guarded,
            may_keep,
            self.contractions,
            fuses_in_headers=self.when == "always",
        )
        self._selector = ProductSelector(
            self.permissions.survey, self._rules, self.uses, self.target_of
        )

    def plan(self) -> FusionPlan:
        survey = self.permissions.survey
        products: list[Product] = []
        negations: list[Product] = []
        for product in map(trace, survey.of_kind(Kind.MUL, Kind.FMULADD)):
            if product.sites:
                (negations if negated_operand(product.mul) else products).append(product)
        open_adds = list(filter(self._is_open, survey.of_kind(*ADDS)))
        guarded, hidden = self.guards.on_adds(products, open_adds)
        self.guarded |= guarded
        self.guarded |= {
            site.add: guard
            for negation in negations
            for site in negation.sites
            if site.add not in self.guarded and (guard := self.guards.on_result(site.add))
        }
        shared = self.uses == "any"
        equal_sums = self.guards.equal_sums(may_share_a_multiply=shared) if products else []
        chosen = self._choose_alike(products, negations, equal_sums)
        self._settle(chosen, products, equal_sums)
        self._plan.refusals += self._selector.refusals

        for product in sorted(chosen, key=lambda product: survey.order[product.mul]):
            steps = {site.add: Fusion(product.mul, site) for site in chosen[product]}
            self._plan.propose(steps, list(steps), product.mul)
        self._plan.ties += (group.adds for group in equal_sums)
        self._plan.refusals += (
            self.guarded[add].refusal(add, mul)
            for add, mul in hidden.items()
            if meaning_of(add).floats.obeys_flags
        )
        self._plan.never_fused = self._protected(open_adds)
        return self._plan

    def _is_open(self, add: Operation) -> bool:
        """Whether a back end may fuse `add`, because its flags allow that or are ignored."""
        return bool(flags_of(add) & FUSING) or not (
            self.obeys_flags and meaning_of(add).floats.obeys_flags
        )

    def _protected(self, open_adds: list[Operation]) -> list[Operation]:
        """The guarded or opted-out ops that a back end could fuse, with any product it finds."""
        survey, guards = self.permissions.survey, self.guards
        kept = opted_out(survey)
        found = [a for a in open_adds if a in self.guarded or a in kept or guards.decides(a)]
        # The x86 back end turns (x + 1)*y into an FMA if the multiply's flags allow it.
        muls = filter(_scales_a_sum, survey.of_kind(Kind.MUL) if open_adds else ())
        others = (*muls, *filter(flags_of, survey.of_kind(Kind.REDUCE)))
        return found + [op for op in others if op in kept or guards.on_result(op)]

    def _settle(self, chosen: Offers, products: list[Product], equal_sums: list[EqualSums]) -> None:
        """Drop what does not pay, and then give all the copies of a site one decision."""
        survey, selector = self.permissions.survey, self._selector
        frequency, dropped = BlockFrequency(survey), {}
        groups = list(find_copies(survey, products))
        self._plan.ties += ([site.add for _, site in group.sites] for group in groups)
        if self.when == "faster":
            for product, why in list(unprofitable(survey, frequency, chosen, self.target_of)):
                dropped[product.mul] = selector.refuse(
                    Reason.NO_GAIN, product, chosen.pop(product), detail=why, withdraws=CONTRACT
                )
        if not groups and not dropped:
            return
        groups += map(Copies, sites_of_equal_sums(equal_sums, products))
        agreement = CopyAgreement(
            frequency, selector.offers, selector.refusals, may_share=self.uses == "any"
        )
        for product, blocker in agreement.changes(groups, chosen).items():
            if blocker is None:
                chosen[product] = selector.offers[product]
            else:
                dropped[product.mul] = selector.refuse(
                    Reason.COPY, product, chosen.pop(product), blocker, _COPY_STAYS, CONTRACT
                )
        selector.refusals = list(_still_true(selector.refusals, chosen, dropped))

    def _choose_alike(
        self, products: list[Product], negations: list[Product], groups: list[EqualSums]
    ) -> Offers:
        """Choose products, and forbid more in each round, until equal sums are rounded alike."""
        for round_ in count():
            chosen = self._selector.select(products, negations)
            fused = _fused_sites(chosen) if groups else {}
            differing = [group for group in groups if len(set(group.choices(fused))) > 1]
            if not differing:
                break
            # Guarding one group keeps multiplies alive, which can make the next group differ.
            for group in groups if round_ == _ROUNDS_TO_ALIGN else differing:
                if round_ == 0 and all(add in fused for add in group.adds):
                    self._follow_the_first(group, fused)
                else:
                    for add in group.adds:
                        self.guarded.setdefault(add, EQUAL_EXPRESSIONS)
        return chosen

    def _follow_the_first(self, group: EqualSums, fused: dict[Operation, Site]) -> None:
        """Leave each add only the product that the group's first add took."""
        wanted = group.product_at(fused[group.adds[0]])
        for add in group.adds:
            site = fused[add]
            unwanted = site.opposite if group.product_at(site) == wanted else site
            self._rules.barred.add((add, unwanted.side))


def _still_true(
    refusals: list[Refusal], chosen: Offers, dropped: dict[Operation, Refusal]
) -> Iterator[Refusal]:
    """Yield the refusals that still hold, now that the choice is final.

    A refused product may have been taken after all, or may have lost to a rival that was then
    dropped.
    """
    fused = {site.add: product.mul for product, sites in chosen.items() for site in sites}
    for refusal in refusals:
        winner = dropped.get(refusal.cause) if refusal.cause else None
        if refusal.reason is Reason.RIVAL and winner and refusal.op not in fused:
            yield replace(winner, op=refusal.op, partner=refusal.partner)
        elif fused.get(refusal.op) is not refusal.partner:
            yield refusal


def _fused_sites(chosen: Offers) -> dict[Operation, Site]:
    """Map each add to its fused site. Fusing `x * -1` changes no rounding, so it does not count."""
    products = (sites for product, sites in chosen.items() if not negated_operand(product.mul))
    return {site.add: site for sites in products for site in sites}
