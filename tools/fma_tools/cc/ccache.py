"""Working with ccache, which must stand in front of us to cache our objects.

ccache takes `fma-cc` for the compiler. So it has to be shown the real compiler and the keep lists.
"""

import os
import sys
from collections.abc import Sequence

from fma_tools.cc.arguments import Arguments
from fma_tools.cc.driver import output_of

_HANDED_OVER = "FMA_CC_WORDS"
_SEPARATOR = "\x1f"
_KEY = "--fma-cc-key="
"""ccache hashes this option as it does any other, so none of the user's settings is replaced."""


def is_our_caller() -> bool:
    """Whether ccache runs us. It sets CCACHE_DISABLE for the compilers that it runs."""
    return "CCACHE_DISABLE" in os.environ


def command_line() -> list[str]:
    """Return our arguments as they were before `in_front` changed them."""
    handed_over = os.environ.pop(_HANDED_OVER, None)
    words = [word for word in sys.argv[1:] if not word.startswith(_KEY)]
    return [*handed_over.split(_SEPARATOR), *words] if handed_over else words


def in_front(arguments: Arguments, launcher: str) -> list[str] | None:
    """Turn `fma-cc ccache clang ARGS` into `ccache fma-cc KEY ARGS`, and set its environment.

    The words in between go by the environment, since ccache would take a path for a source.
    """
    cache, compiler, *rest = (*arguments.command, "")
    if os.path.basename(cache) != "ccache" or is_our_caller() or compiler[:1] in ("", "-"):
        return None
    import shutil

    if not (path := shutil.which(compiler)) or not (launcher := shutil.which(launcher) or ""):
        return None
    words = [*arguments.own_words(), compiler]
    os.environ[_HANDED_OVER] = _SEPARATOR.join(words)
    is_clang = "clang" in os.path.basename(os.path.realpath(path))
    if is_clang and output_of([cache, "--get-config", "compiler_type"]).strip() == "auto":
        os.environ["CCACHE_COMPILERTYPE"] = "clang"
    return [cache, launcher, _KEY + _digest(arguments.lists, [path], words), *rest[:-1]]


def unseen_programs(command: Sequence[str]) -> list[str]:
    """Return the compiler's path if ccache runs us and has had no key from `in_front`."""
    if not is_our_caller() or any(word.startswith(_KEY) for word in sys.argv):
        return []
    import shutil

    return [os.path.abspath(path)] if (path := shutil.which(command[0])) else []


def line_markers(lists: Sequence[str], programs: Sequence[str]) -> str:
    """Return lines for the end of a preprocessed source.

    ccache hashes these lines, and each file that they name.
    """
    # No file shows that PATH now leads to another compiler, so ccache has to preprocess each time.
    # It does that if a named file mentions __TIME__, as this file does here.
    paths = [*lists, *programs, *([__file__] if programs else [])]
    names = [path.replace("\\", "\\\\").replace('"', '\\"') for path in paths]
    names.append(f"<fma-cc {_digest(lists, programs)}>")
    return "".join(f'\n# 1 "{name}"' for name in names) + "\n"


def _digest(lists: Sequence[str], programs: Sequence[str], *more: object) -> str:
    from fma_tools.cc.fingerprints import fingerprint_of, installation, stamp_of

    # A list's paths start at its own folder, so its place counts as well as its text.
    texts = [(os.path.realpath(path), fingerprint_of(path)) for path in lists]
    stamps = [(os.path.realpath(path), stamp_of(path)) for path in programs]
    return installation(texts, stamps, more)
