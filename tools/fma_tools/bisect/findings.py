"""Showing the guilty sites."""

import re
from collections.abc import Iterator, Sequence

from fma_tools.keep.anchors import source_file
from fma_tools.keep.lists import Place, relative_path
from fma_tools.text.encoding import encode
from fma_tools.text.printable import masked, printable

MAX_COLUMNS = 200


def described(sites: Sequence[Place]) -> Iterator[str]:
    for site in sites:
        if not site.line:
            yield f"{printable(relative_path(site.path, '.'))}: the whole file"
            continue
        yield printable(site.spelled("."))
        if line := line_of(site):
            yield f"  {masked(line[:MAX_COLUMNS])}"
            if site.column and (index := index_of(site, line)) < MAX_COLUMNS:
                yield "  " + re.sub(r"[^\t]", " ", line[:index]) + "^"


def line_of(site: Place) -> str:
    return file.line(site.line) if (file := source_file(site.path)) else ""


def index_of(site: Place, line: str) -> int:
    """Return the index in `line` of the site's character. A site's column counts bytes."""
    return len(encode(line)[: site.column - 1].decode(errors="replace"))
