"""LLVM's intrinsics that have no one node of their own, and NVVM's float ops."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary.intrinsics import GpuOperation, gpu_operation
from fma_dialect.vocabulary.llvm import intrinsic_name
from fma_tools.check.numerics.evaluate import OPERAND_COUNTS
from fma_tools.check.numerics.formats import Format, Scalar
from fma_tools.check.numerics.graph import FLUSH, Graph, Node
from fma_tools.check.symbolic.arithmetic import each_lane
from fma_tools.check.symbolic.machine import Handler, Machine
from fma_tools.check.symbolic.values import Unsupported, Value, expect, scalar_type

_TO_WHOLE = {"rn": "roundeven", "rz": "trunc", "rm": "floor", "rp": "ceil"}


def _first_operand(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return operands[:1]


def _is_constant(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [machine.graph.constant(0, 1)]


def _is_of_class(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    bits = op.get_attr_or_prop("bit")
    mask = bits.value.data if isinstance(bits, IntegerAttr) else machine.number(operands[1])
    if not isinstance(scalar_type(op.operand_types[0]), Format):
        raise Unsupported
    graph = machine.graph
    return [each_lane(machine, operands[:1], lambda n: graph.node("fpclass", 1, n, mask, op))]


def on_gpu(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates an NVVM op with explicit rounding or flushing, which no compiler fuses."""
    operation = expect(GpuOperation, gpu_operation(intrinsic_name(op)))
    types = [scalar_type(each) for each in (*op.operand_types, *op.result_types)]
    if len(operands) != OPERAND_COUNTS.get(operation.function, 1) or len(op.results) != 1:
        raise Unsupported
    if (type_ := types[-1]) is None or not all(isinstance(each, Format) for each in types[:-1]):
        raise Unsupported
    return [each_lane(machine, operands, lambda n: _gpu(machine.graph, operation, type_, n, op))]


def _gpu(
    graph: Graph, operation: GpuOperation, type_: Scalar, nodes: list[Node], op: Operation
) -> Node:
    function, rounding, flushes, saturates = operation

    def flushed(node: Node) -> Node:
        return graph.node(FLUSH, node.type, (node,), None, op) if flushes else node

    nodes = list(map(flushed, nodes))
    if not isinstance(type_, Format):
        whole = graph.node(_TO_WHOLE[rounding], nodes[0].type, nodes, None, op)
        return graph.node(function, type_, (whole,), None, op)
    if function == "reciprocal":
        function, nodes = "divf", [graph.constant(1, type_), *nodes]
    result = nodes[0]
    if function != "copy":
        result = flushed(
            graph.node(function, type_, nodes, None if rounding == "rn" else rounding, op)
        )
    for limit, bound in (("maxnumf", 0), ("minnumf", 1)) if saturates else ():
        result = graph.node(limit, type_, (result, graph.constant(bound, type_)), None, op)
    return result


_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("expect", "expect.with.probability", "threadlocal.address"), _first_operand),
    "is.constant": _is_constant,
    "is.fpclass": _is_of_class,
}


def intrinsic_handler(op: Operation) -> Handler | None:
    if not op_name(op).startswith(("llvm.intr.", "llvm.call_intrinsic", "nvvm.")):
        return None
    name = intrinsic_name(op)
    return on_gpu if gpu_operation(name) else _HANDLERS.get(name)
