"""Start the app's server, from any folder."""

import os
import re
import signal
import socket
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from flare_core import resources
from flare_core.ct.confinement import HOME_VARIABLE, ROOTS_VARIABLE
from flare_core.errors import InputError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
HIGHEST_PORT = 65535
HOST_NAME = re.compile(r"(\*\.)?[\w.-]+")


def serve_app(
    port: int | None,
    open_browser: bool,
    *,
    address: str | None = None,
    hosts: Sequence[str] = (),
    roots: Sequence[Path] = (),
    oidc: Path | None = None,
) -> None:
    """Run the app until Ctrl+C or SIGTERM. With no port, take the first free one from 8501.

    Args:
        hosts: The names under which others reach it.
        roots: The folders that it may read when it is shared, besides those in the environment.
        oidc: A secrets file with the identity provider and the list of who may enter.
    """
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(resources.APP)]
    command.append(f"--server.headless={not open_browser}")
    if port is not None:
        if not 0 <= port <= HIGHEST_PORT:
            raise InputError(f"There is no port {port}. Choose one up to {HIGHEST_PORT}.")
        command.append(f"--server.port={port}")
    if address:
        command.append(f"--server.address={_checked_address(address)}")
    for host in hosts:
        if not HOST_NAME.fullmatch(host):
            raise InputError(f"'{host}' is not a host name. Give one such as flare.example.org, with no port.")
        command.append(f"--server.allowedHosts={host}")
    if oidc:
        command.append(f"--secrets.files={_checked_secrets(oidc)}")
    # The server runs beside app.py, where the current folder's .streamlit/ cannot reach it.
    folders = filter(None, [*map(str, roots), *os.environ.get(ROOTS_VARIABLE, "").split(os.pathsep)])
    places = {ROOTS_VARIABLE: os.pathsep.join(str(Path(folder).absolute()) for folder in folders)}
    if home := os.environ.get(HOME_VARIABLE):  # To open the workspace here would delay the server by its imports.
        places[HOME_VARIABLE] = str(Path(home).expanduser().absolute())
    server = subprocess.Popen(command, cwd=resources.ROOT, env=os.environ | places)
    asked_to_stop = False

    def stop(*_: object) -> None:
        nonlocal asked_to_stop
        asked_to_stop = True
        server.terminate()

    handlers = {number: signal.signal(number, stop) for number in STOP_SIGNALS}
    try:
        status = server.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if status and not asked_to_stop:
        raise InputError(f"The server stopped with status {status}: see above. If its port is in use, choose another.")


def _checked_address(address: str) -> str:
    try:
        socket.create_server((address, 0), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except (OSError, UnicodeError):
        raise InputError(f"This computer has no address '{address}'. To listen on all, give 0.0.0.0.") from None
    return address


def _checked_secrets(path: Path) -> Path:
    """Streamlit passes over a file that is not there, and the server would then ask for a token instead."""
    with suppress(OSError, ValueError):
        if path.suffix == ".toml" and "auth" in tomllib.loads(path.read_text("utf-8")):
            return path.absolute()
    raise InputError(f"{path} is not a .toml file with an [auth] table.")
