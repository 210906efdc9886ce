"""Where a PACS is, and how to sign in to it. Secrets come from the environment or the user, and stay in memory."""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from flare_core.errors import InputError

TIMEOUT_S = 30.0
MOST_TIMEOUT_S = 3600
EXAMPLE = "https://pacs.example.org/dicom-web"
ADDRESS = re.compile(r"https?://([a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~%:+-]*)?", re.A | re.I)


@dataclass(frozen=True, kw_only=True)
class Pacs:
    """A DICOMweb server.

    Attributes:
        url: The address under which `/studies` lies.
        user: With `password`, for basic authentication.
        token: For bearer authentication.
        ca_file: The certificates to trust in place of the public authorities', as PEM.
        timeout_s: How long the server may stay silent.
        allow_http: Whether another computer may be reached without encryption.
    """

    url: str
    user: str = ""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    ca_file: str = ""
    timeout_s: float = TIMEOUT_S
    allow_http: bool = False

    def __post_init__(self) -> None:
        if "@" in self.url:
            raise InputError("Leave the user name and password out of the PACS address, and give them separately.")
        if not (address := ADDRESS.fullmatch(self.url)):
            raise InputError(f"Give the DICOMweb address of the PACS, such as {EXAMPLE}.")
        is_plain = self.url.lower().startswith("http:")
        if is_plain and not self.allow_http and not is_loopback(address[1].strip("[]").lower()):
            raise InputError(
                "With http://, patient data and passwords would cross the network unencrypted. "
                "Use https://, or allow unencrypted connections if you trust the network."
            )
        if self.token and (self.user or self.password):
            raise InputError("Give the PACS a token, or a user name and password, but not both.")
        if not re.fullmatch(r"[!-~]*", self.token):
            raise InputError("The PACS token has a space or an unusual character. Copy it again, without 'Bearer'.")
        if self.password and not self.user:
            raise InputError("The PACS password needs a user name.")
        if self.ca_file and not Path(self.ca_file).is_file():
            raise InputError(f"There is no certificate file {self.ca_file}.")
        if not 0 < self.timeout_s <= MOST_TIMEOUT_S:
            raise InputError(f"The PACS time-out must be a number of seconds above 0, and at most {MOST_TIMEOUT_S}.")


def configured(name: str) -> str:
    """Return the environment's FLARE_PACS_`name`, or ""."""
    return os.environ.get(f"FLARE_PACS_{name}", "")


def choose_pacs(
    url: str = "",
    *,
    user: str = "",
    password: str = "",
    token: str = "",
    ca_file: str = "",
    timeout_s: float | None = None,
    allow_http: bool = False,
) -> Pacs:
    """Fill in from the environment what is not given. If that names a PACS, its settings go to no other."""
    home, url = (address.strip().rstrip("/") for address in (configured("URL"), url))
    if not home or url in ("", home):
        if not (password or token) and (not user or configured("USER") in ("", user)):
            token = "" if user else configured("TOKEN")
            user, password = user or configured("USER"), configured("PASSWORD")
        ca_file = ca_file or configured("CA_FILE")
        allow_http = allow_http or configured("ALLOW_HTTP") == "1"
    if timeout_s is None:
        try:
            timeout_s = float(configured("TIMEOUT") or TIMEOUT_S)
        except ValueError:
            timeout_s = math.nan
    return Pacs(
        url=url or home,
        user=user,
        password=password,
        token=token.strip(),
        ca_file=ca_file,
        timeout_s=timeout_s,
        allow_http=allow_http,
    )


def is_loopback(host: str | None) -> bool:
    """Tell whether a name or an address can only mean this computer."""
    with suppress(ValueError):
        return ip_address((host or "").removeprefix("::ffff:")).is_loopback
    return host == "localhost"
