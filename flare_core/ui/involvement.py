"""The worklist by involvement, which needs no model and no partner."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from flare_core.methods.involvement import InvolvementRule
from flare_core.tables import to_csv
from flare_core.ui.worklist import case_table, download

RULE = "The share of the lungs that is opaque. This route has not been validated against clinical outcomes."


def involvement_worklist(table: pd.DataFrame, rule: InvolvementRule | None, patients: dict[str, str]) -> DeltaGenerator:
    """Show the cases, the most involved first, with the rule's cut-off. Return the row of downloads."""
    if rule:
        cut_offs = " and ".join(f"{percent:.1f}%" for percent in rule.cut_offs_percent)
        st.markdown(f"The most involved first. The labels put the cut-off at **{cut_offs}**.", help=RULE)
    else:
        st.markdown("The most involved first. Label a few cases of each class to fit a cut-off.", help=RULE)
    case_table(table.rename(columns={"involvement_prediction": "prediction"}), patients)
    with (downloads := st.container(horizontal=True)):
        download("Involvement (CSV)", lambda: to_csv(table), "involvement.csv")
    return downloads
