"""Writing back the lines that the passes changed, and no others."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from xdsl.dialects.builtin import DenseArrayBase, VectorType, i32
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import op_name, ops_in
from fma_dialect.permission import FAST, NO_SIGNED_ZEROS, flags_of
from fma_dialect.vocabulary import Kind, kind_of
from fma_tools.ir.llvm_ir.debug_info import ATTACHMENT
from fma_tools.ir.llvm_ir.function import DEBUG_NOTE, Function, Written
from fma_tools.ir.llvm_ir.literals import constant_text, intrinsic_suffix, is_scalable, type_text
from fma_tools.ir.llvm_ir.outline import Outline
from fma_tools.ir.llvm_ir.syntax import (
    FLAG_NAMES,
    LOCAL,
    NAME,
    STRING,
    Statement,
    fields,
    find_in_code,
    with_plain_names,
)
from fma_tools.ir.llvm_ir.use_lists import without_shared_use_lists

_OPCODES = {Kind.ADD: "fadd", Kind.SUB: "fsub", Kind.MUL: "fmul", Kind.NEG: "fneg"}
_INTRINSICS = {Kind.FMA: "fma", Kind.FMULADD: "fmuladd", Kind.ABS: "fabs"}
# These must come first in their block.
_PADS = ("landingpad", "catchpad", "cleanuppad")
_FLAGS = re.compile(
    rf"\A(\s*+(?:%{NAME}\s*+=\s*+)?(?:\w*tail\s+)?\w+)(?:\s+(?:{'|'.join(FLAG_NAMES)})\b)*"
)
_ONLY_ON_CALLS = frozenset(
    {"!tbaa", "!prof", "!callsite", "!memprof", "!callees", "!callee_type", "!mmra"}
)
_INTRINSIC = re.compile(r'@"?(llvm\.(?:fma|fmuladd|fabs)\.[\w.]++)')
_STRING_OR_COMMENT = re.compile(rf"{STRING}|;[^\r\n]*")
_ORDERED = re.compile(rf"uselistorder [^@\n]*?(%{NAME})\s*+,\s*+\{{")
# LLVM 19 and later allow gaps among numbered values.
_SINCE_LLVM_19 = re.compile(
    r"captures\((?:none|addr|read|ret)|#dbg_|inbounds nuw |"
    r'!\{!"(?:Debian |Ubuntu )?[cf]lang version (?:19|[2-9]\d)\.'
)


def write_module(
    outline: Outline, functions: Sequence[Function], statement_of: Callable[[Operation], Statement]
) -> str:
    """Return the module's text with the passes' changes.

    `statement_of` gives the statement whose debug location a new op takes.
    """
    text, newline = outline.text, "\n"
    # WebAssembly's multiply-add is only a permission. Its `llvm.fma` calls the C library.
    fma = "fmuladd" if outline.triple.startswith("wasm") else "fma"
    allows_gaps = any(find_in_code(_SINCE_LLVM_19, text))
    declarations: dict[str, str] = {}
    parts: list[str] = []
    position = 0
    for function in functions:
        newline = "\r\n" if function.text.header.endswith("\r\n") else "\n"
        may_skip = allows_gaps and not function.counts_on_numbering
        writer = _FunctionWriter(function, statement_of, newline, may_skip, fma)
        if (body := writer.body()) is not None:
            parts += text[position : function.text.body_start], body
            position = function.text.body_end
            declarations |= writer.declarations
    if not parts:
        return text
    # An intrinsic that the input calls is declared there, or its LLVM needs no declaration.
    declared = {f"@{match[1]}" for match in find_in_code(_INTRINSIC, text)}
    missing = (line + newline for name, line in declarations.items() if name not in declared)
    ending = "".join(missing)
    parts += text[position:], "" if text.endswith("\n") or not ending else newline, ending
    return without_shared_use_lists("".join(parts))


def _is_numbered(name: str) -> bool:
    return name[1:].isdecimal()


class _FunctionWriter:
    """Writes one function.

    Each statement is a slot, which keeps its text, gets a new one, or is left empty.
    """

    def __init__(
        self,
        function: Function,
        statement_of: Callable[[Operation], Statement],
        newline: str,
        allows_gaps: bool,
        vector_fma: str,
    ) -> None:
        self._function, self._statement_of = function, statement_of
        self._newline, self._allows_gaps = newline, allows_gaps
        self._vector_fma = vector_fma
        self._spellings = dict(function.spellings)
        self._taken = set(self._spellings.values())
        self._count = 0
        self.declarations: dict[str, str] = {}

    def body(self) -> str | None:
        """Return the function's new body, or None if nothing has changed."""
        function = self._function
        in_place, inserted = self._places()
        slots = {written.slot: written for written in function.written}
        if not inserted and all(_is_same(w, in_place.get(index)) for index, w in slots.items()):
            return None
        self._taken.update(f"%{each.code[:-1]}" for each in function.statements)
        stale = _stale_names(function)
        lines: list[str] = []
        for index, statement in enumerate(function.statements):
            lines += (self._new_line(op) for op in reversed(inserted.get(index, ())))
            text = function.text.text[statement.start : statement.end]
            if index in slots:
                lines.append(self._slot(slots[index], in_place.get(index), text))
            elif DEBUG_NOTE.match(statement.code):
                lines.append(_without_values(text, stale))
            elif not statement.code.startswith("uselistorder") or self._order_holds(statement.code):
                lines.append(text)
        return "".join(lines)

    def _order_holds(self, directive: str) -> bool:
        """Whether a `uselistorder` still fits. That order affects register allocation."""
        ordered = _ORDERED.match(directive)
        return ordered is None or ordered[1] not in self._with_other_uses

    @cached_property
    def _with_other_uses(self) -> set[str]:
        """The names of the values that are gone, have moved, or have more or fewer uses."""
        written = Counter(value for each in self._function.written for value in each.operands)
        return {
            name
            for value, name in self._function.spellings.items()
            if not _is_defined(value)
            or self._spellings.get(value) != name
            or value.uses.get_length() != written[value]
        }

    def _places(self) -> tuple[dict[int, Operation], dict[int, list[Operation]]]:
        """Return the op that stands in each slot, and the ops that go before it, last first."""
        function = self._function
        slots: dict[SSAValue | Operation, int] = {}
        for written in function.written:
            slots[written.results[0] if written.results else written.op] = written.slot
        in_place: dict[int, Operation] = {}
        inserted: dict[int, list[Operation]] = defaultdict(list)
        first = 0
        for block in function.op.regions[0].blocks:
            anchor = end = below = 0
            for op in reversed(ops_in(block)):
                key = op.results[0] if op.results else op
                slot = slots.get(key)
                if op.next_op is None and slot is not None:
                    below = end = slot + 1
                # Passes move an op only up, so it is in place unless it has passed another.
                if slot is not None and first <= slot < below:
                    in_place[slot], below = op, slot
                    anchor = anchor if op_name(op).endswith(_PADS) else slot
                elif slot is not None or not self._is_constant(op):
                    inserted[anchor].append(op)
                    if slot is not None and _is_numbered(self._spellings[op.results[0]]):
                        del self._spellings[op.results[0]]
            first = end
        return in_place, inserted

    def _is_constant(self, op: Operation) -> bool:
        return op.results[0] in self._function.spellings or kind_of(op) is Kind.CONSTANT

    def _slot(self, written: Written, op: Operation | None, text: str) -> str:
        if _is_same(written, op):
            return text
        if op is written.op and not _has_other_operands(written):
            return _FLAGS.sub(lambda match: match[1] + _flags_text(op), text, count=1)
        indent = text[: len(text) - len(text.lstrip())]
        comments = (each[0] for each in _STRING_OR_COMMENT.finditer(text) if each[0][0] == ";")
        line = " ".join(filter(None, [self._new_code(written, op), *comments]))
        return f"{indent}{line}{self._newline}" if line else ""

    def _new_code(self, written: Written, op: Operation | None) -> str:
        """What stands in a slot whose op was replaced, moved or erased."""
        if op is not None:
            return self._code(op) + _attachments(self._function.statements[written.slot].code, op)
        (value,) = written.results
        name = self._function.spellings[value]
        # Numbered values must be defined in order, so one that moved leaves a copy behind.
        if _is_numbered(name) and _is_defined(value):
            return f"{name} = bitcast {self._typed(value)} to {type_text(value.type)}"
        if _is_numbered(name) and not self._allows_gaps:
            return f"{name} = bitcast i1 false to i1 ; keeps the numbering"
        return ""

    def _new_line(self, op: Operation) -> str:
        location = ATTACHMENT.search(self._statement_of(op).code)
        return f"  {self._code(op)}{location[0] if location else ''}{self._newline}"

    def _code(self, op: Operation) -> str:
        kind, (result,) = kind_of(op), op.results
        type_, flags = type_text(result.type), _flags_text(op)
        if kind in _OPCODES:
            code = f"{_OPCODES[kind]}{flags} {type_} {', '.join(map(self._spelling, op.operands))}"
        elif kind in _INTRINSICS:
            is_vector_fma = kind is Kind.FMA and isinstance(result.type, VectorType)
            name = self._vector_fma if is_vector_fma else _INTRINSICS[kind]
            callee = f"@llvm.{name}.{intrinsic_suffix(result.type)}"
            parameters = ", ".join([type_] * len(op.operands))
            self.declarations[callee] = f"declare {type_} {callee}({parameters})"
            code = f"call{flags} {type_} {callee}({', '.join(map(self._typed, op.operands))})"
        elif kind is Kind.REARRANGE:
            code = f"extractelement {', '.join(map(self._typed, op.operands))}"
        else:
            code = f"shufflevector {', '.join([*map(self._typed, op.operands), *_mask(op)])}"
        return f"{self._spelling(result)} = {code}"

    def _typed(self, value: SSAValue) -> str:
        return f"{type_text(value.type)} {self._spelling(value)}"

    def _spelling(self, value: SSAValue) -> str:
        owner = value.owner
        if isinstance(owner, Operation) and value not in self._spellings:
            if kind_of(owner) is Kind.CONSTANT:
                return constant_text(owner.properties["value"])
            while (name := f"%{value.name_hint or 'fused'}.{self._count}") in self._taken:
                self._count += 1
            self._taken.add(name)
            self._spellings[value] = name
        return self._spellings[value]


