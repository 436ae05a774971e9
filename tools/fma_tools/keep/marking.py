"""Marking the sites of a keep list as `fma.precise`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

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
        suspects: Sequence[Entry] | None = None,
    ) -> None:
        """Find the places of the document's ops.

        An op with no source location has its place in the input, unless `in_source_only`.
        A caller that applies a list before and after the optimiser gives `suspects`: none the first
        time, and then the entries that missed. The sites of others may be gone for a good reason.
        """
        self._document, self._suspects = document, suspects
        self._finder = SourceFinder((document.source_folder, ""), prefix_maps)
        self._inputs = SourceFinder(("",))
        self.of_op: dict[Operation, list[Place]] = {}
        """This maps each op to its places. An op that was merged from several has several."""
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

    def mark(self, keep: KeepList, *, is_part: bool = False) -> bool:
        """Mark all that the list holds, and return whether that is any op.

        With `is_part`, the input has only a part of the code of its source files.
        """
        suspects = None if self._suspects is None else set(self._suspects)
        misses = self.misses(keep, is_part=is_part)
        files = {f for e, fs in misses.items() if suspects is None or e in suspects for f in fs}
        if isinstance(self._document, LlvmDocument) and (
            files or any(map(keep.holds_file, self._compiled_files))
        ):
            # GCC may have given the entry the line of a caller, which is in another file.
            return _mark([*self.of_op, *self._placeless])
        exact = {s for op, sites in self.of_op.items() if kind_of(op) in _OF_A_SITE for s in sites}
        lines = {line for entry in keep.entries for line in entry.lines(unless=exact)}
        kept = [
            op
            for op, sites in self.of_op.items()
            if any(s in keep or s.path in files or s._replace(column=0) in lines for s in sites)
        ]
        kept += self._placeless if NOWHERE in keep else []
        entries = keep.entries if suspects is None else suspects
        return _mark(kept + self._moved_ops(KeepList([e for e in entries if e.statements])))

    def misses(self, keep: KeepList, *, is_part: bool = False) -> dict[Entry, set[str]]:
        """Each entry that is meant for this input and matches nothing, with its candidate files."""
        if not (missing := keep.unmatched(self.seen())):
            return {}
        source, found = self._document.source, {}
        own, files = self._inputs.path(source.name), self._compiled_files
        whole_files = set() if is_part else self.whole_files(missing)
        first, last = (source.position(offset).line for offset in (0, len(source.text)))
        for entry in missing:
            paths = {site.path for site in entry.sites}
            if own in paths - self._unit_files and not points_to_no_arithmetic(entry):
                # Under --split-input-file, an entry's line is in only one of the parts.
                found[entry] = {own for site in entry.sites if first <= site.line <= last}
            elif entry.name:
                found[entry] = set(filter(entry.could_mean, files))
            else:
                is_off = points_to_no_arithmetic(entry)
                found[entry] = paths & (files if is_off else whole_files)
        return {entry: paths for entry, paths in found.items() if paths}

    def _moved_ops(self, keep: KeepList) -> list[Operation]:
        """The ops without a source line, in the functions that have code of a listed file.

        LLVM's optimiser drops the line of an op that it hoists or merges.
        """
        document, lineless = self._document, set(self._without_source)
        if not keep or not lineless or not isinstance(document, LlvmDocument):
            return []
        found: list[Operation] = []
        for function in document.functions:
            ops = list(_rounding_ops(function.op))
            paths = {site.path for op in ops if op not in lineless for site in self.of_op[op]}
            if start := document.function_place(function.op):
                paths.add(self._finder.path(start.file))
            if not lineless.isdisjoint(ops) and keep.mentions(paths):
                found += filter(lineless.__contains__, ops)
        return found

    def mark_statements(self, starts: Iterable[tuple[str, int, int]]) -> bool:
        """Mark the ops of the statements that start at these places, and return whether any was.

        An op that the optimiser merged from several has no place. It may be one of theirs, so it is
        marked too.
        """
        places = {Place(self._finder.path(file), line, column) for file, line, column in starts}
        kept = [op for op, sites in self.of_op.items() if not places.isdisjoint(sites)]
        return _mark(kept + self._placeless if places else [])

    def to_hunt(self, keep: KeepList, *, by_flags: bool) -> list[Place]:
        """Return the sites whose rounding may change, without the kept ones.

        With `by_flags`, an op counts only if its flags permit a change.
        """
        may_change = _may_change_by_flags if by_flags else _is_replaced_by_a_rewrite
        found = [
            sites[0]
            for op, sites in self.of_op.items()
            if may_change(op) and not any(site in keep for site in sites)
        ]
        return found + [NOWHERE] * any(map(may_change, self._placeless))

    @cached_property
    def _unit_files(self) -> set[str]:
        """The file that LLVM IR was compiled from. Without debug info, the IR still names it."""
        sources = self._document.main_sources()
        if sources is not None and not any(sources):
            sources = set(map(unquoted, _SOURCE_NAME.findall(self._document.source.text)))
        return set(map(self._finder.path, sources or ()))

    @cached_property
    def _compiled_files(self) -> set[str]:
        """The input, and each source file from which it has code."""
        document, files = self._document, {site.path for site in self.seen()}
        if isinstance(document, LlvmDocument):
            files.update(map(self._finder.path, filter(None, document.debug_info.files())))
        return files | self._unit_files | {self._inputs.path(document.source.name)}

    def whole_files(self, missing: Sequence[Entry]) -> set[str]:
        """The files in which it is a fault that one of these entries matches nothing.

        A source uses only a part of a header, so there the line must have code, or no arithmetic.
        """
        document = self._document
        if not isinstance(document, LlvmDocument):
            return self._compiled_files
        files = self._unit_files | {self._inputs.path(document.source.name)}
        suspects = set(self._suspects or ())
        code = document.debug_info.lines_with_code() if missing else ()
        lines = {Place(self._finder.path(file), line) for file, line in code}
        for entry in missing:
            paths = {site.path for site in entry.sites if not entry.name}
            if entry in suspects or not lines.isdisjoint(entry.lines()):
                files |= paths
            elif points_to_no_arithmetic(entry):
                files |= paths & self._compiled_files
        return files

    def check_reach(self, keep: KeepList) -> None:
        """Stop if a listed file has a site that no mark can hold, since no pass can read it."""
        if isinstance(document := self._document, LlvmDocument):
            is_strict = _CONSTRAINED in document.source.text
            if (is_strict or document.unread_functions()) and keep.mentions(self._compiled_files):
                what = "a constrained fmuladd" if is_strict else "a function that cannot be read"
                message = f"the keep list cannot hold {what}; compile it with -ffp-contract=off"
                raise InputError.at(Position(document.source.name), message)


def _is_replaced_by_a_rewrite(op: Operation) -> bool:
    """Whether a hunt must try the op.

    Each rewrite replaces an op that is no multiply or root, so those ops are enough to try.
    """
    return kind_of(op) not in (Kind.MUL, Kind.SQRT, Kind.NAMED)


def _may_change_by_flags(op: Operation) -> bool:
    """Whether the op's flags let a compiler change its rounding.

    Under -ffast-math, a compiler also regroups, and estimates divides and roots.
    """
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
    seen = {site for part in parts for site in part.seen()}
    missing = keep.unmatched(seen)
    return keep.warnings(seen, {path for part in parts for path in part.whole_files(missing)})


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
