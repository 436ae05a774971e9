"""In a sum of two products, fusing the one that the compiler would leave rounded.

    fma(a, b, c*d)  ->  fma(c, d, a*b)

In `s = b*x[i] + a*s`, Clang takes the first product, so each iteration waits for a multiply and
then for an FMA. C allows either product of one expression to fuse, and with the second it waits
only for the FMA. A hunt tries the other product too, since compilers differ in this choice.
"""

from collections import defaultdict
from collections.abc import Iterable

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.ir import walk
from fma_dialect.permission import IN_HEADER, UNSEEN_COPY, flags_of, is_precise
from fma_dialect.vocabulary import Kind, defined_by, kind_of
from fma_passes.analysis.loops import Dependency, Loop, ready_times
from fma_passes.analysis.products import factors_of
from fma_passes.analysis.survey import Survey
from fma_passes.rewriting.edits import float_op, is_unused, replace_op
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.text.source import Position

# This many iterations are enough to show which value a short recurrence waits for longest.
_ITERATIONS = 4


def fuse_other_products(document: LlvmDocument) -> None:
    """Swap the products of each FMA that the passes made."""
    asked_for = {written.op for function in document.functions for written in function.written}
    fmas = (op for op in walk(document.module) if kind_of(op) is Kind.FMA and op not in asked_for)
    swap_products(document, [fma for fma in fmas if other_product(fma)])


def waiting_for_the_other_product(document: LlvmDocument) -> dict[Position, list[Operation]]:
    """Find each `fmuladd` whose loop waits longer for the product in its addend than for its own.

    All its copies are returned, by their place in the source.
    """
    survey = Survey(document.module)
    copies: dict[Position | None, list[Operation]] = defaultdict(list)
    waiting: dict[Position | None, None] = {}
    depths: dict[Loop, dict[SSAValue, int]] = {}
    for op in survey.of_kind(Kind.FMULADD):
        copies[place := document.place_of(op)].append(op)
        loop, other = survey.loop_around(op), other_product(op)
        if other and loop and loop.innermost and survey.loop_around(other) is loop:
            if loop not in depths:
                depths[loop] = _depths_in(loop)
            own, others = (max(depths[loop].get(v, 0) for v in factors_of(m)) for m in (op, other))
            waiting |= {place: None} if others > own else {}
    return {
        place: copies[place] for place in waiting if place and all(map(_may_swap, copies[place]))
    }


def with_two_products_as_written(unoptimised: LlvmDocument) -> set[Position | None]:
    """The places of the `fmuladd` ops whose addend is a product of the same expression.

    Before the optimiser has run, a product of another statement comes out of a variable.
    """
    ops = [op for op in walk(unoptimised.module) if kind_of(op) is Kind.FMULADD]
    # All the ops of a macro have one place.
    mixed = {unoptimised.place_of(op) for op in ops if not _may_swap(op)}
    return set(map(unoptimised.place_of, ops)) - mixed


def swap_products(document: LlvmDocument, fmas: Iterable[Operation]) -> None:
    with document.following_changes() as listener:
        for fma in fmas:
            rewriter = PatternRewriter(fma)
            rewriter.extend_from_listener(listener)
            _swap(fma, rewriter)


def _depths_in(loop: Loop) -> dict[SSAValue, int]:
    """Return how many ops each value waits for in the loop's steady state.

    A value that depends on no recurrence waits for none.
    """
    ready = {carry.start: 1 for carry in loop.recurrences}
    for _ in range(_ITERATIONS):
        starts = {carry.start: ready.get(carry.end, 0) for carry in loop.recurrences}
        ready = ready_times(loop.dependencies, {v: time or 1 for v, time in starts.items()}, _later)
    return ready


def _later(step: Dependency, times: list[int]) -> int:
    is_free = step.op is None or kind_of(step.op) is Kind.NEG
    return max(times) + (not is_free) if any(times) else 0


def other_product(fma: Operation) -> Operation | None:
    """The multiply in the addend of an FMA or an `fmuladd`, unless it is opted out."""
    negation = defined_by(addend := fma.operands[2], Kind.NEG)
    other = defined_by(negation.operands[0] if negation else addend, Kind.MUL)
    return None if other is None or is_precise(other) else other


def _may_swap(op: Operation) -> bool:
    other = other_product(op)
    if other is None or is_precise(op) or op.attributes.keys() & {UNSEEN_COPY, IN_HEADER}:
        return False
    return op.operands[2].has_one_use() and other.results[0].has_one_use()


def _swap(fma: Operation, rewriter: PatternRewriter) -> None:
    *factors, addend = fma.operands
    other, flags = other_product(fma), flags_of(fma)
    assert other is not None

    def make(kind: Kind, *operands: SSAValue) -> SSAValue:
        return rewriter.insert(float_op(kind, operands, flags, [fma])).results[0]

    first, second = other.operands
    if addend.owner is not other:
        first = make(Kind.NEG, first)
    operands = [first, second, make(Kind.MUL, *factors)]
    if kind_of(fma) is Kind.FMA:
        replace_op(fma, float_op(Kind.FMA, operands, flags, [fma]), rewriter)
    else:
        fma.operands = operands
    for op in filter(is_unused, dict.fromkeys((defined_by(addend, Kind.NEG) or other, other))):
        rewriter.erase(op)
