"""The folders to which a shared server's reading is confined. Its workers learn them from their environment."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

SHARED_VARIABLE = "FLARE_SHARED"
ROOTS_VARIABLE = "FLARE_ROOTS"
HOME_VARIABLE = "FLARE_HOME"


@dataclass(frozen=True)
class Confinement:
    """The folders that users may name, and the workspace, which holds what they uploaded. Links are resolved."""

    roots: tuple[Path, ...]
    home: Path | None

    @classmethod
    def current(cls) -> Self | None:
        """Return this process's confinement, or None if it may read whatever its user may."""
        if os.environ.get(SHARED_VARIABLE, "0") in ("", "0"):
            return None
        names, home = os.environ.get(ROOTS_VARIABLE, "").split(os.pathsep), os.environ.get(HOME_VARIABLE)
        return cls(tuple(_real(name) for name in names if name), _real(home) if home else None)

    def offers(self, path: Path) -> bool:
        """Tell whether a path ends under a root, once its links and `..` are followed."""
        return any(map(_real(path).is_relative_to, self.roots))

    def permits(self, path: Path) -> bool:
        """Tell whether a path is on offer, or lies in the workspace with no link on the way."""
        return self.offers(path) or bool(self.home and path.is_relative_to(self.home) and _real(path) == path)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve, it takes a loop of links calmly.
