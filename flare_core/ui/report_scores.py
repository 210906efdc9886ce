"""The site report's counts and scores."""

from math import isnan

import numpy as np

from flare_core.audit.figures.intervals import interval_figure
from flare_core.audit.figures.results import confusion_figure, roc_figure
from flare_core.evaluation.evidence import Evidence
from flare_core.evaluation.operating import operating_point
from flare_core.evaluation.site_rates import site_rates
from flare_core.evaluation.summary import accuracy_of_the_rest, probability_meaning
from flare_core.exchange.report import Block, Picture, Table, Words
from flare_core.methods.card import Card
from flare_core.scoring.intervals import Estimate
from flare_core.scoring.metrics import confusion, roc
from flare_core.ui.runs import RunView
from flare_core.ui.scores import MEANINGS, accuracy_sentence, basis_of_scores
from flare_core.ui.text import plain
from flare_core.workflows.outcomes import chosen
from flare_core.workflows.reporting.flow import Flow
from flare_core.workflows.reporting.subgroups import subgroups
from flare_core.workflows.scans.intake import Intake

UNSCORED = "Scoring also excludes a case that is at another site too, or cannot be held out from training."


def flow_of_cases(view: RunView, card: Card) -> list[Block]:
    """Count my site's cases by what became of them."""
    cases, trial = view.outcome.cases(view.snapshot), view.outcome.trials.accuracy
    refused = Intake(view.project, card.target).record().refused
    predictions = view.outcome.predictions(view.snapshot, card.threshold)
    flow = Flow.of(cases.take(cases.at(card.target)), predictions, len(refused))
    counts = {
        "Imported": flow.imported,
        "Refused: could not be measured": flow.unmeasured,
        "Refused: too few features, or most out of range": flow.unpredicted,
        "Excluded: the segmentation is wrong": flow.excluded,
        "Deferred to a reader: too close to call, or unlike the others": flow.deferred,
        "Predicted, and needing no reader": flow.clear,
        "Scored against a known label, of the deferred and the predicted": len(trial.rows),
    }
    rows = [(step, f"{count:,}", f"{count / flow.imported:.0%}") for step, count in counts.items()]
    basis = f"{basis_of_scores(view, card)} {UNSCORED * bool(trial.excluded)}"
    return [Table(rows, ("My site", "Cases", "Of the imported")), Words(basis, "small")]


def accuracy(view: RunView, card: Card) -> list[Block]:
    """Give the metrics with their intervals, the confusion matrix and the ROC curve."""
    trials, trial = view.outcome.trials, view.outcome.trials.accuracy
    is_fair = len(trial.rows) and trial.evidence is not Evidence.CHOSEN
    blocks: list[Block] = [] if is_fair else [Words(accuracy_sentence(view), "warning")]
    if not len(trial.rows):
        return blocks
    positive, probabilities = _positive(card), trial.probabilities[card.basis]
    scores = trial.scores(card, card.basis, positive)
    figures = [confusion_figure(confusion(trial.truth, card.calls(probabilities), len(card.classes)), card.classes)]
    if len(card.classes) > 2:
        by_class = {name: trial.scores(card, card.basis, name).by_name() for name in card.classes}
        rows = [[name, *map(_percent, own.values())] for name, own in by_class.items()]
        blocks.append(Words(f"Accuracy: **{_percent(trial.accuracy(card))}**."))
        blocks.append(Table(rows, ["Each class against the rest", *scores.by_name()]))
    else:
        found = {"Accuracy": trial.accuracy(card)} | scores.by_name()
        if trial.evidence is Evidence.SPOT_CHECK:
            rates = site_rates(trials, card, positive)
            found |= {"Share at my site": rates.share, "PPV": rates.ppv, "NPV": rates.npv}
        rows = [[f"{name}. {MEANINGS[name].format(positive)}", _percent(each)] for name, each in found.items()]
        blocks.append(Table(rows, ["Measure", "(95% interval)"]))
        if len(np.unique(trial.truth)) > 1:
            index = card.classes.index(positive)
            curve = roc(trial.truth == index, probabilities[:, index])
            figures.append(roc_figure(curve, scores.sensitivity.value, scores.specificity.value))
    if one_in := chosen(view.project, view.run.id).one_in:
        point = operating_point(trials, card, one_in)
        blocks.append(Words(f"**{point.finding}.** {plain(point.reason)}"))
    return [
        *blocks,
        Words(plain(accuracy_of_the_rest(trial, card, positive))),
        Picture.of(*figures, title="Confusion matrix" + " and ROC curve" * (len(figures) > 1)),
        Words(plain(probability_meaning(card)), "small"),
    ]


def by_protocol(view: RunView, card: Card) -> list[Block]:
    """Give the accuracy in each group of scored cases that share a scanner or a slice thickness."""
    trial = view.outcome.trials.accuracy
    kinds = subgroups(view.outcome.cases(view.snapshot), trial, card) if len(trial.rows) else {}
    if not kinds:
        return [Words("No scored case states its scanner or its slice thickness.")]
    negative = next(name for name in card.classes if name != card.positive)
    shown = {"Sensitivity": _positive(card), "Specificity": negative} if len(card.classes) == 2 else {}
    blocks: list[Block] = []
    for kind, groups in kinds.items():
        estimates = ([each.accuracy, *(each.by_class[name] for name in shown.values())] for each in groups)
        rows = [
            [each.name, f"{each.cases:,}", *map(_percent, own)] for each, own in zip(groups, estimates, strict=True)
        ]
        blocks.append(Table(rows, [kind, "Scored", "Accuracy", *shown]))
    return [
        *blocks,
        Words("With 95% intervals. A small group says little, and groups differ in patients too.", "small"),
    ]


def source_verdict(view: RunView, card: Card) -> list[Block]:
    """Give the verdict on the partner sites, and the model beside its rivals."""
    trial = view.outcome.trial
    verdict = trial.verdict(card)
    blocks: list[Block] = [
        Words(f"**{verdict.finding}.** {plain(verdict.reason)} {trial.against_involvement(card) or ''}")
    ]
    if len(trial.rows) and len(trial.probabilities) > 1:
        scores = trial.side_by_side(card, _positive(card))
        metrics = next(iter(scores.values()))
        figure = interval_figure({name: {model: own[name] for model, own in scores.items()} for name in metrics})
        blocks.append(Picture.of(figure, title=f"For “{_positive(card)}”, with 95% intervals"))
        blocks.append(Words(basis_of_scores(view, card, compared=True), "small"))
    return blocks


def _positive(card: Card) -> str:
    return card.positive or card.classes[-1]


def _percent(found: Estimate) -> str:
    return "unknown" if isnan(found.value) else f"{found.value:.0%} ({100 * found.low:.0f} to {100 * found.high:.0f})"
