"""For a hunt: in a sum of two products, fusing the one that the passes left rounded.

    fma(a, b, c*d)  ->  fma(c, d, a*b)

Compilers differ in this choice, and a test may fail under only one of the two.
"""

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.ir import walk
from fma_dialect.permission import flags_of, is_precise
from fma_dialect.vocabulary import Kind, defined_by, kind_of
from fma_passes.rewriting.edits import float_op, replace_op
from fma_tools.ir.llvm_ir.document import LlvmDocument


def fuse_other_products(document: LlvmDocument) -> None:
    asked_for = {written.op for function in document.functions for written in function.written}
    with document.following_changes() as listener:
        for op in list(walk(document.module)):
            if kind_of(op) is Kind.FMA and op not in asked_for:
                rewriter = PatternRewriter(op)
                rewriter.extend_from_listener(listener)
                _swap(op, rewriter)


def _swap(fma: Operation, rewriter: PatternRewriter) -> None:
    *factors, addend = fma.operands
    negation = defined_by(addend, Kind.NEG)
    other = defined_by(negation.operands[0] if negation else addend, Kind.MUL)
    if other is None or is_precise(other):
        return
    flags = flags_of(fma)

    def make(kind: Kind, *operands: SSAValue) -> SSAValue:
        return rewriter.insert(float_op(kind, operands, flags, [fma])).results[0]

    first, second = other.operands
    operands = [make(Kind.NEG, first) if negation else first, second, make(Kind.MUL, *factors)]
    replace_op(fma, float_op(Kind.FMA, operands, flags, [fma]), rewriter)
