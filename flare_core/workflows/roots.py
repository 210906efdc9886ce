"""Which of the server's own files the people who use the app may name."""

import os
from collections.abc import Iterable
from pathlib import Path

from flare_core.ct.confinement import HOME_VARIABLE, ROOTS_VARIABLE, SHARED_VARIABLE, Confinement
from flare_core.errors import InputError, listing
from flare_core.workspace import Workspace


def shared_server() -> bool:
    """Tell whether this process belongs to an app that serves beyond its own computer."""
    return Confinement.current() is not None


def offered_roots() -> tuple[Path, ...] | None:
    """Return the folders that users may name, or None if they may name any."""
    confinement = Confinement.current()
    return confinement.roots if confinement else None


def confine() -> None:
    """Make this process a shared server. The workers that it starts from now on are confined with it."""
    os.environ.update({SHARED_VARIABLE: "1", HOME_VARIABLE: str(Workspace().folder)})
    roots = offered_roots() or ()
    if missing := [root for root in roots if not root.is_dir()]:
        raise InputError(f"There is no folder {listing(missing)} to offer as a root.")
    os.environ[ROOTS_VARIABLE] = os.pathsep.join(map(str, roots))  # Workers have another current folder.


def permitted_path(path: str) -> Path:
    """Return the absolute form of a path that a user typed. A shared server refuses any outside its roots.

    The refusal is the same whether or not the path exists. List a folder with `ct.walking.walk`, which holds the
    links inside it to the same roots.
    """
    try:
        typed = Path(path.strip().strip('"')).expanduser().absolute()
        real = Path(os.path.realpath(typed))
    except (RuntimeError, ValueError):  # an unknown ~user, or a null character
        raise InputError("That is not the path of a folder or file.") from None
    if (confinement := Confinement.current()) is None:
        return typed
    if not confinement.roots:
        raise InputError("This server offers none of its folders. Upload the files, or ask its administrator.")
    if not confinement.offers(real):
        raise InputError(f"This server reads only what lies under {listing(confinement.roots)}.")
    return real


def check_stored_paths(paths: Iterable[str]) -> None:
    """Refuse files that a project remembers, if they are out of bounds by now. A restored backup may name any."""
    confinement = Confinement.current()
    if confinement and not all(confinement.permits(Path(path)) for path in set(paths)):
        raise InputError("This scan's files lie outside the folders that this server reads.")
