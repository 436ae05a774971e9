"""The files that a job reads and writes, as its compiler tells them."""

import os
import re
from typing import NamedTuple

from fma_tools.cc.fingerprints import fingerprint
from fma_tools.cc.gcc.dependencies import first_rule
from fma_tools.cc.gcc.jobs import GccJob, unescaped
from fma_tools.cc.jobs import Job
from fma_tools.cc.workspace import Workspace

_MARKER = re.compile(r'^#[ \t]*(?:line[ \t]*)?\d+[ \t]+"((?>[^"\\\n]|\\.)*+)"', re.MULTILINE)
_READ_BY_THE_ASSEMBLER = re.compile(r"\.(?:incbin|include)(?:\s|\\[t\"]|\")")
_CLANG_OUTPUTS = ("-o", "-dependency-file", "-MT", "-serialize-diagnostic-file", "-v")


class JobFiles(NamedTuple):
    """What a compiler says of one job."""

    read: list[str]
    modules: list[str]
    """The module files that a Fortran job writes."""
    origins: list[str]
    """The files that line markers name, such as the source of a generated parser."""
    is_complete: bool
    """The list of files is incomplete if inline assembly reads files too."""


def files_of(job: Job, workspace: Workspace) -> JobFiles | None:
    """Run the job's front end to learn its files. None is returned if they cannot be told."""
    if not (job.is_front_end or (isinstance(job, GccJob) and job.is_compiler)):
        return _with_text([job.source], [], workspace.read(job.source))
    rule, output = workspace.write("files.d", ""), workspace.write("files.i", "")
    if not isinstance(job, GccJob):
        asking = ("-E", "-dependency-file", rule, "-MT", "-", "-sys-header-deps", "-o", output)
        query = job._changed((job.action or "", *_CLANG_OUTPUTS), *asking)
    elif any(word.startswith("-fmodules") for word in job.argv):
        return None  # An import brings in code from files that GCC does not name.
    else:
        query = _with_preprocessor(job, workspace).listing_files(rule, output)
    if workspace.run(query).status:
        return None
    targets, read = first_rule(workspace.read(rule))
    read = [path for path in read if not path.startswith(workspace.folder)]
    if not job.is_fortran:
        text = workspace.read(output)
        return None if "#pragma GCC pch_preprocess" in text else _with_text(read, [], text)
    sources = (path for path in (job.source, *read) if not path.endswith("mod"))
    text = "\n".join(map(workspace.read, filter(os.path.isfile, sources)))
    return _with_text(read, [path for path in targets if path.endswith("mod")], text)


def _with_preprocessor(job: GccJob, workspace: Workspace) -> GccJob:
    """Return the job with the preprocessor on, without which gfortran names no files.

    That could misread plain Fortran, so it is given a one-line source that includes the real one.
    """
    if not job.is_fortran or any(word.startswith("-cpp") for word in job.argv):
        return job
    folder = workspace.new_folder()
    os.symlink(os.path.abspath(job.source), link := os.path.join(folder, "fma-cc-source"))
    suffix = os.path.splitext(job.source)[1]  # It tells fixed form from free form.
    outer = workspace.write(link + suffix + ".f" * (not suffix), "      include 'fma-cc-source'\n")
    program, *options = job.reading_copy(outer).argv
    added = "-I", os.path.dirname(job.source) or os.curdir, f"-cpp={link}.i"
    plain = GccJob((program, *added, *options), job.environment)
    return plain.changed(dropped=("-nocpp", "-fpreprocessed"))


def _with_text(read: list[str], modules: list[str], text: str) -> JobFiles:
    origins = [unescaped(name) for name in set(_MARKER.findall(text))]
    return JobFiles(read, modules, origins, not _READ_BY_THE_ASSEMBLER.search(text))


def flang_input(job: Job, workspace: Workspace) -> str | None:
    """Return a fingerprint of a source with all that it includes and uses, or None on an error.

    Flang has no dependency output. The job that is run here also writes the source's modules.
    """
    output = workspace.write("unparsed.f90", "")
    query = job._changed((job.action or "", "-o"), "-fdebug-unparse-with-modules")
    redirected = Job(("sh", "-c", 'exec "$@" > "$0"', output, *query.argv))
    if workspace.run(redirected).status:
        return None
    return fingerprint(os.fsencode(workspace.read(output)))
