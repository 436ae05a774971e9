"""Reading and writing the files of keep lists."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from fma_tools.keep.anchors import Anchor, anchor_of, candidates, source_file
from fma_tools.keep.lists import Entry, KeepList, Place, relative_path
from fma_tools.keep.statements import SourceStatement
from fma_tools.text.encoding import decode, encode
from fma_tools.text.files import STDIO, read_bytes, write_bytes
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source

_NUMBER = r"[1-9][0-9]{0,8}"
_STRING = r'"(?>[^"\\]|\\.)++"'
_ENTRY = re.compile(
    rf'(?:(?P<quoted>{_STRING})|(?P<plain>[^"#\s](?:(?!\s#).)*?))'
    rf":(?P<line>{_NUMBER})(?::(?P<column>{_NUMBER}))?\s*+(?P<comment>#.*)?"
)
# Version 1 of the format reads an anchor as a comment.
_ANCHOR = re.compile(rf"#\s*text:\s*({_STRING})(?:\s+({_NUMBER}) of ({_NUMBER}))?")
# A path that ends like this is what is left of a slip such as `a.c:3:4:5`, `a.c:0:4` or `a.c :3`.
_BAD_END = re.compile(r"(?:\s|:\s*+[-+]?\d*+)\Z")
_MAX_PATH_BYTES = 4096
_EDITED = "the line that this entry records was edited or removed, so its file stays unfused"
_AMBIGUOUS = "the line that this entry records now stands {} times in its file; all stay unfused"
_HINTS = {
    r"\\": "write `/` between folders",
    r":\d+[\s,;]": "write one entry on each line",
    r"\A[^/]*\s": "write only path:line, with a path that starts at the list's folder",
    "": "a path starts at the list's folder",
}


def read_keep_lists(paths: Sequence[str]) -> KeepList:
    if STDIO in paths:
        raise InputError.at(Position("<stdin>"), "a keep list must be a file")
    sources = (decode(path, read_bytes(path)) for path in paths)
    return KeepList([entry for source in sources for entry in _entries_of(source)])


def _folder_of(list_path: str) -> str:
    """Return the folder at which a list's paths start.

    A link is followed, and a pipe has no folder but the current one.
    """
    is_pipe = os.path.exists(list_path) and not os.path.isfile(list_path)
    return os.getcwd() if is_pipe else os.path.dirname(os.path.realpath(list_path))


def _entries_of(source: Source) -> Iterator[Entry]:
    folder = _folder_of(source.name)
    # Lists that were joined have a byte order mark where each began.
    for line in re.finditer(r"[^\s\ufeff].*", source.text):
        if line[0].startswith("#"):
            continue
        if (parsed := _parse(line[0])) is None:
            expected = "expected 'path:line' or 'path:line:column', with numbers from 1"
            raise source.error(line.start(), expected)
        yield _entry(*parsed, folder, source.position(line.start()))


def _entry(written: Place, anchor: Anchor | None, folder: str, position: Position) -> Entry:
    path = os.path.realpath(os.path.join(folder, written.path))
    file, numbers = source_file(path), [(written.line, written.column)]
    entry = Entry((), position, text=anchor.text if anchor else "")
    if file is None:
        hint = next(hint for sign, hint in _HINTS.items() if re.search(sign, written.path))
        name = re.split(r"[/\\]", written.path)[-1]
        entry = entry._replace(doubt=f"there is no file '{printable(path)}'; {hint}", name=name)
    elif anchor:
        found = candidates(anchor, written.column, file)
        numbers = found or numbers
        if len(found) < anchor.copies:
            entry = entry._replace(fault=_EDITED, is_lost=True)
        elif len(found) > anchor.copies:
            entry = entry._replace(fault=_AMBIGUOUS.format(len(found)))
    paths = path, os.path.normpath(written.path)
    sites = tuple(Place(each, *at) for each in paths for at in numbers)
    statements = (
        file.statement(line) if file else SourceStatement(range(line, line + 1))
        for _, line, _ in sites
    )
    return entry._replace(sites=sites, statements=tuple(statements))


def _parse(line: str) -> tuple[Place, Anchor | None] | None:
    match = _ENTRY.fullmatch(line)
    if match is None or _BAD_END.search(match["plain"] or ""):
        return None
    with suppress(ValueError):
        path = match["plain"] or json.loads(match["quoted"])
        if b"\0" not in (name := os.fsencode(path)) and len(name) <= _MAX_PATH_BYTES:
            site = Place(path, int(match["line"]), int(match["column"] or 0))
            return site, _parse_anchor(match["comment"] or "")
    return None


def _parse_anchor(comment: str) -> Anchor | None:
    with suppress(ValueError):
        if match := _ANCHOR.match(comment):
            encode(text := json.loads(match[1]))  # Only text that a file can hold.
            return Anchor(text, int(match[2] or 1), int(match[3] or 1))
    return None


def entry_for(site: Place, folder: str) -> str:
    """Spell a site as an entry of a keep list in `folder`, without the line's text."""
    path = relative_path(site.path, folder)
    entry = path + site.numbers()
    if not path.isprintable() or _parse(entry) != (site._replace(path=path), None):
        entry = json.dumps(path) + site.numbers()
    return entry


def _text_of(site: Place) -> str:
    if (anchor := anchor_of(site.path, site.line)) is None:
        return ""
    which = f" {anchor.copy} of {anchor.copies}" if anchor.copies > 1 else ""
    return f"  # text: {json.dumps(anchor.text)}{which}"


def existing_list(path: str) -> tuple[bytes, KeepList]:
    data = read_bytes(path) if os.path.isfile(path) else b""
    return data, KeepList(list(_entries_of(decode(path, data))))


def add_to_list(path: str, sites: Iterable[Place]) -> None:
    data, keep = existing_list(path)
    newline = "\r\n" if b"\r\n" in data else "\n"
    folder = _folder_of(path)
    # A site that is held only for safety's sake still needs an entry of its own.
    named = KeepList(
        [Entry(each.sites, each.position) for each in keep.entries if not each.is_lost]
    )
    lines = [entry_for(site, folder) + _text_of(site) for site in sites if site not in named]
    if not data:
        lines.insert(0, "# These sites stay unfused under --keep.")
    elif lines and not data.endswith(b"\n"):
        lines.insert(0, "")
    write_bytes(path, data + encode("".join(line + newline for line in lines)))
