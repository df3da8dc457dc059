import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import FIXTURES, PIN, SEVEN, saved, silence

from warpword import Recognizer
from warpword.model.audio.load import load_audio
from warpword.model.enrolment.enrol import Example, enroll, without_word
from warpword.model.errors import DataError, WarpwordError
from warpword.model.options import Options
from warpword.training.data.manifests import Clip, read_clips
from warpword.training.evaluation.scores import listen

TAKES = {folder.name: sorted(folder.iterdir()) for folder in sorted((FIXTURES / "words").iterdir())}
KEY = {"x-api-key": "sesame"}


def examples(label, word=None, count=5):
    return [Example(label, load_audio(path), path.name) for path in TAKES[word or label][:count]]


def enrolled(base, *groups, **options):
    model, warnings = enroll(base, [example for group in groups for example in group], **options)
    return Recognizer(model), warnings


def test_the_command_adds_words_without_torch(tmp_path, recognizer):
    for word, paths in TAKES.items():
        (tmp_path / word).mkdir()
        for path in paths[:5]:
            shutil.copy(path, tmp_path / word)
    script = "import sys; sys.modules['torch'] = None; import warpword.cli as c; sys.exit(c.main())"
    command = [sys.executable, "-c", script, "enroll", tmp_path, "--out", tmp_path / "m"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    mine = Recognizer.load(tmp_path / "m")
    for word, paths in TAKES.items():
        assert [mine.recognize(path, grammar="word").text for path in paths[5:]] == [word, word]
        assert mine.recognize(paths[5]).status == "no_match"  # the default is still digits
    assert mine.recognize(PIN).digits == "4072"
    assert mine.recognize(FIXTURES / "fifteen.opus", grammar="words").status == "no_match"


def test_new_words_and_digits_mix_and_labels_may_have_spaces(recognizer, tmp_path):
    mine, _ = enrolled(recognizer, examples("Smart mirror", "smart_mirror"))
    audio = np.concatenate([load_audio(SEVEN), load_audio(TAKES["smart_mirror"][6])])
    result = mine.recognize(audio, 8000, grammar="words")
    assert ([word.word for word in result.words], result.digits) == (["seven", "Smart mirror"], "")
    assert len(mine.align(audio, "7 smart mirror", 8000)) == 2
    clips = [Clip(TAKES["smart_mirror"][5], "smart mirror")]
    assert listen(mine, clips, Options(grammar="word"))[0].said == ("Smart mirror",)


def test_a_new_word_does_not_take_the_place_of_a_digit_that_it_resembles(recognizer, corpus):
    trees = [clip for clip in read_clips(corpus / "train.csv") if clip.text == "tree"][:5]
    mine, _ = enrolled(recognizer, [Example("tree", load_audio(clip.path), "") for clip in trees])
    threes = [clip for clip in read_clips(corpus / "dev.csv") if clip.text == "three"]
    heard = [mine.recognize(clip.path, grammar="word", min_confidence=0).text for clip in threes]
    assert heard.count("tree") < len(threes) / 3


def test_replacing_leaves_only_the_new_words(recognizer):
    mine, _ = enrolled(recognizer, examples("yes"), examples("stop"), mode="replace")
    assert mine.recognize(TAKES["stop"][6]).text == "stop"
    assert mine.recognize(SEVEN).status == "no_match"
    assert mine.recognize(silence(1), 16_000).status == "no_speech"


def test_words_may_stand_for_digits_and_models_enrol_further(recognizer):
    names = ["yes", "stop", *"cdefghij"]
    first, _ = enrolled(recognizer, examples("0", "yes"), mode="replace", digit_words=names)
    second, _ = enrolled(first, examples("stop"), digit_words=names)
    audio = np.concatenate([load_audio(TAKES[word][6]) for word in ("stop", "yes")])
    assert second.recognize(audio, 8000).digits == "10"


def test_adapting_teaches_a_way_of_saying_a_word_and_keeps_the_old_one(recognizer):
    mine, _ = enrolled(recognizer, examples("7", "stop"), mode="adapt")
    assert mine.model.inventory.words == recognizer.model.inventory.words
    assert [mine.recognize(path).digits for path in (TAKES["stop"][6], SEVEN)] == ["7", "7"]
    with pytest.raises(DataError, match="lacks: stop"):
        enrolled(recognizer, examples("stop"), mode="adapt")


def test_removing_an_enrolled_word_undoes_its_enrolment(recognizer):
    mine, _ = enrolled(recognizer, examples("Stop", "stop"))
    model = without_word(mine.model, "STOP")
    assert model.inventory == recognizer.model.inventory
    assert np.array_equal(model.vectors, recognizer.model.vectors)
    with pytest.raises(WarpwordError) as refusal:
        without_word(model, "stop")
    assert refusal.value.code == "unknown_word"


def test_a_removed_trained_word_is_refused_until_it_is_enrolled_again(recognizer):
    less = Recognizer(without_word(recognizer.model, "seven"))
    assert [less.recognize(path).status for path in (SEVEN, PIN)] == ["no_match", "no_match"]
    again, _ = enrolled(less, examples("seven", "stop"))
    assert again.recognize(PIN).digits == "4072"


def test_the_last_word_stays(recognizer):
    mine, _ = enrolled(recognizer, examples("stop"), mode="replace")
    with pytest.raises(DataError, match="last word"):
        without_word(mine.model, "stop")


def test_warnings(recognizer):
    strays = [
        Example("yes", silence(1), "quiet.wav"),
        examples("yes", "stop")[0]._replace(name="stray.wav"),
    ]
    _, warnings = enrolled(
        recognizer, examples("yes"), strays, examples("halt", "stop"), examples("stop", count=7)[4:]
    )
    assert warnings == [
        "quiet.wav: no speech was heard, so it is left out",
        "stray.wav: unlike the other examples, so it is left out",
        '"halt" and "stop" sound alike, and may be confused',
    ]
    with pytest.raises(DataError, match="any example of: yes"):
        enrolled(recognizer, strays[:1])


def test_labels_that_differ_in_case_merge_with_a_warning(recognizer):
    mine, warnings = enrolled(recognizer, examples("US", "yes", 2), examples("us", "yes", 2))
    assert mine.model.inventory.words[-1] == "US"
    assert warnings == ['"us" and "US" differ only in letter case, so both are "US"']


@pytest.mark.parametrize("label", ["[untrained]", "[background]", "[unk]", "[AA]", "a\udc80", " "])
def test_labels_that_cannot_be_used(recognizer, label):
    with pytest.raises(DataError, match=r"0\.opus: .*label"):
        enrolled(recognizer, examples(label, "stop", 1), mode="replace")


@pytest.mark.parametrize("label", ["AA", "(broken)", "[music]", "20"])
def test_labels_that_only_look_like_internal_names_come_and_go(recognizer, label):
    mine, _ = enrolled(recognizer, examples(label, "stop"))
    assert mine.recognize(TAKES["stop"][6], grammar="word").text == label
    assert len(mine.align(PIN, "4207")) == 4
    assert without_word(mine.model, label).inventory == recognizer.model.inventory


def on_request(base, word):
    inventory = replace(base.model.inventory, on_request=(*base.model.inventory.on_request, word))
    return Recognizer(replace(base.model, inventory=inventory))


def test_enrolling_a_word_on_request_puts_it_in_the_vocabulary(recognizer):
    base, seven = on_request(recognizer, "seven"), examples("seven", "stop", 2)
    for model, _ in (enroll(base, seven), enroll(base, typed=["seven"])):
        assert "seven" in model.inventory.vocabulary
    adapted = enroll(base, seven, "adapt")[0].inventory
    assert set(adapted.on_request) == set(base.model.inventory.on_request)
    assert adapted.unit_count > base.model.inventory.unit_count
    assert enroll(base, seven, "replace")[0].inventory.on_request == ()
    with pytest.raises(WarpwordError, match="no such word"):
        without_word(base.model, "seven")


def test_a_number_word_is_one_word_while_enrolled_and_goes_back_on_request(recognizer):
    # "Seven" and "seventy" change places, so that any model has a trained "seventy".
    inventory, swap = recognizer.model.inventory, {"seven": "seventy", "seventy": "seven"}
    words = tuple(swap.get(word, word) for word in inventory.words)
    outputs = tuple({"7": "70", "70": "7"}.get(output, output) for output in inventory.outputs)
    hidden = tuple(word for word in words if word == "seventy" or word in inventory.on_request)
    inventory = replace(inventory, words=words, outputs=outputs, on_request=hidden)
    base = Recognizer(replace(recognizer.model, inventory=inventory))
    mine, _ = enrolled(base, examples("seventy", "stop", 2))
    assert mine.recognize(SEVEN, grammar="word").text == "seventy"
    assert without_word(mine.model, "seventy").inventory == inventory


def test_adapting_from_a_numeral_adds_no_word_however_it_was_said(recognizer):
    example = Example("23", load_audio(SEVEN.with_name("twenty-three.wav")), "")
    model, _ = enroll(recognizer, [example], "adapt")
    assert model.inventory.words == recognizer.model.inventory.words
    assert grown(model, recognizer.model) - {"twenty"} == {"three"}


def test_only_the_vocabulary_can_sound_alike(recognizer):
    mine, halt = enrolled(recognizer, examples("stop"))[0], examples("halt", "stop")
    assert enroll(mine, halt)[1] == ['"halt" and "stop" sound alike, and may be confused']
    assert enroll(on_request(mine, "stop"), halt)[1] == []


def grown(model, base):
    pairs = zip(
        model.inventory.words, model.inventory.lengths, base.inventory.lengths, strict=False
    )
    return {word for word, after, before in pairs if after != before}


def test_adapting_from_a_string_leaves_out_words_that_were_not_said(recognizer):
    def adapt(text):
        model, warnings = enroll(recognizer, [Example(text, load_audio(PIN), "pin")], "adapt")
        assert Recognizer(model).recognize(PIN).digits == "4072"
        return grown(model, recognizer.model), warnings

    assert adapt("4072") == ({"four", "oh", "seven", "two"}, [])
    words, warnings = adapt("four-oh-five-two")
    assert "five" not in words and "four" in words
    assert "pin, word 3: does not match the text, so it is left out" in warnings
    with pytest.raises(DataError, match=r"lacks: please$"):
        adapt("4072 please")


def test_one_example_and_five_hundred(recognizer):
    for group in (examples("stop", count=1), examples("stop") * 100):
        mine, _ = enrolled(recognizer, group)
        assert mine.recognize(TAKES["stop"][6], grammar="word", min_confidence=0).text == "stop"


def put(client, name, word="stop", query=""):
    files = [(word, path.read_bytes()) for path in TAKES[word][:5]]
    return client.put(f"/v1/vocabularies/{name}{query}", files=files, headers=KEY)


def heard(client, name, word):
    url, audio = f"/v1/recognize?vocabulary={name}&grammar=words", TAKES[word][6].read_bytes()
    reply = client.post(url, content=audio, headers=KEY).json()
    return reply["error"]["code"] if "error" in reply else reply["text"]


def test_every_replica_sees_a_vocabulary_come_change_and_go(client_with):
    one, other = client_with(api_key="sesame"), client_with(api_key="sesame")
    assert put(one, "menu").json()["words"][-1] == heard(other, "menu", "stop") == "stop"
    assert other.get("/v1/vocabularies", headers=KEY).json()["vocabularies"] == ["menu"]
    assert put(one, "menu", "yes", "?mode=replace").json()["words"] == ["yes"]
    assert (heard(other, "menu", "yes"), heard(other, "menu", "stop")) == ("yes", "")
    with other.websocket_connect("/?vocabulary=menu&api_key=sesame") as socket:
        socket.send_bytes((load_audio(TAKES["yes"][6]) * 30_000).astype("<i2").tobytes())
        socket.receive_json()
        socket.send_text('{"eof": 1}')
        assert socket.receive_json()["text"] == "yes"
    assert one.delete("/v1/vocabularies/menu", headers=KEY).status_code == 204
    assert heard(other, "menu", "yes") == "unknown_vocabulary"


def test_typed_words_over_http_beside_files_or_alone(client_with):
    client = client_with(api_key="sesame", max_vocabulary_words=3)

    def send(text, *files):
        form = [("words", (None, text)), *files]
        return client.put("/v1/vocabularies/menu?mode=replace", files=form, headers=KEY)

    assert send(" stop, smart mirror,\r\n").json()["words"] == ["stop", "smart mirror"]
    assert heard(client, "menu&min_confidence=0", "smart_mirror") == "smart mirror"
    assert send("stop", ("words", TAKES["yes"][0].read_bytes())).json()["words"] == [
        "stop",
        "words",
    ]
    assert send("stop,zzyq").json()["error"]["code"] == "unknown_word"
    assert [send(text).status_code for text in ("a,b,c,d", b"\xff", ",")] == [413, 400, 422]


def test_writing_needs_a_key(client):
    assert (
        put(client, "menu").status_code == client.delete("/v1/vocabularies/menu").status_code == 403
    )


def test_names_and_limits(client_with, tmp_path):
    client = client_with(api_key="sesame", max_vocabularies=1, max_vocabulary_words=1)
    for name in ("..%2Fout", "%2E%2E", ".lock", "a%5Cb", "A", "a%0A", "x" * 65):
        assert put(client, name).status_code in (404, 422)
    assert heard(client, "../menu", "yes") == "invalid_request"
    assert not list(tmp_path.iterdir())
    assert [put(client, name).status_code for name in ("one", "two", "one")] == [200, 409, 200]
    audio = saved(silence(1))
    assert (
        client.put("/v1/vocabularies/one", files={"a": audio, "b": audio}, headers=KEY).status_code
        == 413
    )


def test_a_full_disk_keeps_the_old_vocabulary(client_with, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    client = client_with(api_key="sesame")
    put(client, "menu")
    monkeypatch.setattr(os, "fsync", full)
    assert put(client, "menu", "yes").status_code == 507
    assert heard(client, "menu", "stop") == "stop"


def test_a_kill_in_mid_write_keeps_the_old_vocabulary(client_with, tmp_path):
    client, folder = client_with(api_key="sesame"), tmp_path / "vocabularies"
    put(client, "menu")
    script = (
        "import os, sys; from warpword.model.store.modelfile import *\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); save_model(load_model(), sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, folder / "menu.warpword"])
    assert list(folder.glob(".*.part")) and heard(client, "menu", "stop") == "stop"
    assert put(client, "other").is_success and not list(folder.glob(".*.part"))


@pytest.mark.parametrize(
    ("label", "word", "is_spelled"),
    [
        ("stop", "stop", True),
        ("Smart mirror", "smart_mirror", True),
        ("cancel", "stop", False),
        ("બંધ", "stop", False),
    ],
)
def test_a_word_gets_its_spelling_only_if_the_recordings_say_it(
    recognizer, label, word, is_spelled
):
    inventory = enrolled(recognizer, examples(label, word))[0].model.inventory
    assert (len(inventory.lengths[inventory.words.index(label)]) > 1) == is_spelled


def test_recorded_words_are_understood_in_new_voices(recognizer, corpus):
    takes = [clip for clip in read_clips(corpus / "train.csv") if clip.text == "house"]
    taught = [Example("house", load_audio(clip.path), "") for clip in takes[:5]]
    mine, _ = enrolled(recognizer, taught)
    heard = [mine.recognize(clip.path, grammar="word").text for clip in takes[5:]]
    assert heard.count("house") >= 0.7 * len(heard) > 5
