"""Asking the build's compiler what it is, since a name such as `mpicc` or `cc` does not say."""

import os
import platform
import re
import shlex
import subprocess
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_LLVM_BANNER = re.compile(r"\b(clang|flang)(?:-new)? version \d")
_LLVM_NAME = re.compile(r"clang|flang")
_CROSS_NAME = re.compile(r"(.+-.+)-(?:gcc|g\+\+|gfortran)(?:-[\d.]+)?")
_GCC_SETTING = re.compile(r"^(COLLECT_GCC|COLLECT_GCC_OPTIONS|Target)[=:] ?(.*)", re.MULTILINE)
_WITH_VALUE = ("-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include")
_PATIENCE_SECONDS = 60


class BuildCompiler(NamedTuple):
    """The real compiler behind the first word of a build's command."""

    llvm_name: str = ""
    """The name `clang` or `flang`, if the compiler is one of the two and can be run."""
    is_like_gcc: bool = False
    """Whether the compiler is GCC or unknown. GCC fuses the most, so no harm is missed."""
    is_for_cpp: bool = False
    flags: tuple[str, ...] = ()
    """The flags for GCC's target, and those that a wrapper adds, such as the folder of `mpi.h`."""
    headers: str = ""
    """GCC's folder with the headers that Clang lacks, such as `omp.h` and `quadmath.h`."""


@cache
def compiler_behind(program: str) -> BuildCompiler:
    answer = _answer(program, "-###", "-E", "-x", "c", os.devnull)
    gcc = dict(_GCC_SETTING.findall(answer))
    name = os.path.basename(gcc.get("COLLECT_GCC", program))
    if "COLLECT_GCC" not in gcc:
        if banner := _LLVM_BANNER.search(answer):
            return BuildCompiler(banner[1], is_for_cpp="++" in name)
        cross = _CROSS_NAME.fullmatch(name)
        by_name = (f"--target={cross[1]}",) if cross else ()
        return BuildCompiler("", not _LLVM_NAME.search(name), "++" in name, by_name)
    flags = tuple(_added_flags(gcc.get("COLLECT_GCC_OPTIONS", "")))
    target = gcc.get("Target", "")
    if target and (target in name or not target.startswith(platform.machine())):
        flags += (f"--target={target}",)
    headers = _answer(program, "-print-file-name=include").strip()
    return BuildCompiler("", True, "++" in name, flags, headers if os.path.isabs(headers) else "")


def _answer(*words: str) -> str:
    """Returns a program's output, which is empty if it is not installed or never answers."""
    try:
        done = subprocess.run(
            words,
            input=b"",
            capture_output=True,
            env=os.environ | {"LC_ALL": "C"},
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout + done.stderr)


def _added_flags(options: str) -> Iterator[str]:
    try:
        words = iter(shlex.split(options))
    except ValueError:
        return
    for word in words:
        if word in _WITH_VALUE:
            yield from (word, next(words, ""))
        elif word.startswith(("-f", "-std=", "-ansi", "--sysroot=")):
            yield word
