"""What a search found, with the choices to make before measuring."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from flare_core.ct.inventory import Inventory, Refusal, Series, Study
from flare_core.errors import InputError
from flare_core.tables.radiomics import radiomics_caveats, radiomics_settings, radiomics_sites
from flare_core.ui.faults import shown_errors
from flare_core.ui.state import bound
from flare_core.ui.table_plan import show_notes
from flare_core.ui.text import counted, plain
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.orders import Order, place_orders
from flare_core.workflows.scans.pseudonyms import case_id

REGIONS = {"lungs": "The whole lungs", "lesions": "The lesions", "": "Something else, or I do not know"}


def inventory_preview(intake: Intake) -> tuple[int, dict[str, str] | None]:
    """List the studies. Return how many can be measured, and which partner to match, or None while that is open."""
    search = str(intake.folder), intake.inventory_file.stat().st_mtime_ns
    inventory = _inventory(intake, search)
    orders, refused, table = _orders(inventory, search, intake.record().choices)
    if orders:
        patients = len({order.study.patient_key for order in orders})
        st.markdown(f"Found {counted(len(orders), 'scan')} of {counted(patients, 'patient')}.")
        st.dataframe(table, hide_index=True, height=min(250, 38 + 35 * len(orders)))
    elif not refused:
        st.warning("There is no DICOM, NIfTI or NRRD scan there.")
    _series_choice(intake, inventory.studies, {order.study.key: order.series.key for order in orders})
    refusal_list(refused)
    _deleted_cases(intake)
    return len(orders), _partner_to_match(intake) if orders else {}


def refusal_list(refused: Sequence[Refusal]) -> None:
    """Show what could not be used, and why."""
    if refused:
        st.markdown(f"**{len(refused):,} refused**")
        table = pd.DataFrame([(each.reason, each.what) for each in refused], columns=["Why", "File"])
        st.dataframe(
            table, hide_index=True, row_height=60, column_config={"Why": st.column_config.Column(width="large")}
        )


@st.cache_resource(max_entries=4, show_spinner="Listing the scans")
def _inventory(_intake: Intake, search: tuple[str, int]) -> Inventory:
    return _intake.inventory()


@st.cache_resource(max_entries=4, show_spinner="Listing the scans")
def _orders(
    _found: Inventory, search: tuple[str, int], choices: dict[str, str]
) -> tuple[list[Order], list[Refusal], pd.DataFrame]:
    orders, refused = place_orders(_found, choices=choices, to_list=True)
    return orders, refused, pd.DataFrame(map(_row, orders))


def _deleted_cases(intake: Intake) -> None:
    @shown_errors()
    def readmit() -> None:
        intake.project.readmit(intake.site)
        intake.project.jobs.submit("scans", "measure", {"step": "search", "site": intake.site})

    if count := intake.project.deleted_count(intake.site):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Deleted from this site, and left out: {counted(count, 'scan')}.", width="content")
            st.button("Let deleted scans in again", type="tertiary", key=f"readmit.{intake.folder}", on_click=readmit)


def _describe(series: Series) -> str:
    facts = series.acquisition
    thickness = facts.thickness_mm and f"{facts.thickness_mm:g} mm"
    return ", ".join(
        str(part) for part in (series.description, facts.kernel, thickness, counted(series.slices, "slice")) if part
    )


def _row(order: Order) -> dict[str, object]:
    study = order.study
    return {
        "Patient": study.patient_id,
        "Date": study.date,
        "Series": _describe(order.series),
        "Own masks": len(order.masks),
        "Why this series": " ".join([study.reason, *order.series.notes]),
        "Accession": study.accession,
        "Case": order.case_id,
    }


def _series_choice(intake: Intake, studies: Sequence[Study], in_use: dict[str, str]) -> None:
    by_case = {case_id(study): study for study in studies if len(study.series) > 1}
    if not by_case:
        return

    def choose(case: str, key: str) -> None:
        intake.update(choices=intake.record().choices | {case: key})

    with st.expander("See a study's series, or choose another"):
        names = {case: f"{study.patient_id} {study.date} ({case})" for case, study in by_case.items()}
        case = st.selectbox("Study", list(by_case), format_func=names.__getitem__, key=f"study.{intake.folder}")
        used = in_use.get(by_case[case].key)
        suitable = {series.key: plain(_describe(series)) for series in by_case[case].series if not series.unsuitable}
        st.radio(
            "Series",
            list(suitable),
            index=0 if used else None,
            format_func=suitable.__getitem__,
            **bound(f"series.{intake.folder}.{case}", used, partial(choose, case)),
        )
        st.caption(plain(f"Proposed: {by_case[case].reason}"))
        for series in by_case[case].series:
            if series.unsuitable:
                st.caption(plain(f"Set aside: {_describe(series)}. {series.unsuitable}"))


def _partner_to_match(intake: Intake) -> dict[str, str] | None:
    if not intake.project.sites():
        return {}
    cohort, partners = intake.project.cohort(), []
    for site in radiomics_sites(cohort):
        try:
            radiomics_settings(cohort, site)
            partners.append(site)
        except InputError as error:
            st.caption(plain(f"The PyRadiomics columns of {site} will be left out. {error}"))
    if not partners:
        return {}
    key = f"match.{intake.folder}"
    partner = st.selectbox("Measure like this partner", partners, key=f"{key}.site") if partners[1:] else partners[0]
    region = st.radio(
        f"Which region does the PyRadiomics table of **{plain(partner)}** measure?",
        list(REGIONS),
        index=None,
        format_func=REGIONS.__getitem__,
        horizontal=True,
        key=f"{key}.region",
        help="Your scans are then measured with its settings too. Otherwise its columns are left out.",
    )
    if region:
        show_notes(radiomics_caveats(cohort, partner))
    return None if region is None else {"partner": partner, "region": region} if region else {}
