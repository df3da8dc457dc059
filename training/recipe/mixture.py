"""Which clips the bundled model is held away from, and how often it hears each of the others."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from warpword.model.dtw.inventory import ENGLISH_DIGITS
from warpword.training.data.manifests import Clip
from warpword.training.fit.lexicon import Lexicon

# One in so many.
HELD_OUT_SPEAKERS = {"commands": 12, "speechocean": 12, "an4": 14, "coswara": 20, "commonvoice": 12}
HELD_OUT_WORDS = {"dog", "house", "wow", "learn"}
HELD_OUT_NOISE = 6
PAUSES_TO_NOISE = 0.7  # how often a background is a pause from the corpus, against a noise
SCARCE_WORD_CLIPS = 30
EVEN_WORD_CLIPS = 80
PLAIN_VOICES = ("piper", "flite", "espeak")  # too few and too alike to cut words out of
SYNTHETIC = ("kokoro", *PLAIN_VOICES)
# The share of training time that each group of clips gets. See `_group`.
SHARES = {
    "commands numbers": 7.0, "audiomnist numbers": 4.0, "an4 numbers": 4.5,
    "speechocean numbers": 2.0, "coswara numbers": 2.0, "excerpt numbers": 12.0,
    "commands speech": 3.5, "an4 speech": 3.0, "speechocean speech": 7.0,
    "librispeech speech": 12.0, "commonvoice speech": 8.0, "teacher speech": 9.0,
    "picovoice speech": 1.5, "excerpt speech": 6.0,
    "kokoro": 11.0, "kokoro excerpt": 2.5, "piper": 3.0, "flite": 1.5, "espeak": 0.7,
}  # fmt: skip
EXCERPT = "excerpt"  # the kind of a word cut out of longer speech
GLUED_LENGTH = 1.6  # how much longer gluing makes a single word, on average


def source(clip: Clip) -> str:
    """Picovoice's set alone names no speakers."""
    return clip.speaker.partition("-")[0] or "picovoice"


def _one_in(count: int | None, name: str) -> bool:
    return count is not None and zlib.crc32(name.encode()) % count == 0


def hold_out(clips: Sequence[Clip]) -> list[Clip]:
    """Mark some speakers and whole words for validation, sparing voices with scarce digits."""
    counts = Counter((source(clip), clip.text) for clip in clips)
    spared = {
        clip.speaker
        for clip in clips
        if clip.text in ENGLISH_DIGITS and counts[source(clip), clip.text] < SCARCE_WORD_CLIPS
    }

    def held(clip: Clip) -> bool:
        chosen = _one_in(HELD_OUT_SPEAKERS.get(source(clip)), clip.speaker)
        return clip.text in HELD_OUT_WORDS or (chosen and clip.speaker not in spared)

    return [replace(clip, split="validation") if held(clip) else clip for clip in clips]


def hold_out_noise(clips: Sequence[Clip]) -> list[Clip]:
    return [
        replace(clip, split="validation") if _one_in(HELD_OUT_NOISE, clip.path.name) else clip
        for clip in clips
    ]


def backgrounds(noise: Sequence[Clip], pauses: Sequence[Clip]) -> list[Clip]:
    """Recorded noise, and the pauses in speech, which are far more numerous."""
    weight = PAUSES_TO_NOISE * len(noise) / max(1, len(pauses))
    return [*noise, *(replace(clip, weight=weight) for clip in pauses)]


def _group(clip: Clip, lexicon: Lexicon) -> str:
    name, cut_out = source(clip), clip.kind == EXCERPT
    if name in SYNTHETIC:
        return f"{name} {EXCERPT}" if cut_out else name
    name = EXCERPT if cut_out else name
    numbers = lexicon.covers(clip.words) and f"{name} numbers" in SHARES
    return f"{name} numbers" if numbers else f"{name} speech"


def weigh(
    clips: Sequence[Clip],
    seconds: Sequence[float],
    lexicon: Lexicon,
    epoch_seconds: float,
) -> list[Clip]:
    """Give each group its share of an epoch.

    Single words are evened out within a group, or a microphone would give its word away. A word
    with very few clips is not raised all the way, as they would be learned by heart.
    """
    groups = [_group(clip, lexicon) for clip in clips]
    counts = Counter(zip(groups, (clip.text for clip in clips), strict=True))
    weights, totals = [], defaultdict[str, float](float)
    for clip, group, length in zip(clips, groups, seconds, strict=True):
        single = len(clip.words) == 1
        weights.append((1 + counts[group, clip.text] / EVEN_WORD_CLIPS) ** -single)
        totals[group] += weights[-1] * length * GLUED_LENGTH**single
    scale = epoch_seconds / sum(SHARES[group] for group in totals)
    return [
        replace(clip, weight=weight * scale * SHARES[group] / totals[group])
        for clip, group, weight in zip(clips, groups, weights, strict=True)
    ]
