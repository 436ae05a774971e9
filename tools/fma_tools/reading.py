"""Reading an input of either language."""

from fma_tools.document import Document
from fma_tools.mlir.reader import Reader
from fma_tools.text.files import Bytecode, LlvmSource, load
from fma_tools.text.source import Source


def parse(reader: Reader, source: Source | Bytecode, *, whole: bool = False) -> Document:
    """Unless it is read `whole`, LLVM IR lacks the functions that no pass would touch."""
    if not isinstance(source, LlvmSource):
        return reader.parse(source)
    from fma_tools.llvm_ir import document  # Slow to import.

    choose = document.all_functions if whole else document.with_float_work
    return document.LlvmDocument(source, choose)


def read_twice(reader: Reader, path: str) -> tuple[Document, Document]:
    """Two whole documents that share nothing, from a file that may be a pipe."""
    source = load(path)
    return parse(reader, source, whole=True), parse(reader, source, whole=True)
