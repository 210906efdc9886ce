"""Ids that stand for a study and a patient without giving either away."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from flare_core.ct.inventory import Study
from flare_core.files import write_file
from flare_core.workspace import Workspace
from flare_core.workspace.project import KEY_FILE

DIGITS = 12


def case_id(study: Study) -> str:
    """Return the same id on any computer. To trace it, one must already have the study's UID and its patient's id."""
    return "ct-" + hashlib.sha256(f"{study.key}\n{study.patient_key}".encode()).hexdigest()[:DIGITS]


def patient_pseudonyms(studies: Iterable[Study], key_file: Path | None = None) -> list[str]:
    """Return an id for each study's patient. Hospital numbers are easy to guess, so the hash takes a local secret."""
    path = key_file or Workspace().folder / KEY_FILE
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_file(path, secrets.token_bytes(32))
        secret = path.read_bytes()
    return ["p-" + hmac.new(secret, study.patient_key.encode(), "sha256").hexdigest()[:DIGITS] for study in studies]
