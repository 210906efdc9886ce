"""A site's features as they are stored: written once, and known by their hash."""

import hashlib
import io
import json
import sqlite3
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from flare_core.cohort import UNLABELLED, Cohort


@dataclass(frozen=True)
class Matrix:
    """Everything about a site's cases except their labels.

    Attributes:
        headings: JSON that names the site, the rows and the columns.
        features: The values, as a .npy file.
    """

    headings: str
    features: bytes

    @classmethod
    def of(cls, site: Cohort) -> Self:
        """Encode a cohort of one site."""
        headings = {
            "site": site.site_names[0],
            "case_ids": site.case_ids.tolist(),
            "patients": site.patients.tolist(),
            "feature_names": site.feature_names,
            "views": site.views,
            "set_aside": dict(site.set_aside),
            "details": {name: texts.tolist() for name, texts in site.details.items() if any(texts)},
        }
        file = io.BytesIO()
        np.save(file, np.ascontiguousarray(site.features), allow_pickle=False)
        return cls(json.dumps(headings, sort_keys=True), file.getvalue())

    @classmethod
    def load(cls, db: sqlite3.Connection, site_id: int) -> Self:
        """Read a site's matrix."""
        return cls(*db.execute("SELECT headings, features FROM matrices WHERE site = ?", (site_id,)).fetchone())

    def replace_stored(self, db: sqlite3.Connection, site_id: int) -> None:
        """Make this the matrix of an existing site."""
        db.execute("UPDATE sites SET digest = ? WHERE id = ?", (self.digest, site_id))
        db.execute("REPLACE INTO matrices VALUES (?, ?, ?)", (site_id, self.headings, self.features))

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the content."""
        digest = hashlib.sha256(self.headings.encode())
        digest.update(self.features)
        return digest.hexdigest()

    def cohort(self) -> Cohort:
        """Decode the site, without labels."""
        headings = json.loads(self.headings)
        cases = len(headings["case_ids"])
        return Cohort(
            case_ids=np.array(headings["case_ids"], dtype=object),
            sites=np.array([headings["site"]] * cases, dtype=object),
            patients=np.array(headings["patients"], dtype=object),
            labels=np.full(cases, UNLABELLED),
            classes=(),
            positive=None,
            features=np.load(io.BytesIO(self.features), allow_pickle=False),
            feature_names=tuple(headings["feature_names"]),
            views=tuple(headings["views"]),
            set_aside=headings["set_aside"],
            details={name: np.array(texts, dtype=object) for name, texts in headings["details"].items()},
        )
