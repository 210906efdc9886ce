"""What became of a site's cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort
from flare_core.methods.referral import REFUSED, WRONG_MASKS
from flare_core.tables.details import Detail


@dataclass(frozen=True, kw_only=True)
class Flow:
    """Each imported case counts under exactly one of these.

    Attributes:
        unmeasured: Scans that were refused before they had features.
        unpredicted: Cases that the model refused.
        excluded: Cases whose segmentation a reader has marked as wrong.
        deferred: Predicted, but left to a reader.
        clear: Predicted, with no reason for doubt.
    """

    unmeasured: int
    unpredicted: int
    excluded: int
    deferred: int
    clear: int

    @classmethod
    def of(cls, cases: Cohort, predictions: pd.DataFrame, refused_scans: int) -> Self:
        """Count a site's cases. A scan that was measured once and is refused now is among both, and counts once."""
        withdrawn = (cases.detail(Detail.FEATURE_SET) != "") & np.isnan(cases.features).all(axis=1)
        reasons = predictions["needs_reader"][~withdrawn]
        return cls(
            unmeasured=max(refused_scans, int(withdrawn.sum())),
            unpredicted=int((reasons == REFUSED).sum()),
            excluded=int((reasons == WRONG_MASKS).sum()),
            deferred=int((~reasons.isin(["", REFUSED, WRONG_MASKS])).sum()),
            clear=int((reasons == "").sum()),
        )

    @property
    def imported(self) -> int:
        """All cases."""
        return sum(vars(self).values())
