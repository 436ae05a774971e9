"""`fma-opt`: xDSL's opt driver, with faithful reading and writing and clean errors."""

import argparse
import re
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.metadata import version
from io import BytesIO
from typing import Any

from xdsl.utils.exceptions import ArgSpecParseError, ShrinkException
from xdsl.xdsl_opt_main import xDSLOptMain

from fma_passes import LowerFmaPass
from fma_tools.cli.command import run_command
from fma_tools.cli.options import add_keep_argument, add_pipeline_arguments, escape_usage_errors
from fma_tools.ir.document import Document
from fma_tools.ir.mlir.comments import with_comments
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.lexer import STRING, SUFFIX_ID
from fma_tools.ir.mlir.reader import Reader, SyntaxFault
from fma_tools.ir.reading import parse
from fma_tools.keep.bisection import BisectionRun
from fma_tools.keep.format import read_keep_lists
from fma_tools.keep.lists import warning_lines
from fma_tools.keep.marking import Places, unmatched
from fma_tools.opt import pass_list
from fma_tools.opt.verify_diagnostics import DiagnosticVerifier
from fma_tools.pipeline.foreign import as_in_xdsl_opt, check_for_target, errors_reported
from fma_tools.pipeline.passes import parse_passes, run_pass
from fma_tools.pipeline.remark_log import RemarkLog
from fma_tools.text.encoding import decode, encode
from fma_tools.text.files import (
    STDIO,
    Bytecode,
    check_output,
    is_same_file,
    is_stdout,
    load,
    write_bytes,
)
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source, summary

_INTRODUCTION = """Floating-point fusion for MLIR and LLVM IR.

passes:
{passes}

example:
  fma-opt input.mlir -p fuse-rsqrt,fuse-fma -o output.mlir

Every xdsl-opt pass works here too. --list-passes shows them all, with their options."""


