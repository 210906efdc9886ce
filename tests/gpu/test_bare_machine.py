"""The GPU tests and benchmark load with none of FLARE's requirements but the usual ones of a PyTorch machine."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
USUAL = {"filelock", "huggingface-hub", "numpy", "pandas", "pillow", "pyarrow", "safetensors", "scikit-learn", "scipy"}
USUAL |= {"threadpoolctl", "timm", "torch", "torchvision", "jinja2", "rich", "typer"}

HIDING = """
import sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, *others):
        return None if name in sys.argv[1].split() else super().find_spec(name, *others)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""


def unusual_modules():
    required = set(re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text().lower(), re.MULTILINE)) - USUAL
    owners = packages_distributions()
    return [name for name in owners if required & {each.lower().replace("_", "-") for each in owners[name]}]


def test_they_load_without_the_other_requirements():
    load = """
import pytest
assert pytest.main(["--collect-only", "-q", "-p", "no:cacheprovider", "tests/gpu"]) == 0
import benchmarks.gpu, benchmarks.speed, pydicom
assert pydicom.__spec__.origin is None
"""
    command = [sys.executable, "-c", HIDING + load, " ".join(unusual_modules())]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
