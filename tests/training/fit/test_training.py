"""Training, on a language of three whistled words."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import FIXTURES, PIN, SEVEN, free_port, silence
from whistles import SMALL, whistle

from warpword import Recognizer
from warpword.cli import main
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.audio.load import load_audio
from warpword.model.errors import DataError
from warpword.model.store.modelfile import load_model
from warpword.training.data import augment, sounds
from warpword.training.data.batches import Example, Examples
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import read_clips, read_sounds
from warpword.training.data.workers import batch_workers, step_batches
from warpword.training.fit import pipeline
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.losses import LOSSES
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective
from warpword.training.fit.rehearsal import Rehearsal, scrambled
from warpword.training.fit.trainer import Trainer


@pytest.fixture
def bundled(recognizer):
    lexicon = Lexicon(recognizer.model.inventory)
    network = Network(recognizer.model.architecture, lexicon).eval()
    network.start_from(recognizer.model)
    return network, lexicon


def test_a_trained_model_reads_strings_and_refuses_noise(trained):
    recognizer, rng = Recognizer.load(trained), np.random.default_rng(1)
    for words in (["fall"], ["dip_2", "rise", "rise", "fall"]):
        result = recognizer.recognize(whistle(rng, words))
        assert (result.text, result.digits) == (" ".join(words), "")
    for clip in (silence(1), sounds.coloured_noise(rng, 8000)):
        assert recognizer.recognize(clip, 8000).status == "no_speech"
    assert not list(trained.parent.glob("*.checkpoint"))


def test_a_run_leaves_its_metrics_and_a_report(trained):
    metrics = json.loads(trained.with_name("model.metrics.json").read_text())
    assert metrics["epochs"][-1]["validation_loss"] < metrics["epochs"][0]["validation_loss"] / 3
    page = trained.with_name("model.report.html").read_text()
    assert "<svg" in page and "dip_2" in page and "Worst clips" in page


@pytest.mark.parametrize("loss", ["nll", "perceptron"])
def test_the_loss_prefers_the_truth_and_reaches_every_weight(bundled, loss):
    network, lexicon = bundled
    bands = torch.from_numpy(Filterbank(network.architecture)(load_audio(PIN))).T
    frames = len(bands.T[::2])

    def loss_of(text, dtw="numba"):
        example = Example(bands.numpy().T, tuple(text.split()), np.zeros(frames))
        return Objective(lexicon, LOSSES[loss], dtw)(
            *network(bands, torch.ones(frames, dtype=bool)), [example]
        )

    assert 0 <= loss_of("4 0 7 2") < loss_of("four oh nine two")
    assert loss_of("4 0 7 2") < loss_of("forty xyzzyq two")
    assert loss_of("1 " * frames) == 0  # impossible, so it teaches nothing
    assert loss_of("4 0 9 2", "torch").item() == pytest.approx(loss_of("4 0 9 2").item(), rel=1e-4)
    (loss_of("4 0 9 2") + loss_of("1 " * frames)).backward()
    assert all(p.grad.isfinite().all() and p.grad.any() for p in network.parameters())


def test_an_interrupted_run_resumes_to_the_same_model(manifest, tmp_path, monkeypatch):
    clips, options, step = read_clips(manifest), replace(SMALL, epochs=3), Trainer.step
    steps = []

    def interrupted(self, batch, number, total):
        steps.append(number)
        if len(steps) == total - 2:
            raise KeyboardInterrupt
        return step(self, batch, number, total)

    pipeline.train(clips, tmp_path / "whole", options)
    monkeypatch.setattr(Trainer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        pipeline.train(clips, tmp_path / "resumed", options)
    with pytest.raises(DataError, match="other data or options"):
        pipeline.train(clips, tmp_path / "resumed", replace(options, seed=1))
    for change in (
        {"init": load_model(tmp_path / "whole")},
        {"rooms": read_sounds(manifest)[:1]},
        {"noise": read_sounds(manifest)[:1]},
    ):
        with pytest.raises(DataError, match="other data or options"):
            pipeline.train(clips, tmp_path / "resumed", options, **change)
    pipeline.train(clips, tmp_path / "resumed", options)
    assert steps.count(0) == 1
    np.testing.assert_equal(*(load_model(tmp_path / name).weights for name in ("whole", "resumed")))


def test_torchrun_fine_tunes_in_two_processes(manifest, trained, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "warpword"]
    arguments = ["train", manifest, "--init", trained, "--epochs", "1", "--out", tmp_path / "m"]
    run = subprocess.run([*launch, *arguments], capture_output=True, text=True, timeout=200)
    assert run.returncode == 0 and run.stderr.count("epoch 1:") == 1, run.stderr
    clip = whistle(np.random.default_rng(2), ["rise", "fall"])
    assert Recognizer.load(tmp_path / "m").recognize(clip).text == "rise fall"
    # So few held-out clips could not better the first model's calibration.
    first, tuned = (Recognizer.load(path).model for path in (trained, tmp_path / "m"))
    assert tuned.calibration == first.calibration


def test_every_bad_file_is_named_before_training(manifest, tmp_path, capsys, caplog):
    (tmp_path / "junk.wav").write_text("junk")
    rows = ["path,text", f"{PIN},1", f"{PIN},1", "junk.wav,2", "absent.wav,3"]
    (tmp_path / "m.csv").write_text("\n".join(rows))
    assert main(["train", str(tmp_path / "m.csv"), "--out", str(tmp_path / "m")]) == 1
    message = capsys.readouterr().err
    assert "junk.wav: the bytes are not audio" in message and "absent.wav: cannot read" in message
    assert "duplicate" in caplog.text


def test_augmentation_varies_a_clip_and_keeps_its_words(recognizer):
    rng, clean, channel = np.random.default_rng(0), load_audio(PIN), augment.Channel()
    clips = [channel(rng, augment.respeak(rng, clean)) for _ in range(40)]
    assert len({clip.tobytes() for clip in clips}) == 40
    assert (
        sum(recognizer.recognize(c, 8000, min_confidence=0).digits == "4072" for c in clips) >= 32
    )


def test_fine_tuning_on_digits_alone_keeps_the_vocabulary_and_the_rejection(recognizer, tmp_path):
    rows = [f"{PIN},4072", f"{SEVEN},7", f"{FIXTURES}/leading-zeros.opus,007"]
    (tmp_path / "m.csv").write_text("\n".join(["path,text", *rows]))
    arguments = ["--init", "bundled", "--epochs", "1", "--out", str(tmp_path / "m")]
    assert main(["train", str(tmp_path / "m.csv"), *arguments]) == 0
    tuned = Recognizer.load(tmp_path / "m")
    assert tuned.model.inventory == recognizer.model.inventory
    assert (tuned.model.provenance.data[-1], tuned.model.provenance.seed) == ("m", 0)
    assert tuned.model.calibration == recognizer.model.calibration
    assert tuned.recognize(FIXTURES / "double.opus", strict=True).status == "no_match"


def test_rehearsal_objects_when_other_speech_turns_into_words(recognizer, bundled):
    (network, lexicon), rehearsal = bundled, Rehearsal(recognizer.model, "cpu")
    clips = (store := AudioStore()).check(read_clips(FIXTURES / "words")[:4])
    examples = Examples(clips, store, None, network.architecture)
    (batch,) = examples.batches(examples.plain(), 9999)
    assert rehearsal(network, batch).item() == pytest.approx(0, abs=0.1)
    network.offsets.data[lexicon.inventory.units[-1]] *= -1
    assert rehearsal(network, batch) > 1
    assert scrambled(batch.bands).shape == batch.bands.shape


def test_workers_make_the_same_batches(manifest):
    clips = (store := AudioStore()).check(read_clips(manifest)[:12])
    examples = Examples(clips, store, augment.Channel(), SMALL.architecture)
    here, *there = (
        [batch.bands for batch in step_batches(examples, 100, range(3, 5), (0,), workers)]
        for workers in range(3)
    )
    torch.testing.assert_close(there, [here, here], rtol=0, atol=0)
    assert not torch.equal(*here)


@pytest.mark.parametrize(
    ("cores", "processes", "threads", "forked"),
    [(1, 1, 1, 0), (2, 1, 1, 1), (3, 1, 1, 1), (4, 1, 2, 1), (8, 1, 4, 2), (64, 1, 4, 2),
     (2, 2, 1, 0), (8, 4, 1, 1)],
)  # fmt: skip
def test_training_shares_out_the_cores(monkeypatch, cores, processes, threads, forked):
    monkeypatch.setattr("warpword.training.data.workers.cpu_count", lambda: cores)
    monkeypatch.setattr("sys.platform", "linux")
    if processes == 1:  # torchrun leaves it at 1, as these tests do
        monkeypatch.delenv("OMP_NUM_THREADS")
    try:
        pipeline.choose_threads()
        assert (torch.get_num_threads(), batch_workers(processes)) == (threads, forked)
    finally:
        torch.set_num_threads(1)
