"""Recognition and the service's own state, over HTTP."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from warpword.model.audio.load import RATE_HZ
from warpword.model.decoding.explanation import Explanation, explain
from warpword.model.errors import WarpwordError
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.result import Result
from warpword.model.store.migrations import FORMAT_VERSION
from warpword.service.backend import Backend
from warpword.service.http.jobs import SHORT_EXPLAINED_SECONDS, run_job
from warpword.service.http.schemas import Health, ModelInfo, Recognition, documented

BINARY = {"type": "string", "format": "binary"}
FORM = {"type": "object", "properties": {"file": BINARY}, "required": ["file"]}
# The routes read their own bodies and options: FastAPI would spool audio to disk.
AUDIO_REQUEST: dict[str, Any] = {
    "parameters": documented(Recognition),
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {"schema": FORM},
            "application/octet-stream": {"schema": BINARY},
        },
    },
}


def _json(reply: BaseModel) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")


def _explain(recognizer: Recognizer, clips: Sequence[np.ndarray], options: Options) -> Response:
    if len(clips) > 1:
        raise WarpwordError("only one file at a time can be explained", "invalid_body")
    return _json(explain(recognizer, clips[0], options))


def add_routes(router: APIRouter, backend: Backend) -> None:
    @router.post("/v1/recognize", response_model=Result, openapi_extra=AUDIO_REQUEST)
    async def recognize(request: Request) -> Response:
        """Recognise a clip, sent as the body or as the form's `file`; several are attempts."""
        _, result = await run_job(backend, request, Recognition, Recognizer.recognize_samples)
        backend.metrics.count(result.status, result.duration)
        return _json(result)

    @router.post("/v1/explain", response_model=Explanation, openapi_extra=AUDIO_REQUEST)
    async def explanation(request: Request) -> Response:
        """Recognise a clip, and add its spectrogram, word energies and warps."""
        _, reply = await run_job(backend, request, Recognition, _explain, SHORT_EXPLAINED_SECONDS)
        return reply

    @router.get("/healthz")
    async def healthz() -> Health:
        """The process is alive."""
        return Health()

    @router.get("/readyz")
    async def readyz() -> Health:
        """The model is loaded and compiled; a worker takes no connection before that."""
        return Health()

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(backend.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    @router.get("/v1/model")
    async def model() -> ModelInfo:
        """The model, its grammars and the limits in force."""
        recognizer = backend.recognizer
        inventory, weights = recognizer.model.inventory, recognizer.model.weights.values()
        outputs = dict(zip(inventory.words, inventory.outputs, strict=True))
        return ModelInfo(
            format_version=FORMAT_VERSION,
            vocabulary=list(inventory.vocabulary),
            digits={word: outputs[word] for word in inventory.vocabulary if outputs[word]},
            grammars=recognizer.grammar_names(),
            default_grammar=recognizer.default_grammar,
            min_confidence=recognizer.model.calibration.min_confidence,
            sample_rate=RATE_HZ,
            parameters=sum(weight.size for weight in weights) + recognizer.model.vectors.size,
            dtw=recognizer.dtw,
            limits=asdict(recognizer.limits),
        )
