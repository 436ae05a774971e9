"""Turning an FMA or an `fmuladd` into a multiply and an add."""

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.vocabulary import Flags, Kind
from fma_passes.analysis.signs import under_negation
from fma_passes.rewriting.edits import erase_orphans, float_op, replace_op


def split(fma: Operation, flags: Flags, rewriter: PatternRewriter) -> tuple[Operation, Operation]:
    """Replace `fma` by a multiply and an add that carry `flags`, and return those two ops."""
    a, b, c = former_operands = list(fma.operands)
    plain_a, plain_b, plain_c = map(under_negation, former_operands)
    subtracts_product = not plain_c and (plain_a is None) != (plain_b is None)
    if subtracts_product:
        a, b = plain_a or a, plain_b or b
    mul = float_op(Kind.MUL, (a, b), flags, (fma,))
    (product,) = mul.results
    product.name_hint = "product"
    if plain_c:
        # fma(a, b, -c)  =>  a*b - c
        add = float_op(Kind.SUB, (product, plain_c), flags, (fma,))
    elif subtracts_product:
        # fma(-a, b, c)  =>  c - a*b
        add = float_op(Kind.SUB, (c, product), flags, (fma,))
    else:
        # fma(a, b, c)  =>  a*b + c
        add = float_op(Kind.ADD, (product, c), flags, (fma,))
    rewriter.insert(mul, InsertPoint.before(fma))
    replace_op(fma, add, rewriter)
    erase_orphans(former_operands, rewriter)
    return mul, add
