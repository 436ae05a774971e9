"""What the user, and `fma-bisect`, ask of one call of `fma-cc`."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fma_tools.cc.arguments import Arguments
from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import diagnostic
from fma_tools.cc.outcomes import Failure
from fma_tools.keep import HUNT_VARIABLE
from fma_tools.text.source import InputError

if TYPE_CHECKING:
    from fma_tools.keep.bisection import BisectionRun, Choice
    from fma_tools.keep.lists import KeepList

DEFAULT_PIPELINE = "fuse-fma{when=faster}"
_ALL_THAT_IS_ALLOWED = "fuse-fma{guard=off target=generic uses=any}"
USUAL_PIPELINES = ((), ("fuse-fma",), (DEFAULT_PIPELINE,))
"""These pipelines are known to be valid, and only choose among the back end's own fusions."""


class Settings(NamedTuple):
    """The launcher's options, and what follows from them."""

    given_pipelines: tuple[str, ...]
    remarks: bool
    own_keep: "KeepList | None"
    lists: Sequence[str]
    """The files of `own_keep`, so that a build notices when one is edited."""
    keep: "KeepList | None"
    """This list holds all that stays unfused. In a hunt, that is more than `own_keep`."""
    bisection: "BisectionRun | None"
    choice: "Choice | None"

    @property
    def pipelines(self) -> Sequence[str]:
        usual = _ALL_THAT_IS_ALLOWED if self.mimics_compiler else DEFAULT_PIPELINE
        return self.given_pipelines or (usual,)

    @property
    def mimics_compiler(self) -> bool:
        """Whether to fuse as the compiler itself would.

        A hunt must meet the compiler's own faults, such as fused constants and ignored opt-outs.
        """
        return self.choice in ("first", "other")

    @property
    def only_fuses(self) -> bool:
        return self.given_pipelines in USUAL_PIPELINES

    @property
    def is_default(self) -> bool:
        """Whether the default pipeline decides alone, with no list and no hunt."""
        return tuple(self.pipelines) == (DEFAULT_PIPELINE,) and not (self.keep or self.bisection)

    def applies_to(self, job: Job) -> bool:
        """Whether we decide what is fused in this job.

        Under -ffp-contract=off, a pragma may still allow what a list or a pipeline forbids.
        """
        is_asked = bool(self.given_pipelines or self.keep or self.bisection)
        return is_asked or job.value("-ffp-contract=") != "off"


def settings_for(arguments: Arguments) -> Settings:
    """Build the settings from the arguments and the environment, importing only what they need."""
    own_keep = bisection = None
    if os.environ.get(HUNT_VARIABLE):
        from fma_tools.keep.bisection import BisectionRun

        bisection = BisectionRun(os.environ[HUNT_VARIABLE])
        bisection.report(None)  # We were reached, even if the arguments are bad.
    if arguments.pipelines not in USUAL_PIPELINES:  # A typo is an error even where no pass runs.
        from fma_tools.cc import worker

        try:
            worker.call("check_pipelines", arguments.pipelines)
        except Failure as failure:
            raise InputError(diagnostic("error", f"-p: {failure}")) from None
    if arguments.lists:
        from fma_tools.keep.format import read_keep_lists

        own_keep = read_keep_lists(arguments.lists)
    lists = [os.path.abspath(path) for path in arguments.lists if os.path.isfile(path)]
    keep, choice = bisection.request(own_keep) if bisection else (own_keep, None)
    return Settings(
        arguments.pipelines, arguments.remarks, own_keep, lists, keep, bisection, choice
    )
