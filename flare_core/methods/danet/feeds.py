"""What the network is fed: the slices themselves, or a frozen encoder's features of them."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Protocol

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from flare_core.cohort import Floats, Ints, Texts
from flare_core.ct.dicom.parsing import quiet
from flare_core.errors import InputError
from flare_core.methods.problem import Problem
from flare_core.slices.encoding import encode, stage_widths
from flare_core.slices.features import READING_THREADS, feature_columns
from flare_core.slices.pictures import SIDE_PX, Pixels, Slice, read_picture, square
from flare_core.slices.weights import Weights

ZOOM = 0.2
FIXED_VARIANTS = ((-1.0, 1.0), (1.0, 1 - ZOOM), (-1.0, 1 + ZOOM))  # the flip and zoom of each
MOST_VARIED_CASES = 60
"""With a frozen encoder, every variant must be encoded. So many labels have variety of their own."""


class Feed(Protocol):
    """The cases of a problem, on a device. Rows are tensors there too, so that no step waits for the host."""

    def plain(self, rows: Tensor) -> Tensor:
        """Return cases as they are."""

    def varied(self, rows: Tensor, chance: Tensor) -> Tensor:
        """Return labelled cases of my site, flipped and zoomed by `chance`, (cases, 2) from 0 to 1."""


class Squares:
    """Every slice, in a byte a pixel."""

    def __init__(self, images: Texts, device: torch.device) -> None:
        self.squares = torch.from_numpy(read_squares(images)).to(device)

    def plain(self, rows: Tensor) -> Tensor:
        return self.squares[rows].float()

    def varied(self, rows: Tensor, chance: Tensor) -> Tensor:
        return vary(self.plain(rows), flips=1 - 2 * chance[:, 0].round(), zooms=1 + ZOOM * (2 * chance[:, 1] - 1))


class Features:
    """Scaled features and, for the cases `mine` if they have images, those of three fixed variants as well."""

    def __init__(self, problem: Problem, mine: Ints, device: torch.device) -> None:
        variants = problem.features[mine][:, None]
        if problem.images is not None and 0 < len(mine) <= MOST_VARIED_CASES and all(problem.images[mine]):
            weights = Weights.find(problem.images[mine[0]].encoder)
            columns = pd.Index(feature_columns(stage_widths(weights))[0]).get_indexer(problem.feature_names)
            others = np.concatenate([_variants(weights, _square(each).tobytes()) for each in problem.images[mine]])
            scaled = problem.scale(others[:, columns]).reshape(len(mine), len(FIXED_VARIANTS), -1)
            variants = np.concatenate([variants, scaled], axis=1)
        self.features, self.variants = (torch.from_numpy(each).to(device) for each in (problem.features, variants))
        self.place = torch.from_numpy(mine.searchsorted(np.arange(len(problem.features)))).to(device)

    def plain(self, rows: Tensor) -> Tensor:
        return self.features[rows]

    def varied(self, rows: Tensor, chance: Tensor) -> Tensor:
        return self.variants[self.place[rows], (chance[:, 0] * self.variants.shape[1]).long()]


def vary(greys: Tensor, *, flips: Tensor, zooms: Tensor) -> Tensor:
    """Mirror (slices, rows, columns) where `flips` is -1, and magnify each about its middle."""
    steps = torch.stack([flips / zooms, 1 / zooms], dim=1).diag_embed()
    grid = affine_grid(torch.nn.functional.pad(steps, (0, 1)), [len(greys), 1, *greys.shape[1:]], align_corners=False)
    return grid_sample(greys[:, None], grid, align_corners=False)[:, 0]


def read_squares(images: Texts) -> Pixels:
    """Return (cases, 256, 256). A case without an image is black: it has no features either, and is never used."""
    found = np.zeros((len(images), SIDE_PX, SIDE_PX), np.uint8)
    rows = np.flatnonzero(images.astype(bool))
    with quiet(), ThreadPoolExecutor(READING_THREADS) as pool:
        for row, pixels in zip(rows, pool.map(_square, images[rows]), strict=True):
            found[row] = pixels
    return found


def _square(image: Slice) -> Pixels:
    try:
        return square(read_picture(image.file).image)
    except InputError as error:
        raise InputError(f"{error} It could be read when its site was added.") from None


@lru_cache(maxsize=4 * MOST_VARIED_CASES)
def _variants(weights: Weights, pixels: bytes) -> Floats:
    flips, zooms = torch.tensor(FIXED_VARIANTS).T
    greys = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(1, SIDE_PX, SIDE_PX).float()
    return encode(
        weights, vary(greys.expand(len(flips), -1, -1), flips=flips, zooms=zooms).round().byte().numpy(), "auto"
    )
