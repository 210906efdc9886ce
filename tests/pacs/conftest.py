import os

import pytest

from tests.pacs.servers import empty_orthanc
from tests.workflows.in_process import measuring_here


@pytest.fixture(autouse=True)
def no_configured_pacs(monkeypatch):
    """Keep every test away from the developer's own PACS."""
    for name in [name for name in os.environ if name.startswith("FLARE_PACS_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module", autouse=True)
def no_pool():
    with measuring_here():
        yield


@pytest.fixture
def orthanc():
    return empty_orthanc()
