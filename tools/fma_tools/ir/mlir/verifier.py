"""Verifying a module in linear time, and making opaque the ops that xDSL cannot model."""

import difflib
from collections.abc import Callable

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, UnregisteredOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsTerminator, NoTerminator, SymbolUserOpInterface

from fma_dialect import PRECISE
from fma_dialect.ir import children, op_name, walk
from fma_dialect.vocabulary import has_hidden_body
from fma_tools.ir.mlir.dominance import DominanceCheck
from fma_tools.ir.mlir.float_ops import CHECKED, CONSTANT, fault_by_kind, fault_in
from fma_tools.ir.mlir.layout import Layout
from fma_tools.ir.mlir.upstream_syntax import FORMATS
from fma_tools.ir.mlir.verbatim import VerbatimAttr
from fma_tools.text.source import summary

# xDSL knows all there is to know about these, so what it finds wrong is wrong.
_FULLY_MODELLED = ("func.func", "func.return")


class InvalidOp(Exception):
    """An op breaks a rule. The text says which."""

    def __init__(self, op: Operation, message: str, *, certain: bool) -> None:
        super().__init__(f"'{op_name(op)}' {message}")
        self.op = op
        self.certain = certain
        """The fault is uncertain if it may lie in xDSL's model of the op."""


def _is_beyond_its_class(op: Operation) -> bool:
    if not op.properties or not isinstance(op, IRDLOperation) or op.name == ModuleOp.name:
        return False
    if op.name == CONSTANT and type(op.properties.get("value")) is VerbatimAttr:
        return True
    return not op.properties.keys() <= op.get_irdl_definition().properties.keys()


class Verifier:
    """Checks a module's ops."""

    def __init__(self, module: ModuleOp, layout: Layout) -> None:
        self._module, self._layout = module, layout
        self._faults: dict[object, str | None] = {}
        self._symbols: dict[Operation, dict[str, Operation]] = {}

    def verify(self, excuse: Callable[[Operation], bool], *, only_new_ops: bool = False) -> None:
        """Raises `InvalidOp`, unless the fault is uncertain and `excuse` deals with the op."""
        if fault := DominanceCheck().first_fault(self._module):
            message = f"uses operand #{fault[1]} where its definition does not dominate"
            raise InvalidOp(fault[0], message, certain=True)
        for op in list(walk(self._module)):
            if only_new_ops and op in self._layout.ops:
                continue
            try:
                self._check(op)
            except InvalidOp as error:
                if not self._is_in_guessed_body(op) and (error.certain or not excuse(op)):
                    raise

    def _is_in_guessed_body(self, op: Operation) -> bool:
        """Whether the op is in the body that xDSL guessed for a named linalg op.

        That body is wrong for mixed types, and is never printed.
        """
        parent = op.parent_op()
        return op not in self._layout.ops and parent is not None and has_hidden_body(parent)

    def _check(self, op: Operation) -> None:
        name = op_name(op)
        fault: str | None
        if op.attributes and (typo := _misspelt_opt_out(op)):
            fault, certain = f"has the attribute '{typo}'; did you mean '{PRECISE}'?", True
        elif name in CHECKED:
            # xDSL gives a comparison of vectors a scalar result when it reads custom syntax.
            fault, certain = fault_in(op, name), name != "arith.cmpf"
        elif fault := fault_by_kind(op):
            certain = True
        elif name == "func.call":
            fault, certain = self._fault_in_call(op), True
        elif isinstance(op, ModuleOp):
            fault, certain = self._fault_in_module(op), True
        elif isinstance(op, UnregisteredOp):
            return
        else:
            fault = _fault_in_structure(op) or self._fault_by_example(op)
            certain = name in _FULLY_MODELLED and not isinstance(op.parent_op(), UnregisteredOp)
        if fault:
            raise InvalidOp(op, fault, certain=certain)

    def _fault_by_example(self, op: Operation) -> str | None:
        """Return the fault that xDSL finds in an op.

        xDSL's verifier is slow, so it sees only one of the ops that were written alike.
        """
        written = self._layout.ops.get(op)
        # An op has a state once the whole file is read, and a pass may have changed it since.
        if written is None or written.state or op.next_op is None:
            return _fault_by_xdsl(op)
        key = written.example or op, type(op.parent_op())
        if key not in self._faults:
            self._faults[key] = _fault_by_xdsl(op)
        return self._faults[key]

    def _fault_in_module(self, module: ModuleOp) -> str | None:
        if len(module.regions) != 1 or len(module.regions[0].blocks) != 1:
            return "needs one region with one block"
        symbols = self._symbols[module] = {}
        for op in children(module):
            name = op.get_attr_or_prop("sym_name")
            if isinstance(name, StringAttr) and symbols.setdefault(name.data, op) is not op:
                raise InvalidOp(op, f"redefines the symbol @{name.data}", certain=True)
        return None

    def _fault_in_call(self, call: Operation) -> str | None:
        callee = call.get_attr_or_prop("callee")
        scope = call.parent_op()
        while scope is not None and not op_name(scope).endswith("module"):
            scope = scope.parent_op()
        if not isinstance(callee, SymbolRefAttr):
            return "needs a callee"
        if scope not in self._symbols:
            return None
        function = self._symbols[scope].get(callee.root_reference.data)
        if function is None:
            # An opaque op around the call may be a symbol table of its own.
            return None if _inside_opaque(call) else f"calls {callee}, which is not defined"
        signature = FunctionType.from_lists(call.operand_types, call.result_types)
        expected = function.get_attr_or_prop("function_type")
        if expected != signature and not _inside_opaque(call):
            return f"has type {signature}, but {callee} has type {expected}"
        return None


