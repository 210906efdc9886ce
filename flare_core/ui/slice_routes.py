"""The addresses of slices' pictures, which a list fetches only as it scrolls. They name nobody."""

import hmac
import re
import secrets
from http import HTTPStatus
from pathlib import Path

from PIL import Image
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from flare_core.ui.viewer_routes import PRIVATE
from flare_core.workflows.images.store import SliceStore, png

THUMBNAIL_PX = 160

_secret = secrets.token_bytes(32)
_offered: dict[str, Path] = {}


def address(store: SliceStore, size: str) -> str:
    """Return the start of the address of a site's pictures, "small" or "whole". A picture's name completes it."""
    token = hmac.new(_secret, bytes(store.pictures), "sha256").hexdigest()[:32]
    _offered[token] = store.pictures
    return f"/viewer/slices/{token}/{size}/"


def _picture(request: Request) -> Response:
    folder, name = _offered.get(request.path_params["token"]), request.path_params["name"]
    if folder is None or not re.fullmatch(r"[0-9a-f]+\.png", name) or not (folder / name).is_file():
        return Response(status_code=HTTPStatus.NOT_FOUND)
    with Image.open(folder / name) as image:
        if request.path_params["size"] == "small":
            image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
        return Response(png(image), media_type="image/png", headers=PRIVATE)


ROUTES = [Route("/viewer/slices/{token}/{size}/{name}", _picture)]
