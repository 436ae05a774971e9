"""The faults that an earlier report already has."""

import json
import os

from fma_tools.check.records import FORMAT, Record, faults
from fma_tools.text.encoding import decode
from fma_tools.text.files import read_bytes
from fma_tools.text.source import InputError, Position


class Baseline:
    """The faults of a stored report, matched by file, function and name so that lines may move."""

    def __init__(self, path: str) -> None:
        source = decode(path, read_bytes(path))
        try:
            report = json.loads(source.text)
            if report["format"] != FORMAT:
                raise InputError.at(Position(path), f"the report's format is not {FORMAT}")
            self._known = {(*_key(k), fault) for k in report["kernels"] for fault in faults(k)}
        except json.JSONDecodeError as error:
            raise source.error(error.pos, f"this is not JSON: {error.msg}") from None
        except (KeyError, TypeError, AttributeError, RecursionError):
            raise InputError.at(Position(path), "this is no report of fma-check --json") from None

    def known_faults(self, kernel: Record) -> list[str]:
        return [fault for fault in faults(kernel) if (*_key(kernel), fault) in self._known]


def _key(kernel: Record) -> tuple[str, str]:
    return os.path.abspath(kernel["file"]), kernel["function"]
