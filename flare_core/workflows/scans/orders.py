"""Which scans to measure, and how."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from flare_core import __version__
from flare_core.ct.inventory import Inventory, Refusal, Series, Study
from flare_core.ct.masks.pairing import MaskRef, pair_masks
from flare_core.ct.segmentation.card import SEGMENTER_VERSION
from flare_core.exchange.dicom.identity import is_result
from flare_core.features.catalogue import FEATURE_SET
from flare_core.features.partner import PartnerSettings
from flare_core.workflows.scans.pseudonyms import case_id

Region = Literal["lungs", "lesions"]


@dataclass(frozen=True)
class Match:
    """How a partner's PyRadiomics table was measured."""

    region: Region
    settings: PartnerSettings


@dataclass(frozen=True, kw_only=True)
class Order:
    """One scan to measure."""

    study: Study
    series: Series
    masks: tuple[MaskRef, ...]
    match: Match | None

    @property
    def case_id(self) -> str:
        """The case's pseudonym."""
        return case_id(self.study)

    @property
    def key(self) -> str:
        """A hash of all that the measurement depends on."""
        inputs = (self.series.key, self.series.revision, sorted(mask.revision for mask in self.masks), self.match)
        return hashlib.sha256(repr((inputs, FEATURE_SET, SEGMENTER_VERSION, __version__)).encode()).hexdigest()


def place_orders(
    inventory: Inventory, *, choices: Mapping[str, str] | None = None, match: Match | None = None, to_list: bool = False
) -> tuple[list[Order], list[Refusal]]:
    """Return an order for each study that has a suitable series, and all that is refused before any pixel is read.

    Args:
        choices: By case id, the key of the series to measure in place of the proposed one.
        to_list: Spare the hashing of masks. The orders' keys then mean nothing.
    """
    studies = tuple(_as_chosen(study, (choices or {}).get(case_id(study))) for study in inventory.studies)
    given = replace(inventory, studies=studies, masks=tuple(file for file in inventory.masks if not is_result(file)))
    masks, unpaired = pair_masks(given, {case_id(study): study.key for study in studies}, revisions=not to_list)
    orders, refused = [], [*inventory.refused, *unpaired]
    listed = {each.reason for each in inventory.refused}
    for study in studies:
        if study.proposed is not None:
            series, own = study.series[study.proposed], tuple(masks.get(study.key, ()))
            orders.append(Order(study=study, series=series, masks=own, match=match))
        elif not any(each.unsuitable in listed for each in study.series):
            refused.append(refusal(study.series[0], study.reason))
    return orders, refused


def identities(orders: Iterable[Order]) -> pd.DataFrame:
    """Return which scan each case id stands for. The table identifies patients, and is for the local user only."""
    rows = [
        (o.case_id, o.study.patient_id, o.study.accession, o.study.date, o.series.description, str(o.series.files[0]))
        for o in orders
    ]
    return pd.DataFrame(
        rows, columns=["case_id", "hospital_id", "accession", "date", "series", "first_file"], dtype=object
    )


def refusal(series: Series, reason: str) -> Refusal:
    """Name a scan by its first file."""
    others = f" and {len(series.files) - 1:,} more" if len(series.files) > 1 else ""
    return Refusal(f"{series.files[0]}{others}", reason)


def _as_chosen(study: Study, key: str | None) -> Study:
    for index, series in enumerate(study.series):
        if series.key == key and not series.unsuitable and index != study.proposed:
            return replace(study, proposed=index, reason="Your choice.")
    return study
