"""Loaded by each test server and its workers. It notes each host that they call, and lets no call leave."""

import os
import sys
from pathlib import Path


def note(host):
    with Path(os.environ["HOSTS_CALLED"]).open("a") as file:
        print(host, file=file)
    if host not in ("127.0.0.1", "localhost", "0.0.0.0"):
        raise OSError("Tests stay on this computer.")


def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        note(arguments[0])
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        note(arguments[1][0])


sys.addaudithook(watch)
