"""What a search of the user's files found. It holds their identifiers, and so never leaves this computer."""

from dataclasses import dataclass

from flare_core.ct.scan import Acquisition


@dataclass(frozen=True, order=True, slots=True)
class FileRef:
    """A file on disk or, with `member`, inside the ZIP at `path`."""

    path: str
    member: str = ""

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path


@dataclass(frozen=True, kw_only=True)
class Series:
    """One volume: a stack of DICOM slices, or a NIfTI or NRRD file.

    Attributes:
        key: The same for the same volume, wherever its files are and whatever they are called.
        revision: Changes when the volume gains, loses or changes a file.
        uid: Its SeriesInstanceUID; empty for a NIfTI or NRRD file.
        frame_of_reference: Its FrameOfReferenceUID, likewise.
        unsuitable: Why it cannot be measured; empty if it can.
        notes: What was set aside or split off, in sentences.
        frames: For each file, the frames that belong to this volume; empty if that is the first of each.
    """

    key: str
    revision: str
    files: tuple[FileRef, ...]
    description: str
    slices: int
    acquisition: Acquisition
    uid: str = ""
    frame_of_reference: str = ""
    unsuitable: str = ""
    notes: tuple[str, ...] = ()
    frames: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Study:
    """One examination, which becomes one case. A NIfTI or NRRD file is a study by itself.

    Attributes:
        key: The same for the same study, wherever its files are.
        patient_key: The same for one patient's studies.
        patient_id: The hospital's; for a NIfTI or NRRD file, its name without the suffix.
        date: As YYYY-MM-DD, or empty.
        proposed: The index of the best series, or None if none is suitable or the best has a damaged file.
        reason: Why that one, or why none.
    """

    key: str
    patient_key: str
    patient_id: str
    accession: str
    date: str
    series: tuple[Series, ...]
    proposed: int | None
    reason: str


@dataclass(frozen=True)
class Refusal:
    """Something that could not be used, and why."""

    what: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """The studies, and the files that are no study's images.

    Attributes:
        masks: DICOM SEG and RTSTRUCT files, and NIfTI or NRRD files that are masks.
        refused: Files and archives that look like scans but could not be read.
        ignored: How many other files there were.
    """

    studies: tuple[Study, ...]
    masks: tuple[FileRef, ...]
    refused: tuple[Refusal, ...]
    ignored: int
