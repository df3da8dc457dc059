import json

import pytest
from support import PIN, SEVEN, saved, silence

from warpword.cli import main
from warpword.model.recognizer import Recognizer

AUDIO = PIN.read_bytes()


def error_of(reply):
    assert set(reply.json()["error"]) == {"code", "message"}
    return reply.status_code, reply.json()["error"]["code"]


def test_python_the_cli_and_http_agree(client, recognizer, capsys):
    wanted = recognizer.recognize(SEVEN, grammar="digit").to_dict()
    main(["recognize", str(SEVEN), "--grammar", "digit", "--json"])
    audio, url = SEVEN.read_bytes(), "/v1/recognize?grammar=digit"
    assert wanted["digits"] == "7"
    assert json.loads(capsys.readouterr().out) == wanted
    assert client.post(url, content=audio).json() == wanted
    assert client.post(url, files={"file": audio}).json() == wanted
    assert (
        client.post("/v1/recognize", files={"file": audio}, data={"grammar": "digit"}).json()
        == wanted
    )


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("length=4", "match"),
        ("length=5", "no_match"),
        ("length=5&min_confidence=0", "match"),
        ("minlength=2&maxlength=3", "no_match"),
        ("pattern=4%5Cd%7B3%7D", "match"),
        ("values=1111,4072", "match"),
        ("values=4072&values=1111", "match"),
        ("luhn=true", "no_match"),
    ],
)
def test_options(client, query, status):
    assert client.post(f"/v1/recognize?{query}", content=AUDIO).json()["status"] == status


@pytest.mark.parametrize(
    ("query", "request_", "wanted"),
    [
        ("", {"content": b""}, (400, "empty_audio")),
        ("", {"content": b"hello"}, (415, "unsupported_format")),
        ("", {"content": AUDIO[:-999]}, (422, "truncated_audio")),
        ("", {"files": {"clip": AUDIO}}, (400, "invalid_body")),
        ("", {"files": [("file", AUDIO)] * 6}, (413, "too_large")),
        (
            "",
            {"content": AUDIO, "headers": {"content-type": "multipart/form-data"}},
            (400, "invalid_body"),
        ),
        ("lenght=4", {"content": AUDIO}, (422, "invalid_request")),
        ("length=4&length=5", {"content": AUDIO}, (422, "invalid_request")),
        ("min_confidence=nan", {"content": AUDIO}, (422, "invalid_request")),
        ("grammar=../pin.json", {"content": AUDIO}, (422, "unknown_grammar")),
        ("pattern=(1", {"content": AUDIO}, (422, "invalid_grammar")),
        ("length=3&values=12", {"content": AUDIO}, (422, "unsatisfiable_grammar")),
        ("encoding=s16le", {"content": AUDIO}, (422, "invalid_audio")),
    ],
)
def test_refusals(client, query, request_, wanted):
    assert error_of(client.post(f"/v1/recognize?{query}", **request_)) == wanted


def test_a_form_cut_short_is_refused(client):
    request = client.build_request("POST", "/v1/recognize?encoding=mulaw", files={"file": AUDIO})
    headers = {"content-type": request.headers["content-type"]}
    reply = client.post(request.url, content=request.read()[:-500], headers=headers)
    assert error_of(reply) == (400, "invalid_body")


def test_limits_hold_with_and_without_a_stated_length(client_with):
    client = client_with(max_bytes=200_000, max_seconds=30)
    assert error_of(client.post("/v1/recognize", content=bytes(10**6))) == (413, "too_large")
    assert error_of(client.post("/v1/recognize", content=iter([bytes(10**6)]))) == (
        413,
        "too_large",
    )
    long, too_long = (saved(silence(seconds), container="FLAC") for seconds in (29, 31))
    assert client.post("/v1/recognize", content=long).json()["duration"] == 29
    assert error_of(client.post("/v1/recognize", content=too_long)) == (413, "too_long")


def test_the_services_own_routes(client):
    assert client.get("/healthz").json() == client.get("/readyz").json() == {"status": "ok"}
    assert client.get("/v1/model").json()["digits"]["oh"] == "0"
    parameters = client.get("/openapi.json").json()["paths"]["/v1/recognize"]["post"]["parameters"]
    assert {"grammar", "length", "min_confidence"} <= {
        parameter["name"] for parameter in parameters
    }
    assert error_of(client.get("/nowhere")) == (404, "not_found")
    assert error_of(client.get("/v1/recognize")) == (405, "method_not_allowed")


def test_named_grammars(client_with, tmp_path):
    (tmp_path / "pins.txt").write_text("4072\n1234\n")
    client = client_with(grammars=tmp_path)
    assert "pins" in client.get("/v1/model").json()["grammars"]
    assert client.post("/v1/recognize?grammar=pins", content=AUDIO).json()["digits"] == "4072"
    assert (
        client.post("/v1/recognize?grammar=pins", content=SEVEN.read_bytes()).json()["digits"] == ""
    )


def test_an_explanation(client):
    reply = client.post("/v1/explain", content=AUDIO).json()
    assert reply["result"] == client.post("/v1/recognize", content=AUDIO).json()
    assert len(reply["spectrogram"]) == pytest.approx(reply["result"]["duration"] * 50, abs=2)
    for span, word in zip(reply["spans"], reply["result"]["words"], strict=True):
        warp = span["warps"][0]
        assert warp["word"] == next(iter(span["energies"])) == word["word"]
        assert len(warp["positions"]) == round((word["end"] - word["start"]) * 50)
        assert warp["positions"] == sorted(warp["positions"])
        assert (
            warp["positions"][0] == 0 and 1 <= warp["template_length"] - warp["positions"][-1] <= 2
        )


def test_the_api_key(client_with):
    client = client_with(api_key="open sesame")
    for headers in ({}, {"authorization": "Bearer wrong"}, {"x-api-key": "é".encode()}):
        reply = client.post("/v1/recognize", content=AUDIO, headers=headers)
        assert error_of(reply) == (401, "unauthorized")
    for headers in ({"authorization": "Bearer open sesame"}, {"x-api-key": "open sesame"}):
        assert client.post("/v1/recognize", content=AUDIO, headers=headers).is_success
    statuses = [client.get(path).status_code for path in ("/healthz", "/", "/metrics", "/v1/model")]
    assert statuses == [200, 200, 401, 401]


def test_origins(client_with):
    client = client_with(origins="https://shop.example/, https://bank.example")

    def post(origin):
        return client.post("/v1/recognize", content=AUDIO, headers={"origin": origin})

    assert (
        post("https://shop.example").headers["access-control-allow-origin"]
        == "https://shop.example"
    )
    assert post("http://testserver").is_success
    assert error_of(post("https://other.example")) == error_of(post("null")) == (403, "forbidden")


def test_a_fault_is_a_500_that_quotes_nothing(client, monkeypatch):
    def fail(*_):
        raise ValueError("4072")

    monkeypatch.setattr(Recognizer, "recognize_samples", fail)
    reply = client.post("/v1/recognize", content=AUDIO)
    assert error_of(reply) == (500, "internal")
    assert "4072" not in reply.text.replace(reply.headers["x-request-id"], "")
