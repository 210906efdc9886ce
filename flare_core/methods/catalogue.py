"""Every method's name, and what users are told of it. Listing the methods loads none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Family(StrEnum):
    """What a method sets out to learn from."""

    TARGET_ONLY = "My site alone"
    NO_LABELS = "No labels from my site"
    FEW_LABELS = "A few labels from my site"
    SEVERAL_SOURCES = "Several partner sites"
    SIMPLE = "Simple harmonisation"


@dataclass(frozen=True)
class Entry:
    """A line of the catalogue.

    Attributes:
        title: As in the tables of Xu et al.
        cost: The time that ten members take to fit, where `flare` takes 1, by benchmarks/costs.py on a CPU.
        place: `module:name`, under `flare_core.methods`.
        needs_my_labels: Without them it would learn nothing about my site, although it uses the partner sites.
        needs_images: It reads slice images, and nothing else.
    """

    title: str
    family: Family
    cost: float
    place: str
    summary: str
    needs_my_labels: bool = False
    needs_images: bool = False


def _plain_and_oversampled(name: str, costs: tuple[float, float], what: str, note: str = "") -> dict[str, Entry]:
    title, place = name.upper(), f"classical.target_only:{name.upper()}"
    summary = f"{what} on my site's labels alone"
    return {
        name: Entry(title, Family.TARGET_ONLY, costs[0], place, f"{summary}.{note}"),
        f"{name}-oversampled": Entry(
            f"{title}+RanOver",
            Family.TARGET_ONLY,
            costs[1],
            f"{place}_OVERSAMPLED",
            f"{summary}, rare classes repeated.{note}",
        ),
    }


def _neural(family: Family, *lines: tuple[str, str, float, str]) -> dict[str, Entry]:
    return {
        name: Entry(title, family, cost, f"neural.{name.replace('-', '_')}:METHOD", summary)
        for name, title, cost, summary in lines
    }


def _simple(*lines: tuple[str, str, float, str]) -> dict[str, Entry]:
    return {
        name: Entry(title, Family.SIMPLE, cost, f"classical.{name.replace('-', '_')}:METHOD", summary)
        for name, title, cost, summary in lines
    }


METHODS: Mapping[str, Entry] = {
    "flare": Entry(
        "FLARE", Family.FEW_LABELS, 1, "flare.method:FLARE", "Made for a handful of labels. Takes about a second."
    ),
    "flare-paper": Entry(
        "FLARE (as published)",
        Family.FEW_LABELS,
        90,
        "flare.method:FLARE_PAPER",
        "The published settings, for hundreds of labels. Takes minutes.",
        needs_my_labels=True,
    ),
    "spreading": Entry(
        "Label spreading",
        Family.FEW_LABELS,
        0.03,
        "spreading.method:METHOD",
        "Made for slice images. My labels spread to alike cases, and the partner counts as far as they bear it out.",
    ),
    "danet": Entry(
        "COVID19-DANet",
        Family.FEW_LABELS,
        2.5,
        "danet.method:DANET",
        "Prototypes and minimax entropy. It trains the whole encoder on a GPU, and only its end on a CPU.",
    ),
    "danet-whole": Entry(
        "COVID19-DANet (whole encoder)",
        Family.FEW_LABELS,
        7_000,  # an estimate, from one training on a CPU
        "danet.method:WHOLE",
        "Trains the whole encoder on any device. On a CPU that takes hours.",
        needs_images=True,
    ),
    **_plain_and_oversampled("lr", (0.19, 0.17), "Logistic regression"),
    **_plain_and_oversampled("svm", (0.08, 0.11), "A linear support vector machine"),
    **_plain_and_oversampled("gnb", (0.06, 0.08), "Gaussian naive Bayes"),
    **_plain_and_oversampled("knn", (0.06, 0.08), "A vote of the nearest cases", " Its model file holds those cases."),
    **_neural(Family.TARGET_ONLY, ("fcn", "FCN", 0.25, "FLARE's network on my site's labels alone.")),
    "fcn-scbs": Entry(
        "FCN+SCBS",
        Family.TARGET_ONLY,
        0.25,
        "neural.fcn:WITH_SCBS",
        "FLARE's network on my site's labels alone, with batches that balance the classes.",
    ),
    **_neural(
        Family.NO_LABELS,
        ("source-only", "Source only", 0.15, "FLARE's network on the partner sites' labels, not adapted."),
        ("dan", "DAN", 0.19, "Matches the sites' distributions by maximum mean discrepancy."),
        ("dann", "DANN", 0.18, "Learns features from which a second network cannot tell the site."),
        ("cdan-e", "CDAN+E", 0.18, "Hides the site class by class, trusting the confident cases most."),
    ),
    **_neural(
        Family.FEW_LABELS,
        ("joint-domain", "JointDomain", 0.56, "One network on all the sites' labels together."),
        ("dacom", "DACoM", 0.64, "Matches the sites' covariances."),
        ("cdfsb", "CDFSB", 0.64, "Learns from the partner sites, then fits a new classifier to my labels."),
        ("cdfsb-plus-plus", "CDFSB++", 0.64, "CDFSB with a classifier that compares directions."),
        ("mme", "MME", 0.54, "Moves class prototypes towards my unlabelled cases by minimax entropy."),
        ("lft", "LFT", 0.55, "Simulates other sites by shifting and stretching features in training."),
        ("ccsl", "CCSL", 0.60, "Draws cases of one class together across sites, and parts the classes."),
    ),
    **_neural(
        Family.SEVERAL_SOURCES,
        ("dctn", "DCTN", 0.58, "A classifier for each partner site, weighted by its likeness to mine."),
        ("m3sda", "M3SDA", 0.55, "Matches the moments of every pair of sites."),
        ("mscan", "MSCAN", 0.70, "Aligns each partner site with mine, class by class."),
    ),
    **_simple(
        ("coral", "CORAL", 0.10, "Gives the partner sites my site's covariance, then logistic regression."),
        (
            "subspace-alignment",
            "Subspace alignment",
            0.07,
            "Lines up the sites' principal axes, then logistic regression.",
        ),
        ("combat", "ComBat", 0.08, "Removes each site's shift and spread, then logistic regression."),
        ("rank-lr", "Ranks+LR", 0.07, "Ranks each feature within its site, then logistic regression."),
    ),
}