def _misspelt_opt_out(op: Operation) -> str | None:
    """Return an attribute that looks like a misspelt `fma.precise`.

    It would protect nothing, and nobody would notice.
    """
    others = [name for name in op.attributes if name.startswith("fma.") and name != PRECISE]
    return next(iter(difflib.get_close_matches(PRECISE, others, 1, 0.8)), None) if others else None


def _inside_opaque(op: Operation | None) -> bool:
    while op is not None and not isinstance(op, UnregisteredOp):
        op = op.parent_op()
    return op is not None


def _lacks_terminator(block: Block) -> bool:
    return block.last_op is None or not block.last_op.has_trait(IsTerminator)


def _fault_in_structure(op: Operation) -> str | None:
    if op.successors and op.next_op is not None:
        return "has successors, so it must end its block"
    for region in op.regions:
        needs_terminators = not op.has_trait(NoTerminator) or len(region.blocks) > 1
        if needs_terminators and any(map(_lacks_terminator, region.blocks)):
            return "has a block that does not end in a terminator"
    return None


def _fault_in_function(function: FuncOp) -> str | None:
    """Say what is wrong with a function's signature, if anything.

    xDSL's verifier would go through the whole body again, to check what dominance covers.
    """
    signature, name = map(function.properties.get, ("function_type", "sym_name"))
    if not isinstance(signature, FunctionType) or name is None or len(function.regions) != 1:
        return "needs a sym_name, a function_type and one region"
    entry = function.body.first_block
    if entry is not None and tuple(entry.arg_types) != signature.inputs.data:
        return "has entry block arguments that differ from its function_type"
    return None


def _fault_by_xdsl(op: Operation) -> str | None:
    # Each symbol lookup searches the whole module, and `verify` prints all of it on a failure.
    if op.has_trait(SymbolUserOpInterface):
        return None
    if isinstance(op, FuncOp):
        return _fault_in_function(op)
    try:
        op.verify_()
    except (MemoryError, RecursionError):
        raise
    except Exception as error:  # Verifiers assert and index freely on ops that they don't expect.
        return f"does not verify: {summary(error)}"
    return None


def make_opaque_and_verify(module: ModuleOp, layout: Layout, *, verify: bool) -> None:
    """Make opaque each exactly read op that its xDSL class does not fit, and verify the rest."""
    opaque_types: dict[str, type[Operation]] = {}

    def make_opaque(op: Operation) -> None:
        if op.name not in opaque_types:
            opaque_types[op.name] = UnregisteredOp.with_name(op.name)
        opaque = opaque_types[op.name].create(
            operands=op.operands,
            properties=op.properties,
            attributes=op.attributes,
            location=op.location,
            successors=op.successors,
            regions=[op.detach_region(region) for region in op.regions],
        )
        opaque.results, op.results = op.results, opaque.results
        for result in opaque.results:
            result.op = opaque
        assert op.parent is not None
        op.parent.insert_op_before(opaque, op)
        op.parent.erase_op(op)
        layout.ops[opaque] = layout.ops.pop(op)

    def excuse(op: Operation) -> bool:
        is_read_exactly = op in layout.ops and (layout.ops[op].is_generic or op.name in FORMATS)
        if not is_read_exactly or op.name in CHECKED:
            return False
        make_opaque(op)
        return True

    for op in [op for op in layout.ops if op.parent and _is_beyond_its_class(op)]:
        make_opaque(op)
    if verify:
        Verifier(module, layout).verify(excuse)
