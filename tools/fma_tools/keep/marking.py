"""Marking the sites of a keep list as `fma.precise`."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import children, is_integer
from fma_dialect.permission import APPROXIMATING, CONTRACT, REASSOC, flags_of
from fma_dialect.vocabulary import ROUNDING, Kind, kind_of, sums_lanes
from fma_tools.ir.document import Document
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.ir.llvm_ir.syntax import STRING, unquoted
from fma_tools.keep.finding import SourceFinder
from fma_tools.keep.lists import NOWHERE, Entry, KeepList, Place, points_to_no_arithmetic
from fma_tools.text.source import InputError, Position

_CONSTRAINED = "@llvm.experimental.constrained.fmuladd"
_SOURCE_NAME = re.compile(rf"^source_filename = ({STRING})", re.MULTILINE)
# GCC may give a site the column of a call around it, so a root at that column is no match.
_OF_A_SITE = (Kind.MUL, Kind.ADD, Kind.SUB, Kind.FMULADD, Kind.REDUCE)


class Places:
    """The place in the source of each op that rounds."""

    def __init__(
        self,
        document: Document,
        prefix_maps: Sequence[tuple[str, str]] = (),
        *,
        in_source_only: bool = False,
    ) -> None:
        """An op with no source location has its place in the input, unless `in_source_only`."""
        self._document = document
        self._finder = SourceFinder((document.source_folder, ""), prefix_maps)
        self._inputs = SourceFinder(("",))
        self.of_op: dict[Operation, list[Place]] = {}
        """An op that was merged from several has the site of each."""
        self._placeless: list[Operation] = []
        self._without_source: list[Operation] = []
        for op in _rounding_ops(document.module):
            if places := document.own_places(op):
                self.of_op[op] = [Place(self._finder.path(file), *rest) for file, *rest in places]
                continue
            self._without_source.append(op)
            if in_source_only:
                self._placeless.append(op)
            else:
                file, line, column = document.position(op)
                self.of_op[op] = [Place(self._inputs.path(file), line, column)]

    def seen(self) -> Iterator[Place]:
        return (site for sites in self.of_op.values() for site in sites)

    def mark(
        self, keep: KeepList, suspects: Collection[Entry] | None = None, *, is_part: bool = False
    ) -> bool:
        """Mark all that the list holds, and return whether that is any op.

        A caller that has applied the list before the optimiser gives the entries that matched
        nothing then as `suspects`, since the others' sites may be gone for a good reason.
        With `is_part`, the input has only a part of the code of its source files.
        """
        return _mark(self._held(keep, suspects, is_part))

    def _held(
        self, keep: KeepList, suspects: Collection[Entry] | None, is_part: bool
    ) -> list[Operation]:
        exact = {s for op, sites in self.of_op.items() if kind_of(op) in _OF_A_SITE for s in sites}
        lines = {line for entry in keep.entries for line in entry.lines(unless=exact)}
        missing = [e for e in keep.unmatched(self.seen()) if suspects is None or e in suspects]
        files = self._files_in_doubt(missing, set() if is_part else self.main_files())
        units = self._unit_files()
        if not files.isdisjoint(units) or any(map(keep.holds_file, units)):
            return [*self.of_op, *self._placeless]  # The line may have come from a header.
        kept = [
            op
            for op, sites in self.of_op.items()
            if any(s in keep or s.path in files or s._replace(column=0) in lines for s in sites)
        ]
        if NOWHERE in keep:
            return kept + self._placeless
        entries = keep.entries if suspects is None else suspects
        return kept + self._moved_ops(KeepList([each for each in entries if each.statements]))

    def _files_in_doubt(self, missing: Iterable[Entry], whole_files: set[str]) -> set[str]:
        """The files in which the lines of these entries, which match nothing, may be."""
        source, found = self._document.source, set[str]()
        own, files = self._inputs.path(source.name), whole_files | {s.path for s in self.seen()}
        first, last = (source.position(offset).line for offset in (0, len(source.text)))
        for entry in missing:
            if lines := [site.line for site in entry.sites if site.path == own]:
                # Under --split-input-file, an op on an entry's line is in only one of the parts.
                is_here = any(first <= line <= last for line in lines)
                found |= {own} if is_here or points_to_no_arithmetic(entry) else set()
            elif entry.name:
                found.update(filter(entry.could_mean, files))
            else:
                paths = {site.path for site in entry.sites}
                found |= paths if points_to_no_arithmetic(entry) else paths & whole_files
        return found

    def _moved_ops(self, keep: KeepList) -> list[Operation]:
        """The ops without a source line, in the functions that have code of a listed file.

        An optimiser drops the line of an op that it hoists or merges.
        """
        if not keep or not self._without_source:
            return []
        files: dict[Operation, set[str]] = {}
        document, lineless = self._document, set(self._without_source)
        for op in self.of_op.keys() - lineless:
            files.setdefault(_function_of(op), set()).update(s.path for s in self.of_op[op])
        listed = set()
        for function in set(map(_function_of, lineless)):
            paths = files.get(function, set())
            if start := document.function_place(function):
                paths.add(self._finder.path(start.file))
            if keep.mentions(paths):
                listed.add(function)
        return [op for op in self._without_source if _function_of(op) in listed]

    def mark_statements(self, starts: Iterable[tuple[str, int, int]]) -> bool:
        """An op that the optimiser merged from several has no place, and may be one of theirs."""
        places = {Place(self._finder.path(file), line, column) for file, line, column in starts}
        kept = [op for op, sites in self.of_op.items() if not places.isdisjoint(sites)]
        return _mark(kept + self._placeless if places else [])

    def to_hunt(self, keep: KeepList, *, by_flags: bool) -> list[Place]:
        """Those whose rounding may change, less the kept ones. Only `by_flags` do flags count."""
        may_change = _may_change_by_flags if by_flags else _is_replaced_by_a_rewrite
        found = [
            sites[0]
            for op, sites in self.of_op.items()
            if may_change(op) and not any(site in keep for site in sites)
        ]
        return found + [NOWHERE] * any(map(may_change, self._placeless))

    def _unit_files(self) -> set[str]:
        """The file that was compiled, if the input says so. Without debug info, it has a name."""
        if (sources := self._document.main_sources()) is None:
            return set()
        if not any(sources):
            sources = set(map(unquoted, _SOURCE_NAME.findall(self._document.source.text)))
        return set(map(self._finder.path, sources))

    def main_files(self) -> set[str]:
        """Headers are left out, since each file uses only a part of a header."""
        document = self._document
        files = {s.path for s in self.seen()} if document.main_sources() is None else set()
        return files | self._unit_files() | {self._inputs.path(document.source.name)}


def _function_of(op: Operation) -> Operation:
    """The outermost op around it that is no module."""
    while (parent := op.parent_op()) and not parent.name.endswith("module"):
        op = parent
    return op


def _is_replaced_by_a_rewrite(op: Operation) -> bool:
    """Each rewrite replaces an op that is no multiply or root, so those are enough to try."""
    return kind_of(op) not in (Kind.MUL, Kind.SQRT, Kind.NAMED)


def _may_change_by_flags(op: Operation) -> bool:
    """Under -ffast-math, a compiler also regroups, and estimates divides and roots."""
    kind, flags = kind_of(op), flags_of(op)
    if kind in (Kind.ADD, Kind.SUB, Kind.REDUCE):
        return bool(flags & (CONTRACT | REASSOC))
    return kind is Kind.FMULADD or bool(flags & (APPROXIMATING | REASSOC))


def _mark(ops: Sequence[Operation]) -> bool:
    for op in ops:
        op.attributes[PRECISE] = UnitAttr()
    return bool(ops)


def unmatched(keep: KeepList, parts: Sequence[Places]) -> list[tuple[Position, str]]:
    """A warning for each entry that is meant for an input, and matches none of its parts."""
    seen = (site for part in parts for site in part.seen())
    return keep.warnings(seen, {path for part in parts for path in part.main_files()})


def check_reach(document: Document, keep: KeepList) -> None:
    """Stop if a listed file has a site that no mark can hold, since no pass can read it."""
    if isinstance(document, LlvmDocument):
        info, text = document.debug_info, document.source.text
        finder = SourceFinder((document.source_folder, ""))
        names = (*info.files(), *map(unquoted, _SOURCE_NAME.findall(text)))
        paths = (*map(finder.path, names), SourceFinder(("",)).path(document.source.name))
        is_strict = _CONSTRAINED in text
        if (is_strict or document.unread_functions()) and keep.mentions(paths):
            what = "a constrained fmuladd" if is_strict else "a function that cannot be read"
            message = f"the keep list cannot hold {what}; compile the source with -ffp-contract=off"
            raise InputError.at(Position(document.source.name), message)


def apply_keep_list(document: Document, keep: KeepList) -> None:
    if keep:
        sites = Places(document)
        sites.mark(keep)
        document.warnings += unmatched(keep, [sites])


def _rounding_ops(module: Operation) -> Iterable[Operation]:
    stack = [module]
    while stack:
        op = stack.pop()
        if kind_of(op) in (*ROUNDING, Kind.NAMED) or sums_lanes(op):
            if not any(map(is_integer, op.results)):  # StableHLO's ops take integers too.
                yield op
        elif op.regions:
            stack += reversed(children(op))
