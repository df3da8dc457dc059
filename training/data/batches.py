"""Draw, augment and pack the examples of an epoch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d
from torch import Tensor

from warpword.model.acoustic.architecture import HOP_SAMPLES, STRIDE, WINDOW_SAMPLES, Architecture
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.audio.load import RATE_HZ
from warpword.training.data import augment, mishaps
from warpword.training.data.accents import accented
from warpword.training.data.dataset import AudioStore, Urn
from warpword.training.data.manifests import Clip
from warpword.training.data.speech import Speech, TimedClip, glue, loudness_db, respoken, spoken

GLUE_CHANCE = 0.25
OTHER_VOICES_CHANCE = 0.2  # that the words of a glued string come from several speakers
GLUE_MAX_SECONDS = 1.6
NON_SPEECH_CHANCE = 0.08
LOUD_DB, QUIET_DB = -17, -45
ALIGNED_VOICING, CONSONANT_FRAMES = 2.5, 8
FRAME_MULTIPLE = 128  # few distinct batch shapes keep torch's kernel cache small


class Example(NamedTuple):
    bands: np.ndarray  # (hops, bands)
    words: tuple[str, ...]
    voicing: np.ndarray  # (frames,) 1 or more where surely speech, -1 where surely not, else 0


class Batch(NamedTuple):
    bands: Tensor  # (bands, hops), the examples end to end with gaps
    mask: Tensor  # (frames,) false in the gaps
    examples: list[Example]


class Examples:
    def __init__(
        self,
        clips: Sequence[Clip],
        store: AudioStore,
        channel: augment.Channel,
        architecture: Architecture,
        damage: float = 0,
        warping: float = 1,
        accents: float = 0,
    ) -> None:
        """`damage` scales the chances that a word is broken; 0 suits a model with no such sound."""
        self.clips, self.store, self.channel = clips, store, channel
        self.filterbank = Filterbank(architecture)
        self.gap = max(architecture.dilations)
        self.damage, self.warping, self.accents, self._all = damage, warping, accents, Urn(clips)
        self._aligned = any(isinstance(clip, TimedClip) for clip in clips)
        words, by_speaker = list(filter(self._gluable, clips)), defaultdict(list)
        for clip in words:
            by_speaker[clip.speaker].append(clip)
        self._words = Urn(words)
        self._own_words = {speaker: Urn(own) for speaker, own in by_speaker.items()}

    def _gluable(self, clip: Clip) -> bool:
        return len(clip.words) == 1 and self.store.seconds[clip.path] < GLUE_MAX_SECONDS

    @property
    def seconds(self) -> float:
        """About how much audio an epoch holds."""
        return sum(
            clip.weight
            * self.store.seconds[clip.path]
            * (1 + 2 * GLUE_CHANCE * self._gluable(clip))
            for clip in self.clips
        )

    def plain(self) -> Iterator[Example]:
        for clip in self.clips:
            bands = self.filterbank(self.store[clip.path])
            yield Example(bands, clip.words, np.zeros(len(bands[::STRIDE])))

    def augmented(self, rng: Generator) -> Iterator[Example]:
        """Examples without end, drawn at random."""
        while True:
            yield self._example(rng, self._speech(rng, self._all(rng)))
            if rng.random() < NON_SPEECH_CHANCE:
                noise = self.channel.noise(rng, int(rng.uniform(0.2, 3) * RATE_HZ))
                yield self._example(rng, Speech(noise))

    def _speech(self, rng: Generator, clip: Clip) -> Speech:
        if not (self._gluable(clip) and rng.random() < GLUE_CHANCE):
            return spoken(clip, self.store[clip.path])
        urn = self._words if rng.random() < OTHER_VOICES_CHANCE else self._own_words[clip.speaker]
        parts = [clip, *(urn(rng) for _ in range(rng.integers(1, 5)))]
        return glue(rng, [spoken(part, self.store[part.path]) for part in parts])

    def _example(self, rng: Generator, speech: Speech) -> Example:
        speech = respoken(rng, speech)
        speech = speech.padded(0, max(0, 4 * WINDOW_SAMPLES - len(speech.samples)))
        heard = self.channel(rng, speech.samples)
        (clean, words, spans), heard = mishaps.befall(rng, speech, heard, self.damage)
        bands = self.filterbank(heard)
        if self.accents and rng.random() < self.accents:
            bands = accented(rng, bands)
        bands, origins = augment.warp_and_mask(rng, bands, self.warping)
        levels = loudness_db(clean)[origins[::STRIDE] + 1]
        loud = levels > max(LOUD_DB, np.sort(levels)[len(levels) // 20] + 12)
        voicing = (1.0 * loud - (levels < QUIET_DB)) * bool(words)
        if self._aligned:  # then a word's weak consonants are known to be speech too
            places = (origins[::STRIDE] + 1) * HOP_SAMPLES
            inside = ((spans[:, :1] <= places) & (places < spans[:, 1:])).any(0)
            near = maximum_filter1d(loud, 2 * CONSONANT_FRAMES + 1)
            voicing[inside & near & (levels > QUIET_DB + 5)] = ALIGNED_VOICING
        return Example(bands, words, voicing)

    def batches(self, examples: Iterable[Example], frames: int) -> Iterator[Batch]:
        """Group examples into batches of at least `frames` frames."""
        group, size = [], 0
        for example in examples:
            group.append(example)
            size += len(example.voicing)
            if size >= frames:
                yield self._pack(group)
                group, size = [], 0
        if group:
            yield self._pack(group)

    def _pack(self, examples: list[Example]) -> Batch:
        starts = np.cumsum([0, *(len(example.voicing) + self.gap for example in examples)])
        frames = -(-starts[-1] // FRAME_MULTIPLE) * FRAME_MULTIPLE
        bands = np.zeros((frames * STRIDE, examples[0].bands.shape[1]), np.float32)
        mask = np.zeros(frames, bool)
        for start, example in zip(starts, examples, strict=False):
            bands[start * STRIDE :][: len(example.bands)] = example.bands
            mask[start:][: len(example.voicing)] = True
        return Batch(torch.from_numpy(bands).T, torch.from_numpy(mask), examples)
