import os

import pytest

from benchmarks.bare import do_without_readers

do_without_readers()


@pytest.fixture
def gpu():
    """The device to compare with the CPU: CUDA, or another that `FLARE_TEST_GPU` names."""
    import torch

    if "FLARE_TEST_GPU" not in os.environ and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return os.environ.get("FLARE_TEST_GPU", "cuda")
