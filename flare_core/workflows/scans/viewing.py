"""Showing a measured case: its stored preview at once, then the whole volume from the user's own files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import SimpleITK as sitk
from pydantic import TypeAdapter, ValidationError

from flare_core.ct.archives import close_archives
from flare_core.ct.inventory import Series
from flare_core.ct.keys import key_of
from flare_core.ct.reading import read_scan
from flare_core.errors import InputError
from flare_core.files import write_file
from flare_core.workflows.roots import check_stored_paths
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.orders import Order
from flare_core.workflows.scans.preview import Preview, fingerprint

VERSION = 1
ADD_AGAIN = "On the Cases page, add the scans again under the same site name. Labels are kept."
GONE = f"What FLARE kept to show this scan is missing or damaged. {ADD_AGAIN}"


@dataclass(frozen=True, kw_only=True)
class Whereabouts:
    """Where a case's series was when it was last measured.

    Attributes:
        measurement: The key of its measurement and its preview.
        site_folder: The intake's folder at that time. Uploads lie in it, and move with the workspace.
    """

    version: int = VERSION
    measurement: str
    series: Series
    site_folder: str


WHEREABOUTS = TypeAdapter(Whereabouts)


@dataclass(frozen=True)
class CaseScan:
    """The scan of one case, which need not exist."""

    intake: Intake
    case_id: str

    @property
    def file(self) -> Path:
        """Holds its whereabouts. Exists only if there is a scan to show."""
        return self.intake.folder / "series" / f"{key_of(self.case_id)}.json"

    @property
    def is_dicom(self) -> bool:
        """Whether there is a scan, and it came as DICOM."""
        return self.file.exists() and bool(self.whereabouts().series.uid)

    def whereabouts(self) -> Whereabouts:
        """Return where its files are."""
        try:
            found = WHEREABOUTS.validate_json(self.file.read_bytes())
        except (OSError, ValidationError):
            raise InputError(GONE) from None
        if found.version > VERSION:
            raise InputError("This scan was added by a newer release of FLARE. Upgrade FLARE to see it.")
        return found

    def preview(self, measurement: str) -> Preview:
        """Return the preview that was made with a measurement."""
        if preview := self.intake.store.preview(measurement):
            return preview
        raise InputError(GONE)

    def volume(self, measurement: str) -> sitk.Image:
        """Decode the scan of a measurement at its own resolution."""
        return measured_volume(self.series(), self.preview(measurement))

    def series(self) -> Series:
        """Return its series, with the paths that its files have now."""
        found = self.whereabouts()
        then, now = found.site_folder + os.sep, f"{self.intake.folder}{os.sep}"
        files = (
            replace(file, path=now + file.path.removeprefix(then)) if file.path.startswith(then) else file
            for file in found.series.files
        )
        return replace(found.series, files=tuple(files))


def measured_volume(series: Series, preview: Preview) -> sitk.Image:
    """Decode a series, and make sure that it is the one that the preview's masks were made for."""
    check_stored_paths(file.path for file in series.files)
    if lost := next((path for path in {file.path for file in series.files} if not Path(path).exists()), None):
        raise InputError(f"The scan's files have moved, or their drive is not connected: {lost}. {ADD_AGAIN}")
    changed = f"The scan's files have changed since it was measured, or cannot be read. {ADD_AGAIN}"
    try:
        image = read_scan(series).image
    except InputError as error:
        raise InputError(f"{changed} ({error})") from None
    finally:
        close_archives()
    if fingerprint(image) != preview.fingerprint:
        raise InputError(changed)
    return image


def keep_for_viewing(intake: Intake, measured: Iterable[Order], withdrawn: Iterable[str]) -> None:
    """Note where the measured series are, and forget the withdrawn cases."""
    for order in measured:
        file = CaseScan(intake, order.case_id).file
        file.parent.mkdir(exist_ok=True)
        found = Whereabouts(measurement=order.key, series=order.series, site_folder=str(intake.folder))
        write_file(file, WHEREABOUTS.dump_json(found))
    for case_id in withdrawn:
        CaseScan(intake, case_id).file.unlink(missing_ok=True)
    intake.store.drop_previews(keep={row["measurement"] for row in intake.record().scans})
