"""What the `llvm` dialect records of how often code runs."""

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr
from xdsl.ir import Operation

from fma_dialect.ir import op_name, symbol_name

ENTRY_COUNT, WEIGHTS = "function_entry_count", "branch_weights"
HIGHEST_COUNT = "llvm.highest_count"
"""The attribute that holds the highest count in the whole program's profile.

The reader of LLVM IR sets it on a module, and it is never printed.
"""


def count_of(op: Operation, name: str) -> int | None:
    attribute = op.get_attr_or_prop(name)
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def branch_probabilities(branch: Operation) -> list[float]:
    """Return the probability that the branch goes to each of its successors."""
    attribute, count = branch.get_attr_or_prop(WEIGHTS), len(branch.successors)
    is_given = isinstance(attribute, DenseArrayBase) and len(attribute) == count
    # MLIR prints an unsigned weight as a signed one.
    weights = [int(each) % 2**32 for each in attribute.get_values()] if is_given else []  # type: ignore[union-attr]
    return [each / sum(weights) for each in weights] if any(weights) else [1 / count] * count


def is_marked_cold(function: Operation) -> bool:
    passed = function.get_attr_or_prop("passthrough")
    return function.get_attr_or_prop("cold") is not None or '"cold"' in str(passed or "")


def is_main(function: Operation) -> bool:
    """Whether `function` is the entry point of a C or Fortran program, which runs once."""
    # Only `llvm.func` counts, because JAX and others name any model's function `main`.
    return op_name(function) == "llvm.func" and symbol_name(function) in ("main", "_QQmain")
