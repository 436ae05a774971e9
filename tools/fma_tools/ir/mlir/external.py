"""Going through `mlir-opt`, or a tool like it, for bytecode and for syntax that xDSL lacks."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from xdsl.utils.lexer import Input

from fma_tools.ir.mlir.lexer import STRING_OR_COMMENT, SUFFIX_ID, Refused, TrackingLexer
from fma_tools.text.encoding import decode, encode
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source

GENERIC, DEBUGINFO = "--mlir-print-op-generic", "--mlir-print-debuginfo"
# Debian and Ubuntu install it under its version alone.
_USUAL_NAMES = ("mlir-opt", *(f"mlir-opt-{version}" for version in range(30, 19, -1)))
_LOCATION = re.compile(rf"{STRING_OR_COMMENT}|[=\[,<]\s*+loc\(|(?<![\w#%.@$])(loc)\(")
_CUSTOM_FENCE = re.compile(
    rf"{STRING_OR_COMMENT}|"
    rf"\bfma\.fence\s++(%{SUFFIX_ID}(?:#\d+)?)\s*+(\{{[^\n]*\}})?\s*+:\s*+([\w!.]++)"
)
_STABLEHLO = re.compile(r"= (?:stablehlo|chlo)\.")
_MAX_DIAGNOSTIC_LINES, _MAX_DIAGNOSTIC_COLUMNS = 6, 300


def find_tool(chosen: str | None, text: str = "") -> "Tool | None":
    """Return the outside tool that is to read `text`, or None if there is none."""
    name = chosen or os.environ.get("XDSL_MLIR_OPT")
    if not name and _STABLEHLO.search(text) and find_spec("jax"):
        return JAX
    name = name or next(filter(shutil.which, _USUAL_NAMES), "")
    return Tool(name) if name else None


def advice_on_stablehlo(text: str) -> str:
    is_lacking = _STABLEHLO.search(text) and not find_spec("jax")
    return "\nnote: StableHLO is read through JAX, once that is installed" if is_lacking else ""


def generic_flags(with_locations: bool) -> tuple[str, ...]:
    return (GENERIC, DEBUGINFO) if with_locations else (GENERIC,)


def conversion_advice(path: str, with_locations: bool) -> str:
    path = printable(path)
    source = "-" if path == "<stdin>" else f"./{path}" if path.startswith("-") else path
    command = shlex.join(["mlir-opt", *generic_flags(with_locations), source, "-o", "generic.mlir"])
    return f"note: name a tool that reads this file with --via, or convert it first: {command}"


def has_locations(text: str) -> bool:
    return any(match[1] for match in _LOCATION.finditer(text))


def without_locations(source: Source) -> Source:
    """Blank out the locations, so that the tool gives each op its place in this text instead."""
    lexer, kept, end = TrackingLexer(Input(source.text, "")), [], 0
    for match in _LOCATION.finditer(source.text):
        if match[1] and match.start() >= end:
            kept.append(source.text[end : match.start()])
            end = lexer.skip_brackets(match.end(1))
            kept.append(re.sub(r"[^\n]", " ", source.text[match.start() : end]))
    return Source(source.name, "".join(kept) + source.text[end:], source.first_line)


def _with_generic_fences(text: str) -> str:
    """Rewrite each `fma.fence` in generic form, since no other tool knows its custom syntax."""
    lexer, kept, end = TrackingLexer(Input(text, "")), [], 0
    for match in _CUSTOM_FENCE.finditer(text) if "fma.fence" in text else ():
        if match[1]:
            kept.append(text[end : match.start()])
            end = match.end()
            with suppress(Refused):  # The tool will report it.
                end = lexer.skip_brackets(end) if text.startswith("<", end) else end
            type_ = text[match.start(3) : end]
            kept.append(f'"fma.fence"({match[1]}) {match[2] or ""} : ({type_}) -> {type_}')
    return "".join(kept) + text[end:]


@dataclass(frozen=True)
class Tool:
    """A program that takes `mlir-opt`'s flags."""

    executable: str
    command: tuple[str, ...] = ()
    """This command starts the tool, if its name alone does not."""

    def convert(self, source: Source, *flags: str) -> bytes:
        # The blank lines make the tool count lines as the whole file does.
        text = "\n" * (source.first_line - 1) + _with_generic_fences(source.text)
        return self.run(source.name, encode(text), *flags)

    def run(self, name: str, data: bytes, *flags: str) -> bytes:
        """Run the tool on `data`, and return its output, in which the input goes by `name`."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input.mlir")
            path.write_bytes(data)
            command = [
                *(self.command or [self.executable]),
                "--allow-unregistered-dialect",
                *flags,
                str(path),
            ]
            try:
                done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
            except OSError as error:
                message = f"cannot run '{self.executable}': {error.strerror}"
                raise InputError.at(Position(name), message) from None
        if done.returncode != 0:
            shown = printable(name)
            raise self._failure(shown, decode(name, done.stderr).text.replace(str(path), shown))
        if "--emit-bytecode" in flags:
            return done.stdout
        escaped = re.sub(rb'["\\\n]', lambda match: b"\\%02X" % match[0][0], encode(name))
        return done.stdout.replace(os.fsencode(path), escaped)

    def _failure(self, name: str, diagnostic: str) -> InputError:
        lines = diagnostic.strip().split("\n")[:_MAX_DIAGNOSTIC_LINES]
        text = "\n".join(line[:_MAX_DIAGNOSTIC_COLUMNS] for line in lines)
        if not re.match(rf"{re.escape(name)}:\d+:\d+: error: ", text):
            return InputError.at(Position(name), f"'{self.executable}' failed\n{text}".strip())
        note = (
            f"note: from '{self.executable}'; for a dialect that it lacks, name a tool with --via"
        )
        return InputError(f"{text}\n{note}")


JAX = Tool("JAX", (sys.executable, "-P", "-m", "fma_tools.jax.stablehlo_opt"))
