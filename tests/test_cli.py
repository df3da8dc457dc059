import json
import shutil
import subprocess
import sys

from support import PIN, ROOT, SEVEN, WARPWORD

from warpword import Recognizer
from warpword.cli import main


def test_each_file_gets_a_line_even_after_a_failure(capsys):
    assert main(["recognize", str(SEVEN), "absent.wav", str(PIN), "--json"]) == 1
    output = capsys.readouterr()
    first, failed, last = map(json.loads, output.out.splitlines())
    assert (first["digits"], failed["error"]["code"], last["digits"]) == ("7", "unreadable", "4072")
    assert "absent.wav" in output.err


def test_a_refusal_shows_no_digits(capsys, tmp_path):
    (tmp_path / "pins.txt").write_text("4071\n")
    assert main(["recognize", str(PIN), "--grammar", str(tmp_path / "pins.txt")]) == 0
    assert capsys.readouterr().out.split("\t")[1] == "[no_match]"


def test_standard_input():
    run = subprocess.run(
        [*WARPWORD, "recognize", "-"], input=SEVEN.read_bytes(), capture_output=True
    )
    assert run.stdout.split(b"\t")[:2] == [b"-", b"7"]


def test_align(capsys):
    assert main(["align", str(PIN), "40", "seven", "2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split("\t")[2] for line in lines] == ["four", "oh", "seven", "two"]


def test_help_loads_no_library():
    script = (
        "import sys, warpword.cli as c; c.parser().format_help(); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_imports_run_one_way():
    forbidden = {
        "model": ("service", "training"),
        "service": ("training",),
        "training": ("service",),
    }
    for package, others in forbidden.items():
        for path in (ROOT / package).rglob("*.py"):
            assert not any(f"warpword.{other}" in path.read_text() for other in others), path


def test_an_unexpected_error_spoils_only_its_own_file(monkeypatch, capsys):
    real = Recognizer.recognize_samples

    def fragile(self, clips, options):
        if len(clips[0]) > 12_000:
            raise ZeroDivisionError("4072")
        return real(self, clips, options)

    monkeypatch.setattr(Recognizer, "recognize_samples", fragile)
    assert main(["recognize", str(PIN), str(SEVEN)]) == 1
    output, errors = capsys.readouterr()
    assert "\t7\t" in output and "ZeroDivisionError" in errors and "4072" not in errors


def test_folders_and_manifests_name_each_file(tmp_path, capsys):
    calls, empty, manifest = tmp_path / "calls", tmp_path / "empty", tmp_path / "list.CSV"
    (calls / "may").mkdir(parents=True)
    empty.mkdir()
    seven, pin = shutil.copy(SEVEN, calls / "a.wav"), shutil.copy(PIN, calls / "may" / "b.wav")
    (calls / "notes.txt").write_text("not audio")
    manifest.write_text("path\ncalls/may/b.wav\n")
    assert main(["recognize", str(calls), str(empty), str(manifest), "--json"]) == 1
    output, errors = capsys.readouterr()
    lines = [(line["file"], line.get("digits")) for line in map(json.loads, output.splitlines())]
    assert lines == [(str(seven), "7"), (str(pin), "4072"), (str(empty), None), (str(pin), "4072")]
    assert errors == f"warpword: {empty}: the folder holds no audio files\n"


def test_a_terminal_gets_a_progress_bar_apart_from_the_results(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["recognize", str(SEVEN), str(PIN)]) == 0
    output, errors = capsys.readouterr()
    assert [line.split("\t")[1] for line in output.splitlines()] == ["7", "4072"]
    assert "1/2" in errors and "2/2" in errors