def _stale_names(function: Function) -> set[str]:
    """Return the names of the values that are gone, or whose sign may have changed.

    A debugger must not be shown those.
    """
    unchanged = {written.op for written in function.written if not _has_other_operands(written)}

    def may_be_negated(value: SSAValue) -> bool:
        op = value.owner
        assert isinstance(op, Operation)
        # A pass negates an FMA in place only for the sake of its one user, which it rewrites.
        is_private = value.has_one_use() and value.get_user_of_unique_use() not in unchanged
        return is_private and op not in unchanged and flags_of(op) >= NO_SIGNED_ZEROS

    return {
        function.spellings[value]
        for written in function.written
        for value in written.results
        if not _is_defined(value) or _has_other_operands(written) or may_be_negated(value)
    }


def _without_values(note: str, names: set[str]) -> str:
    return LOCAL.sub(lambda m: "undef" if with_plain_names(m[0]) in names else m[0], note)


def _attachments(code: str, op: Operation) -> str:
    """Return the metadata attachments of a statement that the op in its place may keep."""
    dropped = () if kind_of(op) in _INTRINSICS else _ONLY_ON_CALLS
    kept = (part for part in fields(code) if part[0][0] == "!" and part[0] not in dropped)
    return "".join(f", {name} {''.join(node)}" for name, *node in kept)


def _is_defined(value: SSAValue) -> bool:
    return value.owner.parent is not None


def _has_other_operands(written: Written) -> bool:
    return written.op.parent is not None and tuple(written.op.operands) != written.operands


def _is_same(written: Written, op: Operation | None) -> bool:
    return (
        op is written.op
        and flags_of(op) == written.flags
        and tuple(op.operands) == written.operands
    )


def _flags_text(op: Operation) -> str:
    flags = flags_of(op)
    return " fast" if flags == FAST else "".join(f" {name}" for name in FLAG_NAMES if name in flags)


def _mask(shuffle: Operation) -> Iterator[str]:
    mask, type_ = shuffle.properties["mask"], shuffle.result_types[0]
    assert isinstance(mask, DenseArrayBase) and isinstance(type_, VectorType)
    lanes = ", ".join(f"i32 {'undef' if lane < 0 else lane}" for lane in mask.get_values())
    mask_type = type_text(VectorType(i32, type_.shape, type_.scalable_dims))
    yield f"{mask_type} {'zeroinitializer' if is_scalable(type_) else f'<{lanes}>'}"
