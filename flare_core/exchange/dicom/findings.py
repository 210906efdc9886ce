"""What a report says of a case."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A model's call.

    Attributes:
        probability: That of the class `of`. It is reported only if that class is known.
        needs_reader: Why the call should not be relied on; "" if there is no such reason.
        basis: Whose labels the model learnt from.
    """

    call: str
    probability: float
    of: str
    needs_reader: str = ""
    basis: str = ""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A case's results.

    Attributes:
        measurement: A key that changes whenever the masks would.
        features: The volume view, by name.
        own_masks: Whether the user's masks had a part in it.
        withheld: Why the case has no results. Its report then says only this, and takes back earlier ones.
    """

    measurement: str
    features: Mapping[str, float] = field(default_factory=dict)
    grade: str = ""
    own_masks: bool = False
    prediction: Prediction | None = None
    notes: tuple[str, ...] = ()
    withheld: str = ""
