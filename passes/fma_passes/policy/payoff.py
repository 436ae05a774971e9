"""`when=faster`: which of the chosen fusions gain enough to be worth a change in rounding.

    func @det(%a, %b, %c, %d) {
      %p = mulf %a, %d        %q = mulf %b, %c        %r = subf %p, %q
    }

Fusing here saves a cycle that nobody could measure, and may turn a 0 into an error. So it stays.

`fma-cc` skips the passes where `no_gain.py` sees no way to pay. A new way needs a test there too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from xdsl.ir import Operation

from fma_dialect.vocabulary import meaning_of
from fma_passes.analysis.block_frequency import BlockFrequency
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.products import Offers, Product
from fma_passes.analysis.survey import Survey
from fma_passes.cost.chains import in_long_chains
from fma_passes.cost.loop_gain import loop_gain
from fma_passes.cost.targets import GPUS, Target, known_targets
from fma_passes.cost.thresholds import MANY_SITES

WHEN = ("always", "faster")
_GAIN_WORTH_HAVING = 0.05
_HUGE_LOOP, _GAIN_IN_A_HUGE_LOOP = 64, 0.01
"""A loop with this many products spills registers, so a smaller gain is enough there.

Fusing saves some of the spills, which the cost model does not see.
"""
_TYPICAL_CPU = "x86-64-v4"
"""The CPU that stands in for one without timing. Its add, multiply and FMA take four cycles."""


def unprofitable(
    survey: Survey,
    frequency: BlockFrequency,
    chosen: Offers,
    target_of: Callable[[Operation], Target | None],
) -> Iterator[tuple[Product, str]]:
    """Yield each chosen product that does not pay, with the reason."""
    groups: dict[tuple[Operation, Loop | None], Offers] = defaultdict(dict)
    for product, sites in chosen.items():
        function = survey.function_of(product.mul)
        if _is_on_gpu(function, target_of(function)):
            continue
        if frequency.is_cold(product.mul):
            yield product, "it runs too seldom to gain anything"
        else:
            groups[function, survey.loop_around(product.mul)][product] = sites
    for (function, loop), group in groups.items():
        if loop and loop.innermost and loop.header:
            target = target_of(function)
            timing = target if target and target.add_ports else known_targets()[_TYPICAL_CPU]
            least = _GAIN_IN_A_HUGE_LOOP if len(group) >= _HUGE_LOOP else _GAIN_WORTH_HAVING
            if loop_gain(loop, group, timing) < least:
                reason = f"the loop would gain under {least:.0%}"
                yield from ((product, reason) for product in group)
            continue
        sites_by_add = {site.add: (p, site) for p, sites in group.items() for site in sites}
        if len(sites_by_add) < MANY_SITES or not frequency.is_repeated(next(iter(sites_by_add))):
            chained = in_long_chains(sites_by_add)
            lone = (p for p, sites in group.items() if not any(s.add in chained for s in sites))
            yield from ((product, "it is in no inner loop or long chain") for product in lone)


def _is_on_gpu(function: Operation, target: Target | None) -> bool:
    if target is not None:
        return target.name in GPUS
    return any(meaning_of(op).table.is_for_gpus for op in (function, function.parent_op()) if op)
