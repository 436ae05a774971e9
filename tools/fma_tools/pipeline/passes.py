"""Reading `-p`, and running its passes on a document."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from fma_passes import Reason
from fma_passes.base import FloatPass, PlannedPass
from fma_tools.ir.document import Document
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.external import Tool, find_tool
from fma_tools.ir.mlir.reader import Reader
from fma_tools.pipeline.foreign import as_in_xdsl_opt, errors_reported
from fma_tools.pipeline.opt_outs import OptOuts
from fma_tools.pipeline.remark_log import RemarkLog
from fma_tools.text.source import Source

_OURS_TO_SET = ("allow-unregistered-dialect", "mlir-print-op-generic", "mlir-print-debuginfo")
_QUOTED = r'"(?>[^"\\]|\\.)*+"|\[[^\]]*+\]'
_ONE_PASS = re.compile(rf"(?>\{{(?>{_QUOTED}|[^}}])*+\}}?|{_QUOTED}|[^,])++")
_SPARE_SPACE = re.compile(rf"({_QUOTED})|\s*+([,={{}}])\s*+")


def parse_passes(pipelines: Sequence[str]) -> list[ModulePass]:
    available = Universe.get_multiverse().all_passes
    return [each for text in pipelines for each in _parse(Source("<pipeline>", text), available)]


def _parse(
    source: Source, available: Mapping[str, Callable[[], type[ModulePass]]]
) -> Iterator[ModulePass]:
    for match in _ONE_PASS.finditer(source.text):
        offset = match.end() - len(match[0].lstrip())
        try:
            for spec in parse_pipeline(_SPARE_SPACE.sub(r"\1\2", match[0].strip())):
                if spec.name not in available:
                    nearest = difflib.get_close_matches(spec.name, available, n=1)
                    advice = f"did you mean '{nearest[0]}'?" if nearest else "see --list-passes"
                    raise ValueError(f"unknown pass '{spec.name}'; {advice}")
                yield available[spec.name]().from_spec(spec)
        except ArgSpecParseError as error:
            raise source.error(offset, str(error).strip().split("\n")[-1].strip()) from None
        except ValueError as error:
            raise source.error(offset, str(error)) from None


def run_pass(
    pass_: ModulePass, document: Document, *, verify: bool = True, log: RemarkLog | None = None
) -> Document:
    """Run one pass, and return the resulting document.

    The document is changed in place, unless an outside tool makes a new one.
    """
    mlir = document if isinstance(document, MlirDocument) else None
    if mlir is None and not isinstance(pass_, FloatPass) and pass_.name != "lower-fma":
        raise document.error(document.module, f"'{pass_.name}' runs on MLIR, not on LLVM IR")
    if isinstance(pass_, PlannedPass):
        verify &= _run_ours(pass_, document, log)
    elif mlir:
        opt_outs = OptOuts(mlir.module, tag_hidden_bodies=pass_.name != "mlir-opt")
        if pass_.name == "mlir-opt":
            result = _run_mlir_opt(pass_, mlir)
            result.warnings = mlir.warnings
            opt_outs.restore(result.module)
            return result
        with errors_reported(mlir, f"{pass_.name} failed"), as_in_xdsl_opt(mlir, pass_.name):
            pass_.apply(mlir.ctx, mlir.module)
        opt_outs.restore(mlir.module)
    if mlir and verify:
        mlir.verify(after=pass_.name, is_ours=isinstance(pass_, PlannedPass))
    return document


def _run_ours(pass_: PlannedPass, document: Document, log: RemarkLog | None) -> bool:
    """Run one of our own passes, and return whether it changed anything."""
    with errors_reported(document, f"{pass_.name} failed"):
        if log:
            document.note_new_ops()
        with document.following_changes() as listener:
            outcome = pass_.run(
                document.module, explain=bool(log), place_of=document.place_of, listener=listener
            )
        remarks = outcome.remarks
        broken = (remark for remark in remarks if remark.reason is Reason.NOT_HELD)
        document.warnings += ((document.position(each.op), each.message) for each in broken)
        if log:
            log.add(pass_.name, remarks, document)
    return outcome.changed


def run_passes(
    passes: Sequence[ModulePass], document: Document, log: RemarkLog | None = None
) -> Document:
    for pass_ in passes:
        document = run_pass(pass_, document, log=log)
    return document


def _run_mlir_opt(pass_: ModulePass, document: MlirDocument) -> MlirDocument:
    """Run the `mlir-opt` pass with our printer and parser, since xDSL's would change constants."""
    from xdsl.transforms.mlir_opt import MLIROptPass

    assert isinstance(pass_, MLIROptPass)
    name = document.source.name
    located = document.has_locations
    tool = Tool(pass_.executable)
    if pass_.executable == "mlir-opt":
        tool = find_tool(None) or tool
    arguments = [a for a in pass_.arguments if a.lstrip("-") not in _OURS_TO_SET]
    output = document.through(tool, *arguments, located=located)
    result = Reader(document.ctx).parse_generic(name, output)
    was_custom = document.tool is not None or document.layout.has_custom_syntax
    way_back = (document.tool or tool) if was_custom else None
    return replace(result, tool=way_back, has_locations=located, is_bytecode=document.is_bytecode)
