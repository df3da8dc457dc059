"""Make a clip sound as if another person had said it, elsewhere, into another microphone."""

import io
from collections.abc import Callable

import av
import numpy as np
import soundfile
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from warpword.model.acoustic.architecture import HOP_SAMPLES, WINDOW_SAMPLES
from warpword.model.audio.load import RATE_HZ
from warpword.model.dtw.compiled import compiled
from warpword.training.data import sounds
from warpword.training.data.sounds import excerpt
from warpword.training.data.speech import TINY, Speech, extent, loudness_db, respoken, rms

TELEPHONE_HZ = (300, 3400)
FILTER_TAPS = 128
FILTER_HERTZ = fft.rfftfreq(FILTER_TAPS, 1 / RATE_HZ)
FILTER_WINDOW = np.hanning(FILTER_TAPS + 1)[:-1] ** 0.5
OVERLAP_HOPS = 8
CODECS = ("GSM610", "IMA_ADPCM", "PCM_U8", "ULAW", "OPUS", None)
CODEC_LIMITS = np.cumsum([0.06, 0.03, 0.02, 0.2, 0.16])
# At such rates Opus harms speech as much as a mobile call's AMR does, which PyAV cannot encode.
OPUS_BITS_A_SECOND = (7000, 11000)
OPUS_DELAY_SAMPLES = 44

Draw = Callable[[Generator], np.ndarray]


def trim(samples: np.ndarray, depth_db: float, margin_hops: int = 0) -> np.ndarray:
    return samples[slice(*extent(samples, depth_db, margin_hops))]


def respeak(rng: Generator, samples: np.ndarray) -> np.ndarray:
    return respoken(rng, Speech(samples)).samples


def band_gain(hertz: np.ndarray, low: float, high: float, order: int = 4) -> np.ndarray:
    below, above = low / (hertz + 20), hertz / high
    return ((1 + below ** (2 * order)) * (1 + above ** (4 * order))) ** -0.5


def through_codec(samples: np.ndarray, subtype: str) -> np.ndarray:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), RATE_HZ, subtype, format="WAV")
    return soundfile.read(io.BytesIO(buffer.getvalue()), len(samples), dtype="float32")[0]


