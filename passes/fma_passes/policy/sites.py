"""What rules one site out, whatever is chosen for the others.

    %p = mulf %a, %b
    for ... { %s = addf %p, %x }

Fused, the multiply would be repeated in every iteration.
"""

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import element_type, op_name
from fma_dialect.permission import CONTRACT
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.constants import absorbs_sign
from fma_passes.analysis.products import Site, factors_of
from fma_passes.cost.targets import Target
from fma_passes.policy.permissions import Permissions
from fma_passes.remarks import Reason, Remark


def site_refusal(permissions: Permissions, mul: Operation, site: Site) -> Remark | None:
    """Why the user's flags and opt-outs, or a loop, rule this site out."""
    if (opt_out := site.view.opt_out) is not None:
        if kind_of(opt_out) is Kind.FENCE:
            return Remark(Reason.FENCE, site.add, mul, opt_out, op_name(opt_out))
        return Remark(Reason.PRECISE, site.add, mul, opt_out, PRECISE)
    if refusal := permissions.refusal(CONTRACT, site.add, mul):
        return refusal
    if permissions.survey.repeats_more(site.add, mul):
        return Remark(Reason.LOOP, site.add, mul)
    return None


def is_packed(site: Site, others: list[Site]) -> bool:
    """Whether the add takes different lanes of one multiply, as a vectoriser packs products."""
    if kind_of(site.add) is Kind.REDUCE:
        return True
    return any(other.view.relayouts != site.view.relayouts for other in others)


def refusal_by_target(target: Target, mul: Operation, site: Site) -> Remark | None:
    type_name = element_type(mul.result_types[0]).name
    in_vectors = type_name in target.vector_fma_types
    is_vector = isinstance(site.add.result_types[0], VectorType)
    if type_name not in target.fma_types and not (in_vectors and is_vector):
        detail = f"{target.name} has no FMA instruction for {'scalar ' * in_vectors}{type_name}"
        return Remark(Reason.NO_NATIVE_FMA, site.add, mul, detail=detail)
    view = site.view
    moves_lanes = not all(relayout.is_free for relayout in view.relayouts)
    costly = (view.absolute and not target.free_abs) or (moves_lanes and not target.free_swizzles)
    # One abs or swizzle of the product becomes two, unless a factor is constant or repeated.
    if costly and len({factor for factor in factors_of(mul) if not absorbs_sign(factor)}) == 2:
        return Remark(Reason.MODIFIER_COST, site.add, mul, detail=target.name)
    return None
