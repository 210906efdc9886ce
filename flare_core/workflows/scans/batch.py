"""Many scans at once, a process each: one decodes while another computes, and a decoder's crash costs one case."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from loky import cpu_count

from flare_core.ct.inventory import Refusal
from flare_core.errors import InputError
from flare_core.files import write_file
from flare_core.progress import Progress, Update, silent
from flare_core.workflows.parallel import spread
from flare_core.workflows.processes import MOST_PROCESSES, Crash
from flare_core.workflows.scans.mask_folder import MaskFolder
from flare_core.workflows.scans.orders import Order, refusal
from flare_core.workflows.scans.preview import Preview
from flare_core.workflows.scans.store import Measurement, Store

CRASHED = "Measuring it stopped the program: a file may be corrupt, or the computer short of memory."


@dataclass(frozen=True)
class _Task:
    order: Order
    with_masks: bool
    device: str

    def files(self) -> list[str]:
        refs = [*self.order.series.files, *(mask.file for mask in self.order.masks)]
        return list(dict.fromkeys(ref.path for ref in refs))


@dataclass(frozen=True, repr=False)
class _Done:
    """All that comes of a scan. The caller writes it, so a worker needs only to read the scan."""

    found: Measurement
    preview: Preview
    mask_files: dict[str, bytes]


def run_batch(
    orders: Sequence[Order],
    store: Store,
    *,
    masks_out: Path | None = None,
    device: str = "auto",
    cluster: str | None = None,
    progress: Progress = silent,
) -> list[Refusal]:
    """Measure the scans that the store lacks, keeping each as soon as it is done. Return those that were refused."""
    folder = MaskFolder(masks_out, store) if masks_out else None
    due = {order.key for order in orders if folder and folder.is_due(order)}
    tasks = [_Task(order, order.key in due, device) for order in orders if order.key in due or not store.has(order.key)]
    done, processes = len(orders) - len(tasks), max(min(cpu_count(), MOST_PROCESSES, len(tasks)), 1)
    reasons: dict[str, str] = {}

    def tick() -> None:
        progress(Update(done / len(orders), f"Measured {done:,} of {len(orders):,} scans"))

    threads = cpu_count() // processes
    results = spread(
        _attempt, tasks, cluster=cluster, processes=processes, threads=threads, tick=tick, files=_Task.files
    )
    with closing(results):
        for task, result in results:
            done += 1
            if isinstance(result, Crash | str):
                reasons[task.order.key] = CRASHED if isinstance(result, Crash) else result
                continue
            if folder and task.with_masks:
                for name, content in result.mask_files.items():
                    write_file(folder.folder / name, content)
                folder.sign(task.order)
            store.put(task.order.key, result.found, result.preview)  # A full disk stops the whole batch.
    return [refusal(order.series, reasons[order.key]) for order in orders if order.key in reasons]


def _attempt(task: _Task) -> _Done | str:
    """Measure a scan, or return why not. Only an InputError's words are meant for the user."""
    from flare_core.workflows.scans.pipeline import measure_scan

    try:
        with TemporaryDirectory() as scratch:
            masks_out = Path(scratch) if task.with_masks else None
            found, preview = measure_scan(task.order, masks_out=masks_out, device=task.device)
            return _Done(found, preview, {path.name: path.read_bytes() for path in Path(scratch).iterdir()})
    except InputError as error:
        return str(error)
    except Exception as error:
        return f"Measuring it stopped on an unexpected error ({type(error).__name__})."
