"""The networks that the paper's table 3 compares, at the width and picture size of the given settings.

Each takes clips of colour and of flow, and gives logits as streams x batch x steps x time.
"""

from functools import partial

from torch import Tensor, nn

from stepmine_ml.engines.paper.inception import scaled, unit
from stepmine_ml.engines.paper.networks import StreamNetwork, TwoStreams, i3d, two_streams
from stepmine_ml.engines.paper.settings import PaperSettings


def two_stream_i3d(steps: int, settings: PaperSettings, attention: bool) -> nn.Module:
    """Both streams are the whole I3D, with its first max pooling and its last average pooling."""

    def stream(inputs: int) -> StreamNetwork:
        body, channels = i3d(inputs, settings, attention=attention, first_pool=True)
        return StreamNetwork(nn.Sequential(body, nn.AdaptiveAvgPool3d((None, 1, 1))), channels, steps)

    return TwoStreams(stream(3), stream(2))


class ConvNet3d(nn.Module):
    """Stacked 3x3x3 convolutions on colour, in the manner of C3D, with batch normalisation."""

    def __init__(self, steps: int, settings: PaperSettings) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 3
        for stage, wanted in enumerate([(64,), (128,), (256, 256), (512, 512)]):
            for outputs in (scaled(count, settings.width) for count in wanted):
                layers.append(unit(channels, outputs, 3))
                channels = outputs
            layers.append(nn.MaxPool3d((2 if stage else 1, 2, 2)))
        self.stream = StreamNetwork(nn.Sequential(*layers), channels * (settings.side // 16) ** 2, steps)

    def forward(self, rgb: Tensor, flow: Tensor) -> Tensor:
        return self.stream(rgb)[None]


class Lrcn(nn.Module):
    """A 2D network on each colour frame, and an LSTM over the frames."""

    def __init__(self, steps: int, settings: PaperSettings) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 3
        for outputs in (scaled(count, settings.width) for count in (96, 256, 384, 256)):
            layers += [
                nn.Conv2d(channels, outputs, 3, padding=1),
                nn.BatchNorm2d(outputs),
                nn.ReLU(),
                nn.MaxPool2d(2),
            ]
            channels = outputs
        self.frames = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.3))
        self.memory = nn.LSTM(channels * (settings.side // 16) ** 2, 256, batch_first=True)
        self.head = nn.Linear(256, steps)

    def forward(self, rgb: Tensor, flow: Tensor) -> Tensor:
        features = self.frames(rgb.transpose(1, 2).flatten(0, 1)).unflatten(0, (len(rgb), -1))
        return self.head(self.memory(features)[0]).transpose(1, 2).float()[None]


NETWORKS = {
    "LRCN": Lrcn,
    "3D ConvNet": ConvNet3d,
    "Two-stream I3D": partial(two_stream_i3d, attention=False),
    "Two-stream CBAM-I3D": partial(two_stream_i3d, attention=True),
    "The paper's network": two_streams,
}
