"""A project's data at one moment, cached in the process so that a page can ask on every rerun."""

import hashlib
import json
import sqlite3
import threading
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Ints, Mask
from flare_core.errors import InputError
from flare_core.tables import merge
from flare_core.tables.details import Detail, wrongly_segmented
from flare_core.workspace import classes, marks, readings
from flare_core.workspace.database import Database
from flare_core.workspace.matrices import Matrix

CACHED_PROJECTS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """What a run is computed from. Its arrays are shared between callers, and so are read-only.

    Attributes:
        cohort: All sites merged, with only the labels that a model may learn from.
        labels: (cases,) every visible label: also those of the spot check and its patients.
        imported_labels: (cases,) the visible imported ones, even where a reader's counts instead.
        by_reader: (cases,) where the readers' label counts, or their tie leaves the case without one.
        spot_check: (cases,) drawn at random from those without a label.
        spot_check_labels: (cases,) theirs, from each reader's first: a later one may follow the model.
        held_out: (cases,) those and their patients' other scans.
        drawn: (cases,) the spot check, and the labelled cases that it passed over: a random sample of the site.
        added_since_draw: How many of my site's cases joined too late to be part of that sample.
        hidden_labels: (cases,) the class index of each case whose label is hidden, and `UNLABELLED` elsewhere.
            No case has both a visible and a hidden label, so these are never labels that a model learnt from.
        fingerprint: A hash of the features, all labels and which are held out, the wrong segmentations, the classes
            and my site.
        site_digests: The hash of each site's features.
        revision: Changes with every edit, even one that is later undone.
    """

    cohort: Cohort
    labels: Ints
    imported_labels: Ints
    by_reader: Mask
    spot_check: Mask
    spot_check_labels: Ints
    held_out: Mask
    drawn: Mask
    added_since_draw: int
    hidden_labels: Ints
    my_site: str | None
    fingerprint: str
    site_digests: tuple[str, ...]
    revision: bytes

    @property
    def visible(self) -> Cohort:
        """The cohort with every visible label, to show or export. No model may learn from it."""
        return replace(self.cohort, labels=self.labels)


_latest: dict[Database, tuple[Cohort, Snapshot]] = {}
_latest_lock = threading.Lock()


def take(database: Database) -> Snapshot:
    """Return the project's present data, reading only what has changed since this process last asked."""
    with _latest_lock, database.read() as db:
        revision = db.execute("SELECT revision FROM project").fetchone()[0]
        cases, snapshot = _latest.pop(database, (None, None))
        if cases is None or snapshot is None or snapshot.revision != revision:
            digests = site_digests(db)
            if cases is None or snapshot is None or snapshot.site_digests != digests:
                cases = _read_cases(database, db)
            snapshot = _labelled(db, cases, digests, revision)
        _latest[database] = cases, snapshot
        if len(_latest) > CACHED_PROJECTS:
            del _latest[next(iter(_latest))]
        return snapshot


def site_digests(db: sqlite3.Connection) -> tuple[str, ...]:
    """Return the hash of each site's features."""
    return tuple(digest for (digest,) in db.execute("SELECT digest FROM sites ORDER BY name"))


def my_site(db: sqlite3.Connection) -> str | None:
    """Return the name of the user's own site, if one is marked."""
    return db.execute("SELECT name FROM project LEFT JOIN sites ON sites.id = my_site").fetchone()[0]


def _read_cases(database: Database, db: sqlite3.Connection) -> Cohort:
    cohorts = []
    for site in db.execute("SELECT * FROM sites ORDER BY name"):
        matrix = Matrix.load(db, site["id"])
        if matrix.digest != site["digest"]:
            raise database.damaged()
        unnamed = frozenset([site["name"]] if site["unnamed"] else [])
        cohorts.append(replace(matrix.cohort(), notes=tuple(json.loads(site["notes"])), unnamed_sites=unnamed))
    if not cohorts:
        raise InputError("The project has no cases yet. Add a site first.")
    return merge(cohorts)


