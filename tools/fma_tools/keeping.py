"""Marking the sites of a keep list as `fma.precise`."""

import os
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from fma_dialect import PRECISE
from fma_dialect.ir import children
from fma_dialect.vocabulary import ROUNDING, Kind, kind_of
from fma_tools.document import Document
from fma_tools.keep_list import KeepList, Site, SourceFinder


class Sites:
    """Where the ops of a document that round are in the source."""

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
        inputs = SourceFinder(("",))
        self.of_op: dict[Operation, Site] = {}
        self._placeless: list[Operation] = []
        for op in _rounding_ops(document.module):
            if places := document.source_places(op):
                self.of_op[op] = Site(self._finder.path(places[0].file), *places[0][1:])
            elif in_source_only:
                self._placeless.append(op)
            else:
                file, line, column = document.position(op)
                self.of_op[op] = Site(inputs.path(file), line, column)

    def mark(self, keep: KeepList) -> None:
        kept = [op for op, site in self.of_op.items() if site in keep]
        for op in kept + (self._placeless if keep.everything else []):
            op.attributes[PRECISE] = UnitAttr()

    def to_bisect(self, keep: KeepList) -> list[Site]:
        """Each rewrite replaces an op that is no multiply or root, so those are enough to try."""
        ops = (op for op in self.of_op if kind_of(op) not in (Kind.MUL, Kind.SQRT, Kind.NAMED))
        return [self.of_op[op] for op in ops if self.of_op[op] not in keep]

    def warn_of_unmatched(self, keep: KeepList) -> None:
        """A header's entries are left out, since each file uses only a part of a header."""
        document = self._document
        paths = [os.path.realpath(document.source.name)]
        paths += map(self._finder.path, document.main_sources(self.of_op))
        message = "this entry matches no multiply, add or divide; has its line moved?"
        unmatched = keep.unmatched(self.of_op.values(), paths)
        document.warnings += ((entry.position, message) for entry in unmatched)


def apply_keep_list(document: Document, keep: KeepList) -> None:
    if keep:
        sites = Sites(document)
        sites.mark(keep)
        sites.warn_of_unmatched(keep)


def _rounding_ops(module: Operation) -> Iterable[Operation]:
    stack = [module]
    while stack:
        op = stack.pop()
        if kind_of(op) in (*ROUNDING, Kind.NAMED):
            yield op
        elif op.regions:
            stack += reversed(children(op))
