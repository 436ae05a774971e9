"""Turning the build's command for a file into one that writes the file's LLVM IR."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import dropwhile, pairwise

from fma_tools.check.project.compilers import BuildCompiler, compiler_behind
from fma_tools.check.project.database import CompileCommand
from fma_tools.check.project.headers import with_headers_as_text
from fma_tools.text.source import InputError, Position

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "env", "fma-cc")
_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-MJ", "-J", "-module-dir", "--serialize-diagnostics")
_OURS_WITH_VALUE = ("-p", "--passes", "--keep")
# These write other files, move the debug information's paths, or add code that is not the user's.
_LEFT_OUT = re.compile(
    r"-[cSE]|-M\w*|-MF.*|-J.*|-o(?!bj).*|-Wp,-M.*|-g(?!cc).*|-pg|--?coverage|--?save-temps.*"
    r"|-f(?:lto|sanitize|profile|coverage|test-coverage|openmp|openacc|plugin|instrument).*"
    r"|-f(?:debug|file)-(?:prefix-map|compilation-dir).*|-f(?:time-trace|stack-usage|dump).*"
    r"|-f(?:save-optimization|crash-diagnostics|diagnostics-color|color-diagnostics).*|-Werror.*"
    # With these, no IR would be written. Bear records them where a launcher asks the compiler.
    r"|-###|-v|-fsyntax-only|-fpch-.*"
    # With these, Clang would hide all arithmetic in constrained intrinsics.
    r"|-f(?:rounding-math|trapping-math|signaling-nans)"
)
_STANDARD = re.compile(r"--?ansi|--?std=(?!.*\+\+).*")
_ISO_C = re.compile(r"--?ansi|--?std=(?:c\d|iso9899).*")
_NEWEST, _OLDEST = 40, 14
# The optimiser would fold sites away, but its level decides which inline functions have a body.
_FOR_CLANG = (
    *("-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
    *("-gline-tables-only", "-fno-discard-value-names", "-U_FORTIFY_SOURCE", "-Wno-everything"),
)
# Unoptimised Fortran hides its arithmetic in descriptors and calls to the runtime.
_FOR_FLANG = ("-O1", "-g", "-w")


def _compiler_and_flags(command: CompileCommand) -> Sequence[str]:
    words = list(command.words)
    while len(words) > 1 and os.path.basename(words[0]) in _LAUNCHERS:
        words = list(dropwhile(lambda word: "=" in word and word[0] != "-", words[1:]))
        while words[1:] and words[0].startswith("-"):
            del words[: 1 + (words[0] in _OURS_WITH_VALUE)]
    return words or command.words


@cache
def _installed(name: str) -> str | None:
    versions = (f"{name}-{version}" for version in range(_NEWEST, _OLDEST - 1, -1))
    return next(filter(None, map(shutil.which, (name, *versions))), None)


def _program(command: CompileCommand) -> str:
    own = _compiler_and_flags(command)[0]
    return os.path.join(command.directory, own) if os.sep in own else own


def is_for_gcc(command: CompileCommand) -> bool:
    return compiler_behind(_program(command)).is_like_gcc


def _flags(command: CompileCommand, own: BuildCompiler) -> Iterator[str]:
    words = iter([*own.flags, *_compiler_and_flags(command)[1:]])
    for word in words:
        if word in _WITH_VALUE:
            next(words, None)
        elif word == "--std":
            yield f"-std={next(words, '')}"
        elif word in ("-Xclang", "-mllvm"):
            yield from (word, next(words, ""))
        elif not _LEFT_OUT.fullmatch(word) and word != "--":
            path = os.path.realpath(os.path.join(command.directory, word))
            if path != os.path.realpath(command.file):
                yield word


def _is_iso_c(command: CompileCommand, own: BuildCompiler, flags: Sequence[str]) -> bool:
    """Whether the last standard that is named is ISO C, in which GCC fuses nothing."""
    languages = [word for before, word in pairwise(flags) if before == "-x"]
    is_c = languages[-1] == "c" if languages else command.file.endswith(".c") and not own.is_for_cpp
    standards = list(filter(_STANDARD.fullmatch, flags))
    return is_c and bool(standards and _ISO_C.fullmatch(standards[-1]))


def _with_absolute_paths(flags: Sequence[str], directory: str) -> Iterator[str]:
    for before, word in pairwise(["", *flags]):
        if before == "-I":
            yield os.path.join(directory, word)
        elif joined := re.fullmatch(r"(-I|@)(.+)", word, re.DOTALL):
            yield joined[1] + os.path.join(directory, joined[2])
        else:
            yield word


def working_folder(command: CompileCommand, output: str) -> str:
    """Returns the folder to compile in, which for Fortran is not the build's.

    Flang looks for modules in its working folder first, and cannot read those of gfortran.
    """
    return os.path.dirname(output) if command.is_fortran else command.directory


def ir_command(command: CompileCommand, output: str) -> list[str]:
    """Returns the command that compiles the file to LLVM IR in `output`.

    Clang also lists the project's own headers, in `output` with `.d` added.
    """
    own = compiler_behind(_program(command))
    name, flags = "flang" if command.is_fortran else "clang", list(_flags(command, own))
    compiler = _program(command) if own.llvm_name == name else _installed(name)
    if compiler is None:
        message = f"{name} is needed to compile this file to IR, and is not on the PATH"
        raise InputError.at(Position(command.file), message)
    first = ["--driver-mode=g++"] if own.is_for_cpp and not command.is_fortran else []
    if own.is_like_gcc and not _is_iso_c(command, own, flags):
        first.append("-ffp-contract=fast")
    if command.is_fortran:
        modules = os.path.dirname(output)
        flags = [each for each in flags if not each.startswith("-std=")]
        flags = [*_with_absolute_paths(flags, command.directory), "-I", command.directory]
        flags = ["-I", modules, *flags, "-module-dir", modules, *_FOR_FLANG]
    else:
        flags = list(with_headers_as_text(flags, command, output))
        flags += ["-idirafter", own.headers] if own.headers else []
        flags = ["-O1", *flags, *_FOR_CLANG, "-MMD", "-MF", f"{output}.d"]
    return [compiler, *first, *flags, "-S", "-emit-llvm", command.file, "-o", output]
