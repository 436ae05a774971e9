"""`uselistorder` lines, which record the order of a value's uses."""

import re

_SHARED = re.compile(r"\n[ \t]*uselistorder (?:[^\n@]*@llvm\.|[^\n%@]*,\s*\{)[^\n]*")


def without_shared_use_lists(text: str) -> str:
    """Remove the use-list orders of intrinsics and constants.

    Their uses change with an edit to any function.
    """
    return _SHARED.sub("", text)
