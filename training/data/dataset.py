"""Check the clips, choose the vocabulary and hold out the validation set."""

import hashlib
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from warpword.model.acoustic.architecture import WINDOW_SAMPLES
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.dtw.inventory import DIGIT_WORDS, digit_meanings
from warpword.model.errors import DataError, WarpwordError
from warpword.training.data.manifests import Clip

CACHE_BYTES = 1_500_000_000
MAX_SPEECH_SECONDS = 120  # aligning a transcript takes memory as the square of its length
VALIDATION_SHARE = 0.08
MIN_SPEAKERS_TO_HOLD_OUT = 3
RARE_WORD_CLIPS = 3

log = logging.getLogger(__name__)


class AudioStore:
    """Decoded clips at full scale, kept in memory up to a bound and decoded again beyond it."""

    def __init__(self) -> None:
        self.seconds: dict[Path, float] = {}
        self._cache: dict[Path, np.ndarray] = {}
        self._room = CACHE_BYTES

    def __getitem__(self, path: Path) -> np.ndarray:
        return self.halves(path).astype(np.float32)

    def halves(self, path: Path) -> np.ndarray:
        """In half precision, as stored: converting a long recording for one excerpt is slow."""
        samples = self._cache.get(path)
        if samples is None:
            decoded = load_audio(path)
            samples = (decoded / np.abs(decoded).max(initial=1e-9)).astype(np.float16)
            self.seconds[path] = len(samples) / RATE_HZ
            if samples.nbytes <= self._room:
                self._cache[path] = samples
                self._room -= samples.nbytes
        return samples

    def check(self, clips: Sequence[Clip]) -> list[Clip]:
        """Decode every clip. Name all that fail and stop; name and drop duplicates."""
        faults, kept, seen = [], [], dict[tuple[bytes, str], Path]()
        for clip in tqdm(clips, "reading", disable=None, leave=False):
            try:
                samples = self.halves(clip.path)
            except WarpwordError as error:
                faults.append(f"{clip.path}: {error}")
                continue
            key = hashlib.blake2b(samples.data).digest(), clip.text
            if len(samples) < 2 * WINDOW_SAMPLES:
                faults.append(f"{clip.path}: too short to hold a word")
            elif clip.words and len(samples) > MAX_SPEECH_SECONDS * RATE_HZ:
                faults.append(
                    f"{clip.path}: over {MAX_SPEECH_SECONDS} s; cut it into shorter clips"
                )
            elif key in seen:
                log.warning("%s: left out, as a duplicate of %s", clip.path, seen[key])
            else:
                seen[key] = clip.path
                kept.append(clip)
        if faults:
            raise DataError("\n".join([f"{len(faults)} clips cannot be used:", *faults]))
        return kept


class Urn:
    """Draws clips in proportion to their weights."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.clips, self.limits = clips, np.cumsum([clip.weight for clip in clips])

    def __call__(self, rng: np.random.Generator) -> Clip:
        return self.clips[self.limits.searchsorted(rng.random() * self.limits[-1])]


def choose_vocabulary(
    clips: Sequence[Clip], words: Sequence[str] | None, digit_words: Sequence[str] | None
) -> dict[str, str]:
    """Each word to learn, and the digit it stands for or "".

    By default that is every word, but only the digits where the transcripts are running text.
    """
    digits, names = digit_meanings(digit_words), digit_words or DIGIT_WORDS
    counts = Counter(names[int(w)] if w.isdecimal() else w for c in clips for w in c.words)
    if words is None:
        rare = sum(count < RARE_WORD_CLIPS for count in counts.values())
        running_text = rare > max(len(counts) / 2, 2 * len(digits))
        words = [word for word in counts if word.casefold() in digits or not running_text]
    heard = {word.casefold() for word in counts}
    if unheard := [word for word in words if word.casefold() not in heard]:
        raise DataError(f"no clip holds these words: {', '.join(unheard)}")
    if not words:
        raise DataError("found no words to learn; name them with --words")
    ordered = sorted(words, key=lambda word: (digits.get(word.casefold(), "a"), word))
    return {word: digits.get(word.casefold(), "") for word in ordered}


def hold_out(clips: Sequence[Clip], seed: int) -> tuple[list[Clip], list[Clip]]:
    """Training and validation clips: as the data set says, else by speaker, else by clip."""
    held = {clip for clip in clips if clip.split == "validation"}
    if not held:
        speech = [clip for clip in clips if clip.words]
        by_speaker = len({clip.speaker for clip in speech} - {""}) >= MIN_SPEAKERS_TO_HOLD_OUT
        groups = defaultdict(list)
        for clip in speech:
            groups[(by_speaker and clip.speaker) or str(clip.path)].append(clip)
        left = Counter(clip.text for clip in speech)
        for group in random.Random(seed).sample(list(groups.values()), len(groups)):
            texts = Counter(clip.text for clip in group if len(clip.words) == 1)
            if len(held) < VALIDATION_SHARE * len(speech) and all(
                left[text] > count for text, count in texts.items()
            ):
                held.update(group)
                left -= texts
    training = [clip for clip in clips if clip not in held]
    if not held or not any(clip.words for clip in training):
        raise DataError("too few clips: each word needs at least two")
    return training, [clip for clip in clips if clip in held]


def describe(clips: Sequence[Clip], vocabulary: Sequence[str]) -> str:
    words = Counter(word for clip in clips for word in set(clip.words))
    speakers = Counter(clip.speaker or "unknown" for clip in clips)
    listed = ", ".join(f"{name} {count}" for name, count in speakers.most_common(12))
    known = [word for word in (*vocabulary, *"0123456789") if word in words]
    return (
        f"{len(clips)} clips\n"
        f"clips a word: {', '.join(f'{word} {words[word]}' for word in known)}\n"
        f"clips a speaker: {listed}{f', ... ({len(speakers)} in all)' * (len(speakers) > 12)}"
    )
