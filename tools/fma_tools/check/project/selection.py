"""Narrowing a project to the source paths that are given with its database."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from fma_tools.check.project.database import CompileCommand
from fma_tools.cli.corpus import SUFFIXES, ir_files
from fma_tools.text.files import STDIO
from fma_tools.text.source import InputError, Position

_IR_SUFFIXES = (*SUFFIXES, ".mlirbc", ".bc")


class Selection:
    """The part of a project that is to be checked. With no source path, it is the whole."""

    def __init__(self, commands: Sequence[CompileCommand], paths: Sequence[str]) -> None:
        self._commands, self._chosen = commands, set[str]()
        self.ir_paths: list[str] = []
        """The given paths that hold IR, and have nothing to do with the project."""
        self.included: list[str] = []
        """The given paths that have no command of their own, such as headers."""
        compiled = {path for each in commands for path in _with_folders(each.file)}
        for path in paths:
            is_compiled = bool(path) and os.path.realpath(path) in compiled
            if not commands or (not is_compiled and _holds_ir(path)):
                self.ir_paths.append(path)
                continue
            if not is_compiled and not os.path.exists(path):
                raise InputError.at(Position(path), "there is no such file or folder")
            self._chosen.add(os.path.realpath(path))
            self.included += [] if is_compiled else [path]

    def holds(self, file: str) -> bool:
        return not self._chosen or not self._chosen.isdisjoint(_with_folders(file))

    def to_compile(self) -> list[CompileCommand]:
        """Returns the commands that the selection needs.

        Any file may include a chosen header, and any Fortran file may define a module that is used.
        """
        has_fortran = any(each.is_fortran and self.holds(each.file) for each in self._commands)
        return [
            each
            for each in self._commands
            if self.included or self.holds(each.file) or (has_fortran and each.is_fortran)
        ]

    def check_reach(self, files_with_code: Collection[str]) -> None:
        """Refuses a chosen path that gives no function, so that a mistake fails the run."""
        reached = {path for file in files_with_code for path in _with_folders(file)}
        for path in self.included:
            if os.path.realpath(path) not in reached:
                message = "no command of the database compiles a function from here"
                raise InputError.at(Position(path), message)


def _with_folders(file: str) -> list[str]:
    path = Path(os.path.realpath(file))
    return list(map(str, (path, *path.parents)))


def _holds_ir(path: str) -> bool:
    return path == STDIO or ir_files([path])[0].endswith(_IR_SUFFIXES)
