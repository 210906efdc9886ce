"""A model's accuracy by scanner and by slice thickness."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Mask, Texts
from flare_core.evaluation.trial import Trial
from flare_core.exchange.package_details import shareable_details
from flare_core.methods.card import Card
from flare_core.scoring.intervals import Estimate
from flare_core.tables.details import Detail
from flare_core.tables.identifying import Identifiers

NOT_KNOWN = "Not known"
MOST_THICKNESSES = 6  # More are put into bands.
BAND_LIMITS_MM, BANDS = (1.5, 3), ("Up to 1.5 mm", "Over 1.5, up to 3 mm", "Over 3 mm")


@dataclass(frozen=True, kw_only=True)
class Subgroup:
    """The scored cases that share a scanner or a thickness. `by_class` is the share of each class that is found."""

    name: str
    cases: int
    accuracy: Estimate
    by_class: dict[str, Estimate]


def subgroups(cases: Cohort, trial: Trial, card: Card) -> dict[str, list[Subgroup]]:
    """Return the groups under "Scanner" and "Slice thickness", each only if some scored case states it."""
    scored = cases.take(trial.rows)
    details = shareable_details(scored, Identifiers(cases))  # A report leaves the hospital too.
    kinds = {}
    if Detail.SCANNER in details:
        kinds["Scanner"] = {name: details[Detail.SCANNER] == name for name in sorted(set(details[Detail.SCANNER]))}
    if Detail.THICKNESS in details:
        kinds["Slice thickness"] = _thicknesses(details[Detail.THICKNESS])

    def group(name: str, among: Mask) -> Subgroup:
        by_class = {each: trial.accuracy(card, among & (trial.truth == at)) for at, each in enumerate(card.classes)}
        return Subgroup(name=name, cases=int(among.sum()), accuracy=trial.accuracy(card, among), by_class=by_class)

    return {
        kind: [
            group(name or NOT_KNOWN, masks[name]) for name in sorted(masks, key=bool, reverse=True) if masks[name].any()
        ]
        for kind, masks in kinds.items()
    }


def _thicknesses(texts: Texts) -> dict[str, Mask]:
    mm = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce").to_numpy(float)
    known = ~np.isnan(mm)
    if len(values := np.unique(mm[known])) <= MOST_THICKNESSES:
        return {f"{value:g} mm": mm == value for value in values} | {"": ~known}
    bands = np.searchsorted(BAND_LIMITS_MM, mm)
    return {name: known & (bands == band) for band, name in enumerate(BANDS)} | {"": ~known}
