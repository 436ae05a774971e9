"""The step between a compiler's optimiser and its back end."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import UnitAttr

from fma_dialect.ir import walk
from fma_dialect.permission import CONTRACT, OPTIMISED, flags_of
from fma_dialect.vocabulary import Kind, kind_of
from fma_dialect.vocabulary.llvm import FLOATS
from fma_tools.llvm_ir.document import LlvmDocument
from fma_tools.pipeline import parse_passes, run_pass
from fma_tools.remark_log import RemarkLog
from fma_tools.text.source import Source

_DECIDE_ON_FUSION = ("fuse-fma", "unfuse-fma")


class Compiled(NamedTuple):
    text: str
    remarks: str
    warnings: str


def for_back_end(name: str, text: str, pipelines: Sequence[str], *, remarks: bool) -> Compiled:
    passes = parse_passes(pipelines)
    document = LlvmDocument(Source(name, text))
    document.module.attributes[OPTIMISED] = UnitAttr()
    log = RemarkLog() if remarks else None
    for each in passes:
        run_pass(each, document, log=log)
    if any(each.name in _DECIDE_ON_FUSION for each in passes):
        _close_decisions(document)
    warnings = "".join(f"{name}: warning: {message}\n" for _, message in document.warnings)
    return Compiled(document.text(), log.source_lines() if log else "", warnings)


def _close_decisions(document: LlvmDocument) -> None:
    """The back end would fuse any add that still has `contract`."""
    for op in walk(document.module):
        if kind_of(op) in (Kind.ADD, Kind.SUB) and (flags := flags_of(op)) >= CONTRACT:
            op.properties[FLOATS.flags_property] = FLOATS.flags_attribute(flags - CONTRACT)
