"""A worker's CPU for live calls in each WebSocket protocol, beside the same audio fed in Python."""

import asyncio
import base64
import hmac
import io
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
import psutil
import soundfile
from websockets import ConnectionClosedOK
from websockets.asyncio.client import connect

from benchmarks.common import Row, clips, cpu_ms
from benchmarks.fixtures import Server, serving
from warpword import Recognizer, Stream
from warpword.model.audio.load import RATE_HZ, load_audio

HEADER = "Live calls, CPU ms a second|The worker|Python|Calls a core"
CALLS, TAIL_SECONDS, TOKEN = 120, 1, "benchmark"

Frame = str | bytes


class Protocol(NamedTuple):
    path: str
    frame_seconds: float
    opening: dict[str, Any] | None
    closing: dict[str, Any]

    def chunks(self, samples: np.ndarray) -> list[np.ndarray]:
        size = round(self.frame_seconds * RATE_HZ)
        return [samples[at : at + size] for at in range(0, len(samples), size)]

    def frames(self, samples: np.ndarray) -> list[Frame]:
        is_text = self.path == TWILIO.path
        audio = [_media(one) if is_text else one.tobytes() for one in self.chunks(samples)]
        opening = [json.dumps(self.opening)] if self.opening else []
        return [*opening, *audio, json.dumps(self.closing)]


TWILIO = Protocol(
    "/v1/twilio", 0.02, {"event": "start", "start": {"callSid": "CA1"}}, {"event": "stop"}
)
PROTOCOLS = {
    "Vosk, 200 ms frames": Protocol("/v1/stream", 0.2, None, {"eof": 1}),
    "jambonz, 20 ms frames": Protocol("/v1/jambonz", 0.02, {"type": "start"}, {"type": "stop"}),
    "Twilio, 20 ms frames": TWILIO,
}


def _media(samples: np.ndarray) -> str:
    soundfile.write(buffer := io.BytesIO(), samples, RATE_HZ, "ULAW", format="RAW")
    media = {"track": "inbound", "payload": base64.b64encode(buffer.getvalue()).decode()}
    return json.dumps({"event": "media", "media": media})


@contextmanager
def _application(results: list[dict[str, Any]]) -> Iterator[str]:
    """The URL of a stand-in for the operator's application, which takes Twilio's results."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            results.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


async def _call(url: str, frames: list[Frame], seconds: float, delay: float) -> list[str]:
    await asyncio.sleep(delay)
    signature = base64.b64encode(hmac.digest(TOKEN.encode(), url.encode(), "sha1")).decode()
    headers = {"x-twilio-signature": signature}
    async with connect(url, additional_headers=headers, max_queue=None, proxy=None) as socket:
        began = time.monotonic()
        with suppress(ConnectionClosedOK):
            for count, frame in enumerate(frames):
                await asyncio.sleep(began + count * seconds - time.monotonic())
                await socket.send(frame)
        return [str(reply) async for reply in socket]


def _served_ms(server: Server, protocol: Protocol, audio: list[np.ndarray]) -> tuple[float, int]:
    """The worker's CPU time, and how many results came over the sockets."""
    url, worker = server.socket_url + protocol.path, psutil.Process(server.process.pid)
    calls = [protocol.frames(samples) for samples in audio]

    async def everyone() -> list[list[str]]:
        pace = protocol.frame_seconds
        return await asyncio.gather(*(_call(url, c, pace, n / 37) for n, c in enumerate(calls)))

    before = sum(worker.cpu_times()[:2])
    replies = asyncio.run(everyone())
    took = 1000 * (sum(worker.cpu_times()[:2]) - before)
    return took, sum('"status"' in reply for some in replies for reply in some)


def _python_ms(recognizer: Recognizer, protocol: Protocol, audio: list[np.ndarray]) -> float:
    calls = [[chunk.tobytes() for chunk in protocol.chunks(samples)] for samples in audio]

    def streamed() -> None:
        for chunks in calls:
            stream = Stream(recognizer, RATE_HZ)
            for chunk in chunks:
                stream.feed(chunk)
            stream.finish()

    return cpu_ms(streamed, 3)


def rows() -> Iterator[Row]:
    strings, recognizer = clips("test-strings"), Recognizer.load()
    audio = [
        np.pad(load_audio(clip.path) * 32767, (0, TAIL_SECONDS * RATE_HZ)).astype("<i2")
        for clip in (strings * CALLS)[:CALLS]
    ]
    seconds, posted = sum(map(len, audio)) / RATE_HZ, list[dict[str, Any]]()
    with (
        tempfile.TemporaryDirectory() as folder,
        _application(posted) as url,
        serving(Path(folder), twilio_auth_token=TOKEN, result_url=url) as server,
    ):
        for name, protocol in PROTOCOLS.items():
            posted.clear()
            took, results = _served_ms(server, protocol, audio)
            assert results + sum(one["status"] != "error" for one in posted) >= CALLS, name
            served, direct = took / seconds, _python_ms(recognizer, protocol, audio) / seconds
            yield [name, f"{served:.2f}", f"{direct:.2f}", f"{1000 / served:.0f}"]
