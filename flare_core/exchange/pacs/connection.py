"""A connection that reaches the one address it was given, logs nothing, and words its own failures."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom.datadict import tag_for_keyword
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from urllib3 import Retry
from urllib3.exceptions import ReadTimeoutError

from flare_core.ct.dicom.parsing import quiet
from flare_core.errors import Cancelled, InputError
from flare_core.exchange.pacs.settings import Pacs

Answer = dict[str, Any]
"""One match of a search, as DICOM JSON."""

UID = re.compile(r"(?=.{1,128}$)\d+(\.\d+)*", re.ASCII)  # Old scanners write leading zeros, and exceed 64 characters.
AT_ONCE = 1000
BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
NOT_DICOMWEB = "The server's answer is not DICOMweb. Check the address, which often ends in /dicom-web or /rs."


class Unavailable(InputError):
    """The PACS would fail the next request too."""


class Declined(InputError):
    """The PACS failed one request, and may still serve the next."""


class NotFound(Declined):
    """The PACS has nothing at the address of a request."""


class _Adapter(HTTPAdapter):
    def request_url(self, request: requests.PreparedRequest, proxies: Any) -> str:
        """Write the wildcard as it is, which is as valid: Debian's Orthanc 1.10 decodes nothing in a query."""
        return super().request_url(request, proxies).replace("%2A", "*")


@contextmanager
def connect(pacs: Pacs) -> Iterator[DICOMwebClient]:
    """Open a client. Use it under `asking`."""
    for library in ("dicomweb_client", "urllib3"):  # Both log addresses, and a search's address names patients.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    with requests.Session() as session:
        session.trust_env = False  # no proxy, and no password from .netrc
        session.verify = pacs.ca_file or True
        retry = Retry(
            3, connect=0, read=False, other=0, status_forcelist=BUSY, backoff_factor=0.5, raise_on_status=False
        )
        for scheme in ("http://", "https://"):
            session.mount(scheme, _Adapter(max_retries=retry.new(respect_retry_after_header=False)))
        if pacs.token:
            session.headers["Authorization"] = f"Bearer {pacs.token}"
        elif pacs.user:
            session.auth = HTTPBasicAuth(pacs.user.encode(), pacs.password.encode())
        with asking():
            address = urlsplit(pacs.url)
            client = DICOMwebClient(
                address.geturl(), session, callback=_check_status, permissive_uid=True, timeout=pacs.timeout_s
            )
        client.host = address.netloc  # Its own Host header lacks the port.
        client.set_http_retry_params(retry=False)  # It would repeat an upload without its body.
        yield client


@contextmanager
def asking() -> Iterator[None]:
    """Turn a failure into an InputError. The libraries' own messages quote addresses, and so patients."""
    try:
        with quiet():
            yield
    except (InputError, Cancelled, MemoryError):
        raise
    except requests.exceptions.SSLError:
        raise Unavailable(
            "No trusted connection to the PACS could be made. Check that the address has the name on its certificate, "
            "and give the CA file if the hospital signs its own."
        ) from None
    except (requests.Timeout, requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
        if isinstance(error, requests.Timeout) or any(isinstance(cause, ReadTimeoutError) for cause in error.args):
            raise Unavailable("The PACS did not answer in time. Try again, or allow it more time.") from None
        raise Unavailable("The PACS cannot be reached, or broke off. Check its address and the network.") from None
    except Exception:
        raise Declined(NOT_DICOMWEB) from None


def matches(
    search: Callable[..., list[Answer]], key: str, *, offset: int = 0, most: int | None = None
) -> dict[str, Answer]:
    """Return a search's matches by their UID `key`, perhaps beyond `most`. Servers cut answers short unasked."""
    found: dict[str, Answer] = {}
    while most is None or len(found) < most:
        before = len(found)
        with asking():
            # Asked for a modality, Orthanc 1.10 counts the limit from the first match, not from the offset.
            answers = search(offset=offset, limit=offset + (AT_ONCE if most is None else most - before))
            found |= {value(answer, key): answer for answer in answers}
        if "" in found:
            raise Declined(NOT_DICOMWEB)
        if len(found) == before:
            break
        offset += len(answers)
    return found


def value(answer: Answer, keyword: str) -> str:
    """Return an attribute as text; "" if it is absent or malformed."""
    try:
        first = answer[f"{tag_for_keyword(keyword):08X}"]["Value"][0]
        return str(next(iter(first.values())) if isinstance(first, dict) else first or "").strip()
    except (LookupError, TypeError, StopIteration):
        return ""


def count(answer: Answer, keyword: str) -> int:
    """Return an attribute that is a whole number; 0 if it is absent."""
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text := value(answer, keyword)) else 0


def checked(uid: str) -> str:
    """Return a UID that is safe as part of an address."""
    if not UID.fullmatch(uid):
        raise Declined("One of its UIDs is not made of digits and dots.")
    return uid


def _check_status(response: requests.Response, **_: object) -> None:
    """Runs before `requests` would follow a redirect."""
    status = response.status_code
    if status < HTTPStatus.MULTIPLE_CHOICES:
        return
    response.close()
    if status < HTTPStatus.BAD_REQUEST:
        raise Unavailable("The PACS redirects to another address, which FLARE never follows. Give the final address.")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise Unavailable(f"The PACS refused the sign-in (HTTP {status}). Check the user name and password, or token.")
    if status in BUSY:
        raise Unavailable(f"The PACS is busy (HTTP {status}). Try again later.")
    if status == HTTPStatus.NOT_FOUND:
        raise NotFound("The PACS has nothing there (HTTP 404). Check its address, which often ends in /dicom-web.")
    raise Declined(f"The PACS declined the request (HTTP {status}).")