def _labelled(db: sqlite3.Connection, cases: Cohort, digests: tuple[str, ...], revision: bytes) -> Snapshot:
    known, mine = classes.read(db), my_site(db)
    imported, read, *flags = _states(db, known.names, len(cases))
    is_hidden, by_reader, spot_check, drawn, wrong = np.array(flags, bool)
    shown = np.where(is_hidden, UNLABELLED, imported)
    visible, hidden = np.where(by_reader, read, shown), np.where(is_hidden & ~by_reader, imported, UNLABELLED)
    held_out = _same_patient(cases, spot_check)
    learnable = np.where(held_out, UNLABELLED, visible)
    cohort = replace(cases, labels=learnable, classes=known.names, positive=known.positive)
    if wrong.any():
        marked = np.where(wrong | wrongly_segmented(cases), "yes", "").astype(object)
        cohort = replace(cohort, details={**cases.details, Detail.WRONG_MASKS: marked})
    for array in (cohort.case_ids, cohort.sites, cohort.patients, cohort.features, learnable, visible, hidden):
        array.flags.writeable = False
    fingerprint = hashlib.sha256(json.dumps([digests, mine, known.names, known.positive]).encode())
    checked = np.where(spot_check, visible, UNLABELLED)
    for site in set(cases.sites[spot_check & by_reader]):
        firsts = readings.table(db, site).groupby("case_id")["first_label"].agg(readings.commonest)
        rows = spot_check & by_reader & cases.at(site)
        checked[rows] = pd.Index(known.names, dtype=object).get_indexer(firsts[cases.case_ids[rows]].astype(object))
    sampled = drawn & (visible != UNLABELLED)
    fingerprint.update(np.concatenate([learnable, visible, hidden, checked, sampled, wrong]).astype("<i4").tobytes())
    return Snapshot(
        cohort=cohort,
        labels=visible,
        imported_labels=shown,
        by_reader=by_reader,
        spot_check=spot_check,
        spot_check_labels=checked,
        held_out=held_out,
        drawn=drawn,
        added_since_draw=marks.added_since_draw(db),
        hidden_labels=hidden,
        my_site=mine,
        fingerprint=fingerprint.hexdigest(),
        site_digests=digests,
        revision=revision,
    )


def _states(db: sqlite3.Connection, class_names: tuple[str, ...], count: int) -> Ints:
    """Return (2 labels + 5 flags, cases). Equal cases come as one row, since a row a case would delay each label."""
    index_of = {None: UNLABELLED} | {name: index for index, name in enumerate(class_names)}
    states, start = np.zeros((7, count), np.int64), 0
    states[:2] = UNLABELLED
    for site_id, size in db.execute(
        "SELECT id, (SELECT max(position) + 1 FROM cases WHERE site = id) FROM sites ORDER BY name"
    ):
        for positions, imported, read, *flags in db.execute(
            "SELECT json_group_array(position), imported, reading, hidden, overruled, spot_check, drawn_among NOTNULL, "
            "wrong_masks FROM cases WHERE site = ? AND (imported NOTNULL OR reading NOTNULL OR overruled OR spot_check "
            "OR drawn_among OR wrong_masks) GROUP BY 2, 3, 4, 5, 6, 7, 8",
            (site_id,),
        ):
            states[:, start + np.array(json.loads(positions))] = np.c_[[index_of[imported], index_of[read], *flags]]
        start += size
    if start != count:
        raise ValueError("The rows of the cases do not fit their features.")
    return states


def _same_patient(cases: Cohort, some: Mask) -> Mask:
    """Return those cases, and their patients' others."""
    same = some.copy()
    for site in set(cases.sites[some]):
        here = cases.at(site)
        same[here] = pd.Index(cases.patients[here], dtype=object).isin(cases.patients[here & some])
    return same
