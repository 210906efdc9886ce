"""Let the GPU checks load where PyTorch is installed and FLARE's readers of files are not. They read no such file."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from unittest.mock import MagicMock

UNUSED = ("SimpleITK", "imagecodecs", "nibabel", "nrrd", "platformdirs", "pydantic", "pydicom", "python_calamine")


class Placeholders(MetaPathFinder, Loader):
    """Answers the imports of those `UNUSED` packages that are missing."""

    def __init__(self) -> None:
        self.missing = {name for name in UNUSED if find_spec(name) is None}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self.missing else None

    def exec_module(self, module: ModuleType) -> None:
        module.__getattr__ = MagicMock().__getattr__


def do_without_readers() -> None:
    """Call this before importing FLARE. Where everything is installed, it changes nothing."""
    if (placeholders := Placeholders()).missing:
        import timm  # noqa: F401 - It and PyTorch look for some of these packages, and must not find a placeholder.

        sys.meta_path.append(placeholders)
