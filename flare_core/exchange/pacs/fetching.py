"""Fetching studies (WADO-RS). A study appears in its folder whole or not at all, and no file is fetched twice."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.uid import UID

from flare_core.ct.dicom.catalogue import MASK_MODALITIES
from flare_core.ct.dicom.parsing import UNDEFINED_LENGTH, text
from flare_core.ct.keys import key_of
from flare_core.errors import InputError
from flare_core.exchange.dicom.identity import SEG_DESCRIPTION
from flare_core.exchange.pacs.connection import Declined, asking, checked, connect, count, matches, value
from flare_core.exchange.pacs.folders import unfinished_folder
from flare_core.exchange.pacs.settings import Pacs
from flare_core.files import write_file
from flare_core.progress import Progress, Update, silent, stage

AS_STORED = (("application/dicom", "*"),)
INCOMPLETE = "The PACS sent only part of it."


@dataclass(frozen=True)
class Fetched:
    """By study UID, the folder of each study that arrived, and why each other did not."""

    folders: dict[str, Path]
    failed: dict[str, str]


def fetch(pacs: Pacs, studies: Sequence[str], folder: Path, *, progress: Progress = silent) -> Fetched:
    """Fetch the CT series and the masks of some studies, each into a subfolder. Names on disk are hashes of UIDs."""
    folder, fetched = folder.resolve(), Fetched({}, {})
    with connect(pacs) as client:
        for index, study in enumerate(studies):
            message = f"Fetching study {index + 1:,} of {len(studies):,}"
            step = stage(progress, index / len(studies), (index + 1) / len(studies), message)
            try:
                step(Update(0))
                fetched.folders[study] = _fetch_study(client, checked(study), folder, step)
            except Declined as error:
                fetched.failed[study] = str(error)
    with suppress(OSError):
        unfinished_folder(folder).rmdir()
    return fetched


def _fetch_study(client: DICOMwebClient, study: str, folder: Path, progress: Progress) -> Path:
    whole, draft = folder / key_of(study), unfinished_folder(folder) / key_of(study)
    listed = dict(_wanted_series(client, study))
    if not listed:
        raise Declined("The PACS holds no CT images of it.")
    with _writing(folder):
        draft.mkdir(parents=True, exist_ok=True)
        present = {path.name for place in (whole, draft) for path in place.glob("*.dcm")}
    total = sum(map(len, listed.values()))
    for series, instances in listed.items():
        missing = {uid for uid in instances if _name(uid) not in present}
        with asking():
            for dataset in _retrieve(client, study, series, missing, everything=missing == instances):
                uid = text(dataset, "SOPInstanceUID")
                if uid in missing and text(dataset, "StudyInstanceUID") == study and _is_whole(dataset):
                    dataset.save_as(content := io.BytesIO())
                    write_file(draft / _name(uid), content.getvalue())
                    missing.remove(uid)
                    present.add(_name(uid))
                progress(Update(min(len(present) / total, 1)))
        if missing:
            raise Declined(INCOMPLETE)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if whole.exists():  # It was fetched before, and may have grown since.
            for path in draft.iterdir():
                path.replace(whole / path.name)
            draft.rmdir()
        else:
            draft.rename(whole)
    return whole


def _wanted_series(client: DICOMwebClient, study: str) -> Iterator[tuple[str, set[str]]]:
    """Yield the series to fetch, each with its instances. FLARE's own results are not among them."""
    for series, answer in matches(partial(client.search_for_series, study), "SeriesInstanceUID").items():
        is_ours = value(answer, "SeriesDescription") == SEG_DESCRIPTION
        if value(answer, "Modality") in ("CT", "", *MASK_MODALITIES) and not is_ours:
            instances = matches(partial(client.search_for_instances, study, checked(series)), "SOPInstanceUID")
            if len(instances) < max(1, count(answer, "NumberOfSeriesRelatedInstances")):
                raise Declined("The PACS lists only part of it.")
            yield series, set(map(checked, instances))


def _retrieve(
    client: DICOMwebClient, study: str, series: str, uids: set[str], *, everything: bool
) -> Iterable[Dataset]:
    if everything:
        return client.iter_series(study, series, AS_STORED)
    return (client.retrieve_instance(study, series, uid, AS_STORED) for uid in sorted(uids))


def _is_whole(dataset: Dataset) -> bool:
    """Tell a whole file from the start of one, which the client passes on when a server hangs up politely."""
    last, kind = dataset.get_item(max(dataset.keys())), UID(text(dataset, "SOPClassUID")).name
    if isinstance(last, RawDataElement) and last.length not in (UNDEFINED_LENGTH, len(last.value or b"")):
        return False
    return "PixelData" in dataset or not any(word in kind for word in ("Image", "Segmentation"))


def _name(instance: str) -> str:
    return f"{key_of(instance)}.dcm"


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder} and {unfinished_folder(folder)} must be writable: {error.strerror}.") from None
