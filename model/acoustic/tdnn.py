"""The time-delay network: filterbank frames to unit-length feature frames, in bounded context."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from warpword.model.acoustic.architecture import STRIDE, Architecture

DROPOUT = 0.1


def _masked(values: Tensor, mask: Tensor | None) -> Tensor:
    return values if mask is None else values * mask


def flattened(planes: Tensor) -> Tensor:
    """(1, channels, frames, bands) to (frames, bands * channels)."""
    return planes.permute(0, 2, 3, 1).reshape(-1, planes.shape[1] * planes.shape[3])


class Layer(nn.Module):
    """A residual layer that sees a frame and its two neighbours `dilation` away."""

    def __init__(self, width: int, dilation: int, channels: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.delay = nn.Linear(3 * width, channels)
        self.mix = nn.Linear(channels, width)

    def splice(self, frames: Tensor) -> Tensor:
        reach = self.dilation
        padded = functional.pad(frames, (0, 0, reach, reach))
        return torch.cat([padded[: -2 * reach], frames, padded[2 * reach :]], 1)

    def forward(self, frames: Tensor, mask: Tensor | None) -> Tensor:
        spliced = self.splice(_masked(self.norm(frames), mask))
        return frames + self.mix(self.delay(spliced).relu())


class TDNN(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        channels, width = architecture.stem_channels, architecture.width
        # Sharing weights across frequency, as the layers do across time, helps with new voices.
        self.stem = nn.Conv2d(1, channels // 2, 5, (STRIDE, 2), 2)
        self.stem_mix = nn.Conv2d(channels // 2, channels, 3, (1, 2), 1)
        self.project = nn.Linear(channels * architecture.bands // 4, width)
        shapes = zip(architecture.dilations, architecture.channels, strict=True)
        self.layers = nn.ModuleList(Layer(width, *shape) for shape in shapes)
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, architecture.dimension)

    def residual_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def forward(self, bands: Tensor, mask: Tensor | None = None) -> Tensor:
        """(bands, hops) to (frames, dimension).

        Clips laid end to end, with zeros between them that `mask` (frames, 1) marks, give what
        each gives alone.
        """
        planes = _masked(self.stem(bands.T[None, None]).relu(), mask)
        frames = self.project(flattened(self.stem_mix(planes).relu()))
        frames = functional.dropout(frames, DROPOUT, self.training)
        for layer in self.layers:
            frames = layer(frames, mask)
        return functional.normalize(self.output(self.norm(frames)).float(), dim=1)
