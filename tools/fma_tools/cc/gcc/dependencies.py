"""Reading and extending the rules for Make that compilers write under `-MD` and the like."""

import re
from collections.abc import Sequence

_RULE = re.compile(r"(?>[^\\\n]|\\.)*+", re.DOTALL)
_NAME = re.compile(r"(?>\\[ \t]|\S)++")


def first_rule(text: str) -> tuple[list[str], list[str]]:
    """Return the rule's targets and its prerequisites."""
    rule = text[: _end_of_first_rule(text)].replace("\\\n", " ") + " "
    targets, _, prerequisites = rule.partition(": ")
    return _names(targets), _names(prerequisites)


def with_prerequisites(text: str, paths: Sequence[str], *, as_targets_too: bool) -> str:
    """Add the paths to the first rule. As under -MP, each may also get an empty rule."""
    names = [re.sub(r"[ \t#]", r"\\\g<0>", path).replace("$", "$$") for path in paths]
    if not (end := _end_of_first_rule(text)):
        return text
    text = text[:end] + "".join(f" \\\n {name}" for name in names) + text[end:]
    return text + "".join(f"{name}:\n" for name in names if as_targets_too)


def _end_of_first_rule(text: str) -> int:
    return match.end() if (match := _RULE.match(text)) else 0


def _names(text: str) -> list[str]:
    return [re.sub(r"\\([ \t#])", r"\1", name).replace("$$", "$") for name in _NAME.findall(text)]
