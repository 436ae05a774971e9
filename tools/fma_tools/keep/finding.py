"""Finding the file that a source location names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SourceFinder:
    """Finds the file that a name in a source location stands for."""

    folders: Sequence[str]
    """A relative name may start at any of these folders."""
    prefix_maps: Sequence[tuple[str, str]] = ()
    """The prefixes that the compiler was told to replace, and by what."""
    _found: dict[str, str] = field(default_factory=dict)

    def path(self, name: str) -> str:
        if name not in self._found:
            paths = [os.path.join(folder, name) for folder in self.folders]
            unmapped = (
                f"{old}/{path.removeprefix(new)}"
                for old, new in self.prefix_maps
                for path in (*paths, name)
                if path.startswith(new)
            )
            path = next(filter(os.path.isfile, (*unmapped, *paths)), name)
            is_known = os.path.isabs(path) or os.path.isfile(path)
            self._found[name] = os.path.realpath(path) if is_known else os.path.normpath(path)
        return self._found[name]
