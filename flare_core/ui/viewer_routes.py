"""The addresses from which the viewer takes its code and its scans.

A scan's address is a keyed hash that only a page is told. It names nobody, and ends with the server's process.
"""

import asyncio
import hmac
import secrets
import threading
from collections.abc import AsyncIterator
from http import HTTPStatus

import SimpleITK as sitk
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from flare_core.errors import InputError
from flare_core.resources import ASSETS
from flare_core.workflows.scans.viewing import CaseScan

FOLDER = ASSETS / "viewer"
SCRIPTS = {path.name: path for path in sorted(FOLDER.glob("*.js"))}
MOST_ADDRESSES = 1000
CHUNK_BYTES = 2**21
PRIVATE = {"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin"}
BYTES = "application/octet-stream"

_secret = secrets.token_bytes(32)
_offered: dict[str, tuple[CaseScan, str]] = {}
_offering = threading.Lock()
_decoding = asyncio.Lock()  # One scan at a time: each takes all cores, and thrice its size in memory.


def offer(scan: CaseScan) -> str:
    """Return the address of a scan, which stays the same until the case is measured differently."""
    measurement = scan.whereabouts().measurement
    token = hmac.new(_secret, f"{scan.file}\n{measurement}".encode(), "sha256").hexdigest()
    with _offering:
        _offered.pop(token, None)
        _offered[token] = scan, measurement
        if len(_offered) > MOST_ADDRESSES:
            del _offered[next(iter(_offered))]
    return f"/viewer/scans/{token}"


async def _code(request: Request) -> Response:
    if path := SCRIPTS.get(request.path_params["name"]):
        return Response(path.read_bytes(), media_type="text/javascript", headers=PRIVATE)
    return Response(status_code=HTTPStatus.NOT_FOUND)


async def _scan(request: Request) -> Response:
    part, offered = request.path_params["part"], _offered.get(request.path_params["token"])
    if offered is None or part not in ("preview", "volume"):
        return PlainTextResponse("This scan is no longer on offer. Reload the page.", HTTPStatus.NOT_FOUND, PRIVATE)
    scan, measurement = offered
    try:
        if part == "preview":
            preview = await run_in_threadpool(scan.preview, measurement)
            return Response(preview.body, media_type=BYTES, headers=PRIVATE | {"Content-Encoding": "gzip"})
        async with _decoding:
            if await request.is_disconnected():  # The reader has moved on.
                return Response(status_code=HTTPStatus.NO_CONTENT, headers=PRIVATE)
            image = await run_in_threadpool(scan.volume, measurement)
    except InputError as error:
        return PlainTextResponse(str(error).encode(errors="replace"), HTTPStatus.GONE, PRIVATE)
    # Naming an encoding keeps Streamlit from compressing the volume, which takes many times as long as sending it.
    return StreamingResponse(_chunks(image), media_type=BYTES, headers=PRIVATE | {"Content-Encoding": "identity"})


async def _chunks(image: sitk.Image) -> AsyncIterator[bytes]:
    content = sitk.GetArrayViewFromImage(image).data.cast("B")
    for start in range(0, len(content), CHUNK_BYTES):
        yield bytes(content[start : start + CHUNK_BYTES])
        await asyncio.sleep(0)  # Pages are served by the same loop.


ROUTES = [Route("/viewer/code/{name}", _code), Route("/viewer/scans/{token}/{part}", _scan)]
