"""Calls, by name or through a pointer."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Operation

from fma_dialect.ir import symbol_name
from fma_dialect.vocabulary import libm
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.evaluate import OPERAND_COUNTS
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.addresses import layout_of
from fma_tools.check.symbolic.arithmetic import applied, lanewise
from fma_tools.check.symbolic.control import each_way
from fma_tools.check.symbolic.machine import Frame, Machine
from fma_tools.check.symbolic.values import Choice, Pointer, Unsupported, Value, expect, scalar_type

_STEPS_OF_A_CALL = 4
_ANY_SIZE = range(1 << 40)


def library_call(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a C library function, or calls the module's own function of that name."""
    return (call if machine.program.callee(op) else lanewise)(machine, op, operands)


def call(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if name := symbol_name(op, "callee"):
        if function := machine.program.callee(op):
            return _enter(machine, op, function, operands)
        return _allocated(machine, op, name, operands)
    if not operands or "asm_string" in op.properties:
        raise Unsupported
    target, *arguments = operands
    if isinstance(target, Choice):
        return each_way(machine, op, operands, 0, call)
    if (symbol := machine.first_contents.symbols.get(expect(Pointer, target).buffer)) is None:
        raise Unsupported
    if symbol.function:
        return _enter(machine, op, symbol.function, arguments)
    known, nodes = libm.FUNCTIONS.get(symbol.name), [expect(Node, each) for each in arguments]
    types = {*(node.type for node in nodes), *map(scalar_type, op.result_types)}
    if not known or OPERAND_COUNTS.get(known.function) != len(nodes) or len(types) != 1:
        raise Unsupported
    return [applied(machine, known.function, nodes[0].type, nodes, None, op)][: len(op.results)]


def _allocated(
    machine: Machine, op: Operation, name: str, operands: list[Value]
) -> Sequence[Value]:
    """Evaluates `calloc` and `realloc`. The contents from `malloc` are unknown, as for any call."""
    if name not in ("calloc", "realloc") or len(operands) != 2 or len(op.results) != 1:
        raise Unsupported
    old = expect(Pointer, operands[0]) if name == "realloc" else None
    pointer = machine.world.pointer(machine.numbered(name), name, is_guess=True)
    if old:
        machine.memory.copy_bytes(pointer.buffer, _ANY_SIZE, old.buffer, 0)
    else:
        machine.memory.set_bytes(pointer.buffer, _ANY_SIZE, machine.graph.constant(0, 8))
    machine.note_effect(op, operands)
    return [pointer]


def _enter(
    machine: Machine, op: Operation, function: Operation, operands: list[Value]
) -> Sequence[Value]:
    region = function.regions[0]
    count = len(region.blocks[0].args)
    if _is_cut_recursion(machine, function):
        raise Unsupported
    is_variadic = any(isinstance(each, Node) and each.is_float for each in operands[count:])
    if count > len(operands) or is_variadic:
        raise Unsupported
    if len(machine.calls) >= machine.limits.call_depth:
        machine.unfollowed.add(function)
        raise Unsupported
    spend_steps(_STEPS_OF_A_CALL + len(machine.calls) / 8)
    frame = Frame(function, [])
    arguments = _passed(machine, frame, operands[:count])
    values, machine.values = machine.values, {}
    machine.calls.append(frame)
    try:
        results = machine.run_region(machine, region, arguments)
    finally:
        machine.values = values
        machine.calls.pop()
    machine.memory.release(frame.stack)
    return results[: len(op.results)]


def _is_cut_recursion(machine: Machine, function: Operation) -> bool:
    """Whether a recursive call must be cut short.

    Recursion is run as a loop is, so integer inputs that end it are given values.
    """
    if not (depth := sum(frame.function is function for frame in machine.calls)):
        return False
    for condition, _ in (step for path in machine.state.paths for step in path):
        machine.world.require_number(condition)
    machine.longest_loop = max(machine.longest_loop, depth)
    if depth < machine.limits.iterations:
        return False
    machine.cuts.add("recurses")
    machine.paths_cut += machine.state.paths if any(machine.state.paths) else ()
    return True


def _passed(machine: Machine, frame: Frame, operands: list[Value]) -> list[Value]:
    """Returns the callee's arguments, with its own copy of each struct that is passed `byval`."""
    attributes = frame.function.get_attr_or_prop("arg_attrs")
    for position, each in enumerate(attributes if isinstance(attributes, ArrayAttr) else ()):
        if type_ := expect(DictionaryAttr, each).data.get("llvm.byval"):
            source, layout = expect(Pointer, operands[position]), layout_of(machine, type_)
            if layout is None:
                raise Unsupported
            copy = machine.world.pointer(machine.numbered("copy"), "copy", is_local=True)
            copy.buffer.size, start = layout.size, machine.number(source.offset)
            machine.memory.copy_bytes(copy.buffer, range(layout.size), source.buffer, start)
            frame.stack.append(copy.buffer)
            operands[position] = copy
    return operands
