"""The steps that `fma-cc` puts before a compiler's optimiser, and before its back end."""

import re
from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.ir import element_type, walk
from fma_dialect.permission import OPTIMISED, flags_of
from fma_dialect.vocabulary import ROUNDING, Kind, defined_by, kind_of
from fma_passes import LowerFmaPass
from fma_passes.policy.function_targets import FunctionTargets
from fma_tools.cc.back_end import without_permission
from fma_tools.cc.complex_products import scalar_complex_products
from fma_tools.cc.other_product import (
    fuse_other_products,
    swap_products,
    waiting_for_the_other_product,
    with_two_products_as_written,
)
from fma_tools.cc.own_fma import with_own_fma
from fma_tools.cc.parentheses import statements_with_rounded_products
from fma_tools.cc.tasks import Answer, Task
from fma_tools.cc.unseen_copies import mark_unseen_copies
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.ir.llvm_ir.function import Function
from fma_tools.keep.lists import Entry, KeepList, warning_lines
from fma_tools.keep.marking import Places, unmatched
from fma_tools.pipeline.passes import parse_passes, run_pass, run_passes
from fma_tools.pipeline.remark_log import RemarkLog
from fma_tools.text.source import InputError, Position, Source

_DECIDE_ON_FUSION = ("fuse-fma", "unfuse-fma")
_PACKED = (
    "fuse-fma: not rewritten: the loop is faster with both parts of this complex product in one "
    "vector; -p fuse-fma allows it [packed]"
)
# Where the CPU has an FMA, these back ends turn every `fmuladd` into one.
_ALWAYS_FUSING = re.compile(r"x86|i\d86|aarch64|arm64|riscv|powerpc|s390x")


def check_pipelines(pipelines: Sequence[str]) -> None:
    parse_passes(pipelines)


def opt_out(task: Task) -> Answer:
    """Split the listed sites, before the optimiser folds or merges them."""
    compilation = _Compilation(task, with_neighbours=False)
    return compilation.answer(compilation.text())


def decide(task: Task) -> Answer:
    """Run the passes, and leave the back end no choice of its own."""
    compilation, passes = _Compilation(task, with_neighbours=True), parse_passes(task.pipelines)
    document, log = compilation.document, RemarkLog() if task.wants_remarks else None
    document.module.attributes.pop(OPTIMISED, None)
    if task.is_vectorised:
        document.module.attributes[OPTIMISED] = UnitAttr()
    for function in document.functions:
        # A function that names no CPU would be planned for one that has every FMA.
        function.op.properties.setdefault("target_cpu", StringAttr("generic"))
    # A hunt must meet what the compiler itself would do.
    if task.choice not in ("first", "other") and any(each.name == "fuse-fma" for each in passes):
        mark_unseen_copies(document, task.record)
        waiting = waiting_for_the_other_product(document)
        unpacked = scalar_complex_products(document) if task.may_start_over else set()
        if task.unoptimised is None and (waiting or unpacked):
            return Answer(task.ir, [], "", [], [], needs_unoptimised=True)
        if task.unoptimised is not None and unpacked:
            return _split_before_optimising(task._replace(ir=task.unoptimised), unpacked)
        if task.unoptimised is not None:
            compilation.take_other_products(waiting, task.unoptimised)
    run_passes(passes, document, log)
    if task.choice == "other":
        fuse_other_products(document)
    ir = compilation.text()
    if any(each.name in _DECIDE_ON_FUSION for each in passes):
        ir = without_permission(ir)
    if task.choice in ("first", "other"):
        ir = with_own_fma(ir, document.outline)
    return compilation.answer(ir, log.source_lines(is_fortran=bool(task.fir)) if log else "")


def _split_before_optimising(task: Task, places: set[Position]) -> Answer:
    compilation = _Compilation(task, with_neighbours=False)
    compilation.split(places)
    remarks = (f"{place}: remark: {_PACKED}\n" for place in sorted(places) if task.wants_remarks)
    return Answer(compilation.text(), [], "".join(remarks), [], [], starts_over=True)


class _Compilation:
    """One source's IR as ops, with the kept sites marked."""

    def __init__(self, task: Task, *, with_neighbours: bool) -> None:
        self._task = task
        self.document = LlvmDocument(Source(task.name, task.ir), with_neighbours=with_neighbours)
        if self.document.unread_functions():
            raise InputError(f"function '{self.document.unread_functions()[0]}' cannot be read")
        # A warning about a function has no line number, since the user never sees the IR.
        self._warnings = [f"{task.name}: warning: {text}\n" for _, text in self.document.warnings]
        self.document.warnings.clear()
        self._sites, self._list_warnings, self._has_marks = [], [], False
        self._unmatched: list[Entry] = []
        if task.keep or task.choice or task.fir:
            places = Places(
                self.document, task.prefix_maps, in_source_only=True, suspects=task.suspects
            )
            keep, own_keep = task.keep or KeepList(), task.own_keep or KeepList()
            if task.choice:
                self._sites = places.to_hunt(own_keep, by_flags=True)
            if keep.everything:  # Just what a list of all the sites would keep.
                keep = KeepList([*keep.entries, Entry(tuple(self._sites), Position(task.name))])
            self._has_marks = places.mark(keep)
            self._unmatched = list(places.misses(own_keep))
            self._has_marks |= places.mark_statements(statements_with_rounded_products(task.fir))
            self._list_warnings = warning_lines(unmatched(own_keep, [places]))

    def take_other_products(
        self, waiting: Mapping[Position, list[Operation]], unoptimised: str
    ) -> None:
        """Swap the products of those `fmuladd` ops whose two products are in one expression."""
        as_written = LlvmDocument(Source(self._task.name, unoptimised), with_neighbours=False)
        allowed = with_two_products_as_written(as_written)
        swap_products(self.document, (op for at in waiting if at in allowed for op in waiting[at]))

    def split(self, places: set[Position]) -> None:
        for op in walk(self.document.module):
            if kind_of(op) is Kind.FMULADD and self.document.place_of(op) in places:
                op.attributes[PRECISE] = UnitAttr()
                self._has_marks = True

    def text(self) -> str:
        if self._has_marks:
            run_pass(LowerFmaPass(), self.document)
        agreed = {
            each.op for each in self.document.functions if self._is_the_compilers_choice(each)
        }
        return self.document.text(as_written=() if self._task.choice == "other" else agreed)

    def answer(self, ir: str, remarks: str = "") -> Answer:
        warnings = self._warnings + self.document.take_warnings().splitlines(keepends=True)
        return Answer(ir, warnings, remarks, self._sites, self._list_warnings, self._unmatched)

    def _is_the_compilers_choice(self, function: Function) -> bool:
        """Whether all that we did is to fuse each `fmuladd`, as the back end would by itself."""
        if not _ALWAYS_FUSING.match(self.document.outline.triple):
            return False
        target = FunctionTargets().target_of(function.op)
        for written in function.written:
            if kind_of(written.op) is Kind.FMULADD:
                if not (target and _became_an_fma(written.results[0], target.fma_types)):
                    return False
            elif kind_of(written.op) in (*ROUNDING, Kind.REDUCE) and (
                written.op.parent is None or flags_of(written.op) != written.flags
            ):
                return False
        return True


def _became_an_fma(result: SSAValue, native_types: Sequence[str]) -> bool:
    fma = defined_by(result, Kind.FMA)
    return bool(fma and fma.parent) and element_type(result.type).name in native_types
