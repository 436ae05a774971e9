"""What is common to compiling one source under our control, whatever the compiler."""

from typing import TYPE_CHECKING

from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import diagnostic, show
from fma_tools.cc.outcomes import Failure
from fma_tools.cc.settings import Settings
from fma_tools.cc.workspace import Workspace

if TYPE_CHECKING:
    from fma_tools.keep.lists import Place


class Translation:
    """The compilation of one source. If our steps fail, it is compiled with contraction off."""

    def __init__(self, job: Job, settings: Settings, workspace: Workspace) -> None:
        self._job = workspace.with_source_kept(job)
        self._settings, self._workspace = settings, workspace
        self._name = "<stdin>" if job.source == "-" else job.source
        self.sites: list[Place] = []
        """In a hunt, these are the sites that may fuse."""
        self.warnings: dict[str, None] = {}
        self._list_warnings: list[str] = []
        """The keep lists' warnings are shown last, since the source's sites may clear some."""
        if settings.own_keep:
            from fma_tools.keep.lists import warning_lines

            self._list_warnings = warning_lines(settings.own_keep.warnings())

    def compile(self) -> None:
        try:
            self._compile()
        except Failure as reason:
            self._check_fallback(str(reason))
            message = f"{self._name}: {reason}; it is compiled with contraction off"
            self._warn(diagnostic("warning", message) + "\n")
            self._workspace.run(self._job.without_contraction()).report()
        self._warn(*self._list_warnings)

    def _compile(self) -> None:
        raise NotImplementedError

    def _check_fallback(self, reason: str) -> None:
        """Stop the build if a listed site could be fused even with contraction off."""

    def _warn(self, *lines: str) -> None:
        show("".join(line for line in dict.fromkeys(lines) if line not in self.warnings))
        self.warnings.update(dict.fromkeys(lines))
