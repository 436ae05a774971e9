"""Compiling a C file that has no sites in one job, which is the compiler's own.

The source's words only suggest that it has none. The job also dumps the front end's IR, and its
object counts only if that IR bears the guess out. So a wrong guess costs time, and nothing else.
"""

import os
import re

from fma_tools.cc import back_end
from fma_tools.cc.jobs import Job
from fma_tools.cc.workspace import JobResult, Workspace

_COMMENT_OR_STRING = re.compile(r'/\*(?s:.*?)\*/|//[^\n]*+|(?<!include )"(?>[^"\\\n]++|\\.)*+"')
_SIGN_OF_FLOATS = re.compile(r'float|double|real(?!loc)|math\.h|\.c"|\d\.\d')
_DUMPS_TO_FILES = 18


def compile_whole(job: Job, workspace: Workspace, version: int) -> JobResult | None:
    """Compile a file without sites in one job, and return the result.

    None is returned if the file may have a site, and so is yet to be compiled.
    """
    if version < _DUMPS_TO_FILES or not _can_be_repeated(job) or not _is_plain_c(job):
        return None
    code = _COMMENT_OR_STRING.sub("", workspace.read(job.source))
    if _SIGN_OF_FLOATS.search(code.lower()):
        return None
    levels = [name for name, *_ in job.options if name.startswith("-O")]
    # Each is a pass on the whole module, before which nothing is folded.
    early_pass = "always-inline" if levels[-1:] in ([], ["-O0"]) else "forceattrs"
    folder = workspace.new_folder()
    dumping = ("-mllvm", f"-print-before={early_pass}", "-mllvm", f"-ir-dump-directory={folder}")
    done = workspace.run(job.starting_with(*dumping))
    dumps = [workspace.read(os.path.join(folder, name)) for name in os.listdir(folder)]
    if dumps and not any(map(_may_have_a_site, dumps)):
        return done
    workspace.remove_unfinished()
    return None


def _can_be_repeated(job: Job) -> bool:
    """Whether a second job could read the same source, and replace what the first one wrote."""
    output = job.output or "-"
    is_stream = output == "-" or output.startswith(("/dev/", "/proc/"))
    is_file = not is_stream and (os.path.isfile(output) or not os.path.exists(output))
    return os.path.isfile(job.source) and (is_file or output == os.devnull)


def _is_plain_c(job: Job) -> bool:
    """Whether the job compiles C with the usual contraction, and dumps no IR of its own.

    C++ is left out, since its float code often comes from headers alone.
    """
    has_own_dumps = any("print" in each or "dump" in each for each in job.values("-mllvm"))
    is_usual = job.value("-x") == "c" and job.value("-ffp-contract=") == "on"
    return is_usual and not has_own_dumps and job.value("-mlink-builtin-bitcode") is None


def _may_have_a_site(ir: str) -> bool:
    return ".fmuladd." in ir or back_end.has_permission(ir)
