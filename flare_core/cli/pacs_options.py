"""The options by which every `flare pacs` command finds the PACS. None of them takes a secret."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from typer import Option, prompt

from flare_core.cli.options import sharing_options
from flare_core.errors import InputError
from flare_core.exchange.pacs.settings import Pacs, choose_pacs, configured

Reach = Callable[[], Pacs]


def _reach(
    *,
    url: Annotated[str, Option(metavar="ADDRESS", help="The DICOMweb address, or else FLARE_PACS_URL.")] = "",
    user: Annotated[str, Option(metavar="NAME", help="Or else FLARE_PACS_USER. A missing password is asked for.")] = "",
    ca_file: Annotated[str, Option(metavar="PEM", help="The certificates to trust, or else FLARE_PACS_CA_FILE.")] = "",
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="How long it may stay silent; 30 by default.")
    ] = None,
    allow_http: Annotated[bool, Option("--allow-http", help="Reach another computer without encryption.")] = False,
) -> Pacs:
    if not (url or configured("URL")):
        raise InputError("Give the DICOMweb address of the PACS with --url, or in FLARE_PACS_URL.")
    pacs = choose_pacs(url, user=user, ca_file=ca_file, timeout_s=timeout, allow_http=allow_http)
    if pacs.user and not pacs.password and sys.stdin.isatty():
        return replace(pacs, password=prompt(f"Password of {pacs.user}", hide_input=True, err=True))
    return pacs


reaching_pacs = sharing_options(_reach)
