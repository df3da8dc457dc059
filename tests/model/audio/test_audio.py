import random
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from forms import CONTAINED, FORMS, wav
from support import RATE, encoded, fixture, pcm, saved, silence

from warpword import Limits, WarpwordError
from warpword.cli import main
from warpword.model.audio.load import load_audio
from warpword.training.data.dataset import AudioStore


def code_of(*arguments, **options):
    with pytest.raises(WarpwordError) as caught:
        load_audio(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_digits_everywhere(
    form, pin, client, recognizer, tmp_path, capsys
):
    path = tmp_path / "misnamed.wav"
    path.write_bytes(data := FORMS[form](pin))
    reply = client.post("/v1/recognize", content=data, headers={"content-type": "audio/mpeg"})
    assert reply.json().get("digits") == "4072", reply.text
    assert main(["recognize", str(path)]) == 0
    assert capsys.readouterr().out.split("\t")[1] == "4072"
    assert recognizer.recognize(AudioStore()[path], 8000).digits == "4072"


def test_clipped_speech_is_read_or_refused_but_not_misread(recognizer, pin):
    assert recognizer.recognize(FORMS["clipped"](fixture("card"))).digits == "4539148803436467"
    assert recognizer.recognize(FORMS["clipped"](pin)).digits in ("4072", "")


@pytest.mark.parametrize("form", CONTAINED)
@pytest.mark.parametrize("share", [0.45, 0.7, 0.93])
def test_a_truncated_file_is_refused(form, share, pin):
    data = CONTAINED[form](pin)
    assert code_of(data[: int(share * len(data)) | 1]) in ("truncated_audio", "invalid_audio")


@pytest.mark.parametrize(
    ("content_type", "query", "layout"),
    [
        ("audio/basic", "", (8000, "ULAW")),
        ("audio/PCMU", "", (8000, "ULAW")),
        ("audio/PCMA", "", (8000, "ALAW")),
        ("audio/x-mulaw;rate=8000", "", (8000, "ULAW")),
        ("Audio/X-ALAW; Sample-Rate=16000", "", (RATE, "ALAW")),
        ("audio/gsm", "", (8000, "GSM610")),
        ("audio/L16; rate=22050", "", (22050, "PCM_16", "RAW", "BIG")),
        ("audio/L16;rate=8000;endianness=little-endian", "", (8000, "PCM_16", "RAW", "LITTLE")),
        ("audio/pcm;rate=16000", "", (RATE, "PCM_16", "RAW", "LITTLE")),
        (
            "application/octet-stream",
            "encoding=s16le&rate=16000",
            (RATE, "PCM_16", "RAW", "LITTLE"),
        ),
    ],
)
def test_headerless_audio_is_read_only_when_described(client, pin, content_type, query, layout):
    data = saved(pin, *(*layout, "RAW")[: max(3, len(layout))])
    headers = {"content-type": content_type}
    assert (
        client.post(f"/v1/recognize?{query}", content=data, headers=headers).json()["digits"]
        == "4072"
    )
    form = {"file": ("clip", data, content_type)}
    assert client.post(f"/v1/recognize?{query}", files=form).json()["digits"] == "4072"
    assert client.post("/v1/recognize", content=data).status_code in (415, 422)


@pytest.mark.parametrize("form", ["wav ULAW", "webm chrome", "m4a", "flac", "mp3"])
def test_a_header_outranks_a_headerless_content_type(client, pin, form):
    reply = client.post(
        "/v1/recognize", content=FORMS[form](pin), headers={"content-type": "audio/pcm"}
    )
    assert reply.json()["digits"] == "4072"


def test_gsm_must_be_whole_frames_of_gsm(pin):
    assert code_of(saved(pin, 8000, "GSM610", "RAW")[:-5], encoding="gsm") == "truncated_audio"
    assert code_of(saved(pin, 8000, "ULAW", "RAW"), encoding="gsm") == "invalid_audio"


def test_a_channel_picks_one_party(recognizer, pin):
    call = saved(np.column_stack([silence(len(pin) / RATE), pin]))
    assert [recognizer.recognize(call, channel=side).digits for side in (0, 1)] == ["", "4072"]
    assert code_of(call, channel=2) == "invalid_audio"


def test_arrays_of_any_pcm_type_and_orientation(recognizer, pin):
    whole = np.frombuffer(pcm(pin), "<i2")
    for array in (whole, whole.astype(int), pin.astype(float), pin[None], np.stack([pin, pin], 1)):
        assert recognizer.recognize(array, RATE).digits == "4072"
    assert code_of(pin) == "invalid_audio"


def test_bad_input_is_named(pin, tmp_path):
    broken = pin.copy()
    broken[100] = np.nan
    assert code_of(b"") == "empty_audio"
    assert code_of(b"#EXTM3U\n#EXTINF:1,\nclip.wav\n") == "unsupported_format"
    assert code_of(saved(broken, subtype="FLOAT")) == "invalid_audio"
    for path in (tmp_path / "missing.wav", tmp_path, "nul\0.wav"):
        assert code_of(path) == "unreadable"
    assert code_of(2 * wav(pin)) == code_of(wav(pin, size=RATE)) == "invalid_audio"
    assert len(load_audio(wav(pin, after=b"LIST\0\x10\0\0" + b"x" * 4096))) == len(pin) // 2
    assert code_of(2 * encoded(pin, "ogg", "libopus")) == "invalid_audio"


def test_damage_part_way_is_refused(pin):
    data = bytearray(saved(pin, container="FLAC"))
    data[len(data) // 2 : len(data) // 2 + 200] = bytes(200)
    assert code_of(data) in ("invalid_audio", "truncated_audio")
    data = bytearray(saved(np.tile(pin, 4), subtype="OPUS", container="OGG"))
    data[len(data) // 2 : len(data) // 2 + 20] = bytes(20)
    assert code_of(data) in ("invalid_audio", "truncated_audio")


def test_limits(pin):
    assert code_of(wav(pin), limits=Limits(max_bytes=1000)) == "too_large"
    assert code_of(wav(pin), limits=Limits(max_seconds=1)) == "too_long"
    assert code_of(FORMS["webm chrome"](pin), limits=Limits(max_seconds=1)) == "too_long"
    assert code_of(wav(pin), limits=Limits(max_rate=8000)) == "invalid_audio"
    assert code_of(saved(np.zeros((100, 9)))) == "invalid_audio"


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")
def test_a_small_file_of_many_hours_is_refused_under_a_memory_cap(tmp_path):
    path = tmp_path / "hours.flac"
    with soundfile.SoundFile(path, "w", 8000, 1) as file:
        for _ in range(5 * 60):
            file.write(np.zeros(8000 * 60, np.int16))
    data = bytearray(path.read_bytes())
    data[21:26] = bytes([data[21] & 0xF0, 0, 0, 0, 0])  # the header no longer gives the length
    path.write_bytes(data)
    script = (
        "import resource, sys, av; from warpword.model.audio.load import load_audio\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (400_000_000,) * 2); load_audio(sys.argv[1])"
    )
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "longer than 300 s" in run.stderr


def test_mangled_files_are_read_or_refused(pin):
    rng, refused = random.Random(0), 0
    for make in CONTAINED.values():
        whole = make(pin[:8000])
        for _ in range(25):
            data = bytearray(whole)
            for _ in range(rng.randint(1, 4)):
                data[rng.randrange(min(len(data), rng.choice([64, 800, 10**6])))] = rng.randrange(
                    256
                )
            try:
                assert np.isfinite(load_audio(data)).all()
            except WarpwordError:
                refused += 1
    assert refused > 50
