"""Arrays and a JSON header as one safetensors file, which can be opened without running anything in it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from flare_core.errors import InputError

Arrays = dict[str, NDArray[Any]]
HEADER, CHECKSUM = "header.json", "sha256"


@dataclass(frozen=True)
class Format:
    """A kind of file, such as "FLARE model", and the newest version of it that this release reads and writes."""

    kind: str
    version: int

    def pack(self, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
        """Return the content of a file."""
        text = json.dumps({"format": self.kind, "version": self.version, "content": header})
        parts = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        parts[HEADER] = np.frombuffer(text.encode("ascii"), np.uint8)
        return save(parts | {CHECKSUM: np.frombuffer(_checksum(parts), np.uint8)})

    def unpack(self, content: bytes, name: str) -> tuple[dict[str, Any], Arrays]:
        """Return the header and arrays of the file called `name`."""
        try:
            parts = load(content)
            intact = parts.pop(CHECKSUM).tobytes() == _checksum(parts)
            header = json.loads(parts.pop(HEADER).tobytes())
            if not intact or header["format"] != self.kind:
                raise self.damaged(name)
            newer, own = header["version"] > self.version, dict(header["content"])
        except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
            raise self.damaged(name) from None
        if newer:
            raise InputError(f"{name} was saved by a newer release of FLARE. Upgrade FLARE to open it.")
        return own, parts

    def damaged(self, name: str) -> InputError:
        """Return the error for a file that is not, or no longer, of this format."""
        return InputError(f"{name} is not a {self.kind} file, or it is damaged.")


def _checksum(parts: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(parts):
        digest.update(f"{name} {parts[name].dtype} {parts[name].shape}".encode())
        digest.update(parts[name].tobytes())
    return digest.digest()
