"""The patch that mends the guilty sites, as a unified diff."""

import difflib
import io
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fma_tools.bisect.advice import C_SUFFIXES, FORTRAN_SUFFIXES
from fma_tools.bisect.mending import Edit, Unmendable
from fma_tools.bisect.mending_c import CFile
from fma_tools.bisect.mending_fortran import FortranFile
from fma_tools.keep.lists import Place


class Patch(NamedTuple):
    """A diff with paths from the current folder, and the sites that it does not mend."""

    diff: bytes
    left_out: dict[Place, str]
    """This maps each site that is not mended to the reason."""


def patch_for(sites: Sequence[Place]) -> Patch:
    by_path = defaultdict(list)
    for site in sites:
        by_path[site.path].append(site)
    diffs = []
    left_out: dict[Place, str] = {}
    for path, its_sites in by_path.items():
        try:
            data, file = _read(path)
        except Unmendable as reason:
            left_out |= dict.fromkeys(its_sites, str(reason))
            continue
        edits: list[Edit] = []
        line_count = len(data.splitlines())
        for site in its_sites:
            try:
                if not 0 < site.line <= line_count:
                    raise Unmendable("the file has no such line")
                mend = file.mend(site)
            except Unmendable as reason:
                left_out[site] = str(reason)
                continue
            edits += mend.edits
            if mend.doubt:
                left_out[site] = mend.doubt
        if edits:
            diffs.append(_diff(os.path.relpath(path), data, file.mended(edits)))
    return Patch(b"".join(diffs), left_out)


def _read(path: str) -> tuple[bytes, CFile | FortranFile]:
    suffix = os.path.splitext(path)[1].lower()
    if not re.fullmatch(f"{C_SUFFIXES}|{FORTRAN_SUFFIXES}", suffix):
        raise Unmendable("only C, C++ and Fortran are mended")
    if Path(os.path.relpath(path)).parts[0] == os.pardir:
        raise Unmendable("the file is outside the current folder")
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise Unmendable(f"the file cannot be read: {error.strerror}") from None
    if re.search(rb"\r(?!\n)", data):
        raise Unmendable("a line of the file ends in a lone carriage return")
    return data, (FortranFile if re.fullmatch(FORTRAN_SUFFIXES, suffix) else CFile)(path, data)


def _diff(path: str, old: bytes, new: bytes) -> bytes:
    names = _header_name(f"a/{path}"), _header_name(f"b/{path}")
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names)
    )


def _header_name(path: str) -> bytes:
    """Spell a path for a diff's header.

    `patch` and Git both read a name with C's escapes, and a name with spaces before a tab.
    """
    name = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % ord(match[0]), name)
    if escaped != name:
        return b'"%b"' % escaped
    return name + b"\t" * (b" " in name)
