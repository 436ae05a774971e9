"""The compilation database, which Clang's driver writes itself, but not while it lists its jobs."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from fma_tools.cc.driver import JobList, ask_driver, output_of, with_options
from fma_tools.cc.messages import say
from fma_tools.cc.workspace import Workspace

_FILE, _FOLDER = "-MJ", "-gen-cdb-fragment-path"
_NO_JOBS = "-fdriver-only"


def write_database_entries(command: Sequence[str], listed: JobList, workspace: Workspace) -> None:
    """Write the compilation database's entries, if the command asks for them.

    The driver writes them in the workspace. They are copied from there, without the option that we
    added.
    """
    if not (wanted := _destination(command, listed, workspace)):
        return
    option, path = wanted
    ours = workspace.path("database")
    output_of(with_options(command, _NO_JOBS, option, ours))
    if not os.path.exists(ours):
        say("warning", f"the compiler wrote no entry for {option}")
    elif option == _FILE:
        _copy(ours, 1 if path == "-" else path)
    else:
        os.makedirs(path, exist_ok=True)
        for name in os.listdir(ours):
            _copy(os.path.join(ours, name), os.path.join(path, name))


def _destination(
    command: Sequence[str], listed: JobList, workspace: Workspace
) -> tuple[str, str] | None:
    """Return the option that asks for database entries and its path, if the command has one."""
    may_ask = any(word.startswith((_FILE, _FOLDER, "@")) for word in command)
    if listed.gcc_target or listed.jobs[0].is_flang or not (may_ask or listed.has_more_options):
        return None
    # For debug info, the driver spells out all its options, from whichever file they came.
    jobs = ask_driver(with_options(command, "-grecord-command-line"), workspace.folder).jobs
    for job in (each for each in jobs if each.is_front_end):
        line = job.value("-dwarf-debug-flags") or ""
        words = [re.sub(r"\\(.)", r"\1", word) for word in re.findall(r"(?:\\.|[^ \\])+", line)]
        following = dict(pairwise(words))
        for option in (_FILE, _FOLDER):  # The driver ignores the second beside the first.
            if path := following.get(option):
                folder = "" if path == "-" else job.value("-working-directory") or ""
                return option, os.path.join(folder, path)
    return None


def _copy(source: str, target: str | int) -> None:
    with open(source, "rb") as entries, open(target, "wb", closefd=target != 1) as file:
        file.write(entries.read().replace(f', "{_NO_JOBS}"'.encode(), b""))
