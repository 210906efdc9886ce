"""The slow part of suggesting cases, done once for all readers of a site."""

import threading

import numpy as np

from flare_core.evaluation.suggestion import Suggester
from flare_core.tables.details import wrongly_segmented
from flare_core.workspace import Snapshot

KEPT = 4

_prepared: dict[object, Suggester] = {}
_preparing = threading.Lock()


def suggester_for(snapshot: Snapshot, site: str) -> Suggester:
    """Return a site's suggester, which lasts while the features and the other sites' labels do."""
    cohort = snapshot.cohort
    theirs = np.append(cohort.labels[~cohort.at(site)], wrongly_segmented(cohort))
    inputs = (site, snapshot.site_digests, cohort.classes, cohort.positive, theirs.tobytes())
    if ready := _prepared.get(inputs):
        return ready
    with _preparing:
        if inputs not in _prepared:
            _prepared[inputs] = Suggester.prepare(cohort, site)
        if len(_prepared) > KEPT:
            del _prepared[next(iter(_prepared))]
        return _prepared[inputs]
