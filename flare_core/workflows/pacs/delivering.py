"""Many cases' results, to a PACS or to files. A case that cannot go is held back, and the others still go."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from flare_core.errors import InputError
from flare_core.exchange.dicom.results import Results
from flare_core.exchange.pacs.connection import Unavailable, connect
from flare_core.exchange.pacs.settings import Pacs
from flare_core.exchange.pacs.storing import store
from flare_core.progress import Progress, Update, silent
from flare_core.workflows.pacs.cases import Cases


@dataclass(frozen=True)
class Delivery:
    """By case id: what became of each case that went, why each other was held back, and why one had no prediction."""

    done: dict[str, str] = field(default_factory=dict)
    held_back: dict[str, str] = field(default_factory=dict)
    unpredicted: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        counts = Counter(self.done.values()) + Counter({"held back": len(self.held_back)})
        without = f" {len(self.unpredicted):,} without a prediction." if self.unpredicted else ""
        return ", ".join(f"{count:,} {what}" for what, count in counts.items()) + f".{without}"


def send(pacs: Pacs, cases: Cases, *, progress: Progress = silent) -> Delivery:
    """Store the cases' results in a PACS. After a failure of the connection, sending again takes up the rest."""
    with connect(pacs) as client:
        return _deliver(cases, lambda _, results: store(client, results).value, progress)


def save(write: Callable[[str, bytes], object], cases: Cases, *, progress: Progress = silent) -> Delivery:
    """Give `write` the name and the content of `<case id>_seg.dcm` and `<case id>_sr.dcm` of each case."""

    def outlet(case_id: str, results: Results) -> str:
        for ending, content in results.files().items():
            write(f"{case_id}_{ending}", content)
        return "saved"

    return _deliver(cases, outlet, progress)


def _deliver(cases: Cases, outlet: Callable[[str, Results], str], progress: Progress) -> Delivery:
    delivery = Delivery()
    for index, (case_id, make) in enumerate(cases.items()):
        progress(Update(index / len(cases), f"Results of case {index + 1:,} of {len(cases):,}"))
        try:
            delivery.done[case_id] = outlet(case_id, results := make())
        except Unavailable:
            raise
        except InputError as error:
            delivery.held_back[case_id] = str(error)
        else:
            if not (results.findings.prediction or results.findings.withheld):
                delivery.unpredicted[case_id] = results.findings.notes[0]
    return delivery
