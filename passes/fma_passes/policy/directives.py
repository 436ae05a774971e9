"""The directives that a module needs where an op's own marks cannot keep it unfused.

    spirv.func @k(...) { ... %s = spirv.FAdd %p, %c ... }
    spirv.EntryPoint "Kernel" @k

If %s is refused, OpenCL has only one binding way to say so: `ContractionOff` on the whole kernel.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from xdsl.ir import Operation

from fma_dialect.vocabulary import meaning_of
from fma_dialect.vocabulary.float_ops import FloatOps
from fma_passes.analysis.survey import Survey
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark

_NO_ENTRY_POINT = (
    "no entry point in this module calls this function, so an OpenCL driver may fuse here; give "
    "the kernel that calls it the execution mode ContractionOff"
)


def plan_directives(survey: Survey, plan: Plan[Any], kept_apart: Iterable[Operation]) -> None:
    """Plan the directives that `kept_apart` needs, and warn of each function that can get none."""
    first_ops: dict[FloatOps, dict[Operation, Operation]] = defaultdict(dict)
    for op in kept_apart:
        if (floats := meaning_of(op).floats).needs_a_directive(op):
            first_ops[floats].setdefault(survey.function_of(op), op)
    for floats, first_op in first_ops.items():
        directives = floats.directives(first_op)
        for function, op in first_op.items():
            if function in directives:
                plan.directives[op] = directives[function]
            else:
                plan.notes.append(Remark(Reason.NOT_HELD, op, detail=_NO_ENTRY_POINT))
