"""Running the jobs of one command in the driver's place."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fma_tools.cc import ccache
from fma_tools.cc.driver import JobList
from fma_tools.cc.jobs import Job
from fma_tools.cc.outcomes import Compiled
from fma_tools.cc.settings import Settings
from fma_tools.cc.workspace import JobFailed, Workspace, write_output, write_to

if TYPE_CHECKING:
    from fma_tools.cc.translation import Translation
    from fma_tools.keep.bisection import Choice

_RULE = "rule.d"


class Build(NamedTuple):
    """The jobs of one compiler command, and all that is needed to run them.

    The code for each kind of job is imported only when such a job runs.
    """

    listed: JobList
    ours: Sequence[Job]
    """The jobs in which we decide what is fused."""
    settings: Settings
    workspace: Workspace
    programs: Sequence[str]
    """This holds the compiler's path, if ccache has to be shown it."""

    def outputs(self) -> list[str]:
        """Return the files that the command leaves behind."""
        jobs = self.listed.jobs
        paths = (job.output or "a.out" * job.argv[0].endswith("collect2") for job in jobs)
        return [
            path
            for path in (*paths, *self._precompiled_headers())
            if path and not path.startswith(self.workspace.folder)
        ]

    def changes_other_jobs(self) -> bool:
        """Whether a job that makes no machine code has to run under our control too.

        Its output may have to name the lists or the compiler, or to suit the flags of a hunt.
        """
        if self.settings.bisection and self._precompiled_headers():
            return True
        has_rule = bool(self.settings.lists) and any(map(self._dependency_file, self.listed.jobs))
        return has_rule or self._preprocesses_for_ccache()

    def _precompiled_headers(self) -> list[str]:
        if not self.listed.gcc_target:
            return []
        from fma_tools.cc.gcc.jobs import GccJob

        found = (job.precompiled_header for job in self.listed.jobs if isinstance(job, GccJob))
        return list(filter(None, found))

    def _preprocesses_for_ccache(self) -> bool:
        jobs, settings = self.listed.jobs, self.settings
        is_asked = ccache.is_our_caller() and not settings.bisection
        is_needed = is_asked and bool(settings.lists or self.programs)
        return is_needed and len(jobs) == 1 and jobs[0].only_preprocesses

    def _dependency_file(self, job: Job) -> str | None:
        """Return the file in which a GCC job writes a rule for Make.

        Clang's file needs no editing, since Clang has an option that adds to it.
        """
        if not self.listed.gcc_target:
            return None
        from fma_tools.cc.gcc.jobs import GccJob

        return job.dependency_file if isinstance(job, GccJob) else None

    def run(self) -> int:
        """Run the jobs, and return the exit status.

        As in the driver, a failure stops only the jobs that need its output.
        """
        status = 0
        missing: set[str | None] = set()
        for job in self.listed.jobs:
            missing.discard(job.output)  # GCC gives the assembly of each source the same name.
            if not missing.isdisjoint(job.argv):
                missing.add(job.output)
            elif failure := self._run_job(job):
                missing.add(job.output)
                status = status or failure
        return status

    def _run_job(self, job: Job) -> int:
        # Under -save-temps, the job that reads the source is not ours.
        named = [*self.settings.lists, *self.programs]
        listing, rule = job.depending_on(named), self._dependency_file(job) if named else None
        if rule and (rule == "-" or rule.startswith("/dev/")):
            listing = type(job)((*job.argv, "-MF", self.workspace.path(_RULE)), job.environment)
        try:
            with self.workspace.making(job.output):
                if job in self.ours:
                    self._compile(listing)
                elif self.listed.gcc_target and os.path.basename(job.argv[0]).endswith("as"):
                    self._once(job, lambda: self.workspace.run(job).report())
                else:
                    self.workspace.run(listing.with_line_tracking(), hold_messages=False).report()
                if rule:
                    self._extend_rule(listing, rule, named)
                if self._preprocesses_for_ccache():
                    write_output(job, ccache.line_markers(self.settings.lists, self.programs), "ab")
        except JobFailed as failure:
            return failure.status
        return 0

    def _extend_rule(self, job: Job, destination: str, paths: Sequence[str]) -> None:
        from fma_tools.cc.gcc.dependencies import with_prerequisites

        if os.path.isfile(written := self._dependency_file(job) or ""):
            text = self.workspace.read(written)
            text = with_prerequisites(text, paths, as_targets_too="-MP" in job.argv)
            write_to(destination, text, "wb")

    def _compile(self, job: Job) -> None:
        def compile_() -> Compiled:
            translation = self._translation(job)
            translation.compile()
            return Compiled(translation.sites, "".join(translation.warnings))

        outcome = Compiled()
        try:
            outcome = self._once(job, compile_)
        finally:
            if bisection := self.settings.bisection:
                bisection.report(job.source, *outcome, self._other_choices())

    def _once(self, job: Job, run: Callable[[], Compiled | None]) -> Compiled:
        if not self.settings.bisection:
            return run() or Compiled()
        from fma_tools.cc.reuse import Reuse

        return Reuse(self.settings, self.workspace).run(job, run)

    def _translation(self, job: Job) -> "Translation":
        listed = self.listed
        if listed.gcc_target and not self.settings.bisection:
            from fma_tools.cc.gcc.keeping import Keeping

            return Keeping(job, self.settings, self.workspace)
        if listed.gcc_target:
            from fma_tools.cc.gcc.splitting import Splitting

            return Splitting(job, self.settings, self.workspace, listed.version, listed.gcc_target)
        from fma_tools.cc.stages import Stages

        return Stages(job, self.settings, self.workspace, listed.version)

    def _other_choices(self) -> "list[Choice]":
        if self.listed.gcc_target:
            return ["files"]
        return ["other"] if self.settings.given_pipelines else ["other", "default"]
