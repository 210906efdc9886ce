"""Finding a pretrained encoder's two files: in a folder, in the model hub's cache, or on the hub."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from flare_core.errors import InputError

DEFAULT_ENCODER = "efficientnet_b3.ra2_in1k"
OFFERED_ENCODERS = {
    DEFAULT_ENCODER: "EfficientNet-B3",
    "vit_small_patch14_dinov2.lvd142m": "DINOv2 small",
    "resnet18.a1_in1k": "ResNet-18",
}
ENCODERS_VARIABLE = "FLARE_ENCODERS"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
FEATURES_VERSION = "flare-slices-1"  # to be raised with any change to how a file becomes features


@dataclass(frozen=True)
class Weights:
    """An encoder in timm's format.

    Attributes:
        config: The content of its config.json.
        feature_set: Tells its features from any other's: their version, its name and a hash of its weights.
    """

    file: Path
    config: dict[str, Any] = field(compare=False)
    feature_set: str

    @classmethod
    def find(cls, encoder: str) -> Self:
        """Take a folder, or a name, which is looked for under `FLARE_ENCODERS` before the hub is asked."""
        kept = Path(os.environ.get(ENCODERS_VARIABLE, ""), encoder)
        folder = next((each for each in (kept, Path(encoder)) if each.is_dir()), None) or _from_hub(encoder)
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            name = f"{config['architecture']}.{config['pretrained_cfg'].get('tag', '')}".rstrip(".")
            with (folder / WEIGHTS).open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()[:8]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{folder} is no encoder. It needs the {CONFIG} and {WEIGHTS} of a timm model.") from None
        return cls(folder / WEIGHTS, config, f"{FEATURES_VERSION} {name} {digest}")


def encoder_of(feature_set: str) -> str | None:
    """Return the name of the encoder that made some features; None if they are not of slices."""
    words = feature_set.split()
    return words[1] if len(words) == 3 and words[0].startswith("flare-slices-") else None


def _from_hub(name: str) -> Path:
    """Ask the hub only for what is not in its cache. The request holds the encoder's name and nothing of any case."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository = name if "/" in name else f"timm/{name}"
    try:
        cached = {file: try_to_load_from_cache(repository, file) for file in (CONFIG, WEIGHTS)}
        paths = [path if isinstance(path, str) else hf_hub_download(repository, file) for file, path in cached.items()]
    except Exception:  # The hub's client, and the HTTP library below it, raise a dozen kinds.
        raise InputError(
            f"The encoder '{name}' is not a folder on this computer, and could not be fetched from the model hub. "
            f"Check its name. Without the internet, copy its {CONFIG} and {WEIGHTS} into a folder, and name that."
        ) from None
    return Path(paths[-1]).parent
