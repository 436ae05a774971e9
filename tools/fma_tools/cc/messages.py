"""The messages of `fma-cc` itself."""

import sys

from fma_tools.text.encoding import encode
from fma_tools.text.printable import printable

shown: list[str] = []
"""This holds what `show` has written, but for -v. A hunt shows it again for a cached job."""


def diagnostic(severity: str, message: str) -> str:
    return f"fma-cc: {severity}: {printable(message)}"


def say(severity: str, message: str) -> None:
    show(diagnostic(severity, message) + "\n")


def show(lines: str, *, is_trace: bool = False) -> None:
    """Write lines to stderr in one call, so that the lines of a parallel build do not mix."""
    if not is_trace:
        shown.append(lines)
    sys.stderr.buffer.write(encode(lines))
    sys.stderr.buffer.flush()
