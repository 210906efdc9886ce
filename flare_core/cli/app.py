"""`flare app`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def app(
    port: Annotated[int | None, Option(help="By default, the first free one from 8501.")] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    address: Annotated[
        str | None, Option(metavar="IP", help="Where to listen, such as 0.0.0.0. Beyond loopback, people must sign in.")
    ] = None,
    host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Its name in others' browsers, as behind a proxy. Repeatable.")
    ] = None,
    root: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A folder that a shared server may read. Repeatable.")
    ] = None,
    oidc: Annotated[
        Path | None, Option(metavar="TOML", help="The identity provider and who may enter, in place of a token.")
    ] = None,
) -> None:
    """Start the app, for this computer or for a department."""
    from flare_core.workflows.serving import serve_app

    serve_app(port, browser, address=address, hosts=host or (), roots=root or (), oidc=oidc)
