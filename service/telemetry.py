"""Metrics and logs. Nothing that a caller said or sent goes into either."""

import json
import logging
import os
import traceback
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"
LATENCY_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Below these levels uvicorn logs query strings, and the form parser bytes of the body.
    "loggers": {"warpword": {"level": "INFO"}, "python_multipart": {"level": "CRITICAL"}},
}

log = logging.getLogger("warpword.service")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": round(record.created, 3),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote its input; its type and place cannot.
            line["exception"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            line["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(line)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = cache(
            Counter("warpword_requests", "Requests.", ["route", "status"], registry=registry).labels
        )
        self.latency = cache(
            Histogram(
                "warpword_request_seconds",
                "Time to answer an HTTP request.",
                ["route"],
                buckets=LATENCY_SECONDS,
                registry=registry,
            ).labels
        )
        self.results = cache(
            Counter("warpword_results", "Results.", ["status"], registry=registry).labels
        )
        self.audio = Counter("warpword_audio_seconds", "Audio recognised.", registry=registry)

    def count(self, status: str, seconds: float) -> None:
        self.results(status).inc()
        self.audio.inc(seconds)

    def exposition(self) -> bytes:
        """The totals of all workers, past and present."""
        if SHARED_METRICS not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())
        return generate_latest(registry)
