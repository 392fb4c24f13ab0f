"""The paper's two networks (its section 3.1.2): one finds action, the other names it."""

import math
from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stepmine_ml.engines.paper.inception import MODULES, Inception, scaled, unit
from stepmine_ml.engines.paper.settings import PaperSettings

_FLOW_MODULES = ("inception3a", "inception3b", "inception4a", "inception4b", "inception4c")
_POOLED_BEFORE = ("inception4a", "inception5a")


def _time_steps(time_stride: int) -> tuple[int, int, int]:
    """I3D halves time in three places. A smaller stride keeps the earlier ones."""
    first, second, third = (2 if time_stride > limit else 1 for limit in (1, 2, 4))
    return first, second, third


def _pool(time_step: int) -> nn.Module:
    return nn.MaxPool3d((time_step, 3, 3), (time_step, 2, 2), (0, 1, 1))


def _stack(
    layers: OrderedDict[str, nn.Module],
    channels: int,
    names: Sequence[str],
    settings: PaperSettings,
    attention: bool,
) -> tuple[nn.Sequential, int]:
    time_steps = dict(zip(_POOLED_BEFORE, _time_steps(settings.time_stride)[1:], strict=True))
    for name in names:
        if name in time_steps:
            layers[f"pool_{name}"] = _pool(time_steps[name])
        layers[name] = module = Inception(channels, name, settings.width, attention)
        channels = module.outputs
    return nn.Sequential(layers), channels


def i3d(
    inputs: int, settings: PaperSettings, *, attention: bool, first_pool: bool
) -> tuple[nn.Sequential, int]:
    """I3D up to its last Inception module, and the number of channels that it ends with."""
    narrow, wide = scaled(64, settings.width), scaled(192, settings.width)
    layers = OrderedDict(
        conv1=unit(inputs, narrow, 7, (_time_steps(settings.time_stride)[0], 2, 2)),
        maxpool1=_pool(1) if first_pool else nn.Identity(),
        conv2=unit(narrow, narrow),
        conv3=unit(narrow, wide, 3),
        maxpool2=_pool(1),
    )
    return _stack(layers, wide, list(MODULES), settings, attention)


class StreamNetwork(nn.Module):
    """A body, and a linear map from its whole grid of features to each moment's logits."""

    def __init__(self, body: nn.Module, features: int, steps: int) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(features, steps))

    def forward(self, clips: Tensor) -> Tensor:
        grid = self.body(clips.contiguous(memory_format=torch.channels_last_3d))
        logits = self.head(grid.permute(0, 2, 3, 4, 1).flatten(2)).transpose(1, 2)
        return nn.functional.interpolate(logits.float(), clips.shape[2], mode="linear")


class TwoStreams(nn.Module):
    """Gives each stream's logits: streams x batch x steps x time. `fuse` joins them."""

    def __init__(self, rgb: nn.Module, flow: nn.Module) -> None:
        super().__init__()
        self.rgb, self.flow = rgb, flow
        for layer in self.modules():
            if isinstance(layer, nn.Conv3d):
                layer.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, rgb: Tensor, flow: Tensor) -> Tensor:
        return torch.stack([self.rgb(rgb), self.flow(flow)])


def two_streams(steps: int, settings: PaperSettings) -> TwoStreams:
    """The heterogeneous two-stream network of the paper's figure 6."""
    rgb, rgb_channels = i3d(3, settings, attention=True, first_pool=False)
    shrink = OrderedDict[str, nn.Module](shrink=nn.AvgPool3d((_time_steps(settings.time_stride)[0], 4, 4)))
    flow, flow_channels = _stack(shrink, 2, _FLOW_MODULES, settings, attention=True)
    flow.add_module("pool", _pool(1))
    cells = math.ceil(settings.side / 16) ** 2
    return TwoStreams(
        StreamNetwork(rgb, rgb_channels * cells, steps), StreamNetwork(flow, flow_channels * cells, steps)
    )


def fuse(logits: Tensor) -> Tensor:
    """Step probabilities, batch x steps x time, from the mean of the streams' logits."""
    return logits.mean(0).softmax(1)


def cross_entropy(logits: Tensor, steps: Tensor) -> Tensor:
    """The paper's formula 6, as a mean over streams and frames. A frame whose step is -1 is left out."""
    targets = steps.repeat(len(logits), 1)
    total = nn.functional.cross_entropy(logits.flatten(0, 1), targets, ignore_index=-1, reduction="sum")
    return total / (targets >= 0).sum().clamp(min=1)


def locator(settings: PaperSettings) -> nn.Sequential:
    """The binary network: from one frame's moving target and flow, the logits of background and action."""
    layers: list[nn.Module] = []
    channels, side = 3, settings.side
    for wanted in (64, 128, 256):
        outputs = scaled(wanted, settings.width)
        layers += [nn.Conv2d(channels, outputs, 3, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
        channels, side = outputs, side // 2
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Dropout(0.3), nn.Linear(channels * side**2, 32), nn.ReLU(), nn.Linear(32, 2)
    )
