"""Reading the response files that a compiler's command names as `@file`."""

import os
from collections.abc import Iterator, Sequence

_MAX_NESTING = 8


def expanded(words: Sequence[str], folder: str = "", depth: int = _MAX_NESTING) -> Iterator[str]:
    """Replace each `@file` by the file's words. A name that is no file stays, as it does in GCC."""
    for word in words:
        if (
            depth
            and word.startswith("@")
            and os.path.isfile(path := os.path.join(folder, word[1:]))
        ):
            import shlex

            with open(path, "rb") as file:
                yield from expanded(shlex.split(os.fsdecode(file.read())), folder, depth - 1)
        else:
            yield word
