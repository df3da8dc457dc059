from dataclasses import replace

import numpy as np
from support import PIN, SEVEN, saved, silence

from warpword import Recognizer
from warpword.cli import main
from warpword.model.audio.load import load_audio
from warpword.model.decoding.explanation import explain
from warpword.model.options import Options
from warpword.training.evaluation import picture


def explained(recognizer, path):
    return explain(recognizer, load_audio(path), Options(grammar="words", min_confidence=0.5))


def test_each_word_has_its_energies_and_two_warps(recognizer):
    top, *panels = picture.figure(explained(recognizer, PIN)).axes
    assert top.get_title().startswith("4072") and top.collections
    assert top.get_ylabel() == "Hz" and 3600 < top.get_ylim()[1] < 3800
    assert [bars.get_title() for bars in panels[::2]] == ["four", "oh", "seven", "two"]
    for bars, warps in zip(panels[::2], panels[1::2], strict=True):
        assert len(bars.patches) == 11 and len(warps.lines) == 2
        assert all(np.diff(line.get_ydata()).min() >= 0 for line in warps.lines)


def test_a_label_stays_text(recognizer, tmp_path):
    inventory = recognizer.model.inventory
    words = tuple(r"$\oops$ <b>" if word == "seven" else word for word in inventory.words)
    renamed = Recognizer(replace(recognizer.model, inventory=replace(inventory, words=words)))
    picture.draw(explained(renamed, SEVEN), tmp_path / "p.svg")
    assert r"$\oops$ &lt;b&gt;" in (tmp_path / "p.svg").read_text()


def test_the_command_draws_even_a_clip_with_no_frames(tmp_path, capsys):
    (clip := tmp_path / "click.wav").write_bytes(saved(silence(0.01)))
    assert main(["explain", str(clip), "--out", str(tmp_path / "p.PNG")]) == 0
    assert (tmp_path / "p.PNG").read_bytes().startswith(b"\x89PNG")
    assert main(["explain", str(clip), "--out", str(clip)]) == 1
    assert ".png" in capsys.readouterr().err and clip.read_bytes().startswith(b"RIFF")
