"""Compiling one source in stages: opt-outs, the optimiser, our passes, then the back end."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fma_tools.cc import back_end
from fma_tools.cc.jobs import Job, obstacle
from fma_tools.cc.messages import diagnostic, say, show
from fma_tools.cc.outcomes import Failure
from fma_tools.cc.preamble import with_folding_as_written, with_preamble, without_preamble
from fma_tools.cc.settings import Settings
from fma_tools.cc.tasks import Answer, Task
from fma_tools.cc.translation import Translation
from fma_tools.cc.whole import compile_whole
from fma_tools.cc.workspace import JobFailed, JobResult, Workspace
from fma_tools.ir.llvm_ir.use_lists import without_shared_use_lists

if TYPE_CHECKING:
    from fma_tools.keep.lists import Entry

# LLVM prints these, but cannot read them: the order of the uses of inline assembly, and
# ThinLTO's summary, which the second half makes anew.
_UNREADABLE = re.compile(r'\n(?: *uselistorder [^"\n]* asm |\^\d)[^\n]*')
_SKIPPED_PASS = re.compile(r"^BISECT: .*\n", re.MULTILINE)
_PAIR = " = fmul <2 x "
_SOURCE_NAME = re.compile(r'^source_filename = "(.*)"', re.MULTILINE)
_RECORD = "record.yaml"
_COMPLAINT = re.compile("warning: |error: ")


class _StartOver(Exception):
    """The passes ask for the optimiser to be run on other IR, before they decide."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Stages(Translation):
    """Runs one job of Clang's or Flang's in parts, with our steps between them."""

    def __init__(self, job: Job, settings: Settings, workspace: Workspace, version: int) -> None:
        super().__init__(job, settings, workspace)
        self._version = version
        self._messages = ""
        self._has_seen_sites = False
        self._is_listed = False
        """Whether an entry of the user's lists could mean a line of this source's code."""
        self._suspects: Sequence[Entry] = ()

    def _compile(self) -> None:
        job, settings = self._job, self._settings
        if reason := obstacle(job):
            self._compile_without_passes(reason)
            return
        is_quiet = settings.only_fuses and not (
            settings.keep or settings.bisection or settings.remarks
        )
        if is_quiet and (whole := compile_whole(job, self._workspace, self._version)):
            whole.report()
            return
        opted_out = self._opt_out() if settings.keep or settings.bisection else None
        ir = self._optimised_ir(opted_out or job)
        try:
            edited = self._decide(ir, may_start_over=settings.is_default)
        except _StartOver as split:
            again = job.reading_ir(self._workspace.write("split.ll", split.answer.ir))
            opted_out, ir = self._if_more_is_packed(again, opted_out, ir, split.answer.remarks)
            edited = self._decide(ir)
        lost = back_end.lost_option(job, ir, self._version)
        # Flang's second half would optimise again, and so make other code than Flang's own.
        prefers_whole = (lost or job.is_flang) and not opted_out
        if prefers_whole and edited == ir:
            self._workspace.run(self._as_written(job)).report()
        elif (
            prefers_whole
            and edited == back_end.without_permission(ir)
            and not back_end.permits_fusion(edited)
        ):
            self._workspace.run(job.without_contraction()).report()
        elif lost:
            raise Failure(f"Clang would ignore {lost} after our passes")
        else:
            self._finish(self._workspace.run(job.from_ir(self._workspace.write("ours.ll", edited))))

    def _if_more_is_packed(
        self, split: Job, earlier: Job | None, ir: str, remarks: str
    ) -> tuple[Job | None, str]:
        """Return `split` and its optimised IR if that has more products in two-lane vectors.

        Otherwise return `earlier` and `ir`.
        """
        record = self._workspace.read(self._workspace.path(_RECORD))
        if (packed := self._optimised_ir(split)).count(_PAIR) > ir.count(_PAIR):
            show(remarks)
            return split, packed
        self._workspace.write(_RECORD, record)
        return earlier, ir

    def _as_written(self, job: Job) -> Job:
        return job if self._settings.mimics_compiler else with_folding_as_written(job)

    def _optimised_ir(self, job: Job) -> str:
        """Return the job's optimised IR.

        The optimiser's record is left in the workspace, for the search for hidden copies.
        """
        ir = self._ir_of(job.with_record(self._workspace.write(_RECORD, "")), "optimised.ll")
        if job.value("-opt-record-file") is not None:  # One job writes only one record.
            self._messages = ""
            self._ir_of(job, "optimised.ll")
        return ir

    def _ir_of(self, job: Job, name: str, *, optimise: bool = True) -> str:
        path = self._workspace.path(name)
        plain = self._as_written(job.with_line_tracking()).to_ir(path, optimise=optimise)
        extended = plain if self._settings.mimics_compiler else with_preamble(plain)
        done = first = self._workspace.run(extended, preload_next=True)
        # Either the source is wrong, or it is of a rare kind that cannot have the preamble.
        if first.status > 0 and extended is not plain:
            done = self._workspace.run(plain)
            if not done.status and "__arithmetic_fence" in first.messages:
                self._warn(
                    f"{self._name}: warning: __arithmetic_fence has no effect in this file\n"
                )
        self._messages += _SKIPPED_PASS.sub("", done.messages)
        if done.status:
            done._replace(messages=self._messages).report()
        ir = self._workspace.read(path)
        plain_ir = without_preamble(ir)
        return _UNREADABLE.sub("", ir if plain_ir is ir else without_shared_use_lists(plain_ir))

    def _opt_out(self) -> Job | None:
        """Split the kept sites before the optimiser, and return the rest of the job if any was."""
        ir, doubt = self._survey()
        if doubt:
            raise Failure(doubt)
        if self._is_listed and back_end.is_strict(ir):
            raise Failure("no pass can run with strict floating point, as under -frounding-math")
        may_keep_a_site = self._is_listed or self._settings.bisection
        if may_keep_a_site and (edited := self._ask("opt_out", ir).ir) != ir:
            return self._job.reading_ir(self._workspace.write("opted_out.ll", edited))
        self._messages = ""  # Only a job that starts from the source gives the compiler's own code.
        return None

    def _survey(self) -> tuple[str, str]:
        """Note whether the source is listed.

        Return its IR, and the reason, if any, why a listed line's ops cannot be told from others.
        """
        keep = self._settings.own_keep
        ir = self._ir_of(self._job, "unoptimised.ll", optimise=False)
        if not keep:
            return ir, ""
        from fma_tools.ir.llvm_ir.debug_info import DebugInfo  # Most builds have no list.
        from fma_tools.keep.finding import SourceFinder
        from fma_tools.keep.lists import Place

        debug_info = DebugInfo(ir)
        finder = SourceFinder((debug_info.directory, ""), self._job.prefix_maps)
        names = (debug_info.main_file, *debug_info.files(), *_SOURCE_NAME.findall(ir))
        files = {os.path.realpath(self._job.source), *map(finder.path, filter(None, names))}
        doubt = ""
        if (with_macros := keep.files_with_listed_macros()) and self._reads(with_macros, files):
            doubt = "a listed line defines a macro, which may be used anywhere"
        elif self._job.value("-x") != "ir" and back_end.has_choice_without_lines(ir):
            lines = debug_info.lines_with_code()
            unseen = keep.unmatched(Place(finder.path(name), line) for name, line in lines)
            if unseen and self._reads({site.path for e in unseen for site in e.sites}, files):
                doubt = "a listed line may be in a nodebug function, whose ops have no lines"
        self._is_listed = bool(doubt) or keep.mentions(files)
        return ir, doubt

    def _reads(self, paths: set[str], files_with_code: set[str]) -> bool:
        """Whether the source is or includes one of `paths`. In doubt, the answer is yes."""
        has_code = not paths.isdisjoint(files_with_code)
        if has_code or self._job.is_flang or self._job.value("-x") == "ir":
            return has_code
        from fma_tools.cc.job_files import files_of

        files = files_of(self._job, self._workspace)
        return files is None or not paths.isdisjoint(map(os.path.realpath, files.read))

    def _compile_without_passes(self, reason: str) -> None:
        self._survey()
        self._check_fallback(f"no pass can run with {reason}")
        is_off = self._is_listed
        if self._job.value("-x") == "ir":
            is_off = True  # Bitcode may have no lines. Its own flags still permit what may fuse.
        else:
            outcome = "it gets contraction off" if is_off else "the compiler decides what to fuse"
            message = f"{self._name}: no pass can run with {reason}; {outcome}"
            self._warn(diagnostic("warning", message) + "\n")
        self._workspace.run(self._job.without_contraction() if is_off else self._job).report()

    def _check_fallback(self, reason: str) -> None:
        if not self._is_listed:
            return
        self._messages = ""
        ir = self._ir_of(self._job.without_contraction(), "unfused.ll", optimise=False)
        if back_end.leaves_a_choice(ir):
            cause = "a pragma, a flag or its bitcode permits fusion even under -ffp-contract=off"
            say("error", f"{self._name}: the keep list cannot hold: {reason}, and {cause}")
            raise JobFailed(1)

    def _may_fuse(self, ir: str) -> bool:
        # A link may inline a function into one for another CPU, and a hunt ignores the CPU.
        is_for_any_cpu = self._job.is_for_a_later_link or self._settings.mimics_compiler
        return back_end.permits_fusion(ir) and (is_for_any_cpu or not back_end.has_no_fma(ir))

    def _decide(self, ir: str, *, may_start_over: bool = False) -> str:
        settings = self._settings
        may_edit = not settings.only_fuses or self._may_fuse(ir)
        settled = self._without_sites(ir) if may_edit else None
        may_edit &= settled is None
        # An entry may match only now, when the optimiser has inlined an intrinsic at its line.
        has_to_tell = settings.remarks or (self._has_seen_sites and self._list_warnings)
        if may_edit or (has_to_tell and any(word in ir for word in back_end.SUM_WORDS)):
            answer = self._ask("decide", ir, self._fir(), may_start_over)
            show(answer.remarks)
            if may_edit:  # Asking for remarks never changes the object.
                return answer.ir
        if settled is not None:
            return settled
        # A back end may still make a product of a divide, or fuse as it estimates a root.
        restrained = back_end.without_permission(ir)
        return ir if restrained == ir or back_end.has_no_fma(ir) else restrained

    def _without_sites(self, ir: str) -> str | None:
        if not self._settings.is_default:
            return None
        from fma_tools.cc.no_gain import without_sites  # Most files have no site at all.

        return without_sites(ir)

    def _fir(self) -> str:
        if not self._job.is_flang or self._settings.mimics_compiler:
            return ""
        path = self._workspace.path("source.fir")
        if self._workspace.run(self._job.to_fir(path)).status:
            return ""  # The input is no Fortran, but IR.
        return self._workspace.read(path)

    def _ask(self, step: str, ir: str, fir: str = "", may_start_over: bool = False) -> Answer:
        from fma_tools.cc import worker  # Many files have nothing to decide.

        settings = self._settings
        task = Task(
            self._name,
            ir,
            settings.pipelines,
            settings.keep,
            settings.own_keep,
            self._job.prefix_maps,
            wants_remarks=settings.remarks,
            choice=settings.choice,
            is_vectorised=not self._job.is_for_a_later_link,
            fir=fir,
            suspects=self._suspects,
            may_start_over=may_start_over,
            record=self._workspace.read(self._workspace.path(_RECORD)) if step == "decide" else "",
        )
        answer: Answer = worker.call(step, task)
        if answer.needs_unoptimised:
            answer = worker.call(step, task._replace(unoptimised=self._unoptimised_ir()))
        if answer.starts_over:
            raise _StartOver(answer)
        earlier = self._list_warnings if self._has_seen_sites else answer.list_warnings
        self._list_warnings = [line for line in earlier if line in answer.list_warnings]
        self._has_seen_sites, self._suspects = True, answer.unmatched
        self.sites += answer.sites
        self._warn(*answer.warnings)
        return answer

    def _unoptimised_ir(self) -> str:
        messages = self._messages  # The user has had this source's warnings once already.
        ir = self._ir_of(self._job.with_record(os.devnull), "unoptimised.ll", optimise=False)
        self._messages = messages
        return ir

    def _finish(self, second_half: JobResult) -> None:
        messages = self._messages + second_half.messages
        if _COMPLAINT.search(second_half.messages):
            # The message points into our IR. Only the whole job knows the source line of a fault
            # such as bad inline assembly.
            whole = self._workspace.run(self._job.for_messages(self._workspace.path("discarded")))
            if whole.status == second_half.status:
                messages = whole.messages
            elif not whole.status:
                raise Failure("the compiler rejects the IR that our passes wrote")
        elif second_half.status < 0:
            raise Failure("the compiler crashed on the IR that our passes wrote")
        second_half._replace(messages=messages).report()
