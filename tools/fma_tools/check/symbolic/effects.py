"""What is assumed of an op that cannot be evaluated, from the little that is known of it."""

from xdsl.ir import Operation, Region
from xdsl.traits import NoMemoryEffect

from fma_dialect.ir import is_float, is_number, op_name, symbol_name
from fma_dialect.vocabulary import Kind, computation_of, is_passive, kind_of, reducing_iterators
from fma_dialect.vocabulary.libm import PASSIVE
from fma_tools.check.numerics.formats import WIDE_FORMATS
from fma_tools.check.symbolic.program import is_used

_EFFECTS = (
    *(Kind.OPAQUE, Kind.CALL, Kind.LOAD, Kind.STORE, Kind.COPY, Kind.ALLOCATE, Kind.TEMPORARY),
    *(Kind.RETURN, Kind.NAMED),
)
_MOVING = (Kind.LOAD, Kind.REARRANGE, Kind.ASSEMBLE, Kind.SHUFFLE, Kind.TEMPORARY)
_VIEWING = (Kind.OFFSET, Kind.ALIAS, Kind.REARRANGE, Kind.SPLAT, Kind.CONVERT, Kind.OPAQUE)


def is_pure(op: Operation) -> bool:
    kind, function = computation_of(op)
    return not op.regions and (
        (kind not in _EFFECTS and function != "modf")
        or op.has_trait(NoMemoryEffect, value_if_unregistered=False)
    )


def may_read(op: Operation) -> bool:
    """Whether the op may read memory.

    A pure op does if it gives floats, like a cast to a tensor.
    """
    return not is_pure(op) or any(map(is_float, op.results))


def may_write(op: Operation) -> bool:
    if kind_of(op) is Kind.ELEMENTWISE and op.results:
        return False
    return kind_of(op) is not Kind.LOAD and not PASSIVE.fullmatch(symbol_name(op, "callee") or "")


def written_operands(op: Operation) -> slice | None:
    """Returns the operands that the op writes through, if the others are known to be only read."""
    function = computation_of(op).function
    if function == "apply_stencil" and (body := op.regions[0].first_block):
        return slice(len(body.args), None)
    return slice(1, 2) if function == "store_field" else None


def may_give_a_view(op: Operation) -> bool:
    """Whether an address that the op gives may lead into its first operand's buffer."""
    return not op.regions and computation_of(op).kind in _VIEWING


def may_carry(region: Region) -> bool:
    """Whether what the region yields may come back as its arguments."""
    op = region.parent
    return op is None or kind_of(op) is not Kind.ELEMENTWISE or any(reducing_iterators(op))


def _is_read_further(op: Operation, *, only_numbers: bool = False) -> bool:
    results = (each for each in op.results if not only_numbers or is_number(each))
    return any(kind_of(use.operation) is not Kind.RETURN for r in results for use in r.uses)


def goes_on_with(op: Operation) -> bool:
    """Whether the program goes on to use a result of the op.

    What a region yields is compared, so an op with regions hides nothing from a mere `return`.
    """
    if op.regions:
        return _is_read_further(op, only_numbers=kind_of(op) is Kind.ELEMENTWISE)
    return is_used(op) or symbol_name(op, "callee") == "__cxa_throw"


def shows_its_work(op: Operation, *, writes: bool) -> bool:
    """Whether the op may compute on what it gets, or the program on what the op moved."""
    kind = computation_of(op).kind
    if kind in _MOVING or (op.regions and kind is not Kind.NAMED):
        return _is_read_further(op, only_numbers=True)
    may_compute = kind in (Kind.CALL, Kind.OPAQUE) or (writes and kind is Kind.NAMED)
    is_wide = any(each.name in WIDE_FORMATS for each in op.operand_types)
    if (may_compute or is_wide) and not is_passive(op):
        return True
    return kind is not Kind.OFFSET and any(is_number(r) and r.uses for r in op.results)


def is_guessed(op: Operation) -> bool:
    """Whether the op's results are guesses, and not inputs.

    A GPU's load, shuffle or thread number gives data that may truly be anything.
    """
    kind, takes_floats = computation_of(op).kind, any(map(is_float, op.operands))
    if "asm_string" in op.properties or op_name(op).startswith(
        ("llvm.intr.nvvm.", "llvm.intr.amd")
    ):
        return takes_floats and kind not in _MOVING
    if op_name(op).startswith("llvm."):
        return bool(op.operands) or kind is not Kind.OPAQUE or "code" in op.properties
    return kind is Kind.CALL or (takes_floats and kind not in _MOVING)
