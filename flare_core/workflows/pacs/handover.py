"""Passing a PACS and its sign-in to the worker through memory, since a job's arguments are stored."""

import threading
from contextlib import suppress
from multiprocessing.connection import Client, Listener

from pydantic import TypeAdapter

from flare_core.errors import InputError
from flare_core.exchange.pacs.settings import Pacs

PACS = TypeAdapter(Pacs)
FORGOTTEN = "FLARE was restarted, and keeps no PACS password. Start this again."


def hand_over(pacs: Pacs) -> str:
    """Return the address of a local pipe that only this account can open, and that answers once."""
    listener = Listener()

    def answer() -> None:
        with suppress(OSError), listener, listener.accept() as pipe:
            pipe.send_bytes(PACS.dump_json(pacs))

    threading.Thread(target=answer, daemon=True).start()
    return str(listener.address)


def take_over(address: str) -> Pacs:
    """Return what was handed over."""
    try:
        with Client(address) as pipe:
            return PACS.validate_json(pipe.recv_bytes())
    except (OSError, EOFError):
        raise InputError(FORGOTTEN) from None
