"""A real Orthanc, and a relay in front of it that can be made to misbehave."""

import atexit
import http.client
import io
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pydicom
import pytest
import requests

from flare_core.exchange.pacs.settings import Pacs

PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
PATIENCE_S = 60


def program(name):
    """Return a program's path. Without it the test is skipped, but in CI it fails."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None or (name == "Orthanc" and not PLUGIN.exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {name}; see .ci/run.")
    return path


@dataclass(frozen=True)
class Orthanc:
    """It is filled and inspected through its own REST API, which FLARE does not use."""

    port: int
    user: str
    password: str

    @property
    def pacs(self):
        return Pacs(url=f"http://127.0.0.1:{self.port}/dicom-web", user=self.user, password=self.password)

    @property
    def environment(self):
        return {"FLARE_PACS_URL": self.pacs.url, "FLARE_PACS_USER": self.user, "FLARE_PACS_PASSWORD": self.password}

    def rest(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env, session.auth = False, (self.user, self.password)
            response = session.request(method, f"http://127.0.0.1:{self.port}{path}", timeout=PATIENCE_S, **options)
        response.raise_for_status()
        return response

    def load(self, folder):
        with tempfile.TemporaryDirectory() as scratch:
            self.rest(
                "POST", "/instances", data=Path(shutil.make_archive(f"{scratch}/all", "zip", folder)).read_bytes()
            )

    def results(self, modality):
        """Return FLARE's instances of a modality, by patient and in order."""
        query = {"Level": "Instance", "Query": {"Modality": modality, "SeriesDescription": "FLARE*"}}
        files = (
            self.rest("GET", f"/instances/{each}/file") for each in self.rest("POST", "/tools/find", json=query).json()
        )
        datasets = [pydicom.dcmread(io.BytesIO(file.content)) for file in files]
        return sorted(datasets, key=lambda one: (one.PatientID, one.InstanceNumber))


def empty_orthanc():
    """Return the session's Orthanc, with no patients."""
    orthanc = _started(program("Orthanc"))
    for patient in orthanc.rest("GET", "/patients").json():
        orthanc.rest("DELETE", f"/patients/{patient}")
    return orthanc


@cache
def _started(path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        orthanc = Orthanc(probe.getsockname()[1], "flare", secrets.token_hex())
    folder = Path(tempfile.mkdtemp(prefix="orthanc"))
    settings = {
        "StorageDirectory": str(folder),
        "Plugins": [str(PLUGIN)],
        "HttpPort": orthanc.port,
        "HttpBindAddresses": ["127.0.0.1"],  # Older releases lack this, and rely on the next line.
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "AuthenticationEnabled": True,
        "RegisteredUsers": {orthanc.user: orthanc.password},
        "SyncStorageArea": False,
        "OverwriteInstances": True,
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    process = subprocess.Popen([path, f"--logfile={folder / 'log'}", folder / "orthanc.json"], cwd=folder)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(lambda: (process.kill(), process.wait()))
    deadline = time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            orthanc.rest("GET", "/plugins/dicom-web")
            return orthanc
        time.sleep(0.05)
    raise AssertionError(f"Orthanc did not start: {(folder / 'log').read_text()}")


class Handler(BaseHTTPRequestHandler):
    """Speaks HTTP/1.0 and sends no length, so that an answer which is cut short looks whole."""

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        status, headers, body = self.server.answer(self)
        with suppress(OSError):
            self.send_response(status)
            for name, text in headers.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def web_server(answer, tls=None):
    """Serve `answer(request) -> (status, headers, body)` on loopback. The server has `url`, and `seen` requests."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.seen = answer, []
        server.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}/dicom-web"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def relayed(orthanc, request):
    """Return Orthanc's answer to a request."""
    headers = {name: request.headers[name] for name in ("Accept", "Content-Type") if name in request.headers}
    response = orthanc.rest(request.command, request.path, headers=headers, data=request.body)
    return response.status_code, {"Content-Type": response.headers["Content-Type"]}, response.content


def as_json(answers):
    return http.client.OK, {"Content-Type": "application/dicom+json"}, json.dumps(answers).encode()
