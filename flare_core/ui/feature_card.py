"""What a reader sees of a case that has no image. It gives away no prediction, no grade and no label of its site."""

import numpy as np
import streamlit as st

from flare_core.audit.colours import class_colours
from flare_core.audit.figures.ranges import ranges_html, rows_that_fit
from flare_core.audit.telling import Telling, telling_features
from flare_core.cohort import UNLABELLED, Cohort
from flare_core.ui.text import counted
from flare_core.workspace import Snapshot

SPARE = 4  # features kept ready for each row, to stand in for those that a case lacks
HOW = (
    "A bar holds the middle half of the cases, and its line nine in ten. These features part the classes best at the "
    "partner sites, run alike at both, and repeat each other least. Where the gray bar lies apart from all the others, "
    "the sites' scanners or patients differ: judge the case against the gray bar."
)


def feature_card(snapshot: Snapshot, row: int) -> None:
    """Show a case's most telling features against each class's range at the partner sites."""
    cohort, site = snapshot.cohort, snapshot.cohort.sites[row]
    others_labels = np.where(cohort.at(site), UNLABELLED, cohort.labels).tobytes()
    ready = _telling(cohort, site, snapshot.site_digests, cohort.classes, others_labels)
    measured = [each for each in ready if not np.isnan(cohort.features[row, each.column])]
    if not measured:
        st.info("This case has no value for any of the telling features. Skip it, or label it from its records.")
        return
    compared = any(each.ranges for each in measured)
    shown = measured[: rows_that_fit(len(cohort.classes) * compared)]
    values = cohort.features[row, [each.column for each in shown]]
    here, there = ("my site", "the partner sites") if site == snapshot.my_site else ("its site", "the other sites")
    colours = class_colours(cohort.classes, cohort.positive)
    st.html(ranges_html(shown, values, colours, f"all at {here}"))
    features = f"{len(shown)} of {counted(len(cohort.feature_names), 'feature')}"
    if compared:
        st.caption(f"{features}, against the middle half of each class at {there}.", help=HOW)
    else:
        st.caption(
            f"{features}, against the middle half of {here}. There are no labels at other sites to compare with."
        )


@st.cache_resource(max_entries=8, show_spinner=False)
def _telling(
    _cohort: Cohort, site: str, digests: tuple[str, ...], classes: tuple[str, ...], others_labels: bytes
) -> list[Telling]:
    return telling_features(_cohort, site, most=SPARE * rows_that_fit(0))
