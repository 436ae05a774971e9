"""The `llvm` dialect. LLVM IR is read into it too."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, i32
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import element_type, op_name, symbol_name, unregistered_class
from fma_dialect.vocabulary import libm
from fma_dialect.vocabulary.data_layout import DataLayout, UnknownType
from fma_dialect.vocabulary.float_ops import FastMathOps
from fma_dialect.vocabulary.intrinsics import target_intrinsic
from fma_dialect.vocabulary.kinds import ROUNDING, Kind
from fma_dialect.vocabulary.tables import Computation, Table, entries

DYNAMIC_INDEX = -(1 << 31)
"""The entry of `rawConstantIndices` that stands for the next operand."""

_Index = TypeVar("_Index")
_WITHOUT_NAMED_TYPES = DataLayout({})


class _LlvmOps(FastMathOps):
    def lane(self, vector: SSAValue, position: int) -> list[Operation]:
        index = unregistered_class("llvm.mlir.constant").create(
            result_types=[i32], properties={"value": IntegerAttr(position, i32)}
        )
        extract = unregistered_class("llvm.extractelement").create(
            operands=[vector, *index.results], result_types=[element_type(vector.type)]
        )
        return [index, extract]


FLOATS = _LlvmOps(
    "fastmathFlags",
    "xdsl.dialects.llvm:FastMathAttr",
    {
        Kind.ADD: "xdsl.dialects.llvm:FAddOp",
        Kind.SUB: "xdsl.dialects.llvm:FSubOp",
        Kind.MUL: "xdsl.dialects.llvm:FMulOp",
        Kind.NEG: "xdsl.dialects.llvm:FNegOp",
        Kind.ABS: "xdsl.dialects.llvm:FAbsOp",
        Kind.FMA: "xdsl.dialects.llvm:FMAOp",
    },
    deliberate=True,
)


def offset_steps(
    gep: Operation, dynamic: Iterable[_Index], layout: DataLayout
) -> list[tuple[_Index | int, int]]:
    """Return the terms that a `getelementptr` adds to its address, as indices with strides.

    `dynamic` gives a value for each index that is an operand.
    """
    element, raw = gep.get_attr_or_prop("elem_type"), gep.get_attr_or_prop("rawConstantIndices")
    if not isinstance(raw, DenseArrayBase):
        raise UnknownType
    operands = iter(dynamic)
    indices = [next(operands, 0) if i == DYNAMIC_INDEX else int(i) for i in raw.get_values()]
    return list(layout.of(str(getattr(element, "data", element))).steps(indices))


def _byte_offset(gep: Operation, dynamic: Sequence[int]) -> int | None:
    try:
        return sum(i * stride for i, stride in offset_steps(gep, dynamic, _WITHOUT_NAMED_TYPES))
    except UnknownType:
        return None


def name_in_llvm_ir(op: Operation) -> str:
    return op_name(op).replace("llvm.intr.", "llvm.")


def intrinsic_name(op: Operation) -> str:
    return (symbol_name(op, "intrin") or name_in_llvm_ir(op)).removeprefix("llvm.")


def _intrinsic(op: Operation) -> Computation | None:
    return target_intrinsic(intrinsic_name(op))


_INTRINSICS = (
    entries(Kind.FMA, "fma")
    | entries(Kind.FMULADD, "fmuladd")
    | entries(Kind.ABS, "fabs=absf")
    | entries(Kind.SQRT, "sqrt")
    | entries(Kind.POW, "pow=powf")
    | entries(Kind.LOG, "log log2 log10")
    | entries(Kind.ROUND, "floor ceil trunc round roundeven rint=roundeven nearbyint=roundeven")
    | entries(Kind.ROUND, "lround llround=lround lrint llrint=lrint")
    | entries(Kind.CONVERT, "fptosi.sat=fptosi_sat fptoui.sat=fptoui_sat")
    | entries(Kind.LIBRARY, "exp exp2 exp10 sin cos tan asin acos atan atan2 sinh cosh tanh")
    | entries(Kind.LIBRARY, "powi=fpowi")
    | entries(Kind.MAX, "maxnum=maxnumf maximum=maximumf maximumnum=maxnumf")
    | entries(Kind.MIN, "minnum=minnumf minimum=minimumf minimumnum=minnumf")
    | entries(Kind.REDUCE, "vector.reduce.fmax=maxnumf vector.reduce.fmaximum=maximumf")
    | entries(Kind.REDUCE, "vector.reduce.fmin=minnumf vector.reduce.fminimum=minimumf")
    | entries(Kind.REDUCE, "vector.reduce.fadd=addf vector.reduce.fmul=mulf")
    | entries(Kind.PURE, "copysign smax=maxsi smin=minsi umax=maxui umin=minui abs=absi ctpop")
    | entries(Kind.FENCE, "arithmetic.fence=copy")
    | entries(Kind.OPAQUE, "memset")
    | entries(Kind.COPY, "memcpy memmove")
    | entries(Kind.DEBUG, "dbg.value dbg.declare lifetime.start lifetime.end assume")
    | entries(Kind.SQRT, "nvvm.sqrt.f=sqrt nvvm.sqrt.approx.f=sqrt nvvm.sqrt.approx.ftz.f=sqrt")
    | entries(Kind.SQRT, "nvvm.sqrt.rn.f=sqrt nvvm.sqrt.rn.ftz.f=sqrt nvvm.sqrt.rn.d=sqrt")
    | entries(Kind.RSQRT, "nvvm.rsqrt.approx.f=rsqrt nvvm.rsqrt.approx.ftz.f=rsqrt")
    | entries(Kind.RSQRT, "nvvm.rsqrt.approx.d=rsqrt")
    | entries(Kind.LOG, "nvvm.lg2.approx.f=log2 nvvm.lg2.approx.ftz.f=log2")
    | entries(Kind.LIBRARY, "nvvm.ex2.approx=exp2 nvvm.ex2.approx.f=exp2")
    | entries(Kind.REDUCE, "nvvm.redux.sync.fmax=maxnumf nvvm.redux.sync.fmin=minnumf")
)

LLVM = Table(
    "llvm",
    entries(Kind.ADD, "fadd=addf")
    | entries(Kind.SUB, "fsub=subf")
    | entries(Kind.MUL, "fmul=mulf")
    | entries(Kind.DIV, "fdiv=divf")
    | entries(Kind.NEG, "fneg=negf")
    | entries(Kind.LIBRARY, "frem=remf")
    | entries(Kind.COMPARE, "fcmp=cmpf")
    | entries(Kind.CONSTANT, "mlir.constant=constant")
    | entries(Kind.SELECT, "select")
    | entries(Kind.CONVERT, "fpext=extf fptrunc=truncf fptosi fptoui sitofp uitofp")
    | entries(Kind.CONVERT, "sext=extsi zext=extui trunc=trunci")
    | entries(Kind.MOVE, "bitcast")
    | entries(Kind.FREEZE, "freeze=copy")
    | entries(Kind.SHUFFLE, "shufflevector=shuffle")
    | entries(Kind.REARRANGE, "extractelement extractvalue")
    | entries(Kind.ASSEMBLE, "insertelement insertvalue")
    # The reader of LLVM IR makes these of constants that hold addresses, or several fields.
    | entries(Kind.ASSEMBLE, "constant_expression constant_aggregate")
    | entries(Kind.PURE, "add=addi sub=subi mul=muli sdiv=divsi udiv=divui srem=remsi urem=remui")
    | entries(Kind.PURE, "and=andi or=ori xor=xori shl=shli ashr=shrsi lshr=shrui icmp=cmpi")
    | entries(Kind.PURE, "mlir.zero=zero mlir.poison=poison mlir.undef=poison ptrtoint inttoptr")
    | entries(Kind.ALLOCATE, "alloca")
    | entries(Kind.GLOBAL, "mlir.addressof")
    | entries(Kind.DEFINITION, "mlir.global=global mlir.alias=alias")
    | entries(Kind.ALIAS, "addrspacecast")
    | entries(Kind.OFFSET, "getelementptr")
    | entries(Kind.LOAD, "load")
    | entries(Kind.STORE, "store")
    | entries(Kind.CALL, "call invoke")
    | entries(Kind.RETURN, "return")
    | {f"intr.{name}": entry for name, entry in _INTRINSICS.items()},
    floats=FLOATS,
    intrinsic=_intrinsic,
    byte_offset=_byte_offset,
)

TABLES = (LLVM,)


@cache
def rounding_words() -> tuple[str, ...]:
    """Return words of which LLVM IR has one wherever it has an op of a `ROUNDING` kind."""
    ops = (name for name, each in LLVM.ops.items() if each.kind in ROUNDING)
    calls = (f"@{name}" for name, each in libm.FUNCTIONS.items() if each.kind is Kind.POW)
    return *(name.replace("intr.", "llvm.") for name in ops), *calls
