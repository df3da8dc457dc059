"""The service under load, on loopback. Needs wrk."""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread

import httpx
import numpy as np
import psutil
import soundfile
from fastapi import FastAPI, Request

from benchmarks.common import Row, cpu_ms, wav
from benchmarks.fixtures import (
    FORMS,
    PIN,
    RATE,
    SEVEN,
    Server,
    free_port,
    running,
    serving,
    wait_until,
)
from warpword import Recognizer

SOAK_REQUESTS = 20_000

empty = FastAPI()


@empty.post("/v1/recognize")
async def swallow(request: Request) -> dict:
    await request.body()
    return {}


def _percentiles(seconds: list[float]) -> str:
    return "{:.1f} ms median, {:.1f} ms at the 99th".format(
        *1000 * np.percentile(seconds, [50, 99])
    )


def _megabytes(server: Server) -> int:
    return round(psutil.Process(server.process.pid).memory_info().rss / 1e6)


def _wrk(
    url: str, folder: Path, request: httpx.Request, connections: int = 8, seconds: int = 5
) -> list[str]:
    (body := folder / "body").write_bytes(request.read())
    kind = request.headers.get("content-type", "audio/wav")
    (script := folder / "post.lua").write_text(
        f'wrk.method = "POST"; wrk.headers["Content-Type"] = "{kind}"\n'
        f'wrk.body = io.open([[{body}]], "rb"):read("*a")'
    )
    load = "-t1", f"-c{connections}", f"-d{seconds}s"
    return ["wrk", *load, "-s", str(script), f"{url}/v1/recognize"]


def _run(command: list[str]) -> tuple[float, int]:
    """Requests a second, and in all."""
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output, output
    rate, count = (re.findall(p, output)[0] for p in (r"Requests/sec:\s*(\S+)", r"(\d+) requests"))
    return float(rate), int(count)


def _cpu_seconds(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def _served_ms(server: Server, command: list[str]) -> float:
    """The worker's CPU time for each of the command's requests."""
    before = _cpu_seconds(server)
    _, count = _run(command)
    return 1000 * (_cpu_seconds(server) - before) / count


def throughput(server: Server, folder: Path) -> Iterator[Row]:
    clip, port = wav(soundfile.read(SEVEN)[0][:RATE], RATE), free_port()
    called = partial(Recognizer.load().recognize, clip)
    bare = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "uvicorn", "benchmarks.load:empty", f"--port={port}"]
    with running([*command, "--log-level=warning"]):
        wait_until(lambda: httpx.get(bare))
        requests = {
            "raw": httpx.Request("POST", bare, content=clip),
            "multipart": httpx.Request("POST", bare, files={"file": clip}),
        }
        for name, request in requests.items():
            (ours, _), (most, _) = (_run(_wrk(url, folder, request)) for url in (server.url, bare))
            figure = f"{ours:.0f} a second; 1/{most / ours:.1f} of an empty handler's {most:.0f}"
            yield [f"1 s clips, {name}", figure]
            alone = _wrk(server.url, folder, request, connections=1, seconds=1)
            # In turns, so that drift falls on both.
            turns = [[_served_ms(server, alone), cpu_ms(called, 400)] for _ in range(9)]
            served, direct = np.median(turns, axis=0)
            figure = f"{served:.2f} ms; {served / direct:.2f} times the Python call's {direct:.2f}"
            yield [f"The worker's CPU for one, {name}", figure]


def _times(
    server: Server, method: str, path: str, seconds: float, body: bytes = b""
) -> list[float]:
    times, until = [], time.monotonic() + seconds
    with httpx.Client(base_url=server.url) as client:
        while (start := time.monotonic()) < until:
            client.request(method, path, content=body).raise_for_status()
            times.append(time.monotonic() - start)
            time.sleep(0.005)
    return times


@contextmanager
def _uploading(server: Server, body: bytes, clients: int) -> Iterator[None]:
    done = Event()

    def upload() -> None:
        while not done.is_set():
            httpx.post(f"{server.url}/v1/recognize", content=body, timeout=60).raise_for_status()

    threads = [Thread(target=upload) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def latency(server: Server, folder: Path) -> Iterator[Row]:
    short, long = SEVEN.read_bytes(), wav(np.resize(soundfile.read(PIN)[0], 300 * RATE), RATE)
    yield ["1 s clip, alone", _percentiles(_times(server, "POST", "/v1/recognize", 4, short))]
    with _uploading(server, long, 4):
        times = _times(server, "POST", "/v1/recognize", 8, short)
    yield ["1 s clip, beside four clients sending 5-minute clips", _percentiles(times)]
    flood = _wrk(server.url, folder, httpx.Request("POST", server.url, content=short), 400)
    with running(flood, stdout=subprocess.DEVNULL):
        time.sleep(1)
        yield [
            "`/healthz`, beside 400 busy clients",
            _percentiles(_times(server, "GET", "/healthz", 3.5)),
        ]


def soak(server: Server) -> Iterator[Row]:
    good = [make(soundfile.read(PIN, dtype="float32")[0]) for make in FORMS.values()]
    queries = ["", "length=4", "grammar=digit", "luhn=true", "spot=true", "pattern=(", "length=x"]
    statuses, sizes = Counter[int](), []
    with httpx.Client(base_url=server.url, timeout=60) as client, ThreadPoolExecutor(4) as pool:

        def post(seed: int) -> int:
            rng = random.Random(seed)
            data, damage = bytearray(rng.choice(good)), rng.random()
            if damage < 0.1:
                del data[rng.randrange(len(data)) :]
            elif damage < 0.3:
                at = rng.randrange(rng.choice([100, len(data)]))
                data[at : at + 4] = rng.randbytes(4)
            url = f"/v1/recognize?{rng.choice([*queries, f'values={seed}'])}"
            if seed % 2:
                return client.post(url, files={"file": bytes(data)}).status_code
            return client.post(url, content=bytes(data)).status_code

        for seeds in np.split(np.arange(SOAK_REQUESTS), 5):
            statuses.update(pool.map(post, seeds.tolist()))
            sizes.append(_megabytes(server))
    counts = ", ".join(f"{count} x {status}" for status, count in sorted(statuses.items()))
    yield [f"{SOAK_REQUESTS} mixed requests, good and bad", counts]
    yield ["Resident MB after each fifth of them", ", ".join(map(str, sizes))]


def rows() -> Iterator[Row]:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as name, serving(folder := Path(name)) as server:
        yield ["Start to ready", f"{time.monotonic() - start:.1f} s, {_megabytes(server)} MB"]
        yield from soak(server)
        yield from throughput(server, folder)
        yield from latency(server, folder)
        yield ["Resident MB at the end", _megabytes(server)]
