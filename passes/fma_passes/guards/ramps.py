"""Ramps that are meant to end at 0.

    %step = divf %start, %n
    %i = sitofp %k          %p = mulf %i, %step         %gain = subf %start, %p

At the last step the rounded %p is most often %start itself. The unrounded one is not, and half
the time %gain is below 0.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import is_integer
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.fingerprints import Fingerprints, magnitude
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.spellings import ProductAtAdd, divided, minus_operand

_MAX_COPIES = 8


def is_ramp(terms: Sequence[ProductAtAdd], flow: ValueFlow, exact: Fingerprints) -> bool:
    """Whether the add takes a count times `start / n` from `start`."""

    def makers(value: SSAValue) -> Iterator[Operation]:
        return islice(_through_copies(value, flow), _MAX_COPIES)

    for factors, site in terms:
        for count, step in permutations(factors, 2):
            starts = (sides[0] for op in makers(step) if (sides := divided(op)))
            if (start := next(starts, None)) and any(map(converts_an_integer, makers(count))):
                addends = (op.results[0] for op in makers(site.other))
                if magnitude(exact.of(start)) in {
                    magnitude(exact.of(v)) for v in (site.other, *addends)
                }:
                    return True
    return False


def converts_an_integer(op: Operation) -> bool:
    return kind_of(op) is Kind.CONVERT and is_integer(op.operands[0])


def _through_copies(value: SSAValue, flow: ValueFlow) -> Iterator[Operation]:
    """Yield the ops behind `value`, through negations and the copies that make a splat."""
    pending = [value]
    for each in pending:
        if type(each) is OpResult:
            yield each.op
            minus = minus_operand(each.op)
            pending += [minus] if minus else (v for v in flow.sources(each) if type(v) is OpResult)
