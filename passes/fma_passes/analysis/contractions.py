"""Recognising the body of a matmul or a convolution."""

from xdsl.ir import Operation, SSAValue

from fma_dialect.vocabulary import Kind, defined_by, kind_of, reducing_iterators


def _before_cast(value: SSAValue) -> SSAValue:
    cast = defined_by(value, Kind.CONVERT)
    return cast.operands[0] if cast else value


def is_contraction(add: Operation, mul: Operation) -> bool:
    """Whether the pair is the whole of a reducing `out + a*b`, as MLIR's matchers want it."""
    body = add.parent
    if body is None or len(body.args) != 3 or (generic := body.parent_op()) is None:
        return False
    a, b, out = body.args
    return (
        kind_of(generic) is Kind.ELEMENTWISE
        and kind_of(add) is Kind.ADD
        and set(map(_before_cast, add.operands)) == {out, *mul.results}
        and set(map(_before_cast, mul.operands)) == {a, b}
        and body.last_op is not None
        and list(map(_before_cast, body.last_op.operands)) == list(add.results)
        and any(reducing_iterators(generic))
    )
