"""The one decoder: a path, bytes or an array becomes mono float samples at the model's rate."""

import os
from collections.abc import Iterable

import numpy as np
import soxr

from warpword.model.audio.clipping import FULL_SCALE, declipped
from warpword.model.audio.decoding import Block, Encoding, as_floats, file_blocks, headerless_blocks
from warpword.model.audio.limits import DEFAULT_LIMITS, Limits
from warpword.model.errors import AudioError

__all__ = ["DEFAULT_LIMITS", "RATE_HZ", "Encoding", "Limits", "Source", "as_floats", "load_audio"]

RATE_HZ = 8000
LOUDEST_SAMPLE = 2.0**31  # floats are sometimes saved on an integer scale

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | np.ndarray


def load_audio(
    source: Source,
    rate: int | None = None,
    *,
    encoding: Encoding | None = None,
    channels: int = 1,
    channel: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> np.ndarray:
    """Decode, mix down and resample to `RATE_HZ`.

    `rate` describes an array; with `encoding` and `channels` it describes headerless bytes.
    `channel` picks one channel, counted from 0, in place of the mix.
    """
    if isinstance(source, np.ndarray):
        if rate is None:
            raise AudioError("an array needs its sample rate")
        return _gather([(as_floats(source), rate)], channel, limits)
    if isinstance(source, str | os.PathLike):
        try:
            with open(source, "rb") as file:
                limits.check_size(size := os.fstat(file.fileno()).st_size)
                source = file.read(size or limits.max_bytes + 1)  # a pipe has no size
        except OSError as error:
            raise AudioError(f"cannot read the file: {error.strerror}", "unreadable") from None
        except ValueError:
            raise AudioError("cannot read the file: its path is not valid", "unreadable") from None
    data = bytes(source)
    limits.check_size(len(data))
    if not data:
        raise AudioError("the audio is empty: no bytes were given", "empty_audio")
    if encoding:
        return _gather(headerless_blocks(data, encoding, rate, channels, limits), channel, limits)
    return _gather(file_blocks(data, limits), channel, limits)


def _gather(blocks: Iterable[Block], channel: int | None, limits: Limits) -> np.ndarray:
    """Resample as blocks arrive, counting samples, because headers lie."""
    parts: list[np.ndarray] = []
    frames, last_rate, resampler = 0, 0, None
    for block, rate in blocks:
        if rate != last_rate:  # an MP3 stream may change its rate part-way
            if resampler:
                parts.append(resampler.resample_chunk(parts[0][:0], last=True))
            frames, last_rate, resampler = round(frames * rate / (last_rate or 1)), rate, None
        frames += len(block)
        limits.check_shape(frames, rate, block.shape[1])
        if not (peak := np.abs(block).max(initial=0)) <= LOUDEST_SAMPLE:
            raise AudioError("the audio holds NaN, infinite or impossibly large samples")
        if channel is not None:
            if not 0 <= channel < block.shape[1]:
                raise AudioError(f"no such channel: the audio has {block.shape[1]}, counted from 0")
            block = block[:, channel : channel + 1]
        if FULL_SCALE[0] <= peak <= FULL_SCALE[1]:
            block = np.column_stack([declipped(one, rate, peak) for one in block.T])
        if parts and block.shape[1] != parts[0].shape[1]:
            raise AudioError("the number of channels changes part-way, as when files are joined")
        if rate != RATE_HZ and len(block):
            if resampler is None:
                resampler = soxr.ResampleStream(rate, RATE_HZ, block.shape[1])
                # The filter starts from silence, and would turn a DC offset into a click.
                offset = block[:rate].sum(0) / min(rate, len(block))
            block = resampler.resample_chunk(np.ascontiguousarray(block - offset))
        parts.append(block)
    if resampler:
        parts.append(resampler.resample_chunk(parts[0][:0], last=True))
    return _mix(np.concatenate(parts)) if frames else np.zeros(0, np.float32)


def _mix(samples: np.ndarray) -> np.ndarray:
    """Average the channels, turning over any that would cancel the loudest."""
    if samples.shape[1] == 1 or not len(samples):
        return samples[:, 0]
    centred = samples - samples.mean(0)
    products = centred.T @ centred
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1)
    return samples @ (signs / len(signs)).astype(np.float32)
