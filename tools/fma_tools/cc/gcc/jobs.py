"""The commands that GCC's driver would run."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from fma_tools.cc.jobs import Job
from fma_tools.text.encoding import encode
from fma_tools.text.response_files import expanded

_COMPILERS = ("cc1", "cc1plus", "cc1obj", "cc1objplus", "f951")
# The value of each of these options may name a file that is not the source.
_WITH_A_FILE = ("-o", "-include", "-imacros", "-MD", "-MMD", "-MF", "-MT", "-MQ", "-dumpbase")
_OF_DEPENDENCIES = ("-MD", "-MMD", "-MF", "-MT", "-MQ")
_WORD = r' (?:"((?>[^"\\]++|\\.)*+)"|([^\s"]++))'
_LINE = rf"(?ms)^(?:([A-Z_]++)=([^\n]*+)|((?>{_WORD})++))$"
_SAYS_NO_FMA = re.compile(r"-mno-(fma|avx|sse.*)|-mgeneral-regs-only")
_PLAIN_CPU = re.compile(r"-march=x86-64(-v2)?")


class GccJob(Job):
    """One command of GCC's driver.

    A compiler's command has the form `cc1 OPTIONS... SOURCE OPTIONS... -o ASSEMBLY`.
    """

    @property
    def is_compiler(self) -> bool:
        return os.path.basename(self.argv[0]) in _COMPILERS

    @property
    def explains_failures(self) -> bool:
        return True

    @property
    def is_fortran(self) -> bool:
        return self.argv[0].endswith("f951")

    @cached_property
    def source(self) -> str:
        if not self.is_compiler:
            return self.argv[-1]
        words = (word for before, word in pairwise(self.argv) if before not in _WITH_A_FILE)
        files = (word for word in words if word == "-" or _may_be_source(word))
        return next(files, "")

    @property
    def only_preprocesses(self) -> bool:
        return "-E" in self.argv and {"-P", "-M", "-MM"}.isdisjoint(self.argv)

    @property
    def dependency_file(self) -> str | None:
        """Where the job writes a rule for Make, if it writes one. `-` stands for stdout."""
        named = dict(pairwise(self.argv)) if self.is_compiler else {}
        if "-M" in named or "-MM" in named:
            return named.get("-MF") or named.get("-o", "-")
        usual = named.get("-MD") or named.get("-MMD")
        return usual and named.get("-MF", usual)

    @property
    def emits_machine_code(self) -> bool:
        is_other = self.precompiled_header or "-E" in self.argv or "-fsyntax-only" in self.argv
        return self.is_compiler and not is_other

    @property
    def precompiled_header(self) -> str | None:
        """The precompiled header that the job writes."""
        return self.value("--output-pch", "--output-pch=")

    @property
    def is_for_a_later_link(self) -> bool:
        choices = [word for word in self.argv if re.fullmatch(r"-f(no-)?lto(=.*)?", word)]
        return bool(choices) and choices[-1] != "-fno-lto"

    @property
    def prefix_maps(self) -> list[tuple[str, str]]:
        maps = self.values("-fdebug-prefix-map=", "-ffile-prefix-map=")
        return [(old, new) for old, _, new in (each.rpartition("=") for each in maps)]

    def changed(self, *added: str, dropped: Iterable[str] = ()) -> "GccJob":
        names = set(dropped)
        return GccJob([*(w for w in self.argv if w not in names), *added], self.environment)

    def writing(self, path: str) -> "GccJob":
        words = (path if before == "-o" else word for before, word in pairwise(("", *self.argv)))
        return GccJob(words, self.environment)

    def reading_copy(self, path: str) -> "GccJob":
        return GccJob((path if w == self.source else w for w in self.argv), self.environment)

    def without_contraction(self) -> "GccJob":
        """Return the job with contraction off.

        The file is left out of LTO, where inlining into another file would undo the flag.
        """
        return self.without_lto().changed("-ffp-contract=off")

    def without_lto(self) -> "GccJob":
        if not self.is_for_a_later_link:
            return self
        # Without LTO, -fwhole-program would hide this file's symbols from the other files.
        return self.changed("-fno-lto", dropped=["-fwhole-program"])

    def with_source_lines(self) -> "GccJob":
        levels = [word for word in self.argv if re.fullmatch(r"-g(gdb|dwarf(-\d)?)?\d?", word)]
        added = ["-g1"] if not levels or levels[-1] == "-g0" else []
        return self.changed(*added, dropped=("-g0", "-gno-column-info"))

    def for_a_hunt(self, target: str) -> "GccJob":
        """Return the job with the flags that it has throughout a hunt.

        On x86-64 they make GCC fuse all that it can, as it does for arm64.
        """
        # A precompiled header has to suit the flags of its users. If one from before the hunt
        # does not, GCC reads the header's text instead.
        job = self.with_source_lines() if self.precompiled_header else self
        job = job if self.is_fortran else job.changed("-Wno-invalid-pch")
        if not target.startswith("x86_64") or "-mfma" in job.argv:
            return job
        if any(map(_SAYS_NO_FMA.fullmatch, job.argv)):
            return job
        from fma_passes.cost.host import native_target

        if not ((host := native_target()) and host.fma_types):
            return job
        is_plain = any(map(_PLAIN_CPU.fullmatch, job.argv))
        return job.changed("-mfma", *["--param=avoid-fma-max-bits=0"] * is_plain)

    def listing_files(self, rule: str, output: str) -> "GccJob":
        """Return a job that only writes a rule with all its files, and the preprocessed source."""
        pairs = pairwise(("", *self.argv))
        words = (word for before, word in pairs if {before, word}.isdisjoint(_OF_DEPENDENCIES))
        job = GccJob(words, self.environment).writing(output)
        job = job.changed("-w", "-MD", rule, dropped=("-P", "-fpch-preprocess"))
        # Only gfortran's parser sees INCLUDE and USE.
        return job.changed("-fsyntax-only" if self.is_fortran else "-E")


def unescaped(name: str) -> str:
    """Return the path that a quoted name in assembly or in a line marker stands for."""

    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1] else match[2]

    return os.fsdecode(re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", byte, encode(name)))


def _may_be_source(word: str) -> bool:
    """Whether a word may name the source. Under -save-temps, an earlier job is yet to write it."""
    is_file = os.path.exists(word) and not os.path.isdir(word)
    return word[:1] != "-" and (is_file or word.endswith((".i", ".ii")))


def parse_jobs(text: str) -> list[Job]:
    """Parse what `gcc -###` prints: commands, and between them the variables that it sets."""
    jobs: list[Job] = []
    environment = {}
    for match in re.finditer(_LINE, text):
        if match[1]:
            environment[match[1]] = match[2]
        else:
            words = re.findall(_WORD, match[3], re.DOTALL)
            argv = (plain or re.sub(r"\\(.)", r"\1", quoted) for quoted, plain in words)
            jobs.append(GccJob(argv, environment))
    return jobs


def plain_command(command: Sequence[str]) -> list[str]:
    """Return the command without `-pipe`, and with its response files expanded.

    The driver would pass those on in files that it deletes.
    """
    return [word for word in expanded(command) if word != "-pipe"]
