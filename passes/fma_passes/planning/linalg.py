"""What a `linalg.generic` computes."""

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import ADD, defined_by, op_name

GENERIC = "linalg.generic"
_CASTS = ("arith.extf", "arith.truncf", "arith.sitofp", "arith.uitofp")


def reductions(generic: Operation) -> list[bool]:
    """For each loop, outermost first, whether it reduces."""
    iterators = generic.get_attr_or_prop("iterator_types")
    if not isinstance(iterators, ArrayAttr):
        return []
    return ["reduction" in str(iterator) for iterator in iterators]


def _before_cast(value: SSAValue) -> SSAValue:
    cast = defined_by(value, *_CASTS)
    return cast.operands[0] if cast else value


def is_contraction(add: Operation, mul: Operation) -> bool:
    """Whether the pair is the whole of a reducing `out + a*b`, as MLIR's matchers want it."""
    body, generic = add.parent, add.parent_op()
    if body is None or generic is None or op_name(generic) != GENERIC or len(body.args) != 3:
        return False
    a, b, out = body.args
    return (
        op_name(add) == ADD
        and set(map(_before_cast, add.operands)) == {out, *mul.results}
        and set(map(_before_cast, mul.operands)) == {a, b}
        and body.last_op is not None
        and list(map(_before_cast, body.last_op.operands)) == list(add.results)
        and any(reductions(generic))
    )
