"""COVID19-DANet's settings. The defaults are the paper's."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train.

    Attributes:
        whole: Whether to train the whole encoder. None does so on a GPU, if every case has its image.
        temperature: T of equation 1.
        entropy_weight: Lambda of equation 4.
        rate, decay, decay_power: At batch b, Adam's rate is `rate * (1 + decay * b) ** -decay_power` (equation 6).
        shots: K. Of my site's patients with one label, the first K are trained on, and the next K validate.
        most_half_batch: A batch has as many of the partners' cases as of mine: all of mine, but no more than this.
    """

    whole: bool | None = None
    temperature: float = 0.05
    entropy_weight: float = 0.1
    rate: float = 1e-4
    decay: float = 0.001
    decay_power: float = 0.75
    batches: int = 400
    shots: int = 10
    most_half_batch: int = 20
