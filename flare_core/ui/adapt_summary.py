"""Before a training, what it will learn from; after it, whether the source helped."""

import pandas as pd
import streamlit as st

from flare_core.audit.figures.intervals import interval_figure
from flare_core.audit.figures.training import loss_figure, source_weights_figure
from flare_core.evaluation.trial import Finding
from flare_core.methods.catalogue import METHODS
from flare_core.ui.runs import RunView, chart, stale_warning
from flare_core.ui.scores import basis_of_scores, class_to_score
from flare_core.ui.steps import link_to
from flare_core.ui.table_plan import show_notes
from flare_core.ui.text import class_counts, counted, plain
from flare_core.workspace import Project

ALERTS = {Finding.HELPED: st.success, Finding.HURT: st.error}


def training_material(project: Project, my_site: str) -> None:
    """Say which labels there are to learn from."""
    sites = project.sites()
    (mine,) = (site for site in sites if site.name == my_site)
    partners = [site for site in sites if site is not mine and sum(map(bool, site.counts.values())) > 1]
    theirs = f"{sum(site.labelled for site in partners):,} from {counted(len(partners), 'partner site')}"
    st.markdown(
        f"Labels to learn from: {class_counts(mine.counts) or 'none yet'} at **{plain(my_site)}**, "
        f"and {theirs if partners else 'none from a partner site'}."
    )


def comparison(view: RunView) -> None:
    """Show the verdict, and the model beside its rivals on the same cases."""
    card, trial = view.outcome.card, view.outcome.trial
    stale_warning(view)
    verdict = trial.verdict(card)
    ALERTS.get(verdict.finding, st.info)(f"**{verdict.finding}.** {plain(verdict.reason)}")
    show_notes(view.outcome.notes)
    if baseline := trial.against_involvement(card):
        st.markdown(
            baseline, help="The baseline calls a case by the share of its lungs that is opaque, and nothing else."
        )
    if len(trial.rows):
        positive = class_to_score(view)
        scores = trial.side_by_side(card, positive)
        metrics = next(iter(scores.values()))
        chart(interval_figure({name: {model: own[name] for model, own in scores.items()} for name in metrics}), "trial")
        basis = basis_of_scores(view, card, compared=True)
        st.caption(f"For “{plain(positive)}” at {plain(card.target)}, with 95% intervals. {basis}")
    else:
        st.caption(trial.describe(card))
    link_to("results")


def training_details(view: RunView) -> None:
    """Show what the model learnt from, where, and how its losses fell."""
    outcome, card = view.outcome, view.outcome.card
    st.subheader("How it was trained", anchor=False)
    st.markdown(
        f"{card.origin} Training and scoring took {outcome.seconds:.1f} s on the "
        f"**{plain(card.device)}**, with the method {plain(METHODS[card.method].title)} and seed {card.seed}."
    )
    if losses := {name: values for name, values in outcome.losses.items() if any(values)}:
        chart(loss_figure(losses), "losses")
    if len(card.source_weights) > 1:
        st.markdown("**Partner sites**", help="Each site's share in the model, by the method's own rule.")
        chart(source_weights_figure(card.source_weights), "weights")
    with st.expander("All runs"):
        rows = [
            {
                "Run": run.id,
                "Time": f"{run.time.astimezone():%Y-%m-%d %H:%M:%S}",
                **{name.capitalize(): value for name, value in run.settings.items()},
                "Data fingerprint": run.fingerprint[:12],
                "Stale": run.fingerprint != view.snapshot.fingerprint,
                "FLARE version": run.version,
            }
            for run in view.project.runs.all()
        ]
        st.dataframe(pd.DataFrame(rows), hide_index=True)
