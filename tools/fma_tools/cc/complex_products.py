"""Finding the complex multiplications that a loop does in scalars.

    re = fmuladd(a, c, -(b*d))        im = fmuladd(a, d, b*c)

LLVM's vectoriser can pack the two parts into one vector only if they are plain multiplies and
adds. That makes the butterfly of an FFT half as fast again, which is more than the FMAs gain.
"""

from collections import defaultdict
from collections.abc import Hashable

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation

from fma_dialect.vocabulary import Kind
from fma_passes.analysis.fingerprints import Fingerprints, magnitude
from fma_passes.analysis.products import factors_of
from fma_passes.analysis.survey import Survey
from fma_tools.cc.other_product import other_product
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.text.source import Position


def scalar_complex_products(document: LlvmDocument) -> set[Position]:
    """Return the places of the `fmuladd` ops in the scalar complex products of inner loops.

    Those on a recurrence are left out, since there the FMA's shorter latency counts for more.
    """
    survey, exact = Survey(document.module), Fingerprints()
    parts: dict[Hashable, dict[int, Operation]] = defaultdict(dict)
    for op in survey.of_kind(Kind.FMULADD):
        loop, other = survey.loop_around(op), other_product(op)
        is_scalar = not isinstance(op.result_types[0], VectorType)
        if other and is_scalar and loop and loop.innermost and op.results[0] not in loop.recurring:
            # The two parts have the same four factors, paired in different ways.
            factors = frozenset(magnitude(exact.of(v)) for m in (op, other) for v in factors_of(m))
            parts[op.parent, factors][magnitude(exact.of(op.results[0]))] = op
    pairs = (each.values() for each in parts.values() if len(each) > 1)
    return {place for pair in pairs for op in pair if (place := document.place_of(op))}
