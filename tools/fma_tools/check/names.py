"""A function's name as its author wrote it."""

import re
from functools import cache

from fma_tools.text.printable import shortened

_FORTRAN = re.compile(r"_Q((?:[MSF][a-z0-9_]*)*)P([a-z0-9_]+)")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)(?<!operator<)<[^<>]*>|\[abi:\w+\]")
_PARAMETERS = re.compile(r"(?<!operator)\((?!anonymous namespace\)).*")
_QUALIFIERS = re.compile(r"(?<=\))(?: const| volatile| &&?| \[clone [^]]*\])+(?=$|::)")
# The brackets in the first three kinds of token open and close nothing.
_TOKEN = re.compile(
    r"\(anonymous namespace\)|\[abi:\w+\]"
    r"|\boperator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?|\"\" | [\w: ]+) ?"
    r"|->|::|\w+|."
)


@cache
def demangled(name: str) -> str:
    """Demangles a C++ or Fortran name. Any other name stays as it is, with its `@`."""
    symbol = name.removeprefix("@")
    if match := _FORTRAN.fullmatch(symbol):
        return "::".join([*filter(None, re.split("[MSF]", match[1])), match[2]])
    if not symbol.startswith("_Z") or not symbol.isascii():
        return name
    import cxxfilt  # It looks for a library when it is loaded.

    try:
        return str(cxxfilt.demangle(symbol))
    except cxxfilt.Error:
        return name


def brief(name: str) -> str:
    """Shortens a long name by dropping its types and then its outer scopes, but not the last."""
    if shortened(name) == name or name.startswith("@"):
        return shortened(name)
    scopes, closers = [""], list[str]()
    for token in _TOKEN.findall(_QUALIFIERS.sub("", name)):
        if token == "(":
            scopes[-1] += "" if closers else "(...)"
            closers.append(")")
        elif token == "<" and closers[-1:] != [")"]:  # In parentheses, it may be a comparison.
            closers.append(">")
        elif closers[-1:] == [token]:
            closers.pop()
        elif closers or token.startswith("[abi:"):
            continue
        elif token == "::":
            scopes.append("")
        elif token == " ":
            scopes = [""]  # What came before is the type of the result.
        else:
            scopes[-1] += token.rstrip()
    # A lambda is known by the function that it is in.
    while scopes[1:] and "(...)" not in scopes[0] and shortened(t := "::".join(scopes)) != t:
        del scopes[0]
    return "::".join(scopes)


def is_called(name: str, wanted: str) -> bool:
    """Whether the user's `wanted` names this function.

    Parameters, template arguments and leading scopes may be left out of `wanted`.
    """
    wanted, full = wanted.removeprefix("@"), demangled(name)
    if name.removeprefix("@") in (wanted, f"{wanted.lower()}_"):  # Fortran's externals end in `_`.
        return True
    if full == name:
        return False
    wanted = wanted.lower() if name.startswith("@_Q") else wanted
    plain, count = full, 1
    while count:
        plain, count = _TEMPLATE_ARGUMENTS.subn("", plain)
    ending = re.compile(
        r"(?:^|::|[ *&])" + " ?".join(map(re.escape, wanted.replace(" ", ""))) + "$"
    )
    forms = (
        form
        for each in (full, plain)
        for form in (each, each.removesuffix(" const"), _PARAMETERS.sub("", each))
    )
    return any(map(ending.search, forms))
