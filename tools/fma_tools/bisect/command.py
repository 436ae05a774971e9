"""The command line of `fma-bisect`, and the printing of its result."""

import argparse
import math
import shlex
import signal

from fma_tools.bisect import advice, findings
from fma_tools.bisect.comparison import OutputComparison
from fma_tools.bisect.hunt import FEW_SITES, Culprits, Hunt, NoVerdict, counted, say
from fma_tools.bisect.patch import patch_for
from fma_tools.bisect.runs import run
from fma_tools.cli.command import run_command
from fma_tools.cli.options import escape_usage_errors
from fma_tools.keep.format import add_to_list, existing_list
from fma_tools.keep.lists import relative_path
from fma_tools.text.files import STDIO, check_output, write_bytes
from fma_tools.text.printable import printable

NO_VERDICT, BAD_INPUT = 1, 2


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected seconds, more than 0, not {text!r}")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fma-bisect",
        usage="%(prog)s [-o KEEP] [--patch FILE] [--compare FILE] [--timeout SECONDS] [--all] "
        "-- COMMAND...",
        description="Find the source lines whose fusion makes a test fail. COMMAND rebuilds "
        "through fma-cc or fma-opt, runs the test, and exits with 0 if all is well.",
        epilog="Example: fma-bisect -o fma.keep -- make -B CC='fma-cc clang' test. "
        "Exit status: 0 if sites were found; 1 for no verdict; 2 for bad input.",
    )
    escape_usage_errors(parser)
    add = parser.add_argument
    add("-o", dest="keep", metavar="KEEP", help="add the sites to this keep list")
    add("--patch", metavar="FILE", help="write a diff that mends the sites in the source")
    add(
        "--compare", metavar="FILE", help="a run fails if it writes this file unlike an unfused run"
    )
    add("--timeout", type=_seconds, metavar="SECONDS", help="a run that takes longer fails")
    add("--all", action="store_true", help=f"go on past {FEW_SITES} guilty sites, to name each one")
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="run without a shell")
    args = parser.parse_args()
    args.command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not args.command:
        parser.error("give a command that rebuilds and tests")
    if args.keep == STDIO:
        parser.error("a keep list must be a file")
    for option in ("patch", "compare"):
        if getattr(args, option) in (STDIO, ""):
            parser.error(f"--{option} needs the name of a file")
    return args


def _show(verdict: Culprits) -> None:
    found = verdict.unsplit or verdict.sites
    sites = counted(len(found), "site")
    if not verdict.files:
        print(f"The test passes with {sites} unfused, and fails with fewer:")
        print(*findings.described(found), *advice.advice(found), sep="\n")
        return
    print(f"The test is tighter than rounding allows: it needs over {FEW_SITES} sites unfused.")
    print(f"It is enough to keep the {sites} of {counted(len(verdict.files), 'file')}:")
    print(*(printable(relative_path(path, ".")) for path in verdict.files), sep="\n")
    print("Loosen the test, or compile that code with -ffp-contract=off. --all names each site.")


def _write_patch(path: str, verdict: Culprits, sources: set[str]) -> None:
    check_output(path, inputs=sorted(sources | {site.path for site in verdict.sites}))
    patch = patch_for(verdict.sites)
    for site, reason in patch.left_out.items():
        print(printable(f"{site.spelled('.')}: not mended: {reason}"))
    if not patch.diff:
        print("No patch was written, since no site can be mended.")
        return
    write_bytes(path, patch.diff)
    mended = f"{len(verdict.sites) - len(patch.left_out)} of {counted(len(verdict.sites), 'site')}"
    print(printable(f"The patch mends {mended}. Apply it with: patch -p1 < {shlex.quote(path)}"))
    print("Then run the test under each of your compilers, since another may fuse other sites.")


def _work() -> int:
    args = _arguments()
    compared = [args.compare] if args.compare else []
    if args.patch:
        check_output(args.patch, inputs=compared, outputs=[args.keep] if args.keep else [])
    if args.keep:
        check_output(args.keep, inputs=compared)
        existing_list(args.keep)
    # The command has a session of its own, so no signal reaches it unless we pass it on.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    comparison = OutputComparison(args.compare) if args.compare else None
    hunt = Hunt(args.command, args.timeout, comparison.run if comparison else run)
    say(f"Each run's output is kept in {hunt.folder}")
    try:
        if comparison:
            comparison.learn(args.command, hunt.folder / "run-0", args.timeout)
        verdict = hunt.verdict(to_the_end=args.all)
    except NoVerdict as reason:
        say(str(reason))
        return NO_VERDICT
    except KeyboardInterrupt:
        hunt.say_what_is_known()
        raise
    _show(verdict)
    if args.keep:
        add_to_list(args.keep, verdict.sites)
        print(printable(f"Or build with the keep list: --keep {shlex.quote(args.keep)}"))
    else:
        print("Or put the places in a keep list, as -o FILE does, and build with --keep FILE.")
    if args.patch:
        _write_patch(args.patch, verdict, {path for each in hunt.runs for path in each.sources})
    else:
        print("For C, C++ and Fortran, --patch FILE writes the change to the source as a diff.")
    return 0


def main() -> int:
    return run_command(_work, bad_input_status=BAD_INPUT)
