"""The start of `fma-cc`, which either runs the jobs itself or hands over to the compiler."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from fma_tools.cc import ccache
from fma_tools.cc.arguments import parse_arguments
from fma_tools.cc.build import Build
from fma_tools.cc.child import IGNORED_BY_PYTHON
from fma_tools.cc.database import write_database_entries
from fma_tools.cc.driver import JobList, ask_driver, cannot_run, for_a_hunt
from fma_tools.cc.jobs import Job, obstacle, to_decide_on
from fma_tools.cc.messages import diagnostic, show
from fma_tools.cc.settings import Settings, settings_for
from fma_tools.cc.workspace import Workspace
from fma_tools.cli.command import run_command

_FAILED = 1


def main() -> int:
    return run_command(_launch, bad_input_status=_FAILED)


def _launch() -> int:
    arguments = parse_arguments(ccache.command_line())
    command, settings = arguments.command, settings_for(arguments)
    if cached := ccache.in_front(arguments, sys.argv[0]):
        _exec(cached)
    with Workspace() as workspace:
        listed = _job_list(command, settings, workspace)
        ours, reason = _jobs_to_take(listed, settings)
        programs = [] if settings.bisection else ccache.unseen_programs(command)
        build = Build(listed, ours, settings, workspace, programs)
        if settings.bisection:
            settings.bisection.note_outputs(build.outputs())
        warning = ""
        if "-###" in command:
            pass
        elif reason:
            message = f"no pass can run with {reason}; the compiler decides what to fuse"
            show(warning := diagnostic("warning", message) + "\n")
        elif ours or build.changes_other_jobs():
            show(listed.messages)
            write_database_entries(command, listed, workspace)
            workspace.verbose = listed.verbose
            return build.run()
    if settings.bisection:
        for job in to_decide_on(listed.jobs):
            settings.bisection.report(job.source, warnings=warning)
    return _exec(command)


def _job_list(command: Sequence[str], settings: Settings, workspace: Workspace) -> JobList:
    def ask() -> JobList:
        if "-c" in command and (clang := _path_of_clang(command[0])):
            workspace.start_spare(clang)
        listed = ask_driver(command, workspace.folder)
        return for_a_hunt(listed) if settings.bisection else listed

    if not settings.bisection:
        return ask()
    from fma_tools.cc.reuse import Reuse

    return Reuse(settings, workspace).job_list(command, ask)


def _jobs_to_take(listed: JobList, settings: Settings) -> tuple[list[Job], str | None]:
    """Return the jobs in which we decide what is fused, and what prevents that, if anything."""
    if listed.gcc_target:
        ours = [job for job in listed.jobs if job.emits_machine_code]
        is_asked = settings.own_keep is not None or settings.bisection
        return ours, "GCC, only --keep and fma-bisect" if ours and not is_asked else None
    ours = [job for job in to_decide_on(listed.jobs) if settings.applies_to(job)]
    reason = next(filter(None, map(obstacle, ours)), None)
    if reason and settings.own_keep:
        # Contraction must be off from the first job on, which is the one that reads the source.
        return [job for job in listed.jobs if job.action], None
    return ours, reason


def _path_of_clang(name: str) -> str | None:
    """Return Clang's real path, or None if `name` is another compiler or a wrapper script."""
    folders = [""] if os.sep in name else os.get_exec_path()
    paths = (os.path.join(folder, name) for folder in folders)
    path = os.path.realpath(next((each for each in paths if os.access(each, os.X_OK)), ""))
    has_headers = os.path.isdir(os.path.join(os.path.dirname(path), "../lib/clang"))
    return path if has_headers and re.fullmatch(r"clang(-\d+)?", os.path.basename(path)) else None


def _exec(command: Sequence[str]) -> NoReturn:
    # Timers and ignored signals outlive an exec.
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    for number in IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        raise cannot_run(command[0], error) from None
