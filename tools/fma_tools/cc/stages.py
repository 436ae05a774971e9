"""One source's way to machine code: the optimiser, our passes, then the back end."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import show
from fma_tools.cc.workspace import Workspace
from fma_tools.llvm_ir.outline import Outline
from fma_tools.text.files import STDIO, encode

DEFAULT_PIPELINES = ("fuse-fma",)
# Older LLVMs, such as 19, fuse at will in a function that -ffast-math has marked so.
_FUSING_ATTRIBUTE = ('"unsafe-fp-math"="true"', '"unsafe-fp-math"="false"')
# LLVM prints the order of the uses of inline assembly, but cannot read it.
_UNREADABLE_USE_LIST = re.compile(r'\n *uselistorder [^"\n]* asm [^\n]*')
_COMPLAINT = re.compile("warning: |error: ")


@dataclass(frozen=True)
class Settings:
    pipelines: Sequence[str]
    remarks: bool

    @property
    def only_fuses(self) -> bool:
        return tuple(self.pipelines) == DEFAULT_PIPELINES

    def applies_to(self, job: Job) -> bool:
        return job.action is not None and not (self.only_fuses and job.contraction == "off")


def compile_in_stages(job: Job, settings: Settings, workspace: Workspace) -> None:
    stdin = sys.stdin.buffer.read() if job.source == STDIO else None  # It may be needed twice.
    run = partial(workspace.run, stdin=stdin, hold_messages=True)
    ir = workspace.path("optimised.ll")
    first = run((job.with_line_tracking() if settings.remarks else job).to_ir(str(ir)))
    if first.status:
        first.report()

    text = _UNREADABLE_USE_LIST.sub("", ir.read_bytes().decode("utf-8", "surrogateescape"))
    outline = Outline(text)
    edited = _run_passes(job.source, text, outline, settings)
    if job.is_flang and edited == text:
        # Its second half would optimise again, and so make other code than Flang's own.
        run(job).report()
        return
    # Left to itself, a back end may fuse even the pairs that we or a pragma kept apart.
    restrain = edited != text or outline.may_contract(any_flags=True)
    ir.write_bytes(encode(edited.replace(*_FUSING_ATTRIBUTE) if restrain else edited))
    second = run(job.from_ir(str(ir), restrain=restrain))

    messages = first.held_messages + second.held_messages
    if _COMPLAINT.search(second.held_messages):
        # It points into our IR. Only the whole job knows the line of, say, bad inline assembly.
        whole = run(job.for_messages(str(workspace.path("discarded"))))
        if whole.status == second.status:
            messages = whole.held_messages
    second._replace(held_messages=messages).report()


def _run_passes(source: str, text: str, outline: Outline, settings: Settings) -> str:
    may_edit = outline.may_contract() if settings.only_fuses else outline.has_float_work()
    if not may_edit and not (settings.remarks and outline.has_float_work()):
        return text
    from fma_tools.llvm_ir.compiling import for_back_end  # Most files are spared loading xDSL.

    name = "<stdin>" if source == STDIO else source
    compiled = for_back_end(name, text, settings.pipelines, remarks=settings.remarks)
    show(compiled.warnings + compiled.remarks)
    return compiled.text if may_edit else text  # Asking for remarks never changes the object.
