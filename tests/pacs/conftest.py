import os

import pytest

from tests.pacs.servers import empty_orthanc


@pytest.fixture(autouse=True)
def no_configured_pacs(monkeypatch):
    """Keep every test away from the developer's own PACS."""
    for name in [name for name in os.environ if name.startswith("FLARE_PACS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def orthanc():
    return empty_orthanc()
