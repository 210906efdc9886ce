"""The site package: cases without ids, as one file that is checked in full before any of it is believed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from flare_core import __version__
from flare_core.cohort import UNLABELLED, Cohort, Ints
from flare_core.errors import InputError
from flare_core.packing import Arrays, Format
from flare_core.tables import limits
from flare_core.tables.classes import MAX_CLASSES, class_key
from flare_core.tables.files import PACKAGE_SUFFIX, Source, opened, path_of
from flare_core.tables.names import fold, tidy

PACKAGE_FILE = Format("FLARE site package", version=1)
MAX_PACKAGE_BYTES = 1_100_000_000  # the largest table, at 8 bytes a cell
MAX_SITES, MAX_DETAILS, LONGEST_TEXT = 1_000, 50, 1_000
NOT_STATED = "not stated"

Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT, pattern=r"^\P{Cc}*$")]
Name = Annotated[str, StringConstraints(max_length=LONGEST_TEXT, pattern=r"^\P{Cc}*[^\s\p{Cc}]\P{Cc}*$")]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Site(_Part):
    name: Name | None
    meaning: Literal["clinical status", "CT grade", "other", "not stated"]


class _Column(_Part):
    name: Name
    view: Name
    set_aside: Name | None


class _Header(_Part):
    release: Name
    sites: list[_Site] = Field(min_length=1, max_length=MAX_SITES)
    classes: list[Name] = Field(max_length=MAX_CLASSES)
    positive: Name | None
    columns: list[_Column] = Field(min_length=1, max_length=limits.MAX_COLUMNS)
    details: dict[Name, list[Text]] = Field(max_length=MAX_DETAILS)


@dataclass(frozen=True, eq=False)
class Package:
    """The cases of one or more sites, with what the labels mean at each."""

    cohort: Cohort
    meanings: Mapping[str, str]
    release: str = __version__

    def to_bytes(self) -> bytes:
        """Return the content of a file. It has no place for ids or notes, nor for the name of an unnamed site."""
        cases = self.cohort
        details = {name: pd.factorize(texts) for name, texts in cases.details.items()}
        site_of_case, sites = pd.factorize(cases.sites)
        header = {
            "release": self.release,
            "sites": [
                {"name": None if site in cases.unnamed_sites else site, "meaning": self.meanings.get(site, NOT_STATED)}
                for site in sites
            ],
            "classes": cases.classes,
            "positive": cases.positive,
            "columns": [
                {"name": name, "view": view, "set_aside": cases.set_aside.get(name)}
                for name, view in zip(cases.feature_names, cases.views, strict=True)
            ],
            "details": {name: values.tolist() for name, (_, values) in details.items()},
        }
        codes = {"sites": site_of_case, "patients": pd.factorize(cases.patients)[0], "labels": cases.labels}
        codes |= {f"detail {name}": of_case for name, (of_case, _) in details.items()}
        arrays = {name: array.astype(np.int32) for name, array in codes.items()}
        return PACKAGE_FILE.pack(header, {"features": cases.features.astype(np.float64, copy=False), **arrays})

    @classmethod
    def read(cls, source: Source) -> Self:
        """Open a path, or an upload as (file name, bytes). A site without a name is called after the file."""
        file = path_of(source)
        with opened(source) as stream:
            if stream.seek(0, 2) > MAX_PACKAGE_BYTES:
                raise InputError(f"{file.name} is larger than {MAX_PACKAGE_BYTES / 1e9} GB, which no site package is.")
            stream.seek(0)
            fields, arrays = PACKAGE_FILE.unpack(stream.read(), file.name)
        try:
            header = _Header.model_validate(fields)
            cohort = _cohort(header, arrays, file)
        except InputError:
            raise
        except (KeyError, ValueError):
            raise PACKAGE_FILE.damaged(file.name) from None
        meanings = dict(zip(_site_names(header, file), (site.meaning for site in header.sites), strict=True))
        return cls(cohort, meanings, header.release)


def is_package(source: Source) -> bool:
    """Whether a file's name says that it is a site package."""
    return path_of(source).suffix.lower() == PACKAGE_SUFFIX


def _cohort(header: _Header, arrays: Arrays, file: Path) -> Cohort:
    features = arrays["features"]
    cases, _ = features.shape
    limits.check_shape(file.name, *features.shape)
    sites, names = _site_names(header, file), tuple(column.name for column in header.columns)
    distinct = (list(map(fold, sites)), names, ["", *map(class_key, header.classes)])
    if features.dtype != np.float64 or np.isinf(features).any() or any(len(set(one)) < len(one) for one in distinct):
        raise ValueError("Features must be finite, and names distinct.")

    def codes(name: str, stop: int, start: int = 0) -> Ints:
        found = arrays[name]
        if found.dtype != np.int32 or found.shape != (cases,) or not start <= found.min() <= found.max() < stop:
            raise ValueError("Each case needs a code within range.")
        return found.astype(np.int64)

    site_of_case = codes("sites", len(sites))
    if len(np.unique(site_of_case)) < len(sites) or header.positive not in (*header.classes, None):
        raise ValueError("Each site needs a case, and the positive class must be a class.")
    # The same patient id at two sites would count as one patient, so each package numbers in a series of its own.
    series = hashlib.sha256(features.tobytes()).hexdigest()[:8]
    case_ids = np.array([f"shared-{series}-{number}" for number in range(1, cases + 1)], dtype=object)
    _, first_case, patient_of_case = np.unique(codes("patients", cases), return_index=True, return_inverse=True)
    return Cohort(
        case_ids=case_ids,
        sites=np.array(sites, dtype=object)[site_of_case],
        patients=case_ids[first_case[patient_of_case]],
        labels=codes("labels", len(header.classes), UNLABELLED),
        classes=tuple(header.classes),
        positive=header.positive,
        features=features,
        feature_names=names,
        views=tuple(column.view for column in header.columns),
        set_aside={column.name: column.set_aside for column in header.columns if column.set_aside},
        details={
            name: np.array(values, dtype=object)[codes(f"detail {name}", len(values))]
            for name, values in header.details.items()
        },
        unnamed_sites=frozenset(name for name, site in zip(sites, header.sites, strict=True) if not site.name),
    )


def _site_names(header: _Header, file: Path) -> list[str]:
    stem, several = tidy(file.stem), len(header.sites) > 1
    return [site.name or stem + f" {number}" * several for number, site in enumerate(header.sites, start=1)]
