"""Keep lists: the places in the source that are to stay unfused."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fma_tools.text.files import STDIO, decode, read_bytes
from fma_tools.text.source import InputError, Position, Source

_NUMBER = r"[1-9][0-9]{0,8}"
_ENTRY = re.compile(
    rf"(?P<path>(?:(?!\s#)[^\0])*?[^\s\0])(?<!:)(?<!:0):(?P<line>{_NUMBER})"
    rf"(?::(?P<column>{_NUMBER}))?\s*+(?:#.*)?"
)
_MAX_ENTRY_LENGTH = 8192


class Site(NamedTuple):
    """A place in a file. Column 0 stands for the whole line."""

    path: str
    """Absolute and without links, unless the file cannot be found."""
    line: int
    column: int = 0

    def entry(self, folder: str) -> str:
        """As a keep list in `folder` gives it."""
        path = self.path
        if os.path.isabs(path):
            path = os.path.relpath(path, os.path.realpath(folder))
        prefix = "./" if path[0] == "#" or path[0].isspace() else ""
        return f"{prefix}{path}:{self.line}" + (f":{self.column}" if self.column else "")


class Entry(NamedTuple):
    sites: tuple[Site, ...]
    """A path that leads to no file also matches a source location that is spelled alike."""
    position: Position


@dataclass(frozen=True)
class KeepList:
    entries: Sequence[Entry] = field(default_factory=tuple)
    everything: bool = False

    def __bool__(self) -> bool:
        return self.everything or bool(self.entries)

    @cached_property
    def _sites(self) -> frozenset[Site]:
        return frozenset(site for entry in self.entries for site in entry.sites)

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(site.path for site in self._sites)

    def __contains__(self, site: Site) -> bool:
        return self.everything or not self._sites.isdisjoint((site, site._replace(column=0)))

    def unmatched(self, seen: Iterable[Site], paths: Iterable[str]) -> Iterator[Entry]:
        """The entries for these files that match none of the sites."""
        found = {each for site in seen for each in (site, site._replace(column=0))}
        files = set(paths)
        for entry in self.entries:
            if found.isdisjoint(entry.sites) and any(site.path in files for site in entry.sites):
                yield entry


def read_keep_lists(paths: Sequence[str]) -> KeepList:
    if STDIO in paths:
        raise InputError.at(Position("<stdin>"), "a keep list must be a file")
    sources = (decode(path, read_bytes(path)) for path in paths)
    return KeepList([entry for source in sources for entry in entries_of(source)])


def entries_of(source: Source) -> Iterator[Entry]:
    folder = os.path.dirname(source.name)
    for line in re.finditer(r"[^\s].*", source.text):
        if line[0].startswith("#"):
            continue
        match = _ENTRY.fullmatch(line[0][:_MAX_ENTRY_LENGTH])
        if match is None:
            expected = "expected 'path:line' or 'path:line:column', with numbers from 1"
            raise source.error(line.start(), expected)
        paths = [os.path.realpath(os.path.join(folder, match["path"]))]
        paths += [] if os.path.exists(paths[0]) else [os.path.normpath(match["path"])]
        numbers = int(match["line"]), int(match["column"] or 0)
        yield Entry(tuple(Site(path, *numbers) for path in paths), source.position(line.start()))


@dataclass(frozen=True)
class SourceFinder:
    """From a file's name in a source location to the file."""

    folders: Sequence[str]
    """Where a relative name may start."""
    prefix_maps: Sequence[tuple[str, str]] = ()
    """The prefixes that the compiler was told to replace, and by what."""
    _found: dict[str, str] = field(default_factory=dict)

    def path(self, name: str) -> str:
        if name not in self._found:
            paths = [os.path.join(folder, name) for folder in self.folders]
            unmapped = (
                f"{old}/{path.removeprefix(new)}"
                for old, new in self.prefix_maps
                for path in (*paths, name)
                if path.startswith(new)
            )
            path = next(filter(os.path.isfile, (*unmapped, *paths)), name)
            is_known = os.path.isabs(path) or os.path.isfile(path)
            self._found[name] = os.path.realpath(path) if is_known else os.path.normpath(path)
        return self._found[name]
