"""One project: the only way in to its sites, labels, runs and jobs."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from flare_core.cohort import Cohort, Ints
from flare_core.errors import InputError
from flare_core.tables.classes import Classes
from flare_core.workspace import classes, deleting, labels, marks, readings, sites, snapshots
from flare_core.workspace.database import Database
from flare_core.workspace.jobs import Jobs
from flare_core.workspace.labels import Origin
from flare_core.workspace.queue import Queue
from flare_core.workspace.readings import Answer, local_user
from flare_core.workspace.runs import Runs
from flare_core.workspace.sites import Meaning, Removal, Site
from flare_core.workspace.snapshots import Snapshot

STORE_FILE, KEY_FILE = "project.sqlite", "pseudonyms.key"


class Project:
    """A handle that holds no state, so any thread may use it. Each method is one transaction."""

    def __init__(self, name: str, folder: Path, queue: Queue) -> None:
        self.name = name
        self.id = folder.name
        self.folder = folder
        self.database = Database(folder / STORE_FILE, f"The project '{name}'")
        self.scans_folder = folder / "scans"
        self.comparison_file = folder / "comparison.flarecompare"
        self.runs = Runs(self.database)
        self.jobs = Jobs(queue, self.id)

    @property
    def pseudonyms_key(self) -> Path:
        """The secret behind its patients' pseudonyms: the workspace's, unless it came with its own from a backup."""
        own = self.folder / KEY_FILE
        return own if own.exists() else self.folder.parents[1] / KEY_FILE

    def add_sites(
        self, cohort: Cohort, *, origin: str, meanings: Mapping[str, Meaning] | None = None, who: str | None = None
    ) -> None:
        """Add every site of a cohort, or none. `origin` is the file's name, and `meanings` goes by site."""
        with self._edit() as db:
            sites.add(db, cohort, origin, meanings or {}, who or local_user())

    def renew_site(self, site: Cohort) -> None:
        """Update an existing site from a cohort of that site alone. Its cases keep their order and their labels.

        Cases that the user has deleted stay out.
        """
        with self._edit() as db:
            deleted = deleting.deleted_among(db, site.site_names[0], site.case_ids)
            if len(wanted := site.take(~pd.Index(site.case_ids).isin(deleted))):
                sites.renew(db, wanted)

    def scan_folder(self, site: str) -> Path:
        """Return where the uploads, identities and measurements of a site's scans are kept. It goes with the site."""
        return self.scans_folder / hashlib.sha256(site.encode()).hexdigest()[:32]

    def sites(self) -> list[Site]:
        """Return the sites with their counts, in alphabetical order."""
        with self.database.read() as db:
            return sites.summaries(db)

    def removal(self, site: str) -> Removal:
        """Return what removing a site would destroy, for a warning."""
        with self.database.read() as db:
            return sites.removal(db, sites.find(db, site))

    def remove_site(self, site: str, *, discard_history: bool = False) -> None:
        """Erase a site, its scans, its label history, the runs that saw it, and the project's jobs and comparison.

        A site whose labels have changed since it was added is refused, unless `discard_history` is set.
        """
        if (changes := self.removal(site).label_changes) and not discard_history:
            raise InputError(f"Removing '{site}' would lose {changes:,} label changes. Confirm that they may go.")
        with self._erasing() as db:
            shutil.rmtree(self.scan_folder(site), ignore_errors=True)
            sites.remove(db, sites.find(db, site))

    def remove_case_rows(self, site: str, case_id: str, *, keep_out: bool) -> None:
        """Erase a case, its label history, its site's runs, and the project's jobs and comparison.

        With `keep_out`, renewing the site does not bring it back. `workflows.removing` erases its files too.
        """
        with self._erasing() as db:
            deleting.delete(db, site, case_id, keep_out=keep_out)

    def deleted_among(self, site: str, case_ids: Iterable[str]) -> set[str]:
        """Return those of some ids that the user has deleted from a site. The site need not exist."""
        with self.database.read() as db:
            return deleting.deleted_among(db, site, case_ids)

    def deleted_count(self, site: str) -> int:
        """Return how many deleted cases are being kept out of a site. The site need not exist."""
        with self.database.read() as db:
            return len(deleting.digests(db, site))

    def readmit(self, site: str) -> None:
        """Let a site's deleted cases in again, as new ones, when its files are next read."""
        with self.database.write() as db:
            db.execute("DELETE FROM deleted_cases WHERE site = ?", (sites.find(db, site),))

    def my_site(self) -> str | None:
        """Return the user's own site, if one is marked."""
        with self.database.read() as db:
            return snapshots.my_site(db)

    def set_my_site(self, site: str | None) -> None:
        """Mark the user's own site, or none."""
        with self._edit() as db:
            db.execute("UPDATE project SET my_site = ?", (None if site is None else sites.find(db, site),))

    def set_meaning(self, site: str, meaning: Meaning) -> None:
        """Say what a site's labels measure."""
        with self._edit() as db:
            db.execute("UPDATE sites SET meaning = ? WHERE id = ?", (Meaning(meaning), sites.find(db, site)))

    def meanings_differ(self) -> bool:
        """Return whether two sites state different meanings for their labels."""
        with self.database.read() as db:
            return len(set(sites.stated_meanings(db).values())) > 1

    def meanings_confirmed(self) -> bool:
        """Return whether the user has accepted the meanings as they now stand."""
        with self.database.read() as db:
            return bool(db.execute("SELECT meanings_confirmed FROM project").fetchone()[0])

    def confirm_meanings(self, confirmed: bool = True) -> None:
        """Accept the present mismatch of meanings, until any stated meaning changes, comes or goes."""
        with self.database.write() as db:
            db.execute("UPDATE project SET meanings_confirmed = ?", (confirmed,))

    def classes(self) -> Classes:
        """Return the classes: mild and severe, until a table or the user says otherwise."""
        with self.database.read() as db:
            return classes.read(db)

    def set_classes(self, names: Sequence[str], positive: str | None) -> None:
        """Choose the classes. Those that some case has must stay."""
        with self._edit() as db:
            classes.choose(db, names, positive)

    def set_positive(self, positive: str) -> None:
        """Choose the class that sensitivity counts."""
        with self._edit() as db:
            classes.set_positive(db, positive)

    def set_labels(
        self, site: str, by_case: Mapping[str, str | None], *, origin: Origin = Origin.READER, who: str | None = None
    ) -> int:
        """Give cases a class by name, or withdraw that origin's with None: all or none. Return how many changed."""
        with self._edit() as db:
            return labels.change(db, site, by_case, origin, who or local_user())

    def answer(
        self, site: str, case_id: str, label: str | None, *, who: str, note: str = "", spot_check: bool = False
    ) -> Answer:
        """Record a reader's label, or with None that they skip the case. `spot_check` says that the lot chose it."""
        with self._edit() as db:
            if spot_check:
                marks.draw(db, site, case_id)
            return readings.answer(db, site, case_id, label, who=who, note=note, skipped=label is None)

    def undo(self, answer_id: int) -> None:
        """Take an answer back. A case of the spot check stays in it."""
        with self._edit() as db:
            readings.undo(db, answer_id)

    def answers(self, site: str, who: str | None = None) -> list[Answer]:
        """Return the labels and skips, of one reader or of all, that have not been undone, oldest first."""
        with self.database.read() as db:
            return readings.answers(db, site, who)

    def readings(self, site: str, case_id: str | None = None) -> pd.DataFrame:
        """Return the present readings, of one case or of all: case_id, reader, label, time, note, first_label."""
        with self.database.read() as db:
            return readings.table(db, site, case_id)

    def spot_check_order(self, site: str, count: int) -> list[str]:
        """Return the ids of the next cases of the spot check."""
        with self.database.read() as db:
            return marks.spot_check_order(db, site, count)

    def enqueue(self, site: str, case_ids: Iterable[str]) -> None:
        """Queue cases for labelling. Each leaves the queue when a reader labels or skips it."""
        with self.database.write() as db:
            marks.enqueue(db, site, case_ids)

    def queued(self, site: str) -> list[str]:
        """Return the ids of the cases that wait for a reader, in order."""
        with self.database.read() as db:
            return marks.queued(db, site)

    def empty_queue(self, site: str) -> None:
        """Take every case off the queue for labelling."""
        with self.database.write() as db:
            marks.empty_queue(db, site)

    def set_wrong_masks(self, site: str, case_id: str, wrong: bool) -> None:
        """Say whether a case's segmentation is wrong. If so, no model learns from it."""
        with self._edit() as db:
            marks.set_wrong_masks(db, site, case_id, wrong)

    def hide_labels(self, site: str, keep_per_class: int, seed: int) -> None:
        """Hide a site's imported labels, but for a random few of each class. Readers' labels stay visible."""
        with self._edit() as db:
            labels.hide(db, site, keep_per_class, seed)

    def reveal(self, site: str) -> None:
        """Show a site's hidden labels again. Where a reader has labelled the case, their label still counts."""
        with self._edit() as db:
            labels.reveal(db, site)

    def history(self) -> pd.DataFrame:
        """Return every label change, oldest first: time (UTC), who, site, case_id, old, new, origin, action, note."""
        with self.database.read() as db:
            return labels.history(db)

    def snapshot(self) -> Snapshot:
        """Return the cohort, hidden labels, my site and fingerprint of one moment. The project must have a site."""
        return snapshots.take(self.database)

    def cohort(self) -> Cohort:
        """Return all sites merged, with only the labels that a model may learn from."""
        return self.snapshot().cohort

    def hidden_labels(self) -> Ints:
        """Return the hidden labels, aligned with `cohort()`, and `UNLABELLED` for every other case."""
        return self.snapshot().hidden_labels

    def fingerprint(self) -> str:
        """Return the hash of all that a run depends on."""
        return self.snapshot().fingerprint

    @contextmanager
    def _erasing(self) -> Iterator[sqlite3.Connection]:
        """Open an edit that leaves no trace of what it deletes. The rows go last, so a kill can be made good."""
        self.jobs.forget()
        self.comparison_file.unlink(missing_ok=True)
        with self._edit() as db:
            yield db
        self.database.erase_deleted()

    @contextmanager
    def _edit(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction after which snapshots are read anew, and a confirmation of other meanings lapses."""
        with self.database.write() as db:
            meanings = sites.stated_meanings(db)
            yield db
            db.execute(
                "UPDATE project SET revision = randomblob(16), meanings_confirmed = meanings_confirmed AND ?",
                (sites.stated_meanings(db) == meanings,),
            )
