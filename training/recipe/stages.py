"""The stages that make the bundled model. Each reads what the earlier ones left in `work`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile

from warpword.model.dtw.inventory import ENGLISH_DIGITS, Inventory
from warpword.model.store.modelfile import Model, load_model, save_model
from warpword.training.data.augment import Channel
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip, read_clips, write_manifest
from warpword.training.fit import lexicon, pipeline
from warpword.training.fit.calibration import calibrate
from warpword.training.fit.inheritance import provenance
from warpword.training.fit.trainer import TrainingOptions
from warpword.training.recipe import excerpts, mixture, synthesis, teacher
from warpword.training.recipe.phrases import TEENS, TENS

NUMBER_WORDS = (
    {word: str(10 + place) for place, word in enumerate(TEENS)}
    | {word: str(20 + 10 * place) for place, word in enumerate(TENS)}
    | dict.fromkeys(("hundred", "thousand", "double", "triple"), "")
)
DATA_NAMES = (
    "AN4", "AudioMNIST", "Common Voice", "Coswara", "LibriSpeech", "Picovoice Speech-to-Intent",
    "Speech Commands", "speechocean762", "ESC-10", "IR-Library",
    "Kokoro", "Piper", "Flite", "eSpeak NG",
)  # fmt: skip
MAX_VALIDATION_WORDS = 8  # longer clips are sentences, which would outweigh the numbers


@dataclass(frozen=True)
class Plan:
    """How much of everything."""

    synthetic: Mapping[str, int]  # clips for each engine and held-out split
    epoch_seconds: float
    aligner: TrainingOptions
    draft: TrainingOptions
    network: TrainingOptions


FULL = Plan(
    {"dev": 450, "test": 350, "kokoro": 1100, "piper": 900, "flite": 1200, "espeak": 500},
    epoch_seconds=10 * 3600,
    aligner=TrainingOptions(epochs=4, batch_frames=2000),
    draft=TrainingOptions(epochs=45, batch_frames=2500, learning_rate=3.5e-3, weight_decay=0.08),
    network=TrainingOptions(
        epochs=42, batch_frames=2500, learning_rate=3e-3, weight_decay=0.08, damage=1.5,
        warping=1.6, accents=0.7,
    ),
)  # fmt: skip


def english() -> Inventory:
    digits = dict(sorted(ENGLISH_DIGITS.items(), key=lambda item: item[::-1]))
    inventory = lexicon.new_inventory(digits, filler=True)
    return lexicon.with_broken_sound(lexicon.with_words_on_request(inventory, NUMBER_WORDS))


@dataclass(frozen=True)
class Recipe:
    corpus: Path
    voices: Path
    work: Path
    seed: int = 0
    init: Model | None = None  # a model to go on from, which also takes the aligner's place
    plan: Plan = FULL

    def run(self, stages: Sequence[str] = ()) -> None:
        """Run the stages that are named, or else all whose product is missing."""
        for stage in stages or [
            s for s, made in PRODUCTS.items() if not (self.work / made).exists()
        ]:
            getattr(self, stage)()

    def data(self) -> None:
        synthesis.synthesise(self.work, self.plan.synthetic, self.voices, self.seed)
        held = [clip for clip in self._real() if clip.split]
        held += read_clips(self.corpus / "dev.csv") + read_clips(self.corpus / "dev-numbers.csv")
        write_manifest(self.work / "held-out-noise.csv", (c for c in self._noise() if c.split))
        write_manifest(self._product("data"), held)

    def labels(self) -> None:
        clips = teacher.label(read_clips(self.corpus / "unlabelled.csv"), self.work / "teacher")
        write_manifest(self._product("labels"), clips)

    def aligner(self) -> None:
        if self.init:
            save_model(self.init, self._product("aligner"))
        else:
            self._train("aligner", self._taught(), self.plan.aligner, None)

    def cuts(self) -> None:
        strings = [clip for clip in self._taught() if len(clip.words) > 1]
        strings += read_clips(self._product("labels"))
        model = load_model(self._product("aligner"))
        excerpts.cut_up(model, strings, self._product("cuts"), self.seed)

    def draft(self) -> None:
        self._train("draft", self._cut(), self.plan.draft, load_model(self._product("aligner")))

    def network(self) -> None:
        """As long again, on voices that are changed much further."""
        self._train("network", self._cut(), self.plan.network, load_model(self._product("draft")))

    def calibration(self) -> None:
        model, store = load_model(self._product("network")), AudioStore()
        noise, rooms = self.work / "held-out-noise.csv", self.corpus / "rooms.csv"
        channel = Channel(*(pipeline.drawer(read_clips(path), store) for path in (noise, rooms)))
        calibration = calibrate(model, store.check(self._held_out()), store, channel)
        recipe = f"python -m {__package__}" + " --init" * bool(self.init)
        origin = replace(provenance(model, (), self.seed), recipe=recipe)
        model = replace(model, calibration=calibration, provenance=origin)
        save_model(model, self._product("calibration"))

    def _product(self, stage: str) -> Path:
        return self.work / PRODUCTS[stage]

    def _real(self) -> list[Clip]:
        return mixture.hold_out(read_clips(self.corpus / "train.csv"))

    def _noise(self) -> list[Clip]:
        return mixture.hold_out_noise(read_clips(self.corpus / "noise.csv"))

    def _taught(self) -> list[Clip]:
        engines = [name for name in self.plan.synthetic if name not in synthesis.HELD_OUT]
        synthetic = [clip for name in engines for clip in read_clips(self.work / f"{name}.csv")]
        return [clip for clip in self._real() if not clip.split] + synthetic

    def _cut(self) -> list[Clip]:
        words = [clip for clip in self._taught() if len(clip.words) == 1]
        return words + excerpts.read_cuts(self._product("cuts"))

    def _held_out(self) -> list[Clip]:
        return read_clips(self._product("data")) + read_clips(self.work / "dev.csv")

    def _train(
        self, stage: str, clips: Sequence[Clip], options: TrainingOptions, init: Model | None
    ) -> None:
        pauses, clips = [c for c in clips if not c.words], [c for c in clips if c.words]
        seconds = [soundfile.info(clip.path).duration for clip in clips]
        taught = mixture.weigh(clips, seconds, lexicon.Lexicon(english()), self.plan.epoch_seconds)
        held = [clip for clip in self._held_out() if len(clip.words) <= MAX_VALIDATION_WORDS]
        pipeline.train(
            taught + [replace(clip, split="validation") for clip in held],
            self._product(stage),
            replace(options, seed=self.seed),
            init=init,
            noise=mixture.backgrounds(self._noise(), pauses),
            rooms=read_clips(self.corpus / "rooms.csv"),
            inventory=english(),
            data_names=DATA_NAMES,
            calibrated=False,
        )


PRODUCTS = {
    "data": "held-out.csv",
    "labels": "teacher.csv",
    "aligner": "aligner.warpword",
    "cuts": "cuts/all.json",
    "draft": "draft.warpword",
    "network": "network.warpword",
    "calibration": "digits.warpword",
}
