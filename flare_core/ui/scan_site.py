"""A measured site: its masks at a glance, which scan is which, its outcomes, and what was refused."""

import pandas as pd
import streamlit as st

from flare_core.ct.overlay import LEGEND
from flare_core.errors import listing
from flare_core.tables import to_csv
from flare_core.ui.faults import shown_errors
from flare_core.ui.scan_intake import submit
from flare_core.ui.scan_inventory import refusal_list
from flare_core.ui.scan_outcomes import outcomes_upload
from flare_core.ui.state import page_of
from flare_core.ui.text import counted, plain
from flare_core.workflows.roots import permitted_path
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.listing import feature_table, lost_paths, scan_list
from flare_core.workspace import Project

COLUMNS, ROWS = 3, 8
HEADINGS = {"hospital_id": "Patient", "case_id": "Case", "involvement_percent": "Involvement (%)", "ct_grade": "Grade"}


def measured_sites(project: Project) -> None:
    """Show one of the sites that were measured here, if there is any."""
    intakes = {intake.site: intake for intake in Intake.all(project) if intake.is_site}
    if not intakes:
        return
    st.subheader(
        "Scans",
        anchor=False,
        help="The segmenter finds opacity. It cannot tell COVID-19 from oedema, fibrosis or collapse.",
    )
    mine, names = project.my_site(), list(intakes)
    site = st.selectbox("Site", names, names.index(mine) if mine in names else 0, width=300) if names[1:] else names[0]
    intake, cohort = intakes[site], project.snapshot().visible
    record, cases = intake.record(), cohort.take(cohort.at(site))
    if record.refused:
        st.warning(f"{len(record.refused):,} refused, with no grade and no prediction. The last tab says why.")
    if not record.new_paths and (lost := lost_paths(record)):
        _new_place(intake, lost)
    titles = ["Contact sheet", "Which scan is which", "Outcomes", f"Refused ({len(record.refused):,})"]
    sheet, which, outcomes, refused = st.tabs(titles)
    listed = scan_list(cases, record)
    with sheet:
        _contact_sheet(intake, listed, record.names)
    with which:
        table = listed.drop(columns="measurement").round(1)
        headings = {name: HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in table}
        st.dataframe(table, hide_index=True, column_config=headings)
        st.download_button(
            "Features (CSV)",
            lambda: to_csv(feature_table(cases)),
            "features.csv",
            on_click="ignore",
            icon=":material/download:",
            help="With pseudonyms and labels, for a partner. It holds no hospital id, date or file name.",
        )
    with outcomes:
        outcomes_upload(intake, record.identities)
    with refused:
        refusal_list(record.refused)


def _new_place(intake: Intake, lost: dict[str, int]) -> None:
    st.warning(
        f"The files of {counted(sum(lost.values()), 'scan')} are no longer in {plain(listing(lost, most=2))}. Their "
        "labels and results are safe, but the viewer can show only one slice of each."
    )
    with st.form(f"moved.{intake.folder}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        path = st.text_input("Where are they now?", help="Scans that are the same will not be measured again.")
        if st.form_submit_button("Look there"):
            with shown_errors():
                submit(Intake.begin(intake.project, intake.site, path and str(permitted_path(path))), "search")
                st.rerun()


def _contact_sheet(intake: Intake, table: pd.DataFrame, names: dict[str, str]) -> None:
    st.caption(f"The most involved first. {LEGEND}")
    shown = table[page_of(len(table), size=COLUMNS * ROWS, key=f"sheet.{intake.folder}.{len(table)}")]
    for index, case in enumerate(shown.itertuples()):
        if index % COLUMNS == 0:
            columns = st.columns(COLUMNS)
        with columns[index % COLUMNS].container(gap="xsmall"):
            facts = f"**{plain(names[case.case_id])}**"
            if case.ct_grade and (found := intake.store.get(case.measurement)):
                st.image(found.overlay, width="stretch")
                facts += f" · {case.involvement_percent:.1f}% · {case.ct_grade}"
            st.markdown(f":small[{facts}]" + (f"  \n:small[:orange[{plain(case.flags)}]]" if case.flags else ""))