def through_opus(samples: np.ndarray, bits_a_second: int) -> np.ndarray:
    encoder = av.CodecContext.create("libopus", "w")
    decoder = av.CodecContext.create("libopus", "r")
    encoder.sample_rate, encoder.format, encoder.bit_rate = RATE_HZ, "flt", bits_a_second
    encoder.layout = decoder.layout = "mono"
    encoder.options = {"application": "voip", "compression_level": "0"}
    padded = Speech(samples).padded(0, OPUS_DELAY_SAMPLES).samples
    frame = av.AudioFrame.from_ndarray(padded[None], "flt", "mono")
    frame.sample_rate = RATE_HZ
    packets = encoder.encode(frame) + encoder.encode(None)
    heard = np.hstack([made.to_ndarray() for one in packets for made in decoder.decode(one)])[0]
    heard = heard[:: decoder.sample_rate // RATE_HZ][OPUS_DELAY_SAMPLES:]
    return heard[: len(samples)] / np.float32(32768)


def telephone(samples: np.ndarray) -> np.ndarray:
    """A 300-3400 Hz mu-law line."""
    size = fft.next_fast_len(len(samples) + WINDOW_SAMPLES, real=True)
    gain = band_gain(fft.rfftfreq(size, 1 / RATE_HZ), *TELEPHONE_HZ, order=8)
    narrow = fft.irfft(fft.rfft(samples, size) * gain, size)[: len(samples)]
    return through_codec(0.5 * narrow / (np.abs(narrow).max() + TINY), "ULAW")


def add_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    return samples + noise * np.float32(rms(samples) / rms(noise) / 10 ** (snr_db / 20))


@compiled
def _filtered(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """A centred convolution. For so few taps, this is several times quicker than by FFT."""
    padded = np.zeros(len(samples) + len(taps), np.float32)
    padded[len(taps) // 2 :][: len(samples)] = samples
    result = np.zeros(len(samples), np.float32)
    for first in range(0, len(samples), 2048):  # a block stays in the nearest cache
        block = result[first : first + 2048]
        for k in range(0, len(taps), 4):
            shifted, (a, b, c, d) = padded[first + k :], taps[k : k + 4]
            for i in range(len(block)):
                block[i] += (
                    a * shifted[i] + b * shifted[i + 1] + c * shifted[i + 2] + d * shifted[i + 3]
                )
    return result


def _microphone(rng: Generator, samples: np.ndarray) -> np.ndarray:
    """An uneven frequency response, a telephone's band, both or neither."""
    gain = np.ones(len(FILTER_HERTZ))
    if rng.random() < 0.7:
        curve = rng.normal(0, 4, 7) + np.arange(-3, 4) * rng.normal(0, 2)
        gain *= np.interp(
            6 * np.sqrt(FILTER_HERTZ / FILTER_HERTZ[-1]), range(7), 10 ** (curve / 20)
        )
    if rng.random() < 0.5:
        edges = rng.uniform(150, 400), rng.uniform(3000, 3800)
        gain *= band_gain(FILTER_HERTZ, *edges, order=int(rng.integers(2, 9)))
    taps = fft.fftshift(fft.irfft(gain)) * FILTER_WINDOW
    return _filtered(samples, taps.astype(np.float32))


class Channel:
    """Rooms, noise, microphones, lines, gain and codecs."""

    def __init__(
        self, noises: Draw | None = None, rooms: Draw | None = None, voices: Draw | None = None
    ) -> None:
        self.noises, self.rooms, self.voices = noises, rooms, voices

    def noise(self, rng: Generator, count: int) -> np.ndarray:
        if self.noises and rng.random() < 0.55:
            return excerpt(rng, self.noises(rng), count)
        return sounds.stock_sound(rng, count)

    def _room(self, rng: Generator) -> np.ndarray:
        response = self.rooms(rng) if self.rooms and rng.random() < 0.8 else sounds.room(rng)
        response = response[np.abs(response).argmax() :][: RATE_HZ // 2].astype(np.float32)
        response[20:] *= rng.uniform(0.1, 1)
        return response

    def _overlapped(self, rng: Generator, samples: np.ndarray) -> np.ndarray:
        """Add the speaker's own echo, or another voice, but only under the speech.

        In a pause it would teach that faint speech is background. The decoder compares levels.
        """
        count = len(samples)
        if self.voices and rng.random() < 0.4:
            other = excerpt(rng, self.voices(rng), count)
        else:
            other = Speech(samples).padded(int(rng.uniform(0.05, 0.5) * RATE_HZ), 0).samples[:count]
        speaking = maximum_filter1d(loudness_db(samples) > -20, 2 * OVERLAP_HOPS + 1)
        gate = uniform_filter1d(speaking.astype(np.float32), 5).repeat(HOP_SAMPLES)
        gate *= rms(samples) / max(rms(other), rms(samples) / 3) / 10 ** (rng.uniform(13, 30) / 20)
        return samples + other * Speech(gate).padded(0, count - len(gate)).samples

    def __call__(self, rng: Generator, samples: np.ndarray) -> np.ndarray:
        count = len(samples)
        if rng.random() < 0.14:
            samples = self._overlapped(rng, samples)
        if rng.random() < 0.27:
            room = self._room(rng)
            size = fft.next_fast_len(count + len(room), real=True)
            samples = fft.irfft(fft.rfft(samples, size) * fft.rfft(room, size), size)[:count]
        samples = _microphone(rng, samples)
        if rng.random() < 0.45:
            samples = add_noise(samples, self.noise(rng, count), rng.uniform(3, 28))
        elif self.voices and rng.random() < 0.2:
            # A crowd, never one voice: a quiet word beside loud ones must still be heard.
            crowd = [excerpt(rng, self.voices(rng), count) for _ in range(rng.integers(3, 6))]
            samples = add_noise(samples, np.sum(crowd, 0), rng.uniform(9, 28))
        if rng.random() < 0.4:
            samples = add_noise(samples, sounds.hiss(rng, count), rng.uniform(12, 45))
        peak_db = rng.uniform(0, 14) if rng.random() < 0.06 else -45 * rng.random() ** 2
        samples = (samples * (10 ** (peak_db / 20) / (np.abs(samples).max() + TINY))).clip(-1, 1)
        if peak_db > -25 and (codec := CODECS[np.searchsorted(CODEC_LIMITS, rng.random())]):
            if codec == "OPUS":
                return through_opus(samples, int(rng.integers(*OPUS_BITS_A_SECOND)))
            return through_codec(samples, codec)
        return (np.round(samples * 32768) / 32768).astype(np.float32, copy=False)


def rows_at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional places."""
    places = places.clip(0, len(values) - 1)
    low = places.astype(int)
    share = (places - low).astype(np.float32)[:, None]
    return values[low] * (1 - share) + values[np.minimum(low + 1, len(values) - 1)] * share


def warp_and_mask(
    rng: Generator, bands: np.ndarray, strength: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Change the tempo and the vocal tract of frames (hops, bands), and hide parts of them.

    `strength` scales the change of vocal tract and the hidden time. Also returns the hop that
    each new one came from.
    """
    hops, count = bands.shape
    tempo = np.exp(rng.normal(0.07, 0.18)) if hops > 24 else rng.uniform(0.7, 1)
    knots = hops // 15 + 2
    steps = np.interp(np.linspace(0, knots - 1, 2 * hops), range(knots), rng.normal(0, 0.15, knots))
    places = np.cumsum(np.exp(steps) * tempo)
    places = places[places - places[0] < hops] - places[0]
    shift = np.interp(
        range(count), np.linspace(0, count - 1, 4), strength * rng.normal(0, (0.3, 0.6, 0.8, 0.5))
    )
    bands = (
        rows_at(bands, places) @ rows_at(np.eye(count, dtype=np.float32), range(count) + shift).T
    )
    fill = bands.mean()
    for _ in range(rng.integers(3)):
        low = rng.integers(count)
        bands[:, low : low + rng.integers(1, 7)] = fill
    for _ in range(rng.poisson(strength * len(bands) / 100)):
        first = rng.integers(len(bands))
        bands[first : first + rng.integers(1, 7)] = fill
    return bands, places.astype(int)
