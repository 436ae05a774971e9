"""Finding the Fortran statements that put a product in parentheses, to have it rounded.

Flang's own IR has them as `fir.no_reassoc`, but they leave no trace in its LLVM IR. There, all the
ops of a statement have one place, so the whole statement is kept as it is written.
"""

import re
from collections.abc import Iterator

from fma_dialect.vocabulary import Kind, meaning_of_name
from fma_tools.ir.llvm_ir.syntax import unquoted

_OP = re.compile(r'^ *+(?:(%\w++)\S*+ = )?([\w.]++) (.*)loc\(("[^"]*+"):(\d++):(\d++)\)$', re.M)
_VALUE = re.compile(r"%\w++")
_PRODUCTS = (".mulf", ".powf", ".fpowi", ".mulc", "complex.mul")


def statements_with_rounded_products(fir: str) -> Iterator[tuple[str, int, int]]:
    """Yield the file, line and column of each statement that has a product in parentheses.

    Parentheses that only group a factor do not count.
    """
    products: dict[str, bool] = {}
    """For each value that is a product or its negation, whether it has been in parentheses."""
    for result, name, rest, file, line, column in _OP.findall(fir):
        kind = meaning_of_name(name).kind
        operands = [products[value] for value in _VALUE.findall(rest) if value in products]
        products.pop(result, None)  # Each function uses the same names.
        if name.endswith(_PRODUCTS):
            products[result] = False
        elif kind in (Kind.FENCE, Kind.NEG) and operands:
            products[result] = operands[0] or kind is Kind.FENCE
        elif any(operands) and kind is not Kind.DIV:
            yield unquoted(file), int(line), int(column)
