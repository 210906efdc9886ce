"""Records name the uploads by absolute paths, which have to follow their folder to a new place."""

import json
import os
from pathlib import Path, PureWindowsPath
from typing import Any


def relocated(record: bytes, then: str, now: Path) -> bytes:
    """Let the paths in a record that led into the folder `then` lead into `now`."""
    if PureWindowsPath(then).name.encode() not in record:
        return record
    return json.dumps(_moved(json.loads(record), then, now)).encode()


def _moved(value: Any, then: str, now: Path) -> Any:
    if isinstance(value, dict):
        return {key: _moved(each, then, now) for key, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, then, now) for each in value]
    if isinstance(value, str) and value.startswith(then):
        return str(now) + value.removeprefix(then).replace("\\", os.sep).replace("/", os.sep)
    return value
