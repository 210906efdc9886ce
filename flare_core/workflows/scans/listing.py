"""A project's measured cases as tables."""

import os

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort
from flare_core.methods.involvement import InvolvementRule, ct_columns, involvement
from flare_core.methods.referral import WRONG_MASKS
from flare_core.tables.details import Detail, wrongly_segmented
from flare_core.workflows.scans.intake import Record
from flare_core.workspace import Snapshot


def scan_list(cases: Cohort, record: Record) -> pd.DataFrame:
    """Return one site's cases with their identities, the most involved first."""
    facts = {
        "case_id": cases.case_ids,
        "involvement_percent": involvement(cases),
        "ct_grade": cases.detail(Detail.GRADE),
        "flags": cases.detail(Detail.FLAGS),
    }
    table = pd.DataFrame(facts | {"mask_origin": cases.detail(Detail.MASK_ORIGIN)}).merge(record.identities)
    return table.sort_values("involvement_percent", ascending=False, na_position="first", kind="stable")


def lost_paths(record: Record) -> dict[str, int]:
    """Return the paths that have gone since their scans were measured, each with the number of those scans."""
    gone = [path for path in record.paths if not os.path.exists(path)]  # noqa: PTH110 (it never raises)
    files = [row["first_file"].replace("\\", "/") + "/" for row in record.scans] if gone else []
    counts = {path: sum(file.startswith(path.replace("\\", "/") + "/") for file in files) for path in gone}
    return {path: count for path, count in counts.items() if count}


def feature_table(cases: Cohort) -> pd.DataFrame:
    """Return one site's cases as `flare measure` writes them."""
    keys = {"case_id": cases.case_ids, "site": cases.sites, "label": cases.label_names, "patient_id": cases.patients}
    details = {name: texts for name, texts in sorted(cases.details.items()) if any(texts)}
    features = pd.DataFrame(cases.features, columns=cases.feature_names).dropna(axis=1, how="all")
    return pd.concat([pd.DataFrame(keys | details), features], axis=1)


def involvement_list(snapshot: Snapshot) -> tuple[pd.DataFrame, InvolvementRule | None] | None:
    """Return my site's worklist by involvement alone, and the rule if labels allow one. None if it is not from CT."""
    cohort = snapshot.cohort
    mine, wrong = cohort.at(str(snapshot.my_site)), wrongly_segmented(cohort)
    if np.isnan(involvement(cohort)[mine]).all():
        return None
    rule, cases = InvolvementRule.fit(cohort, cohort.without_labels(wrong).labels, mine), snapshot.visible.take(mine)
    columns = ct_columns(cases, rule, cohort.classes)
    referred = np.where(wrong[mine], WRONG_MASKS, "")
    rest = {"needs_reader": referred, "known_label": cases.label_names, "note": cases.detail(Detail.FLAGS)}
    table = pd.DataFrame({"case_id": cases.case_ids, "site": cases.sites} | columns | rest)
    return table.sort_values("involvement_percent", ascending=False, na_position="first", kind="stable"), rule
