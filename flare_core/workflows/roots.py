"""Which of the server's own files the people who use the app may name."""

import os
from pathlib import Path

from flare_core.ct.confinement import ROOTS_VARIABLE, is_permitted, roots
from flare_core.errors import InputError, listing


def shared_server() -> bool:
    """Tell whether this process belongs to an app that serves beyond its own computer."""
    return roots() is not None


def permitted_path(path: str) -> Path:
    """Return the absolute form of a path that a user typed. A shared server refuses any outside its roots.

    The refusal is the same whether or not the path exists. List a folder with `ct.walking.walk`, which holds the
    links inside it to the same roots.
    """
    folders = roots()
    try:
        typed = Path(path.strip().strip('"')).expanduser().absolute()
        real = Path(os.path.realpath(typed))
    except (RuntimeError, ValueError):  # an unknown ~user, or a null character
        raise InputError("That is not the path of a folder or file.") from None
    if folders is None:
        return typed
    if not folders:
        raise InputError(
            f"This server offers none of its folders. Upload the files, or ask its keeper to set {ROOTS_VARIABLE}."
        )
    if not is_permitted(real, folders):
        raise InputError(f"This server reads only what lies under {listing(folders)}.")
    return real
