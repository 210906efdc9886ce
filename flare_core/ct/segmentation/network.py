"""A small U-Net that marks lung and lesion on one axial slice, given the slices on either side."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WINDOW_HU = (-1024.0, 200.0)
"""The training scans saturate a little above soft tissue, so bone and contrast are clipped to look the same."""

CONTEXT_MM = (-7.5, -3.0, 0.0, 3.0, 7.5)
"""Where the input's slices lie, measured from the one that is marked."""

WIDTHS = (32, 48, 64, 96)
"""Channels at pixels of 3, 6, 12 and 24 mm."""

STRIDE = 2 ** len(WIDTHS)
"""The input's height and width are multiples of this."""


def _layer(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """From HU (batch, context, rows, columns) at 1.5 mm to logits (batch, 2, rows, columns) of lung and of lesion.

    No layer works at full resolution: the first has a stride of 2, and the last predicts 2 x 2 pixels at a time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_layer(inputs, outputs, kernel=4 if level == 0 else 2, stride=2), _layer(outputs, outputs))
            for level, (inputs, outputs) in enumerate(zip((len(CONTEXT_MM) + 1, *WIDTHS), WIDTHS, strict=False))
        )
        self.bottom = _layer(WIDTHS[-1], WIDTHS[-1])
        self.narrow = nn.ModuleList(
            nn.Conv2d(coarse, fine, 1) for coarse, fine in zip(WIDTHS[:0:-1], WIDTHS[-2::-1], strict=True)
        )
        self.up = nn.ModuleList(_layer(width, width) for width in WIDTHS[-2::-1])
        self.head = nn.Conv2d(WIDTHS[0], 2 * 4, 3, padding=1)

    def forward(self, hu: Tensor) -> Tensor:
        features = _channels(hu)
        skips = []
        for level in self.down:
            features = level(features)
            skips.append(features)
        features = skips.pop() + self.bottom(features)
        for narrow, level in zip(self.narrow, self.up, strict=True):
            features = level(functional.interpolate(narrow(features), scale_factor=2) + skips.pop())
        return functional.pixel_shuffle(self.head(features).contiguous(), 2).float()


def _channels(hu: Tensor) -> Tensor:
    """Scale the slices, and add the middle one in a narrow window that parts aerated lung from ground-glass."""
    middle = hu[:, len(CONTEXT_MM) // 2, None]
    channels = torch.cat([(hu.clamp(*WINDOW_HU) + 500) / 400, (middle.clamp(-950, -450) + 700) / 200], dim=1)
    return channels.contiguous(memory_format=torch.channels_last)
