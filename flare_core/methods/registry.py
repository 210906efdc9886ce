"""The methods by name, and the two ways to a model: training one, and loading one."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from flare_core import __version__
from flare_core.cohort import UNLABELLED, Cohort, Floats, Mask
from flare_core.errors import InputError, listing
from flare_core.methods.card import MODEL_FILE, Basis, Card
from flare_core.methods.catalogue import METHODS as METHODS
from flare_core.methods.catalogue import Entry as Entry
from flare_core.methods.catalogue import Family as Family
from flare_core.methods.familiarity import MOST_CASES, Familiar
from flare_core.methods.involvement import InvolvementRule
from flare_core.methods.method import Method
from flare_core.methods.model import Model
from flare_core.methods.problem import NO_DOMAIN, Problem, pose
from flare_core.methods.referral import scanners
from flare_core.methods.scaling import Scale
from flare_core.packing import Arrays
from flare_core.progress import Progress, silent
from flare_core.tables.merging import columns_by_name
from flare_core.tables.provenance import feature_set, of_slices

FOR_FEATURES = tuple(name for name, entry in METHODS.items() if not entry.needs_images)
MOST_SEED = 2**32 - 1
MOST_MODEL_BYTES = 2**31


def find_method(name: str) -> Method:
    """Return a method of the registry."""
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose one of {listing(METHODS, most=len(METHODS))}.")
    return resolve_name(f"flare_core.methods.{METHODS[name].place}")


def default_method(cohort: Cohort) -> str:
    """Return the method that does best on this kind of cohort."""
    return "spreading" if of_slices(cohort) else "flare"


def methods_for(cohort: Cohort) -> list[str]:
    """Return the methods that can read this kind of cohort."""
    return list(METHODS if of_slices(cohort) else FOR_FEATURES)


def adapt(
    cohort: Cohort,
    *,
    target: str,
    method: str | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Model:
    """Train a model for the site `target`, with every other site as a source.

    Without labels of two classes at the target it learns from the sources, and without a source from the target's
    labels; `model.card.basis` says which. On a CPU, the same seed gives the same model.

    Args:
        method: A name in `METHODS`; by default "flare", or for slice images "spreading".
            Some families learn from the target alone, or from the sources alone.
        device: "auto", "cpu", "cuda" or "mps".
    """
    method = method or default_method(cohort)
    problem = pose(cohort, target, find_method(method).scaling)
    return fit_model(cohort, problem, method=method, seed=seed, device=device, progress=progress)


def permitted(problem: Problem, method: str) -> Problem:
    """Return the problem less the labels that a method's family does without, if enough remain."""
    title, family = METHODS[method].title, METHODS[method].family
    if METHODS[method].needs_my_labels and (problem.labels[problem.mine] == UNLABELLED).all():
        raise InputError(
            f"{title} needs labels of two classes at '{problem.target}'. Add some, or choose another method."
        )
    if family is Family.TARGET_ONLY:
        problem = problem.without_sources()
        lack = f"{title} learns from my site alone. Label cases of two classes at '{problem.target}'"
    elif family is Family.NO_LABELS:
        problem = replace(problem, labels=problem.labels_without(problem.mine))
        lack = f"{title} learns from partner sites alone. Add one with labels of two classes"
    else:
        return problem
    if (problem.labels == UNLABELLED).all():
        raise InputError(f"{lack}, or choose another method.")
    return problem


def fit_model(cohort: Cohort, problem: Problem, *, method: str, seed: int, device: str, progress: Progress) -> Model:
    """Train on all the labels that the method may use, of a problem that was posed from `cohort`."""
    if len(cohort.classes) == 2 and cohort.positive is None:
        raise InputError(f"Say which class is positive, the one that must not be missed: {listing(cohort.classes)}.")
    if not 0 <= seed <= MOST_SEED:
        raise InputError(f"The seed must be from 0 to {MOST_SEED:,}, not {seed}.")
    seed, version = int(seed), feature_set(cohort)
    own = permitted(problem, method)
    (classifier,), used = find_method(method).fit(own, own.labels[None], seed=seed, device=device, progress=progress)
    has_local_labels = (own.labels[own.mine] != UNLABELLED).any()
    rule = InvolvementRule.fit(cohort, problem.labels, problem.mine)
    card = Card(
        method=method,
        target=problem.target,
        other_sites=tuple(site for site in cohort.site_names if site != problem.target),
        classes=cohort.classes,
        positive=cohort.positive,
        basis=(Basis.ADAPTED if has_local_labels else Basis.SOURCE_ONLY) if own.sources else Basis.LOCAL_ONLY,
        source_weights=dict(zip(own.sources, classifier.source_weights.tolist(), strict=False)),
        feature_names=problem.feature_names,
        fewest_features=problem.fewest_features,
        feature_set=version,
        involvement_centres=rule.centres if rule else None,
        scanners=tuple(sorted(set(scanners(cohort)[problem.mine]) - {""})),
        seed=seed,
        device=used,
        release=__version__,
    )
    return Model(card, problem.scale, classifier, _familiar(cohort, problem), problem.notes)


def _familiar(cohort: Cohort, problem: Problem) -> Familiar:
    def sample(cases: Mask) -> Floats:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(cases))[:MOST_CASES]
        return columns_by_name(cohort.take(rows), problem.feature_names)

    if not problem.mine.any():
        raise InputError(f"No case at '{problem.target}' has enough values to be predicted.")
    return Familiar.fit(sample(problem.mine), sample(problem.domains != NO_DOMAIN), problem.scale)


def load_model(path: str | PathLike[str]) -> Model:
    """Open a file that `Model.save` wrote."""
    try:
        if Path(path).stat().st_size > MOST_MODEL_BYTES:
            raise MODEL_FILE.damaged(str(path))
        return model_from_bytes(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def model_from_bytes(content: bytes, name: str) -> Model:
    """Open the content of a model file that is called `name`."""
    header, arrays = MODEL_FILE.unpack(content, name)
    method = find_method(str(header.get("method")))

    def part(prefix: str) -> Arrays:
        return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}

    try:
        scale = Scale(arrays["knots"], arrays["heights"])
        return Model(Card.from_json(header), scale, method.restore(part("classifier.")), Familiar(**part("familiar.")))
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise MODEL_FILE.damaged(name) from None
