"""Marking the sites that have copies which the passes cannot see, and so cannot fuse alike.

    static float away(...) { return x * x + y * y; }
    while (away(items[n]) < away(pivot)) n++;

LLVM hoists the second call's ops out of the loop, and drops their source location. If only the
copy in the loop were fused, an item could be nearer than itself. A copy also goes out of sight when
it is folded into a constant, merged with another op, or compiled in another file. Each such copy
rounds twice, so the copies that are still in sight must round twice too.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Operation

from fma_dialect.permission import IN_HEADER, REASSOC, UNSEEN_COPY, flags_of
from fma_dialect.vocabulary import Kind, defined_by, kind_of, sums_lanes
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.products import ADDS, Product, Site, factors_of, trace
from fma_tools.cc.optimiser_record import OptimiserRecord, RemarkLocation
from fma_tools.ir.llvm_ir.debug_info import InlinedCopy
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.text.source import Position

_NO_PLACE = "the optimiser moved or merged it, so its other copies cannot be found"
_MOVED = "the optimiser moved a copy of this expression out of a loop, and all must round alike"
_FOLDED = "the optimiser moved, folded or merged a copy of this code, and all must round alike"


class _Expression(NamedTuple):
    """The source places of an add, and of the multiply that it may take."""

    add: Position
    mul: Position | None


def mark_unseen_copies(document: LlvmDocument, record_text: str) -> None:
    record = OptimiserRecord(record_text, {each.name for each in document.outline.functions})
    finder = _Finder(document, record)
    for add in finder.placeless:
        add.attributes[UNSEEN_COPY] = StringAttr(_NO_PLACE)
    held = dict(finder.with_unseen_copies())
    for place, adds in finder.adds.items():
        is_in_header = not document.debug_info.is_main_file(place.file)
        for add in adds:
            if is_in_header:
                add.attributes[IN_HEADER] = UnitAttr()
            if why := held.get(place):
                add.attributes[UNSEEN_COPY] = StringAttr(why)


class _Finder:
    """Compares the copies that the IR shows with those that the optimiser says it made."""

    def __init__(self, document: LlvmDocument, record: OptimiserRecord) -> None:
        self._record, self._place_of = record, document.place_of
        self.placeless: list[Operation] = []
        self.adds: dict[Position, list[Operation]] = defaultdict(list)
        self._copy_of: dict[Operation, InlinedCopy] = {}
        self._sites: dict[_Expression, list[tuple[Product, Site]]] = defaultdict(list)
        # A function without debug info comes from IR, whose source nobody knows.
        functions = (each for each in document.functions if document.function_place(each.op))
        ops = [written.op for function in functions for written in function.written]
        places: dict[Operation, Position] = {}
        for op in filter(_rounds_as_written, ops):
            if (place := document.place_of(op)) and (copy := document.inlined_copy(op)):
                places[op], self._copy_of[op] = place, copy
                self.adds[place].append(op)
            else:
                self.placeless.append(op)
        for product in (trace(op) for op in ops if kind_of(op) in (Kind.MUL, Kind.FMULADD)):
            for site in (each for each in product.sites if each.add in places):
                expression = _Expression(places[site.add], document.place_of(product.mul))
                self._sites[expression].append((product, site))

    def with_unseen_copies(self) -> Iterator[tuple[Position, str]]:
        """Yield the place of each add that must stay unfused, with the reason."""
        incomplete: set[Position] = set()
        for expression, sites in self._sites.items():
            function = self._copy_of[sites[0][1].add].function
            copies = self._record.copies_of(function)
            if self._was_moved(expression, is_inlined_twice=copies > 1):
                yield expression.add, _MOVED
            elif self._has_a_folded_product(expression):
                yield expression.add, _FOLDED
            elif copies > 1 and self._count_of_like_copies(expression) < copies:
                incomplete.add(function)
        # The missing copy may be a lane of its neighbour's vector op, or be merged into that op.
        for place, adds in self.adds.items():
            if self._copy_of[adds[0]].function in incomplete:
                yield place, _FOLDED

    def _was_moved(self, expression: _Expression, *, is_inlined_twice: bool) -> bool:
        product, site = self._sites[expression][0]
        moved = self._record.moved
        at_add = moved.get(RemarkLocation.of(expression.add), set())
        if product.mul is site.add:
            return "call" in at_add
        at_mul = moved.get(RemarkLocation.of(expression.mul), set()) if expression.mul else set()
        moved_an_add = not at_add.isdisjoint(("fadd", "fsub"))
        if expression.mul != expression.add:
            return moved_an_add or "fmul" in at_mul
        # Flang gives a whole statement one place, and most often hoists another part of it.
        if not is_inlined_twice:
            return False
        moved_a_term = "fmul" in at_mul and not self._has_all_terms_in_place(expression.add)
        return moved_an_add or moved_a_term

    def _has_all_terms_in_place(self, place: Position) -> bool:
        """Whether all that the adds at a place sum is computed beside them, and has a place.

        A multiply that was hoisted from such a statement was a factor, such as `dt * c` in
        `u + dt * c * v`. No add could have taken it.
        """
        terms = ((add, operand.owner) for add in self.adds[place] for operand in add.operands)
        return all(
            isinstance(term, Operation)
            and term.parent is add.parent
            and kind_of(term) is not Kind.CONSTANT
            and self._place_of(term) is not None
            for add, term in terms
        )

    def _has_a_folded_product(self, expression: _Expression) -> bool:
        """Whether a copy of an `fmuladd` is now a plain add of a constant, or a sum of lanes."""
        product, site = self._sites[expression][0]
        others = (op for op in self.adds[expression.add] if kind_of(op) is not Kind.FMULADD)
        return product.mul is site.add and any(
            sums_lanes(op) or any(defined_by(each, Kind.CONSTANT) for each in op.operands)
            for op in others
        )

    def _count_of_like_copies(self, expression: _Expression) -> int:
        """The number of inlined copies that show the expression, or 0 if they differ in it."""
        adds = Counter(self._copy_of[add] for add in self.adds[expression.add])
        shapes: dict[InlinedCopy, Counter[Hashable]] = defaultdict(Counter)
        for product, site in self._sites[expression]:
            # Where a statement has one place, only their constants tell its products apart.
            is_coarse = expression.mul == expression.add and product.mul is not site.add
            values = (*factors_of(product.mul), site.other) if is_coarse else ()
            shape = frozenset(map(uniform_value, values)), bool(product.other_users)
            shapes[self._copy_of[site.add]][shape] += 1
        shares = {
            frozenset((shape, Fraction(count, adds[copy])) for shape, count in counts.items())
            for copy, counts in shapes.items()
        }
        return len(shapes) if len(shares) == 1 else 0


def _rounds_as_written(op: Operation) -> bool:
    """Whether `op` is a sum that the optimiser was not allowed to regroup."""
    is_sum = kind_of(op) in (*ADDS, Kind.FMULADD) or sums_lanes(op)
    return is_sum and not flags_of(op) >= REASSOC
