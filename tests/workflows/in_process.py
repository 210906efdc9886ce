"""Measuring without a pool, for tests that are not about it. Each new process would take seconds to load PyTorch."""

from unittest.mock import patch

from flare_core.workflows.scans import batch


def measuring_here():
    """Return a context in which scans are measured in the test's own process."""
    return patch.object(batch, "spread", lambda work, items, **_: ((item, work(item)) for item in items))
