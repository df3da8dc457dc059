"""Log-mel filterbank frames. Defined once, here; serving runs this module's ONNX export."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchaudio.functional import melscale_fbanks

from warpword.model.acoustic.architecture import (
    BAND_HZ,
    HOP_SAMPLES,
    WINDOW_SAMPLES,
    Architecture,
)
from warpword.model.audio.load import RATE_HZ

FFT_SAMPLES = 256
PRE_EMPHASIS = 0.9
QUIETEST_LEVEL = 1e-8  # about the rounding noise of 16-bit audio


class Filterbank(nn.Module):
    """Band energies relative to the loudest nearby frame, so that the level does not matter."""

    fourier: Tensor
    mel: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.front_end, bands, bins = architecture.front_end, architecture.bands, FFT_SAMPLES // 2
        angles = 2 * torch.pi * torch.arange(bins) / FFT_SAMPLES
        phases = angles[:, None] * torch.arange(WINDOW_SAMPLES)
        window = torch.hann_window(WINDOW_SAMPLES, periodic=False)
        # A convolution runs faster than ONNX's STFT, and can remove each frame's DC offset too.
        fourier = torch.cat([phases.cos(), phases.sin()]) * window
        fourier -= fourier.sum(1, keepdim=True) * window / window.sum()
        tilt = 1 + PRE_EMPHASIS**2 - 2 * PRE_EMPHASIS * angles.cos()
        mel = melscale_fbanks(bins + 1, *BAND_HZ, bands, RATE_HZ)[:bins].T * tilt
        self.register_buffer("fourier", fourier[:, None], persistent=False)
        self.register_buffer("mel", torch.cat([mel, mel], 1), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        """(samples,) to (bands, hops), roughly from -2 to 2."""
        spectrum = functional.conv1d(samples[None, None], self.fourier, stride=HOP_SAMPLES)[0]
        energy = self.mel @ (spectrum * spectrum)
        past, future = self.front_end.past_hops, self.front_end.future_hops
        padded = functional.pad(energy.mean(0)[None, None, None], (past, future))
        # In two dimensions, because exporting max_pool1d fixes the clip's length.
        level = functional.max_pool2d(padded, (1, past + future + 1), 1)[0, 0]
        floor = 10 ** (-self.front_end.range_db / 10)
        return torch.log(energy / level.clamp(min=QUIETEST_LEVEL) + floor) / 3 + 2
