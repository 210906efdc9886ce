"""FLARE: adapt a severity model from partner hospitals to your own. Each name is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flare_core.cohort import Cohort
    from flare_core.errors import InputError
    from flare_core.evaluation.assessment import assess
    from flare_core.evaluation.suggestion import suggest
    from flare_core.exchange.package import pack
    from flare_core.methods.model import Model
    from flare_core.methods.registry import METHODS, adapt, load_model
    from flare_core.tables import read_table, read_tables
    from flare_core.workflows.comparing.folder import compare
    from flare_core.workflows.images.heat import heat_maps
    from flare_core.workflows.images.reading import read_images
    from flare_core.workflows.scans.measuring import measure

__version__ = "0.1.0"
__all__ = [
    "METHODS",
    "Cohort",
    "InputError",
    "Model",
    "adapt",
    "assess",
    "compare",
    "heat_maps",
    "load_model",
    "measure",
    "pack",
    "read_images",
    "read_table",
    "read_tables",
    "suggest",
]

_MODULES = {
    "METHODS": "methods.registry",
    "Cohort": "cohort",
    "InputError": "errors",
    "Model": "methods.model",
    "adapt": "methods.registry",
    "assess": "evaluation.assessment",
    "compare": "workflows.comparing.folder",
    "heat_maps": "workflows.images.heat",
    "load_model": "methods.registry",
    "measure": "workflows.scans.measuring",
    "pack": "exchange.package",
    "read_images": "workflows.images.reading",
    "read_table": "tables",
    "read_tables": "tables",
    "suggest": "evaluation.suggestion",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
