"""The building blocks: inflated Inception modules and the attention module CBAM.

Clips are batch x channels x time x height x width. The layers have the names that they have in
torchvision's GoogLeNet, so that its checkpoints can be inflated into them.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn

MODULES = {
    "inception3a": (64, 96, 128, 16, 32, 32),
    "inception3b": (128, 128, 192, 32, 96, 64),
    "inception4a": (192, 96, 208, 16, 48, 64),
    "inception4b": (160, 112, 224, 24, 64, 64),
    "inception4c": (128, 128, 256, 24, 64, 64),
    "inception4d": (112, 144, 288, 32, 64, 64),
    "inception4e": (256, 160, 320, 32, 128, 128),
    "inception5a": (256, 160, 320, 32, 128, 128),
    "inception5b": (384, 192, 384, 48, 128, 128),
}
"""Inception-v1's channels: the 1x1 branch, two reductions each with its 3x3, and the pooled branch."""


def scaled(channels: int, width: float) -> int:
    """A share of the channels, in the multiples of 8 that vector units favour.

    >>> scaled(208, 1), scaled(208, 0.25), scaled(16, 0.125)
    (208, 48, 8)
    """
    return max(round(channels * width / 8), 1) * 8


def unit(inputs: int, outputs: int, kernel: int = 1, stride: tuple[int, int, int] = (1, 1, 1)) -> nn.Module:
    """Convolution, batch normalisation and ReLU."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv=nn.Conv3d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        bn=nn.BatchNorm3d(outputs, eps=0.001),
        relu=nn.ReLU(inplace=True),
    )
    return nn.Sequential(layers)


class Cbam(nn.Module):
    """Weighs the channels, and then the places (Woo et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 16, 4)
        self.channels = nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels))
        self.places = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, clips: Tensor) -> Tensor:
        cells = clips.permute(0, 2, 3, 4, 1)
        flat = cells.flatten(1, 3)
        weights = (self.channels(flat.mean(1)) + self.channels(flat.max(1).values)).sigmoid()
        cells = cells * weights[:, None, None, None]
        maps = torch.stack([cells.mean(-1), cells.max(-1).values], dim=2)
        weights = self.places(maps.flatten(0, 1)).sigmoid().view(*cells.shape[:-1], 1)
        return (cells * weights).permute(0, 4, 1, 2, 3)


class Inception(nn.Module):
    """Four branches side by side, with CBAM after their concatenation if `attention` is set."""

    def __init__(self, inputs: int, name: str, width: float, attention: bool) -> None:
        super().__init__()
        direct, narrow, wide, narrower, less_wide, pooled = (scaled(count, width) for count in MODULES[name])
        self.branch1 = unit(inputs, direct)
        self.branch2 = nn.Sequential(unit(inputs, narrow), unit(narrow, wide, 3))
        self.branch3 = nn.Sequential(unit(inputs, narrower), unit(narrower, less_wide, 3))
        self.branch4 = nn.Sequential(nn.MaxPool3d(3, 1, 1), unit(inputs, pooled))
        self.outputs = direct + wide + less_wide + pooled
        self.attention = Cbam(self.outputs) if attention else nn.Identity()

    def forward(self, clips: Tensor) -> Tensor:
        branches = (self.branch1, self.branch2, self.branch3, self.branch4)
        return self.attention(torch.cat([branch(clips) for branch in branches], dim=1))
