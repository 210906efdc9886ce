"""Finding CT studies (QIDO-RS)."""

import re
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from functools import partial

from flare_core.errors import InputError
from flare_core.exchange.pacs.connection import Answer, asking, connect, count, matches, value
from flare_core.exchange.pacs.settings import Pacs

PAGE_SIZE = 50
KEY = "StudyInstanceUID"
FEWEST_PLAIN = 3  # characters; with fewer, a loosened search would list most of the PACS


@dataclass(frozen=True, kw_only=True)
class Query:
    """What a study must match. A name or a description may be part of the whole; `*` is a wildcard everywhere."""

    patient_id: str = ""
    name: str = ""
    accession: str = ""
    description: str = ""
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError(f"The first day, {self.since}, is after the last, {self.until}.")

    @property
    def filters(self) -> dict[str, str]:
        """The query in DICOM's terms."""
        days = "-".join(f"{day:%Y%m%d}" if day else "" for day in (self.since, self.until))
        filters = {
            "ModalitiesInStudy": "CT",
            "PatientID": self.patient_id.strip(),
            "PatientName": _anywhere(re.sub(r"[\s,]+", "*", self.name.strip())),
            "AccessionNumber": self.accession.strip(),
            "StudyDescription": _anywhere(self.description.strip()),
            "StudyDate": "" if days == "-" else days,
        }
        return {keyword: wanted for keyword, wanted in filters.items() if wanted}


@dataclass(frozen=True, kw_only=True)
class Found:
    """A study as the PACS lists it. It identifies a patient."""

    patient_id: str
    name: str
    date: str
    accession: str
    description: str
    images: int
    study_uid: str


@dataclass(frozen=True)
class Page:
    """Some of a search's studies, in the order of the PACS, and whether more follow."""

    studies: tuple[Found, ...]
    more: bool


def search(pacs: Pacs, query: Query, *, offset: int = 0, limit: int | None = None) -> Page:
    """Return `limit` studies, or all, after the first `offset`."""
    filters = query.filters
    loose = {keyword: _loosened(wanted) for keyword, wanted in filters.items()}
    with connect(pacs) as client:
        ask, most = (
            partial(client.search_for_studies, fields=["StudyDescription"]),
            None if limit is None else limit + 1,
        )
        answers = list(matches(partial(ask, search_filters=filters), KEY, offset=offset, most=most).values())
        if not answers and (exact := {key: wanted for key, wanted in filters.items() if wanted != loose[key]}):
            near = matches(partial(ask, search_filters=loose), KEY).values()
            answers = [each for each in near if all(_fits(value(each, key), exact[key]) for key in exact)][offset:]
    studies = tuple(map(_found, answers))
    return Page(studies[:limit], more=limit is not None and len(studies) > limit)


def check_reachable(pacs: Pacs) -> None:
    """Fail at once on a wrong address or sign-in, ahead of long work. No patient is asked for."""
    with connect(pacs) as client, asking():
        client.search_for_studies(limit=1, search_filters={KEY: "2.25.0"})


def _anywhere(text: str) -> str:
    return f"*{text.strip('*')}*" if text else ""


def _loosened(wanted: str) -> str:
    """Put wildcards for what an address must escape. A server that does not decode it would silently find nothing."""
    loose = re.sub(r"[^\w.-]+", "*", wanted, flags=re.ASCII)
    return loose if len(loose.replace("*", "")) >= FEWEST_PLAIN else wanted


def _fits(text: str, wanted: str) -> bool:
    return fnmatchcase(text.casefold(), wanted.casefold().replace("[", "[[]"))


def _found(answer: Answer) -> Found:
    return Found(
        patient_id=value(answer, "PatientID"),
        name=value(answer, "PatientName").strip("^").replace("^", ", ", 1).replace("^", " "),
        date=re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", value(answer, "StudyDate")),
        accession=value(answer, "AccessionNumber"),
        description=value(answer, "StudyDescription"),
        images=count(answer, "NumberOfStudyRelatedInstances"),
        study_uid=value(answer, KEY),
    )
