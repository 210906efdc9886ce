"""What readers said of each case. It is all in the history, which only grows: even an undo is an entry."""

import getpass
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from flare_core.errors import InputError, listing
from flare_core.workspace import classes, sites
from flare_core.workspace.database import now

MOST_NOTE_CHARACTERS = 1_000
READING_COLUMNS = ["case_id", "reader", "label", "time", "note", "first_label"]
CASE = "site = :site AND case_id = :case_id"


@dataclass(frozen=True)
class Answer:
    """A reader's label or skip that can be undone. `label` is None for a skip, and for a withdrawn label."""

    id: int
    case_id: str
    label: str | None
    skipped: bool
    note: str


def local_user() -> str:
    """Return the login name, under which changes are recorded unless another is given."""
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # A container may run under a number that has no name.
        return "unknown"


def answer(
    db: sqlite3.Connection,
    site: str,
    case_id: str,
    label: str | None,
    *,
    who: str,
    note: str = "",
    skipped: bool = False,
) -> Answer:
    """Record a reader's label, which replaces their own earlier one and nobody else's. A skip replaces nothing."""
    classes.check(db, [label])
    if len(note) > MOST_NOTE_CHARACTERS:
        raise InputError(f"A note may have {MOST_NOTE_CHARACTERS:,} characters, not {len(note):,}.")
    entry = {"site": sites.find(db, site), "case_id": case_id, "who": who}
    if not db.execute(f"UPDATE cases SET queued = NULL WHERE {CASE}", entry).rowcount:
        raise InputError(f"The site '{site}' has no case {listing([case_id])}. No label was changed.")
    old = None if skipped else _own_label(db, entry)
    entry_id = db.execute(
        "INSERT INTO history (site, case_id, time, who, old, new, origin, note, skipped) "
        "VALUES (:site, :case_id, :time, :who, :old, :new, 'reader', :note, :skipped)",
        entry | {"time": now(), "old": old, "new": label, "note": note, "skipped": skipped},
    ).lastrowid
    settle(db, entry["site"], case_id)
    return Answer(entry_id or 0, case_id, label, skipped, note)


def undo(db: sqlite3.Connection, answer_id: int) -> None:
    """Take an answer back, so that the reader's one before it stands again. Undoing twice changes nothing."""
    if found := db.execute("SELECT * FROM answers WHERE id = ?", (answer_id,)).fetchone():
        classes.check(db, [found["old"]])
        entry = dict(found) | {"time": now()}
        db.execute(
            "INSERT INTO history (site, case_id, time, who, old, new, origin, undoes) "
            "VALUES (:site, :case_id, :time, :who, :new, :old, 'reader', :id)",
            entry,
        )
        settle(db, entry["site"], entry["case_id"])


def settle(db: sqlite3.Connection, site_id: object, case_id: str) -> None:
    """Give a case its readers' commonest label, or none in a tie. It counts unless an outcome was imported since."""
    case = {"site": site_id, "case_id": case_id}
    given = db.execute(f"SELECT id, label FROM readings WHERE {CASE}", case).fetchall()
    (imported_at,) = db.execute(
        f"SELECT max(id) FROM history JOIN cases USING (site, case_id) WHERE {CASE} "
        "AND origin = 'imported' AND imported IS NOT NULL",
        case,
    ).fetchone()
    overruled = any(entry_id > (imported_at or 0) for entry_id, _ in given)
    db.execute(
        f"UPDATE cases SET reading = :reading, overruled = :overruled WHERE {CASE}",
        case | {"reading": commonest(label for _, label in given), "overruled": overruled},
    )


def commonest(labels: Iterable[str]) -> str | None:
    """Return the label that most readers gave, or None in a tie."""
    votes = Counter(labels)
    leaders = [label for label, count in votes.items() if count == max(votes.values())]
    return leaders[0] if len(leaders) == 1 else None


def answers(db: sqlite3.Connection, site: str, who: str | None) -> list[Answer]:
    """Return the answers of one reader, or of all, that have not been undone, oldest first."""
    rows = db.execute(
        "SELECT id, case_id, new, skipped, note FROM answers WHERE site = ? AND coalesce(who = ?, 1) ORDER BY id",
        (sites.find(db, site), who),
    )
    return [Answer(number, case_id, label, bool(skipped), note) for number, case_id, label, skipped, note in rows]


def table(db: sqlite3.Connection, site: str, case_id: str | None = None) -> pd.DataFrame:
    """Return each reader's present label of each case or of one, and their first that was not undone, oldest first."""
    rows = db.execute(
        "WITH spellings AS (SELECT who, min(id) FROM answers GROUP BY who) "
        "SELECT case_id, spellings.who, label, time, note, "
        "(SELECT new FROM answers WHERE site = readings.site AND case_id = readings.case_id AND +who = readings.who "
        "AND new IS NOT NULL ORDER BY +id LIMIT 1) FROM readings JOIN spellings USING (who) "
        f"WHERE {'site = :site' if case_id is None else CASE} ORDER BY id",
        {"site": sites.find(db, site), "case_id": case_id},
    )
    return pd.DataFrame(map(tuple, rows), columns=READING_COLUMNS, dtype=object)


def _own_label(db: sqlite3.Connection, entry: dict[str, object]) -> str | None:
    row = db.execute(f"SELECT label FROM readings WHERE {CASE} AND who = :who", entry).fetchone()
    return row["label"] if row else None
