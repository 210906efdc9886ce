"""The results of the scans in some folders, with the predictions of a CSV file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from flare_core.ct.inventory import Refusal
from flare_core.errors import InputError, listing
from flare_core.progress import Progress, silent
from flare_core.tables.export import unguard
from flare_core.workflows.pacs.cases import Calls, Cases, results_of
from flare_core.workflows.scans.measuring import measure

COLUMNS = ("case_id", "prediction", "probability", "needs_reader", "involvement_percent")


def folder_cases(
    paths: Sequence[Path], calls: Calls, *, prefer: str = "", device: str = "auto", progress: Progress = silent
) -> tuple[Cases, Sequence[Refusal]]:
    """Return the cases, and the refused scans. What `flare measure` has measured is not measured again."""
    found = measure(paths, site="any", prefer=prefer, device=device, progress=progress)
    if calls.rows and found.orders and not any(order.case_id in calls.rows for order in found.orders):
        raise InputError(f"None of the predictions is for a scan in {listing(paths)}.")
    return {
        order.case_id: partial(results_of, order.case_id, order.series, found.store, order.key, calls)
        for order in found.orders
    }, found.refused


def read_calls(path: Path, positive: str | None = None) -> Calls:
    """Read a file of predictions. It does not name the positive class, but shows it if both classes were called."""
    if path.stem.endswith("-stale"):
        raise InputError(f"{path} holds stale predictions. Adapt again, and download them anew.")
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig").fillna("").map(unguard)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{path} is not a CSV file of predictions.") from None
    if lacking := [name for name in COLUMNS if name not in table]:
        raise InputError(f"{path} lacks {listing(lacking)}. Give the predictions that FLARE wrote for measured scans.")
    if len(twice := table["case_id"][table["case_id"].duplicated()]):
        raise InputError(f"{path} has several rows for {listing(twice.unique())}.")
    probabilities, called = [name for name in table if name.startswith("probability")], table["prediction"] != ""
    for name in (*probabilities, "involvement_percent"):
        table[name] = pd.to_numeric(table[name], errors="coerce")
    if len(odd := table["case_id"][called & ~(table[probabilities].ge(0) & table[probabilities].le(1)).all(axis=1)]):
        raise InputError(f"{path} has no probability between 0 and 1 for {listing(odd)}.")
    by_class = table[called].groupby("prediction")["probability"].mean()
    shown = by_class.idxmax() if len(by_class) == 2 else None
    return Calls(table.set_index("case_id").to_dict("index"), shown or positive)
