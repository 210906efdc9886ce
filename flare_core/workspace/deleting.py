"""Deleting one case from a site, and keeping it out."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable

from flare_core.errors import InputError
from flare_core.workspace import sites
from flare_core.workspace.matrices import Matrix


def delete(db: sqlite3.Connection, site: str, case_id: str, *, keep_out: bool) -> None:
    """Delete a case that is not its site's last, with its history, the notes that name it and its site's runs."""
    case = {"site": (site_id := sites.find(db, site)), "case_id": case_id}
    found = db.execute("SELECT position FROM cases WHERE site = :site AND case_id = :case_id", case).fetchone()
    if found is None:
        raise InputError(f"The site '{site}' has no case '{case_id}'.")
    cases = Matrix.load(db, site_id).cohort()
    if len(cases) == 1:
        raise InputError(f"That is the only case of '{site}'. Remove the site instead.")
    Matrix.of(cases.take(cases.case_ids != case_id)).replace_stored(db, site_id)
    sites.remove_runs(db, site_id)
    for table in ("cases", "history"):
        db.execute(f"DELETE FROM {table} WHERE site = :site AND case_id = :case_id", case)
    _close_gap(db, site_id, found["position"])
    as_files = {f"{sep}{case_id.replace('/', sep)} " for sep in "/\\"}  # A slice's id is the end of its path.
    _drop_notes(db, {f"'{case_id}'", f"'{cases.patients[found['position']]}'", *as_files})
    if keep_out:
        db.execute("REPLACE INTO deleted_cases VALUES (?, ?)", (site_id, _digest(case_id)))


def digests(db: sqlite3.Connection, site: str) -> set[str]:
    """Return all that is kept of a site's deleted cases."""
    rows = db.execute("SELECT gone.digest FROM deleted_cases AS gone JOIN sites ON id = site WHERE name = ?", (site,))
    return {digest for (digest,) in rows}


def deleted_among(db: sqlite3.Connection, site: str, case_ids: Iterable[str]) -> set[str]:
    """Return those of some ids that were deleted from a site."""
    deleted = digests(db, site)
    return {case_id for case_id in case_ids if deleted and _digest(case_id) in deleted}


def _close_gap(db: sqlite3.Connection, site_id: int, position: int) -> None:
    """Move the later cases up, by way of negative positions, since no two may share one even for a moment."""
    gap = {"site": site_id, "gap": position}
    db.execute("UPDATE cases SET position = -position WHERE site = :site AND position > :gap", gap)
    db.execute("UPDATE cases SET position = -position - 1 WHERE site = :site AND position < 0", gap)
    db.execute("UPDATE cases SET drawn_among = drawn_among - 1 WHERE site = :site AND drawn_among > :gap", gap)


def _drop_notes(db: sqlite3.Connection, names: set[str]) -> None:
    """Sites that came in one table share their notes, so every site's are searched."""
    for site_id, notes in db.execute("SELECT id, notes FROM sites").fetchall():
        kept = [note for note in json.loads(notes) if not any(name in note for name in names)]
        db.execute("UPDATE sites SET notes = ? WHERE id = ?", (json.dumps(kept), site_id))


def _digest(case_id: str) -> str:
    return hashlib.sha256(case_id.encode(errors="surrogatepass")).hexdigest()
