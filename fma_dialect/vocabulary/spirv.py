"""MLIR's `spirv` dialect. A driver may fuse any of its ops that does not opt out.

A shader's op opts out with `no_contraction`. That decoration is invalid in an OpenCL kernel, and
beside a fast-math mode. So a kernel's op gets the mode `None`, and its entry point gets the
execution mode `ContractionOff`, which alone binds the driver.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    SymbolRefAttr,
    UnitAttr,
    UnregisteredAttr,
    i64,
)
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.ir import children, op_name, symbol_name, unregistered_class, walk
from fma_dialect.vocabulary.float_ops import NONE, FloatOps
from fma_dialect.vocabulary.kinds import Flags, Kind
from fma_dialect.vocabulary.tables import Table, entries

_MARK, _MODE, _OFF = "no_contraction", "fp_fast_math_mode", "ContractionOff"
_CONTRACT = frozenset({FastMathFlag.ALLOW_CONTRACT})
_FAST = frozenset(FastMathFlag)
_MODE_BITS = {
    "NotNaN": FastMathFlag.NO_NANS,
    "NotInf": FastMathFlag.NO_INFS,
    "NSZ": FastMathFlag.NO_SIGNED_ZEROS,
    "AllowRecip": FastMathFlag.ALLOW_RECIP,
}
_CORE = {Kind.ADD: "FAdd", Kind.SUB: "FSub", Kind.MUL: "FMul", Kind.NEG: "FNegate"}
_IN_SHADERS = _CORE | {Kind.ABS: "GL.FAbs", Kind.FMA: "GL.Fma", Kind.RSQRT: "GL.InverseSqrt"}
_IN_KERNELS = _CORE | {Kind.ABS: "CL.fabs", Kind.FMA: "CL.fma", Kind.RSQRT: "CL.rsqrt"}
_ARITHMETIC = re.compile(r"spirv\.F(Add|Sub|Mul|Div)")
_MAY_MERGE = re.compile(rf"{_ARITHMETIC.pattern}|spirv\.(Dot|\w+Times\w+)")
_MAY_CONTRACT = re.compile(rf"{_MAY_MERGE.pattern}|spirv\...\.([Ff]ma|[Ss]qrt)")
# In the order of `arith`'s predicates.
_RELATIONS = ("Equal", "GreaterThan", "GreaterThanEqual", "LessThan", "LessThanEqual", "NotEqual")
_FLOAT_TESTS = {
    **{f"FOrd{name}": number for number, name in enumerate(_RELATIONS, start=1)},
    **{f"FUnord{name}": number for number, name in enumerate(_RELATIONS, start=8)},
}
_ORDERINGS = (sign + name for sign in "SU" for name in (*_RELATIONS[3:5], *_RELATIONS[1:3]))
_INTEGER_TESTS = {name: n for n, name in enumerate(("IEqual", "INotEqual", *_ORDERINGS))}
_OWN_NAMES = {"global_name": "variable", "mask": "components", "static_position": "indices"}


class _SpirvOps(FloatOps):
    marks, buildable, flags_are_deliberate = (_MARK, _MODE), _IN_SHADERS, True

    def flags(self, op: Operation) -> Flags:
        if self.opt_out(op):
            return NONE
        if not (bits := _mode_bits(op)):
            return _CONTRACT if _MAY_CONTRACT.fullmatch(op_name(op)) else NONE
        named = {flag for bit, flag in _MODE_BITS.items() if bit in bits}
        return _FAST if "Fast" in bits else _CONTRACT | named

    def set_flags(self, op: Operation, flags: Flags) -> None:
        name, had_mode = op_name(op), op.attributes.pop(_MODE, None) is not None
        # An op that is not in a function yet shows by its mode or its name that it is a kernel's.
        is_in_kernel = _is_in_kernel(op) if op.parent else had_mode or ".CL." in name
        op.attributes.pop(_MARK, None)
        if not is_in_kernel and not flags >= _CONTRACT:
            if _MAY_CONTRACT.fullmatch(name):
                op.attributes[_MARK] = UnitAttr()
        elif (had_mode or (is_in_kernel and _takes_a_mode(name, op))) and (mode := _mode(flags)):
            op.attributes[_MODE] = mode

    def create(self, kind: Kind, operands: Sequence[SSAValue], beside: Operation) -> Operation:
        is_in_kernel = _is_in_kernel(beside)
        name = f"spirv.{(_IN_KERNELS if is_in_kernel else _IN_SHADERS)[kind]}"
        op = unregistered_class(name).create(operands=operands, result_types=[operands[0].type])
        if is_in_kernel and _takes_a_mode(name, beside):
            op.attributes[_MODE] = _enum("fastmath_mode", "None")
        return op

    def needs_agreement(self, attribute_name: str) -> bool:
        # Each attribute without a dialect's prefix is a decoration: a claim about one result.
        return "." not in attribute_name

    def is_relaxed(self, op: Operation) -> bool:
        return "relaxed_precision" in op.attributes

    def opt_out(self, op: Operation) -> str:
        if op.get_attr_or_prop(_MARK) is not None:
            return _MARK
        return _MODE if _mode_bits(op) == ["None"] else ""

    def opted_out_functions(self, module: Operation) -> dict[Operation, str]:
        calls = _CallGraph(module)
        if not calls.closed:
            return {}
        # A function that no entry point is seen to call counts as opted out too.
        free = calls.reached_from(calls.entries - calls.closed) - calls.reached_from(calls.closed)
        return {op: _OFF for op in children(module) if symbol_name(op) not in free}

    def needs_a_directive(self, op: Operation) -> bool:
        return _MAY_MERGE.fullmatch(op_name(op)) is not None and _is_in_kernel(op)

    def directives(self, functions: Iterable[Operation]) -> dict[Operation, list[Operation]]:
        by_module = defaultdict(list)
        for function in functions:
            if (module := function.parent_op()) and op_name(module) == "spirv.module":
                by_module[module].append(function)
        found: dict[Operation, list[Operation]] = {}
        for module, members in by_module.items():
            found |= _CallGraph(module).close(members)
        return found


class _CallGraph:
    """The entry points and the calls of one module. It knows each function by its name."""

    def __init__(self, module: Operation) -> None:
        self.entries: set[str] = set()
        self.closed: set[str] = set()
        """The entry points that have `ContractionOff`."""
        self._callees: dict[str, list[str]] = defaultdict(list)
        self._callers: dict[str, list[str]] = defaultdict(list)
        for op in children(module):
            name = symbol_name(op) or symbol_name(op, "fn") or ""
            if op_name(op) == "spirv.EntryPoint" or "spirv.entry_point_abi" in op.attributes:
                self.entries.add(name)
            elif _OFF in str(op.get_attr_or_prop("execution_mode")):
                self.closed.add(name)
            for callee in filter(None, (symbol_name(each, "callee") for each in walk(op))):
                self._callees[name].append(callee)
                self._callers[callee].append(name)

    def reached_from(self, names: Iterable[str]) -> set[str]:
        return set(reachable(names, self._callees.__getitem__))

    def close(self, functions: Iterable[Operation]) -> dict[Operation, list[Operation]]:
        """For each function that an entry point calls, the `ContractionOff`s still missing."""
        live, found = self.reached_from(self.entries), {}
        open_entries = self.entries - self.closed
        for function in functions:
            if (name := symbol_name(function) or "") in live:
                # Each call is followed once, so that many functions take linear time.
                callers = reachable([name], lambda each: self._callers.pop(each, ()))
                entries = [each for each in callers if each in open_entries]
                open_entries.difference_update(entries)
                found[function] = list(map(_contraction_off, entries))
        return found


def _contraction_off(entry_point: str) -> Operation:
    mode, function = _enum("execution_mode", _OFF), SymbolRefAttr(entry_point)
    properties = {"execution_mode": mode, "fn": function, "values": ArrayAttr(())}
    return unregistered_class("spirv.ExecutionMode").create(properties=properties)


def _enum(name: str, value: str) -> Attribute:
    name = f"spirv.{name}"
    return UnregisteredAttr.with_name_and_type(name, False)(name, False, False, value)


def _mode_bits(op: Operation) -> list[str]:
    mode = op.attributes.get(_MODE)
    return re.findall(r"\b[A-Z]\w+", str(mode)) if mode is not None else []


def _mode(flags: Flags) -> Attribute | None:
    """Return the fast-math mode for these flags, or None if the op needs no mode.

    An op without a mode has `contract`, and only the mode `None` withholds it.
    """
    bits = "|".join(bit for bit, flag in _MODE_BITS.items() if flag in flags)
    text = "Fast" if flags == _FAST else bits if flags >= _CONTRACT else "None"
    return _enum("fastmath_mode", text) if text else None


def _takes_a_mode(name: str, beside: Operation) -> bool:
    """Whether this op may have a fast-math mode. An extended instruction may since SPIR-V 1.6."""
    if _ARITHMETIC.fullmatch(name):
        return True
    module: Operation | None = beside
    while module and op_name(module) != "spirv.module":
        module = module.parent_op()
    version = re.search(r"v1\.(\d+)", str(module and module.get_attr_or_prop("vce_triple")))
    return name.startswith("spirv.CL.") and version is not None and int(version[1]) >= 6


def _is_in_kernel(op: Operation) -> bool:
    """Whether `op` is in a kernel, which has OpenCL's instructions where a shader has GLSL's."""
    holder: Operation | None = op
    while holder := holder and holder.parent_op():
        if model := holder.get_attr_or_prop("memory_model"):
            return "OpenCL" in str(model)
        if target := holder.get_attr_or_prop("spirv.target_env"):
            capabilities = re.findall(r"\w+", str(target))
            return "Kernel" in capabilities and "Shader" not in capabilities
    return False


def _attribute(op: Operation, name: str) -> Attribute | None:
    if name == "predicate":
        number = (_FLOAT_TESTS | _INTEGER_TESTS).get(op_name(op).removeprefix("spirv."))
        return None if number is None else IntegerAttr(number, i64)
    found = op.get_attr_or_prop(_OWN_NAMES.get(name, name))
    if isinstance(found, ArrayAttr) and all(isinstance(each, IntegerAttr) for each in found):
        return DenseArrayBase.from_list(i64, [each.value.data for each in found])
    return found


_LIBRARY = "Exp Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh"

SPIRV = Table(
    "spirv",
    entries(Kind.ADD, "FAdd=addf")
    | entries(Kind.SUB, "FSub=subf")
    | entries(Kind.MUL, "FMul=mulf")
    | entries(Kind.DIV, "FDiv=divf")
    | entries(Kind.NEG, "FNegate=negf")
    | entries(Kind.ABS, "GL.FAbs=absf CL.fabs=absf")
    | entries(Kind.FMA, "GL.Fma=fma CL.fma=fma")
    | entries(Kind.SQRT, "GL.Sqrt=sqrt CL.sqrt=sqrt")
    | entries(Kind.RSQRT, "GL.InverseSqrt=rsqrt CL.rsqrt=rsqrt")
    | entries(Kind.POW, "GL.Pow=powf CL.pow=powf")
    | entries(Kind.LOG, "GL.Log=log GL.Log2=log2 CL.log=log")
    | entries(Kind.ROUND, "GL.Floor=floor GL.Ceil=ceil GL.RoundEven=roundeven GL.Round GL.Fract")
    | entries(Kind.ROUND, "CL.floor=floor CL.ceil=ceil CL.rint=roundeven CL.round=round")
    | entries(Kind.MAX, "GL.FMax=maxnumf CL.fmax=maxnumf")
    | entries(Kind.MIN, "GL.FMin=minnumf CL.fmin=minnumf")
    | entries(Kind.LIBRARY, " ".join(f"GL.{name}={name.lower()}" for name in _LIBRARY.split()))
    | entries(Kind.LIBRARY, " ".join(f"CL.{name}={name}" for name in _LIBRARY.lower().split()))
    | entries(Kind.LIBRARY, "GL.Exp2=exp2 CL.erf=erf CL.atan2=atan2 FRem=remf")
    | entries(Kind.COMPARE, " ".join(f"{name}=cmpf" for name in _FLOAT_TESTS))
    | entries(Kind.PURE, " ".join(f"{name}=cmpi" for name in _INTEGER_TESTS))
    | entries(Kind.PURE, "VectorTimesScalar=mulf GL.FClamp=clampf IsNan=isnan IsInf=isinf")
    | entries(Kind.PURE, "IAdd=addi ISub=subi IMul=muli SDiv=divsi UDiv=divui UMod=remui")
    | entries(Kind.PURE, "LogicalAnd=andi LogicalOr=ori BitwiseAnd=andi BitwiseOr=ori Undef=poison")
    | entries(Kind.CONVERT, "FConvert=convert SConvert=convert ConvertFToS=fptosi")
    | entries(Kind.CONVERT, "ConvertFToU=fptoui ConvertSToF=sitofp ConvertUToF=uitofp")
    | entries(Kind.CONSTANT, "Constant=constant")
    | entries(Kind.SELECT, "Select=select")
    | entries(Kind.MOVE, "Bitcast=bitcast")
    | entries(Kind.REARRANGE, "CompositeExtract=extract VectorExtractDynamic=extract")
    | entries(Kind.ASSEMBLE, "CompositeInsert=insert CompositeConstruct=from_elements")
    | entries(Kind.ASSEMBLE, "VectorShuffle=shuffle")
    | entries(Kind.ALLOCATE, "Variable=initialised")
    | entries(Kind.GLOBAL, "mlir.addressof")
    | entries(Kind.OFFSET, "AccessChain PtrAccessChain InBoundsPtrAccessChain")
    | entries(Kind.LOAD, "Load")
    | entries(Kind.STORE, "Store")
    | entries(Kind.MODULE, "module")
    | entries(Kind.DIRECTIVE, "ExecutionMode")
    | entries(Kind.CALL, "FunctionCall")
    | entries(Kind.RETURN, "Return ReturnValue")
    # A loop's region runs once too: its blocks branch in a cycle.
    | entries(Kind.IF, "mlir.selection=execute_region mlir.loop=execute_region")
    | entries(Kind.OPAQUE, "BranchConditional=cond_br Unreachable=unreachable"),
    floats=_SpirvOps(),
    attribute=_attribute,
    is_for_gpus=True,
    stored_operand=1,
)

TABLES = (SPIRV,)
