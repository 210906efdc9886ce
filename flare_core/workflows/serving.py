"""Start the app's server, from any folder."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from flare_core import resources
from flare_core.errors import InputError
from flare_core.workspace import Workspace
from flare_core.workspace.home import HOME_VARIABLE

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
HIGHEST_PORT = 65535


def serve_app(port: int | None, open_browser: bool, *, address: str | None = None, roots: Sequence[Path] = ()) -> None:
    """Run the app until Ctrl+C or SIGTERM. With no port, take the first free one from 8501."""
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(resources.APP)]
    command.append(f"--server.headless={not open_browser}")
    if port is not None:
        if not 0 <= port <= HIGHEST_PORT:
            raise InputError(f"There is no port {port}. Choose one up to {HIGHEST_PORT}.")
        command.append(f"--server.port={port}")
    # The server runs beside app.py, where the current folder's .streamlit/ cannot reach it.
    home = {HOME_VARIABLE: str(Workspace().folder)}
    server = subprocess.Popen(command, cwd=resources.ROOT, env=os.environ | home)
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
        raise InputError(f"The app's server stopped with status {status}. If its port is in use, choose another.")
