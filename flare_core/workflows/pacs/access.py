"""Which PACS a user of the pages may reach."""

from flare_core.errors import InputError
from flare_core.exchange.pacs.settings import Pacs, choose_pacs, configured
from flare_core.workflows.roots import shared_server

NOT_SET_UP = "No PACS is set up on this server. Its administrator can name one in FLARE_PACS_URL."


def permitted_pacs(
    url: str = "", *, user: str = "", password: str = "", token: str = "", ca_file: str = "", allow_http: bool = False
) -> Pacs:
    """Return the PACS that a user asked for. A shared server takes only their sign-in, and reaches only its own."""
    if shared_server():
        if not configured("URL"):
            raise InputError(NOT_SET_UP)
        url, ca_file, allow_http = "", "", False
    return choose_pacs(url, user=user, password=password, token=token, ca_file=ca_file, allow_http=allow_http)