class _Help(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        parser.description = _INTRODUCTION.format(passes=pass_list.own_passes())
        parser.print_help()
        parser.exit()


class FmaOptMain(xDSLOptMain):
    """`xdsl-opt`'s options, with our reader, pipeline and writer."""

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        super().register_all_arguments(arg_parser)
        escape_usage_errors(arg_parser)
        arg_parser.usage = "%(prog)s [input_file] [-p PIPELINE] [-o OUTPUT_FILE] [options]"
        arg_parser.formatter_class = argparse.RawDescriptionHelpFormatter
        arg_parser.conflict_handler = "resolve"
        group = arg_parser.add_argument_group("fma-opt's own options")
        arg_parser._action_groups.insert(0, arg_parser._action_groups.pop())
        add_pipeline_arguments(group)
        add_keep_argument(group)
        group.add_argument(
            "--list-passes", action="store_true", help="show each pass's options and defaults"
        )
        group.add_argument("--remarks", action="store_true", help="explain each decision on stderr")
        group.add_argument("--remarks-file", metavar="FILE", help="write them as JSON Lines")
        group.add_argument("--stats", action="store_true", help="count them on stderr")
        group.add_argument(
            "--verify-diagnostics",
            action="store_true",
            help="check the input's expected-error, -warning, -remark and -note comments; "
            "if it has none, print a verifier's error and succeed",
        )
        versions = f"fma-opt {version('fma-opt')} on xdsl {version('xdsl')}"
        group.add_argument("-v", "--version", action="version", version=versions)
        group.add_argument("-h", "--help", action=_Help, nargs=0, help="show this help")

    def setup_pipeline(self) -> None:
        args = self.args
        self.destination: str = args.output_file or STDIO
        self.input: str = args.input_file or STDIO
        check_output(self.destination, inputs=args.keep)
        if args.remarks_file:
            if is_stdout(args.remarks_file) and is_stdout(self.destination):
                raise InputError(
                    f"fma-opt: error: --remarks-file {printable(args.remarks_file)} needs -o, "
                    "to keep JSON out of the IR"
                )
            check_output(
                args.remarks_file, inputs=[self.input, *args.keep], outputs=[self.destination]
            )
        self.bisection = BisectionRun.from_environment()
        if self.bisection:
            self.bisection.report(None)  # We were reached, even if the arguments are bad.
            self.bisection.note_outputs([self.destination] if self.destination != STDIO else [])
        self.passes = parse_passes(args.passes)
        self.keep = read_keep_lists(args.keep)
        self.sites: list[Places] = []

    def main(self) -> int:
        args = self.args
        if args.list_passes:
            print(pass_list.all_passes(self.available_passes))
            return 0
        whole = load(self.input)
        chunks = [*whole.chunks()] if args.split_input_file and type(whole) is Source else [whole]
        self.verifier = self._verifier_of(chunks)
        self.wants_remarks = args.remarks or bool(self.verifier and self.verifier.expects("remark"))
        self.log = RemarkLog() if self.wants_remarks or args.remarks_file or args.stats else None
        in_place = is_same_file(self.destination, self.input)
        if in_place and (args.verify_diagnostics or args.parsing_diagnostics):
            message = "cannot write onto the input while diagnostics may take the place of the IR"
            raise InputError.at(Position(self.destination), message)
        self.ctx.allow_unregistered = True
        reader = Reader(
            self.ctx,
            via=args.via,
            verify=not args.disable_verify,
            implicit_module=not args.no_implicit_module,
            find_positions=bool(
                self.log or self.keep or self.bisection or self.verifier or in_place
            ),
        )
        outputs, failed, any_succeeded = [], False, False
        for chunk in chunks:
            first_remark = len(self.log.records) if self.log else 0
            try:
                with self.log.counting_on_success() if self.log else nullcontext():
                    document = self._transform(self._read(reader, chunk), chunk)
                    output = self._emit(document)
                    if in_place and args.target == "mlir":
                        output = _with_comments(output, document, chunk, reader)
                    outputs.append(output)
                any_succeeded = True
            except InputError as error:
                is_syntax = isinstance(error, SyntaxFault)
                if self.verifier:
                    self.verifier.check(str(error), chunk)
                    outputs.append(b"")
                elif args.parsing_diagnostics if is_syntax else args.verify_diagnostics:
                    outputs.append(encode(f"{error}\n"))
                else:
                    print(error, file=sys.stderr)
                    failed = True
            if self.verifier and self.log and self.wants_remarks:
                self.verifier.check(self.log.lines(first_remark), chunk)
        if len(self.sites) == len(chunks):
            self._warn("".join(warning_lines(unmatched(self.keep, self.sites))), None)
        self._report_remarks()
        for failure in self.verifier.failures() if self.verifier else ():
            print(failure, file=sys.stderr)
            failed = True
        if not failed or is_stdout(self.destination):
            write_bytes(self.destination, b"// -----\n".join(outputs))
        if args.stats and self.log and any_succeeded:
            sys.stderr.write(self.log.summary())
        return int(failed)

    def _verifier_of(self, chunks: Sequence[Source | Bytecode]) -> DiagnosticVerifier | None:
        """Return a verifier if the input has `expected-*` comments.

        For an input that expects nothing, --verify-diagnostics keeps xDSL's meaning.
        """
        texts = [chunk for chunk in chunks if isinstance(chunk, Source)]
        if not (self.args.verify_diagnostics and texts):
            return None
        verifier = DiagnosticVerifier(texts)
        return verifier if verifier.expects() else None

    def _warn(self, lines: str, chunk: Source | Bytecode | None) -> None:
        if self.verifier:
            self.verifier.check(lines, chunk)
        else:
            sys.stderr.write(lines)

    def _report_remarks(self) -> None:
        if self.log is None:
            return
        if self.args.remarks and not self.verifier:
            sys.stderr.write(self.log.lines())
        if self.args.remarks_file:
            write_bytes(self.args.remarks_file, encode(self.log.json_lines()))

    def _read(self, reader: Reader, chunk: Source | Bytecode) -> Document:
        if self.args.frontend in (None, "mlir") or isinstance(chunk, Bytecode):
            return parse(reader, chunk)
        try:
            module = self.parse_chunk(BytesIO(encode(chunk.text)), "mlir")
        except Exception as error:  # Any installed frontend may run here.
            raise SyntaxFault(str(chunk.error(0, summary(error)))) from None
        assert module is not None
        return MlirDocument(self.ctx, module, chunk)

    def _transform(self, document: Document, chunk: Source | Bytecode) -> Document:
        if self.keep or self.bisection:
            self._keep(document)
        for index, pass_ in enumerate(self.passes, start=1):
            self._warn(document.take_warnings(), chunk)  # They would be lost if this pass failed.
            start = time.perf_counter()
            document = run_pass(pass_, document, verify=not self.args.disable_verify, log=self.log)
            if self.args.time_passes:
                seconds = time.perf_counter() - start
                print(f"Pass {pass_.name} took {seconds} seconds", file=sys.stderr)
            if self.args.print_between_passes and index < len(self.passes):
                print(f"IR after {pass_.name}:\n{document.text()}", file=sys.stderr)
        if (self.keep or self.bisection) and not isinstance(document, MlirDocument):
            run_pass(LowerFmaPass(), document)  # LLVM IR cannot hold `fma.precise`.
        self._warn(document.take_warnings(), chunk)
        return document

    def _keep(self, document: Document) -> None:
        self.sites.append(sites := Places(document))
        sites.check_reach(self.keep)
        sites.mark(self.bisection.added_to(self.keep) if self.bisection else self.keep)
        if self.bisection:
            self.bisection.report(document.source.name, sites.to_hunt(self.keep, by_flags=False))

    def _emit(self, document: Document) -> bytes:
        args = self.args
        if not isinstance(document, MlirDocument):
            if args.target != "mlir" or args.print_op_generic or args.print_no_properties:
                raise document.error(document.module, "LLVM IR can only be written as LLVM IR")
            return encode(document.text())
        if args.target != "mlir":
            check_for_target(
                document, args.target, allow_unregistered=args.allow_unregistered_dialect
            )
            failure = f"cannot emit {args.target}"
            with errors_reported(document, failure), as_in_xdsl_opt(document, args.target):
                return encode(self.output_resulting_program(document.module))
        if args.print_no_properties:
            options = {"generic": args.print_op_generic, "debuginfo": args.print_debuginfo}
            if args.print_op_generic and (rough := document.roughly_read_op()):
                raise document.inexact_error(rough)
            output = encode(document.text(no_properties=True, **options))
        elif args.print_op_generic:
            output = document.in_generic_form(args.via, debuginfo=args.print_debuginfo)
        else:
            wants_text = self.destination == STDIO or self.destination.endswith(".mlir")
            wants_text |= args.syntax_highlight
            output = document.in_users_form(
                debuginfo=args.print_debuginfo, allow_bytecode=not wants_text
            )
        return _highlighted(output) if args.syntax_highlight else output


def _with_comments(
    output: bytes, document: Document, chunk: Source | Bytecode, reader: Reader
) -> bytes:
    """Put the input's comments back into output that replaces the input.

    Other output goes without comments, since FileCheck would match a test's own CHECK lines.
    """
    if not isinstance(document, MlirDocument) or isinstance(chunk, Bytecode):
        return output
    return encode(with_comments(decode(chunk.name, output).text, document, chunk, reader))


def _highlighted(text: bytes) -> bytes:
    """Colour the values magenta, as xDSL does."""
    values = re.compile(f"{STRING}|(%{SUFFIX_ID})".encode())
    return values.sub(lambda match: b"\x1b[95m%s\x1b[0m" % match[1] if match[1] else match[0], text)


def _work() -> int:
    try:
        tool = FmaOptMain()
    except ArgSpecParseError as error:
        raise InputError(f"fma-opt: error: bad -t or -f: {summary(error)}") from None
    try:
        status = tool.main()
    except ShrinkException:
        print("Success, can shrink")
        return 0
    if tool.args.shrink:
        print("Failure, can't shrink")
        return 1
    return status


def main() -> int:
    return run_command(_work, bad_input_status=1)
