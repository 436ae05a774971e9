"""The commands that a compiler's driver would run, and the halves that we cut one into."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

Option: TypeAlias = tuple[str, ...]
"""An option is its name, followed by its value if that is a word of its own."""

_TO_MACHINE_CODE = ("-emit-obj", "-S")
_TO_IR = ("-emit-llvm", "-emit-llvm-bc")
_ACTIONS = _TO_MACHINE_CODE + _TO_IR
# The values of these options may start with a dash. Any other word that does is an option.
_WITH_ANY_VALUE = frozenset(
    """-o -D -U -I -MT -J -include -imacros -iquote -isystem -idirafter -main-file-name -dumpdir
    -target-feature -aux-target-feature -mllvm -mmlir -dwarf-debug-flags -record-command-line
    -dependency-file -serialize-diagnostic-file -split-dwarf-file -split-dwarf-output
    -opt-record-file -stack-usage-file -header-include-file -analyzer-config""".split()  # noqa: SIM905
)
# These options belong to the first half. The second would overwrite or repeat what they do.
_OF_FRONT_END = (
    *("-v", "-dependency-file", "-serialize-diagnostic-file", "-discard-value-names"),
    *("-mlink-builtin-bitcode", "-mlink-bitcode-file", "-fembed-offload-object="),
)
_OF_OPTIMISER = ("-opt-record-file", "-ftime-trace", "-ftime-trace=")
# Flang has no -disable-llvm-passes. This option does the same, but prints a line for each pass.
_FLANG_SKIPS_PASSES = ("-mllvm", "-opt-bisect-limit=0")
# Flang optimises whatever it reads. These must not reshape or instrument the code a second time.
_FLANG_PASSES = ("-vectorize-", "-floop-interchange", "-fprofile-", "-fpass-plugin=", "-R")
_OF_BITCODE_WRITER = (
    *("-triple", "-target-cpu", "-target-feature", "-target-abi", "-o", "-emit-llvm-uselists"),
    *("-emit-llvm-bc", "-flto", "-flto=", "-fsplit-lto-unit", "-funified-lto"),
    "-fthin-link-bitcode=",
)


class Job:
    """One command of a driver. A front end's has the form `PROGRAM -cc1 OPTIONS... SOURCE`."""

    def __init__(self, argv: Iterable[str], environment: Mapping[str, str] | None = None) -> None:
        self.argv = tuple(argv)
        self.environment = dict(environment or {})
        """These are the variables that the driver would add to our environment."""

    @property
    def is_flang(self) -> bool:
        return self.argv[1:2] == ("-fc1",)

    @property
    def is_front_end(self) -> bool:
        return self.is_flang or self.argv[1:2] == ("-cc1",)

    @property
    def source(self) -> str:
        return self.argv[-1]

    @cached_property
    def options(self) -> list[Option]:
        found: list[Option] = []
        for word in self.argv[2:-1] if self.is_front_end else self.argv[1:]:
            name = found[-1][0] if found and len(found[-1]) == 1 else None
            if name and (word[:1] != "-" or name in _WITH_ANY_VALUE or "-plugin-arg-" in name):
                found[-1] += (word,)
            else:
                found.append((word,))
        return found

    def values(self, *names: str) -> list[str]:
        """Return the value of each option with one of these names.

        A name that ends in `=` is that of an option whose value is in the same word.
        """
        found = (option for option in self.options if _name(option) in names)
        return [option[1] if option[1:] else option[0].partition("=")[2] for option in found]

    def value(self, *names: str) -> str | None:
        """Return the value of the last option with one of these names. A bare flag gives ""."""
        return next(reversed(self.values(*names)), None)

    @property
    def output(self) -> str | None:
        return self.value("-o")

    @property
    def action(self) -> str | None:
        """What a front end emits, if that is code."""
        actions = (name for name, *_ in reversed(self.options) if name in _ACTIONS)
        return next(actions, None) if self.is_front_end else None

    @property
    def emits_machine_code(self) -> bool:
        return self.action in _TO_MACHINE_CODE

    @property
    def only_preprocesses(self) -> bool:
        return self.value("-E") == "" and self.value("-P") is None

    @property
    def is_for_a_later_link(self) -> bool:
        """Whether the job writes bitcode from which the link makes machine code, as under -flto."""
        for_link = self.value("-flto", "-flto=", "-fcuda-is-device", "-fopenmp-is-target-device")
        return self.action == "-emit-llvm-bc" and for_link is not None

    @property
    def prefix_maps(self) -> list[tuple[str, str]]:
        """The old and new prefixes by which the paths in the IR's source locations were changed."""
        maps = (each.partition("=") for each in self.values("-fdebug-prefix-map="))
        return [(old, new) for old, _, new in maps]

    @property
    def explains_failures(self) -> bool:
        """Whether the program says why it failed. For any other program, the driver adds a line."""
        return self.is_front_end

    @property
    def is_fortran(self) -> bool:
        return self.is_flang

    def reading_copy(self, path: str) -> "Job":
        """Return the job with the text of its source taken from another file."""
        if self.is_flang:
            return Job((*self.argv[:-1], path))
        return self.starting_with("-remap-file", f"{self.source};{path}")

    def starting_with(self, *words: str) -> "Job":
        return Job((*self.argv[:2], *words, *self.argv[2:]))

    def with_line_tracking(self) -> "Job":
        """Return the job with source lines in its IR, and none in its object.

        Asking for remarks that match no pass has that effect.
        """
        # It goes first, so that the user's own -Rpass wins.
        return self.starting_with("-Rpass=^$") if self.action else self

    def with_record(self, path: str) -> "Job":
        """Return the job with a record of inlining and hoisting, in place of the user's record."""
        dropped = ("-opt-record-file", "-opt-record-passes", "-opt-record-format")
        return self._changed(dropped, "-opt-record-file", path, "-opt-record-passes", "inline|licm")

    def depending_on(self, paths: Sequence[str]) -> "Job":
        """Add the paths to the job's dependency file, if it writes one, as under -MD."""
        if self.is_flang or self.value("-dependency-file") is None:
            return self
        return self.starting_with(*(f"-fdepfile-entry={path}" for path in paths))

    def without_contraction(self) -> "Job":
        return self._changed((), "-ffp-contract=off")

    def to_ir(self, path: str, *, optimise: bool = True) -> "Job":
        """Return the first half of the job, which compiles the source to IR."""
        # The order of a value's uses affects the back end, and plain text would lose it.
        action = ["-emit-llvm"] if self.is_flang else ["-emit-llvm", "-emit-llvm-uselists"]
        if not optimise:
            action += _FLANG_SKIPS_PASSES if self.is_flang else ["-disable-llvm-passes"]
        return self._changed((*_ACTIONS, "-o", "-fthin-link-bitcode="), *action, "-o", path)

    def to_fir(self, path: str) -> "Job":
        """Return a job that writes Flang's own IR, with each op's location on the op's line."""
        printing = ("-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-local-scope")
        dropped = (*_ACTIONS, "-o", *_OF_FRONT_END, *_OF_OPTIMISER)
        return self._changed(dropped, "-emit-fir", *printing, "-o", path)

    def reading_ir(self, path: str) -> "Job":
        """Return the job without its front end, reading IR from `path`."""
        return self._changed((*_OF_FRONT_END, "-x"), "-x", "ir", source=path)

    def from_ir(self, path: str) -> "Job":
        """Return the second half of the job, which fuses only what the IR itself allows."""
        rest = self.reading_ir(path)._changed(_OF_OPTIMISER)
        if not self.emits_machine_code:
            # Bitcode gets its summary for the link only if passes are on, so they are at -O0.
            dropped = {_name(option) for option in rest.options} - {*_OF_BITCODE_WRITER, "-x"}
            return rest._changed(dropped, "-O0")
        if self.is_flang:
            dropped = {name for name in map(_name, rest.options) if name.startswith(_FLANG_PASSES)}
            return rest._changed(dropped, "-fno-unroll-loops", "-ffp-contract=off")
        return rest._changed((), "-disable-llvm-passes", "-ffp-contract=off")

    def for_messages(self, path: str) -> "Job":
        """Return the whole job with its code sent to `path`, to be run only for its messages."""
        return self._changed(("-o", "-split-dwarf-output"), "-o", path)

    def _changed(self, dropped: Iterable[str], *added: str, source: str | None = None) -> "Job":
        names = set(dropped)
        kept = (word for option in self.options if _name(option) not in names for word in option)
        return Job((*self.argv[:2], *kept, *added, source or self.source))


def _name(option: Option) -> str:
    name, equals, _ = option[0].partition("=")
    return name + equals


def to_decide_on(jobs: Sequence[Job]) -> list[Job]:
    """Return the front-end jobs in which fusion is decided.

    A job is left out if another front-end job reads its code, as under -save-temps.
    """
    sources = {job.source for job in jobs if job.action} - {"-"}
    # A job with an index of ThinLTO's compiles bitcode that has been decided on.
    last = (job for job in jobs if job.action and job.value("-fthinlto-index=") is None)
    return [job for job in last if job.output not in sources]


def obstacle(job: Job) -> str | None:
    """Say why the job cannot be cut in two, if it cannot."""
    if job.value("-fembed-bitcode=") in ("all", "bitcode") or job.value("-ffat-lto-objects") == "":
        return "embedded bitcode"
    return None if job.emits_machine_code or job.is_for_a_later_link else "LLVM IR as output"
