"""Which predictions need a reader, and why."""

from hashlib import sha256

import numpy as np

from flare_core.cohort import Cohort, Floats, Mask, Texts
from flare_core.tables.details import Detail

CLEAR_ODDS = 1.5  # how far from the threshold a call must be: at 0.5, outside 0.4 to 0.6
WRONG_MASKS, REFUSED, UNCERTAIN = "Segmentation is wrong", "Not predicted", "Too close to call"
NEW_SCANNER = "From a scanner or kernel that is new at my site"


def scanners(cases: Cohort) -> Texts:
    """Return a hash of each case's scanner and kernel; "" where neither is known.

    Models keep these, and may leave the hospital. The tags themselves are free text, in which anything can stand.
    """
    both = zip(cases.detail(Detail.SCANNER), cases.detail(Detail.KERNEL), strict=True)
    texts = (f"{scanner} {kernel}".strip().encode(errors="replace") for scanner, kernel in both)
    return np.array([sha256(text).hexdigest()[:16] if text else "" for text in texts], dtype=object)


def uncertain(probabilities: Floats, thresholds: Floats) -> Mask:
    """Return the rows of (cases, classes) whose call nearly went to another class, given each class's threshold."""
    ranked = np.sort(probabilities / thresholds, axis=1)
    return ranked[:, -1] < CLEAR_ODDS * ranked[:, -2]


def reasons(*, wrong_masks: Mask, refused: Mask, unlike: Texts, close: Mask) -> Texts:
    """Return each case's gravest reason to be read, or ""."""
    causes = [wrong_masks, refused, unlike != "", close]
    return np.select(causes, [WRONG_MASKS, REFUSED, unlike, UNCERTAIN], "").astype(object)
