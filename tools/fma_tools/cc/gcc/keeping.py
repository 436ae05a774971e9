"""Keep lists under GCC: a file that holds or includes a listed line is compiled unfused.

The assembly is always GCC's own.
"""

import os
import re

from fma_tools.cc.gcc.jobs import GccJob
from fma_tools.cc.job_files import files_of
from fma_tools.cc.messages import diagnostic
from fma_tools.cc.translation import Translation
from fma_tools.cc.workspace import JobResult, write_output

# GCC's last dump before machine code names each FMA in the same way for every target.
_FMA = re.compile(r"= \.(?:COND_(?:LEN_)?)?FN?M[AS] \(")
_VECTORISERS_FMA = re.compile(r"= \.(?:COMPLEX_(?:MUL|FM)|VEC_FM)\w* \(")
# Each remedy is for FMAs that -ffp-contract=off leaves. A pragma or an attribute can turn
# contraction on again, and the vectoriser fuses complex products and alternating lanes regardless.
# Unlike the usual flags, these options hold against a pragma.
_REMEDIES = (
    (_VECTORISERS_FMA, "-fdbg-cnt=vect_loop:0,vect_slp:0"),
    (_FMA, "-fdisable-tree-widening_mul"),
)
_NOTE_ON_OUR_OPTION = re.compile(
    r"(?m)^.*(?:disable pass (?:rtl-combine|tree-widening)|dbgcnt).*\n"
)


class Keeping(Translation):
    """Runs one job of GCC's compiler proper, as given or with nothing fused."""

    _job: GccJob

    def _compile(self) -> None:
        if not self._is_listed():
            self._workspace.run(self._job, hold_messages=False).report()
            return
        if self._job.is_for_a_later_link:
            message = f"{self._name} has kept sites, and so is left out of LTO"
            self._warn(diagnostic("warning", message) + "\n")
        self._compile_unfused()

    def _is_listed(self) -> bool:
        """Whether a keep list names the source or a file that it includes.

        A file also counts as listed if GCC cannot say what it includes.
        """
        if not (keep := self._settings.own_keep):
            return False

        def mentions(*names: str) -> bool:
            return keep.mentions({*map(os.path.realpath, names), *map(os.path.normpath, names)})

        if mentions(self._name):
            return True
        files = files_of(self._job, self._workspace)
        if files is None:
            return True
        # A line marker's path may start here, or at the folder of the generated source.
        beside = (os.path.join(os.path.dirname(self._name), name) for name in files.origins)
        return mentions(*files.read, *files.origins, *beside)

    def _compile_unfused(self) -> None:
        """Compile with contraction off, and with any remedy for the FMAs that remain.

        A remedy may cost speed, so it stays only if it changes the number of FMAs.
        """
        job = self._job.without_contraction()
        done, assembly, dump = self._attempt(job)
        is_last_run = True
        for fmas, option in _REMEDIES:
            if count := len(fmas.findall(dump)):
                remedied = self._attempt(job.changed(option))
                if is_last_run := len(fmas.findall(remedied[2])) != count:
                    job, (done, assembly, dump) = job.changed(option), remedied
        if not is_last_run and "-ftest-coverage" in job.argv:
            # Notes for coverage fit only the assembly of the same run.
            done, assembly, dump = self._attempt(job)
        done.report()
        write_output(self._job, assembly, "wb")

    def _attempt(self, job: GccJob) -> tuple[JobResult, str, str]:
        """Return how the job ended, its assembly, and its dump of the optimised code."""
        workspace = self._workspace
        assembly, dump = workspace.path("unfused.s"), workspace.write("optimised.txt", "")
        done = self._run(job.writing(assembly).changed(f"-fdump-tree-optimized={dump}"))
        return done, workspace.read(assembly), workspace.read(dump)

    def _run(self, job: GccJob, *, may_fail: bool = False) -> JobResult:
        """Run a job, and hold its messages back.

        A failure is reported at once, unless `may_fail`.
        """
        done = self._workspace.run(job)
        done = done._replace(messages=_NOTE_ON_OUR_OPTION.sub("", done.messages))
        if done.status and not may_fail:
            done.report()
        return done
