"""Adding, listing and removing a project's sites."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import count, repeat

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort
from flare_core.errors import InputError, listing
from flare_core.tables import merge
from flare_core.workspace import classes
from flare_core.workspace.database import now
from flare_core.workspace.matrices import Matrix

SAME_MEASUREMENT = 1e-6  # as a share of the value


class Meaning(StrEnum):
    """What a site's labels measure."""

    CLINICAL_STATUS = "clinical status"
    CT_GRADE = "CT grade"
    OTHER = "other"
    NOT_STATED = "not stated"


@dataclass(frozen=True, kw_only=True)
class Site:
    """A summary of a site.

    Attributes:
        origin: The name of the file that it came from.
        notes: What the reader of that file had to say.
        counts: Visible labels by class, for each of the project's classes.
        hidden: How many cases look unlabelled because their label is hidden.
    """

    name: str
    origin: str
    added_at: datetime
    meaning: Meaning
    notes: tuple[str, ...]
    cases: int
    counts: Mapping[str, int]
    hidden: int

    @property
    def labelled(self) -> int:
        """How many cases have a visible label."""
        return sum(self.counts.values())


@dataclass(frozen=True)
class Removal:
    """What goes with a site that importing its table again would not bring back."""

    label_changes: int
    runs: int


def find(db: sqlite3.Connection, name: str) -> int:
    """Return the id of a site."""
    row = db.execute("SELECT id FROM sites WHERE name = ?", (name,)).fetchone()
    if row is None:
        raise InputError(f"The project has no site '{name}'.")
    return row["id"]


def add(db: sqlite3.Connection, cohort: Cohort, origin: str, meanings: Mapping[str, Meaning], who: str) -> None:
    """Store every site of a cohort, and its labels as the first entries of their history."""
    if not len(cohort):
        raise InputError(f"'{origin}' has no cases.")
    if taken := [name for (name,) in db.execute("SELECT name FROM sites") if name in cohort.site_names]:
        raise InputError(f"The project already has the site {listing(taken)}. Rename the new one, or remove the old.")
    labels = classes.admit(db, cohort)
    time, notes = now(), json.dumps(cohort.notes)
    for name in cohort.site_names:
        rows = cohort.at(name)
        site = cohort.take(rows)
        if len(set(site.case_ids)) < len(site):
            raise InputError(f"Two cases of the site '{name}' have the same id. Give each case its own.")
        matrix = Matrix.of(site)
        meaning = meanings.get(name, Meaning.NOT_STATED)
        site_id = db.execute(
            "INSERT INTO sites (name, origin, added_at, meaning, notes, unnamed, digest) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (name, origin, time, Meaning(meaning), notes, name in cohort.unnamed_sites, matrix.digest),
        ).lastrowid
        db.execute("INSERT INTO matrices VALUES (?, ?, ?)", (site_id, matrix.headings, matrix.features))
        db.executemany(
            "INSERT INTO cases (site, position, case_id, imported) VALUES (?, ?, ?, ?)",
            zip(repeat(site_id), count(), site.case_ids, labels[rows]),
        )
        db.execute(
            "INSERT INTO history (site, case_id, time, who, new, origin, with_site) SELECT site, case_id, ?, ?, "
            "imported, 'imported', 1 FROM cases WHERE site = ? AND imported IS NOT NULL ORDER BY position",
            (time, who, site_id),
        )


def renew(db: sqlite3.Connection, site: Cohort) -> None:
    """Give a site's cases new features, and append its new cases, unlabelled. No case or label is lost.

    A segmentation that was marked as wrong stays so, unless the case now measures differently.
    """
    site_id = find(db, site.site_names[0])
    old = Matrix.load(db, site_id).cohort()
    kept = old.take(~pd.Index(old.case_ids).isin(site.case_ids))
    joined = merge([site, kept]) if len(kept) else site
    order = pd.unique(np.concatenate([old.case_ids, site.case_ids]))
    Matrix.of(joined.take(pd.Index(joined.case_ids).get_indexer(order))).replace_stored(db, site_id)
    db.execute("UPDATE sites SET notes = ? WHERE id = ?", (json.dumps(site.notes), site_id))
    if marked := db.execute("SELECT case_id FROM cases WHERE site = ? AND wrong_masks", (site_id,)).fetchall():
        before, after = (pd.DataFrame(each.features, each.case_ids, each.feature_names) for each in (old, joined))
        db.executemany(
            "UPDATE cases SET wrong_masks = 0 WHERE site = ? AND case_id = ?",
            [(site_id, case) for (case,) in marked if _differ(before.loc[case], after.loc[case])],
        )
    db.executemany(
        "INSERT INTO cases (site, position, case_id) VALUES (?, ?, ?)",
        zip(repeat(site_id), count(len(old)), order[len(old) :]),
    )


def summaries(db: sqlite3.Connection) -> list[Site]:
    """Return the sites in alphabetical order, without touching their features."""
    names = classes.read(db).names
    return [_summary(db, site, names) for site in db.execute("SELECT * FROM sites ORDER BY name")]


def removal(db: sqlite3.Connection, site_id: int) -> Removal:
    """Count what removing a site would destroy."""
    return Removal(
        db.execute("SELECT count(*) FROM history WHERE site = ? AND NOT with_site", (site_id,)).fetchone()[0],
        db.execute("SELECT count(*) FROM run_sites WHERE site = ?", (site_id,)).fetchone()[0],
    )


def remove(db: sqlite3.Connection, site_id: int) -> None:
    """Delete a site, and every run that was made while it was in the project."""
    remove_runs(db, site_id)
    db.execute("DELETE FROM sites WHERE id = ?", (site_id,))
    classes.reset_if_open(db)


def remove_runs(db: sqlite3.Connection, site_id: int) -> None:
    """Delete every run that was made while a site was in the project."""
    db.execute("DELETE FROM runs WHERE id IN (SELECT run FROM run_sites WHERE site = ?)", (site_id,))


def stated_meanings(db: sqlite3.Connection) -> dict[str, str]:
    """Return what the labels mean at each site where the user has said so."""
    return dict(db.execute("SELECT name, meaning FROM sites WHERE meaning != ?", (Meaning.NOT_STATED,)))


def _differ(before: pd.Series, after: pd.Series) -> bool:
    return bool(((before - after).abs() > SAME_MEASUREMENT * before.abs()).any())


def _summary(db: sqlite3.Connection, site: sqlite3.Row, class_names: tuple[str, ...]) -> Site:
    groups = db.execute(
        "SELECT label, count(*) AS cases, count(hidden_label) AS hidden FROM cases WHERE site = ? GROUP BY label",
        (site["id"],),
    ).fetchall()
    cases_by_label = {group["label"]: group["cases"] for group in groups}
    return Site(
        name=site["name"],
        origin=site["origin"],
        added_at=datetime.fromisoformat(site["added_at"]),
        meaning=Meaning(site["meaning"]),
        notes=tuple(json.loads(site["notes"])),
        cases=sum(cases_by_label.values()),
        counts={name: cases_by_label.get(name, 0) for name in class_names},
        hidden=sum(group["hidden"] for group in groups),
    )
