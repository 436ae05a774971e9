"""Keep lists: the places in the source that are to stay unfused."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fma_tools.keep.anchors import source_file
from fma_tools.keep.statements import SourceStatement
from fma_tools.text.source import Position

_UNMATCHED = "this entry matches no multiply, add or divide, so its whole file stays unfused"


class Place(NamedTuple):
    """A place in a file. Column 0 stands for the whole line."""

    path: str
    """The path is absolute and without links, unless the file cannot be found."""
    line: int
    column: int = 0

    def spelled(self, folder: str) -> str:
        """Spell the place as a compiler would that runs in `folder`."""
        return relative_path(self.path, folder) + self.numbers()

    def numbers(self) -> str:
        return f":{self.line}" + (f":{self.column}" if self.column else "")


NOWHERE = Place("", 0)
"""This is the place of an op that has no source line. Only a list of everything holds it."""


def relative_path(path: str, folder: str) -> str:
    """Return the path relative to `folder`.

    A path that shares only `/` with the folder, as a system header does, stays absolute.
    """
    folder = os.path.realpath(folder)
    is_near = os.path.isabs(path) and os.path.commonpath((path, folder)) != "/"
    return os.path.relpath(path, folder) if is_near else path


class Entry(NamedTuple):
    """One line of a keep list."""

    sites: tuple[Place, ...]
    """Each site comes with its path resolved, and again as written, for a source not on disk."""
    position: Position
    doubt: str = ""
    """A warning that is due unless it matches a site."""
    fault: str = ""
    """A warning that is due in any case."""
    statements: tuple[SourceStatement, ...] = ()
    """The statement of each site. An entry of a hunt has none, and holds only its sites."""
    is_lost: bool = False
    """Whether the entry's line was edited, and so may be anywhere."""
    text: str = ""
    """The text of the entry's line, if the entry records that."""
    name: str = ""
    """The name of the entry's file without the folders, if that file does not exist."""

    def could_mean(self, path: str) -> bool:
        """Whether the entry's line may be in that file, to which it may have been moved."""
        if any(site.path == path for site in self.sites) or self.name == os.path.basename(path):
            return bool(path)
        file = source_file(path) if self.text and (self.is_lost or self.name) else None
        return bool(file and file.numbers_of(self.text))

    def lines(self, unless: Collection[Place] = ()) -> Iterator[Place]:
        """Yield each line of the statements of the entry's sites, but for the sites in `unless`."""
        for site, statement in zip(self.sites, self.statements, strict=False):
            if site not in unless:
                yield from (Place(site.path, line) for line in statement.lines)


class KeepList:
    """The entries of all the lists that were given, as a set of places."""

    def __init__(self, entries: Sequence[Entry] = (), everything: bool = False) -> None:
        self.entries, self.everything = entries, everything
        self._is_held: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return self.everything or bool(self.entries)

    @cached_property
    def _columns(self) -> dict[tuple[str, int], set[int]]:
        places: list[Place] = []
        for entry in self.entries:
            places += *entry.sites, *entry.lines({site for site in entry.sites if site.column})
        return _by_line(places)

    def __contains__(self, site: Place) -> bool:
        """Whether the list holds a site in any input.

        `marking.py` holds more if an entry misses.
        """
        return self.everything or _overlaps(site, self._columns) or self.holds_file(site.path)

    @cached_property
    def _strays(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_lost or entry.name]

    def holds_file(self, path: str) -> bool:
        """Whether a line that was edited may be in that file."""
        if path not in self._is_held:
            self._is_held[path] = any(e.is_lost and e.could_mean(path) for e in self._strays)
        return self._is_held[path]

    def mentions(self, paths: Iterable[str]) -> bool:
        """Whether an entry could mean a line in one of these files."""
        files = set(paths)
        if not files.isdisjoint(site.path for entry in self.entries for site in entry.sites):
            return True
        return any(entry.could_mean(path) for entry in self._strays for path in files)

    def files_with_listed_macros(self) -> set[str]:
        pairs = (zip(entry.sites, entry.statements, strict=False) for entry in self.entries)
        return {site.path for each in pairs for site, statement in each if statement.is_macro}

    def unmatched(self, seen: Iterable[Place]) -> list[Entry]:
        """The entries of users' lists whose statements have none of these places."""
        lines = {Place(path, line) for path, line, _ in seen}
        return [e for e in self.entries if e.statements and lines.isdisjoint(e.lines())]

    def warnings(
        self, seen: Iterable[Place] = (), whole_files: Collection[str] = ()
    ) -> list[tuple[Position, str]]:
        """Return the warnings about entries that are faulty or match nothing.

        `seen` holds all the sites of `whole_files`, and perhaps some of other files.
        """
        places = set(seen)
        unmatched, files = set(self.unmatched(places)), {place.path for place in places}
        found = []
        for entry in self.entries:
            message = entry.fault
            if not message and entry in unmatched:
                paths = {site.path for site in entry.sites}
                is_due = not paths.isdisjoint(whole_files) or (
                    points_to_no_arithmetic(entry) and not paths.isdisjoint(files)
                )
                message = _UNMATCHED if is_due else entry.doubt
            if message:
                found.append((entry.position, message))
        return found


def points_to_no_arithmetic(entry: Entry) -> bool:
    """Whether one of an entry's statements has no arithmetic, or defines a macro.

    Nothing else shows that an entry misses in a header, of which a file uses only a part.
    """
    return not all(each.has_arithmetic and not each.is_macro for each in entry.statements)


def warning_lines(warnings: Iterable[tuple[Position, str]]) -> list[str]:
    return [f"{position}: warning: {message}\n" for position, message in warnings]


def _by_line(sites: Iterable[Place]) -> dict[tuple[str, int], set[int]]:
    columns: dict[tuple[str, int], set[int]] = {}
    for path, line, column in sites:
        columns.setdefault((path, line), set()).add(column)
    return columns


def _overlaps(site: Place, columns: dict[tuple[str, int], set[int]]) -> bool:
    """Whether a site is among the listed places.

    Either side may lack a column: the entry, or the op, as under -gno-column-info.
    """
    found = columns.get((site.path, site.line))
    return found is not None and (not site.column or not found.isdisjoint((0, site.column)))
