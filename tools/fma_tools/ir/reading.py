"""Reading an input of either language."""

import shlex
from pathlib import Path

from fma_tools.ir.document import Document
from fma_tools.ir.mlir.reader import Reader
from fma_tools.text.files import Bytecode, LlvmSource, load
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source

_COMPILERS = {
    ".c": "clang",
    **dict.fromkeys((".cc", ".cpp", ".cxx"), "clang++ -O1"),
    **dict.fromkeys((".f", ".f90"), "flang -O1"),
}


def parse(reader: Reader, source: Source | Bytecode, *, whole: bool = False) -> Document:
    """Parse MLIR or LLVM IR.

    Unless it is read `whole`, LLVM IR lacks the functions that no pass would touch.
    """
    if not isinstance(source, LlvmSource):
        return _parse_mlir(reader, source)
    from fma_tools.ir.llvm_ir import document  # Slow to import.

    choose = document.all_functions if whole else document.with_float_work
    return document.LlvmDocument(source, choose)


def _parse_mlir(reader: Reader, source: Source | Bytecode) -> Document:
    try:
        return reader.parse(source)
    except InputError:
        if (compiler := _COMPILERS.get(Path(source.name).suffix.lower())) is None:
            raise
    convert = shlex.join([*compiler.split(), "-g", "-S", "-emit-llvm", source.name])
    advice = f"this is a source file; make LLVM IR of it with: {printable(convert)}"
    raise InputError.at(Position(source.name), advice)


def read_twice(reader: Reader, path: str) -> tuple[Document, Document]:
    """Two whole documents that share nothing, from a file that may be a pipe."""
    source = load(path)
    return parse(reader, source, whole=True), parse(reader, source, whole=True)
