"""What every command does around its own work."""

import os
import sys
from collections.abc import Callable
from typing import TextIO

from fma_tools.cli.entry import INTERRUPTED
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError

_BROKEN_PIPE = 141


def run_command(work: Callable[[], int], *, bad_input_status: int) -> int:
    _stand_in_for_closed_streams()
    prefix = f"{os.path.basename(sys.argv[0])}: error:"
    try:
        try:
            return work()
        finally:
            sys.stdout.flush()  # Also when --help exits.
    except InputError as error:
        _complain(str(error))
    except MemoryError:
        _complain(f"{prefix} out of memory")
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            _discard(sys.stderr)
            return _BROKEN_PIPE
        _complain(f"{prefix} {printable(str(error))}")
    except KeyboardInterrupt:
        return INTERRUPTED
    return bad_input_status


def _stand_in_for_closed_streams() -> None:
    """Open the null device for each standard stream that is closed.

    Python leaves such a stream None, and the next file to be opened would take its number.
    Stdin and stdout are opened the wrong way round, so that using one is an ordinary error.
    """
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="backslashreplace")


def _complain(message: str) -> None:
    try:
        print(message, file=sys.stderr)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send a broken stream to the null device.

    Python flushes the stream again at exit, and would complain and change the status.
    """
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
