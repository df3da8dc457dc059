"""Bounds on the work that one worker takes on, and the threads that do it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from warpword.model.errors import WarpwordError
from warpword.service.settings import Settings

_thread = threading.local()


class Abandoned(Exception):
    """Ends a job whose result nobody waits for."""


def stop_if_abandoned() -> None:
    """A job calls this between its steps, on its own thread."""
    if not _thread.wanted:
        raise Abandoned


async def _run[Value](threads: ThreadPoolExecutor, work: Callable[[], Value]) -> Value:
    # A cancelled job stays in the executor's queue until its turn. It reaches its work only
    # through this list, so that emptying the list frees the upload at once.
    wanted = [work]

    def job() -> Value:
        _thread.wanted = wanted
        return wanted[0]()

    try:
        return await asyncio.get_running_loop().run_in_executor(threads, job)
    finally:
        wanted.clear()


class Budget:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, what: str, size: int) -> None:
        self.what, self.left = what, size

    @contextmanager
    def held(self, amount: int = 1) -> Iterator[Callable[[int], None]]:
        """Hold an amount, which the function given may change, or refuse for overload."""
        taken = 0

        def resize(wanted: int) -> None:
            nonlocal taken
            if wanted - taken > self.left:
                problem = f"the service has too many {self.what} in hand; try again"
                raise WarpwordError(problem, "overloaded")
            self.left, taken = self.left + taken - wanted, wanted

        resize(amount)
        try:
            yield resize
        finally:
            resize(0)


class Capacity:
    """Long jobs have a thread of their own, so that short clips never queue behind them."""

    def __init__(self, settings: Settings) -> None:
        self.requests = Budget("requests", settings.max_requests)
        self.streams = Budget("streams", settings.max_streams)
        self.streamed = Budget("long utterances", settings.max_stream_bytes)
        self.buffered = Budget("uploads", max(settings.max_buffered_bytes, 2 * settings.max_bytes))
        self._long_jobs = Budget("long recordings", settings.max_long_requests)
        # Half of a recognition runs outside the GIL, so a second thread helps.
        self._short, self._long = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self._waiting = ThreadPoolExecutor(settings.max_streams)  # threads start only when needed

    async def short[Value](self, work: Callable[..., Value], *arguments: Any) -> Value:
        return await _run(self._short, partial(work, *arguments))

    async def long[Value](self, work: Callable[..., Value], *arguments: Any) -> Value:
        with self._long_jobs.held():
            return await _run(self._long, partial(work, *arguments))

    async def waiting[Value](self, work: Callable[..., Value], *arguments: Any) -> Value:
        """For work that mostly waits on the network, and must hold up no recognition."""
        return await _run(self._waiting, partial(work, *arguments))

    def close(self) -> None:
        for threads in (self._short, self._long, self._waiting):
            threads.shutdown(cancel_futures=True)
