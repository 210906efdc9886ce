"""The job that delivers a whole site's results, and what it leaves for the page."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from flare_core.errors import InputError
from flare_core.files import write_file
from flare_core.packing import Format
from flare_core.progress import Progress
from flare_core.workflows.outcomes import chosen_threshold
from flare_core.workflows.pacs.delivering import Delivery, save, send
from flare_core.workflows.pacs.handover import take_over
from flare_core.workflows.pacs.of_project import project_cases
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project

RECEIPT_FILE = Format("FLARE delivery", version=1)


@dataclass(frozen=True)
class Outbox:
    """The receipt of a site's last delivery and, if that went to files, their ZIP. It identifies patients."""

    project: Project
    site: str

    @property
    def folder(self) -> Path:
        """Can be deleted at any time."""
        return Intake(self.project, self.site).outbox

    @property
    def archive(self) -> Path:
        """The ZIP."""
        return self.folder / "results.zip"

    def state(self) -> str:
        """Return a text that changes whenever a case's results might."""
        run = self.project.runs.latest()
        return repr((self.project.snapshot().fingerprint, run and (run.id, chosen_threshold(self.project, run.id))))

    def receipt(self) -> Delivery | None:
        """Return the last delivery, unless the results have changed since."""
        try:
            header, _ = RECEIPT_FILE.unpack((self.folder / "receipt").read_bytes(), "The receipt")
        except (FileNotFoundError, InputError):
            return None
        return Delivery(**header["delivery"]) if header["state"] == self.state() else None

    def empty(self) -> None:
        """Delete both."""
        shutil.rmtree(self.folder, ignore_errors=True)


def deliver_site(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Send the results of `arguments["site"]` to the handover "pacs" or, without one, pack them."""
    outbox = Outbox(project, arguments["site"])
    state, cases = outbox.state(), project_cases(project, outbox.site)
    outbox.empty()
    outbox.folder.mkdir()
    try:
        if "pacs" in arguments:
            delivery = send(take_over(arguments["pacs"]), cases, progress=progress)
        else:
            with ZipFile(outbox.archive, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                delivery = save(archive.writestr, cases, progress=progress)
            if state != outbox.state():
                raise InputError("The results changed while they were being packed. Pack them again.")
        write_file(outbox.folder / "receipt", RECEIPT_FILE.pack({"state": state, "delivery": asdict(delivery)}, {}))
    except BaseException:
        outbox.empty()
        raise
