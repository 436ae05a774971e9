"""The protocol between `fma-bisect` and the tools that its command starts.

Each run has a folder, which an environment variable names. It holds the sites to keep unfused,
and each tool adds a file of its own, so a parallel build needs no lock.
"""

import marshal
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from fma_tools.keep import HUNT_VARIABLE
from fma_tools.keep.lists import Entry, KeepList, Place
from fma_tools.text.source import Position

_REQUEST, _REPORT, _OUTPUTS = "request", ".report", "outputs"

Choice: TypeAlias = Literal["first", "other", "default", "files"]
"""What `fma-cc` fuses: all, with the first or the other product of each sum; or as by default.

With "files", GCC compiles each file as given, LTO included, and each file is one site.
"""


def whole_file(source: str) -> Place:
    """Return the site that stands for all the FMAs in a source's object."""
    return Place(os.path.realpath(source), 0)


class Report(NamedTuple):
    """What one tool tells the hunt of one source."""

    source: str | None
    """The source is None for a tool that compiled nothing, as in a link."""
    sites: Sequence[Place]
    warnings: str
    choices: Sequence[Choice]
    """These are the choices, other than "first", that would change what the tool does."""

    @property
    def suspects(self) -> Sequence[Place]:
        """The sites that can be unfused one by one, or else the one site of the whole file."""
        return [site for site in self.sites if not site.line] or self.sites


class BisectionRun(NamedTuple):
    """One run of a bisection. Its folder carries the request to the tools, and their reports."""

    folder: str

    @staticmethod
    def from_environment() -> "BisectionRun | None":
        return BisectionRun(folder) if (folder := os.environ.get(HUNT_VARIABLE)) else None

    @property
    def cache(self) -> str:
        """A folder that all the runs of a hunt share."""
        return os.path.join(os.path.dirname(self.folder), "cache")

    def write_request(self, kept: Iterable[Place] | None, choice: Choice) -> None:
        """Tell the tools which sites to keep unfused. None keeps every site."""
        with open(os.path.join(self.folder, _REQUEST), "wb") as file:
            marshal.dump((kept if kept is None else list(map(tuple, kept)), choice), file)

    def request(self, own: KeepList | None) -> tuple[KeepList, Choice]:
        """Return the sites to keep, with the tool's `own` entries, and what is to be fused."""
        kept, choice = self._read_request()
        sites = (Place(*site) for site in kept or ())
        entries = (Entry((site,), Position("fma-bisect")) for site in sites if site.line)
        return KeepList([*(own.entries if own else ()), *entries], everything=kept is None), choice

    def keeps_whole(self, source: str) -> bool:
        kept = self._read_request()[0]
        return kept is None or whole_file(source) in kept

    def _read_request(self) -> tuple[list[tuple[str, int, int]] | None, Choice]:
        with open(os.path.join(self.folder, _REQUEST), "rb") as file:
            kept, choice = marshal.loads(file.read())
        return kept, choice

    def note_outputs(self, paths: Iterable[str]) -> None:
        """Name the files that a tool is about to write, so that no later build trusts them."""
        names = b"".join(os.fsencode(os.path.abspath(path)) + b"\0" for path in paths)
        with open(os.path.join(self.folder, _OUTPUTS), "ab", buffering=0) as file:
            file.write(names)

    def outputs(self) -> set[str]:
        if not os.path.exists(path := os.path.join(self.folder, _OUTPUTS)):
            return set()
        with open(path, "rb") as file:
            return set(map(os.fsdecode, file.read().split(b"\0")[:-1]))

    def added_to(self, own: KeepList | None) -> KeepList:
        return self.request(own)[0]

    def report(
        self,
        source: str | None,
        sites: Iterable[Place] = (),
        warnings: str = "",
        choices: Sequence[Choice] = (),
    ) -> None:
        path = source and os.path.realpath(source)
        # It is renamed when whole, since a timeout may kill the tool at any moment.
        with open(os.path.join(self.folder, os.urandom(8).hex()), "wb") as file:
            marshal.dump((path, sorted(set(map(tuple, sites))), warnings, list(choices)), file)
        os.rename(file.name, file.name + _REPORT)

    def reports(self) -> Iterator[Report]:
        for name in sorted(name for name in os.listdir(self.folder) if name.endswith(_REPORT)):
            with open(os.path.join(self.folder, name), "rb") as file:
                source, sites, warnings, choices = marshal.loads(file.read())
            yield Report(source, [Place(*site) for site in sites if site[0]], warnings, choices)
