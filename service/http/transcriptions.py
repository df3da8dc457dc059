"""Transcriptions and the list of models, for OpenAI's clients."""

from math import log
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from warpword.model.recognizer import Recognizer
from warpword.model.result import Result
from warpword.service.backend import Backend
from warpword.service.http.errors import OPENAI_PATH
from warpword.service.http.jobs import run_job
from warpword.service.http.routes import AUDIO_REQUEST
from warpword.service.http.schemas import Transcription

LEAST_CONFIDENCE = 1e-4  # the smallest that a result shows, short of 0


def _clock(seconds: float, separator: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    stamp = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return stamp.replace(".", separator)


def _cue(result: Result, text: str, separator: str) -> str:
    if not result.words:
        return ""
    start, end = (_clock(at, separator) for at in (result.words[0].start, result.words[-1].end))
    return f"1\n{start} --> {end}\n{text}\n\n"


def _logprob(result: Result) -> float:
    return log(max(result.confidence, LEAST_CONFIDENCE))


def _details(result: Result, text: str, language: str) -> dict[str, Any]:
    words = [word.model_dump(include={"word", "start", "end"}) for word in result.words]
    segments = words and [
        {
            "id": 0,
            "seek": 0,
            "start": words[0]["start"],
            "end": words[-1]["end"],
            "text": text,
            "tokens": [],
            "temperature": 0.0,
            "avg_logprob": _logprob(result),  # of the whole answer, as there are no tokens
            "compression_ratio": 1.0,  # clients drop text that repeats itself, as a PIN may
            "no_speech_prob": 0.0,  # only a match has a segment
        }
    ]
    return {
        "task": "transcribe",
        "language": language,
        "duration": result.duration,
        "words": words,
        "segments": segments,
    }


def add_transcriptions(router: APIRouter, backend: Backend) -> None:
    replies: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}

    @router.post(OPENAI_PATH, openapi_extra=AUDIO_REQUEST, responses=replies)
    async def transcriptions(request: Request) -> Response:
        """OpenAI's transcription call. The text is the value, and is empty after a refusal."""
        options, result = await run_job(
            backend, request, Transcription, Recognizer.recognize_samples
        )
        backend.metrics.count(result.status, result.duration)
        text, form = result.value, options.response_format
        if form == "text":
            return PlainTextResponse(f"{text}\n")
        if form == "srt":
            return PlainTextResponse(_cue(result, text, ","))
        if form == "vtt":
            escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            return PlainTextResponse("WEBVTT\n\n" + _cue(result, escaped, "."))
        body = {"text": text} | result.model_dump(include={"status", "confidence", "reason"})
        if "logprobs" in options.include:
            token = {"token": text, "bytes": list(text.encode()), "logprob": _logprob(result)}
            body["logprobs"] = [token] if text else []
        details = _details(result, text, options.language) if form == "verbose_json" else {}
        return JSONResponse(body | details)

    @router.get("/v1/models")
    async def models() -> dict[str, Any]:
        """The grammars, since a transcription's `model` may name one."""
        listed = [
            {"id": name, "object": "model", "created": 0, "owned_by": "warpword"}
            for name in backend.recognizer.grammar_names()
        ]
        return {"object": "list", "data": listed}
