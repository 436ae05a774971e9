"""What can be said of a function without running it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Block, Operation, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.ir import is_float, is_float_data, op_name, symbol_name, walk
from fma_dialect.vocabulary import Kind, computation_of, defined_by, kind_of
from fma_tools.check.symbolic.arithmetic import is_lanewise
from fma_tools.check.symbolic.handlers import handler_for
from fma_tools.check.symbolic.intrinsics import intrinsic_handler, on_gpu
from fma_tools.check.symbolic.program import Program, described, is_used, settings
from fma_tools.check.symbolic.values import scalar_type

_SAME_WORK = {"subf": ["addf"], "negf": [], "fmuladd": ["mulf", "addf"]}


def fingerprint(ops: Sequence[Operation]) -> list[Hashable]:
    """Returns a value that is equal for the same code, whatever its names, locations and flags."""
    numbers: dict[SSAValue | Block, int] = {}

    def number(each: SSAValue | Block) -> int:
        return numbers.setdefault(each, len(numbers))

    found: list[Hashable] = []
    for op in (o for each in ops for o in (walk(each) if kind_of(each) is Kind.NAMED else [each])):
        blocks = [block for region in op.regions for block in region.blocks]
        defined = [*op.results, *(argument for block in blocks for argument in block.args)]
        parent = [op.parent] if op.parent and op is not ops[0] else []
        links = (*parent, *op.operands, *op.successors, *blocks, *defined)
        found.append((settings(op), *map(number, links), *(value.type for value in defined)))
    return found


def reaching(
    changed: Iterable[str], functions: Mapping[str, Sequence[Operation]], program: Program
) -> tuple[set[str], set[str]]:
    """Returns two sets of the functions that the `changed` functions may affect.

    The first holds `changed`, with all that call them by name. The second holds the other functions
    that get the address of an affected function, and call through a pointer.
    """
    names = {ops[0]: name for name, ops in functions.items()}
    callers: dict[str | None, set[str]] = defaultdict(set)
    """The callers of each function. Those that call through a pointer are under None."""
    takers: dict[str, set[str]] = defaultdict(set)
    for name, ops in functions.items():
        for op in ops:
            if kind_of(op) is Kind.GLOBAL:
                for function in program.globals.functions_behind(op):
                    takers[names[function]].add(name)
            elif kind_of(op) is Kind.CALL and not symbol_name(op, "callee"):
                callers[None].add(name)
            elif kind_of(op) is Kind.CALL and (callee := program.callee(op)):
                callers[names[callee]].add(name)

    def with_callers(starts: Iterable[str]) -> set[str]:
        return set(reachable(starts, callers.__getitem__))

    by_name, indirect = with_callers(changed), with_callers(callers[None])
    found = set(by_name)
    while more := with_callers(t for name in found for t in takers[name]) & (indirect - found):
        found |= more
    return by_name, found - by_name


def has_floats(ops: Iterable[Operation]) -> bool:
    return any(is_float_data(value) for op in ops for value in (*op.operands, *op.results))


def computes(op: Operation) -> bool:
    """Whether the op is float arithmetic that can be evaluated."""
    has_types = all(
        scalar_type(value.type) for value in (*op.operands, *op.results) if is_float(value)
    )
    is_sum = kind_of(op) in (Kind.REDUCE, Kind.NAMED) or computation_of(op).function in (
        "sum_of_products",
        "dot_general",
        "variadic_sum",
        "variadic_product",
    )
    is_known = (
        is_lanewise(op)
        or intrinsic_handler(op) is on_gpu
        or (is_sum and handler_for(op) is not None)
    )
    return is_known and has_types and any(map(is_float_data, op.operands))


def takes_products(op: Operation) -> bool:
    """Whether the op adds floats, and so could take a product into an FMA."""
    kind, function = computation_of(op)
    is_long_sum = kind is Kind.REDUCE or function == "variadic_sum"
    return function in ("addf", "subf", "fmuladd") or (
        is_long_sum and any(map(is_float, op.results))
    )


def is_site(op: Operation) -> bool:
    is_fed = any(defined_by(value, Kind.MUL) for value in op.operands)
    return takes_products(op) and (is_fed or kind_of(op) is Kind.FMULADD)


def unevaluated(ops: Iterable[Operation], program: Program) -> Counter[str]:
    """Counts by name the ops that compute on floats in a way that is not known."""

    def is_unknown(op: Operation) -> bool:
        if kind_of(op) is Kind.CALL and not is_lanewise(op):
            return program.callee(op) is None
        is_passive = kind_of(op) in (Kind.REARRANGE, Kind.ASSEMBLE, Kind.ELEMENTWISE)
        return not computes(op) if is_lanewise(op) else handler_for(op) is None and not is_passive

    def gives_numbers(op: Operation) -> bool:
        return (kind_of(op) is Kind.CALL and is_used(op)) or any(map(is_float, op.results))

    floats = (op for op in ops if any(map(is_float, op.operands)) and gives_numbers(op))
    return Counter(op_name(op) for op in floats if is_unknown(op))


def outside_calls(ops: Iterable[Operation], program: Program) -> list[str]:
    """Returns the outside functions that take or give a float, and whose results are used."""
    calls = (op for op in ops if kind_of(op) is Kind.CALL and not computes(op))
    used = (op for op in calls if is_used(op) and not program.callee(op))
    return sorted({described(op) for op in used if any(map(is_float, (*op.operands, *op.results)))})


def constants(ops: Iterable[Operation]) -> Counter[tuple[Hashable, int | float]]:
    """Counts the scalar constants, each with the name and predicate of the op that reads it."""
    found: Counter[tuple[Hashable, int | float]] = Counter()
    for op in ops:
        definers = filter(None, (defined_by(value, Kind.CONSTANT) for value in op.operands))
        for value in (definer.get_attr_or_prop("value") for definer in definers):
            if isinstance(value, IntegerAttr | FloatAttr) and value.value.data == value.value.data:
                found[(op_name(op), op.get_attr_or_prop("predicate")), value.value.data] += 1
    return found


def work_of(ops: Iterable[Operation]) -> Counter[Hashable]:
    """Counts the ops' arithmetic. Splitting an `fmuladd` or moving a sign changes no count."""
    return Counter(each for op in ops for each in _work(op))


def _work(op: Operation) -> Iterator[Hashable]:
    function = computation_of(op).function
    for each in _SAME_WORK.get(function, [function]):
        yield each, op.get_attr_or_prop("predicate")
    for constant in filter(None, (defined_by(value, Kind.CONSTANT) for value in op.operands)):
        yield str(constant.get_attr_or_prop("value")).replace("-", "")
