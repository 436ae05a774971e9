"""The upstream ops that an op of another dialect may be described as, and what each one takes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import IndexType, MemRefType, ShapedType, VectorType, i1
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect.ir import element_type, is_float, is_integer, is_number

_Test: TypeAlias = Callable[[SSAValue], bool]
_Fits: TypeAlias = Callable[[Sequence[SSAValue], Sequence[SSAValue]], bool]


class Signature(NamedTuple):
    """What an op must have, to compute what an upstream op does."""

    operands: int
    fits: _Fits
    """Whether the upstream op takes these operands and results, whose counts are right."""
    attribute: str = ""
    """The name of the one property or attribute that the upstream op needs."""
    results: int = 1
    takes_indices: bool = False
    """Whether any number of indices follow the operands that are counted."""

    def has_counts_of(self, op: Operation) -> bool:
        surplus = len(op.operands) - self.operands
        has_operands = surplus >= 0 if self.takes_indices else surplus == 0
        return has_operands and len(op.results) == self.results and not op.regions

    def __str__(self) -> str:
        operands = f"{self.operands} operand{'s' * (self.operands != 1)}"
        results = "one result" if self.results else "no result"
        return f"takes {operands}{' and indices' * self.takes_indices}, gives {results}"


def _shape(type_: Attribute) -> object:
    if element_type(type_) is type_:
        return None
    lanes = type_.get_shape() if isinstance(type_, ShapedType) else ()
    return type(type_), lanes, type_.scalable_dims if isinstance(type_, VectorType) else None


def _of_one_type(test: _Test) -> _Fits:
    def fits(operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> bool:
        return test(results[0]) and all(each.type == results[0].type for each in operands)

    return fits


def _from_to(takes: _Test, gives: _Test) -> _Fits:
    def fits(operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> bool:
        is_lanewise = _shape(operands[0].type) == _shape(results[0].type)
        return is_lanewise and gives(results[0]) and _of_one_type(takes)(operands, operands)

    return fits


def _is_truth(value: SSAValue) -> bool:
    return element_type(value.type) == i1


def _selects(operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> bool:
    has_shape = _shape(operands[0].type) in (None, _shape(results[0].type))
    return _is_truth(operands[0]) and has_shape and _of_one_type(is_number)(operands[1:], results)


def _raises(operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> bool:
    base, power = operands
    return base.type == results[0].type and _from_to(is_integer, is_float)([power], results)


def _splats(operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> bool:
    return is_number(results[0]) and operands[0].type == element_type(results[0].type)


def _accesses(value: SSAValue, buffer: SSAValue, *indices: SSAValue) -> bool:
    if not isinstance(buffer.type, MemRefType) or buffer.type.element_type != value.type:
        return False
    return [type(each.type) for each in indices] == [IndexType] * buffer.type.get_num_dims()


def _each(dialect: str, names: str, signature: Signature) -> dict[str, Signature]:
    return {f"{dialect}.{name}": signature for name in names.split()}


_FLOATS, _INTEGERS = _of_one_type(is_float), _of_one_type(is_integer)
_UNARY_MATH = (
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor "
    "log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"
)
_BINARY_ARITH = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
_BINARY_INTEGER = (
    "addi subi muli divsi divui remsi remui andi ori xori shli shrsi shrui maxsi maxui minsi minui"
)

ON_ONE_FLOAT_TYPE = (
    _each("math", _UNARY_MATH, Signature(1, _FLOATS))
    | _each("arith", "negf", Signature(1, _FLOATS))
    | _each("arith", _BINARY_ARITH, Signature(2, _FLOATS))
    | _each("math", "powf atan2 copysign", Signature(2, _FLOATS))
    | _each("math", "fma", Signature(3, _FLOATS))
)
"""The ops with `fastmath` whose operands and result have one float type."""

SIGNATURES = (
    ON_ONE_FLOAT_TYPE
    | _each("math", "clampf", Signature(3, _FLOATS))
    | _each("math", "fpowi", Signature(2, _raises))
    | _each("math", "isnan isinf isfinite isnormal", Signature(1, _from_to(is_float, _is_truth)))
    | _each("math", "absi", Signature(1, _INTEGERS))
    | _each("arith", _BINARY_INTEGER, Signature(2, _INTEGERS))
    | _each("arith", "extf truncf", Signature(1, _from_to(is_float, is_float)))
    | _each("arith", "fptosi fptoui", Signature(1, _from_to(is_float, is_integer)))
    | _each("arith", "sitofp uitofp", Signature(1, _from_to(is_integer, is_float)))
    | _each("arith", "extsi extui trunci", Signature(1, _from_to(is_integer, is_integer)))
    | _each("arith", "index_cast index_castui", Signature(1, _from_to(is_integer, is_integer)))
    | _each("arith", "bitcast", Signature(1, _from_to(is_number, is_number)))
    | _each("arith", "select", Signature(3, _selects))
    | _each("arith", "cmpf", Signature(2, _from_to(is_float, _is_truth), "predicate"))
    | _each("arith", "cmpi", Signature(2, _from_to(is_integer, _is_truth), "predicate"))
    | _each("arith", "constant", Signature(0, _of_one_type(is_number), "value"))
    | _each("vector", "fma", Signature(3, _FLOATS))
    | _each("vector", "broadcast splat", Signature(1, _splats))
    | _each("tensor", "splat", Signature(1, _splats))
    | _each("llvm", "intr.fmuladd", Signature(3, _FLOATS))
    | _each("fma", "fence", Signature(1, _FLOATS))
    | {
        "memref.load": Signature(1, lambda ins, outs: _accesses(*outs, *ins), takes_indices=True),
        "memref.store": Signature(2, lambda ins, _: _accesses(*ins), results=0, takes_indices=True),
    }
)

_FLOAT_TESTS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
_INTEGER_TESTS = "eq ne slt sle sgt sge ult ule ugt uge"
PREDICATES = {"cmpf": _FLOAT_TESTS.split(), "cmpi": _INTEGER_TESTS.split()}
"""The names of each comparison's predicates, in the order in which `arith` numbers them."""
