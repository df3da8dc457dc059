"""uvicorn's protocols, with the timeouts, the cancelling and the draining that they lack."""

import asyncio
import socket
from typing import Any

from uvicorn.config import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from warpword.service.calls.websocket import DRAINING, POLICY_VIOLATION

MAX_HEADER_BYTES = 131_072
MAX_PIPELINED_REQUESTS = 64
# Telephone switches read their socket only while a prompt listens, so their pongs may be minutes
# late. A peer whose machine has gone is found much sooner, by TCP.
UNANSWERED_PINGS = 20
ASTERISK_SUBPROTOCOL = "ws"


class Impatient(asyncio.Protocol):
    """Drops a client that leaves its replies unread for the idle timeout."""

    config: Config
    loop: asyncio.AbstractEventLoop
    transport: asyncio.Transport
    _unread: asyncio.TimerHandle | None = None

    def drop_later(self) -> asyncio.TimerHandle:
        # Closing would wait for the client to read what is left, so the connection is aborted.
        return self.loop.call_later(self.config.timeout_keep_alive, self.transport.abort)

    def pause_writing(self) -> None:
        self._unread = self.drop_later()
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._unread:
            self._unread.cancel()
        super().resume_writing()


class WholeReply:
    """A request's transport, which sends a reply's headers together with the start of its body.

    A proxy can repeat a request that got no reply, but not one whose worker died between the two.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._headers, self._is_first = transport, loop, b"", True
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._is_first:
            self._headers, self._is_first = data, False
            self._loop.call_soon(self.write, b"")  # some replies have no body
        elif (whole := self._headers + data) and not self.is_closing():
            self._headers = b""
            self._transport.write(whole)

    def close(self) -> None:
        self._is_first = False
        self.write(b"")
        self._transport.close()


class HttpConnection(Impatient, HttpToolsProtocol):
    """Bounds what a client may send ahead, and cancels its request when it hangs up."""

    _patience: asyncio.TimerHandle
    _in_headers = False
    _answering: tuple[RequestResponseCycle, asyncio.Task[Any] | None] | None = None

    def _wait_for_headers(self) -> None:
        self._patience, self._header_bytes = self.drop_later(), 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait_for_headers()

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._in_headers:
            self._header_bytes += len(data)
        if self._header_bytes > MAX_HEADER_BYTES or len(self.pipeline) > MAX_PIPELINED_REQUESTS:
            self.transport.abort()

    def on_message_begin(self) -> None:
        self._in_headers = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_headers, self._header_bytes = False, 0
        self._patience.cancel()
        super().on_headers_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        async def answer(*asgi: Any) -> None:
            # With pipelining, uvicorn tells only the newest request that the client has gone.
            if self.transport.is_closing():
                cycle.disconnected = True
                return
            self._answering = cycle, asyncio.current_task()
            try:
                await app(*asgi)
            except asyncio.CancelledError:
                if not cycle.disconnected:
                    raise

        cycle.transport = WholeReply(self.transport, self.loop)  # type: ignore[assignment]
        super()._start_asgi_task(cycle, answer)

    def on_response_complete(self) -> None:
        self._answering = None
        if not self.pipeline or self.transport.is_closing():
            self._wait_for_headers()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._patience.cancel()
        if self._answering:
            cycle, task = self._answering
            cycle.disconnected, self._answering = True, None
            if task:
                task.cancel()
        super().connection_lost(exc)


class WebSocketConnection(Impatient, WebSocketsSansIOProtocol):
    """Tells a silent peer from a dead one, and lets a stream finish when the server stops."""

    _silent_intervals = 0

    def start_keepalive(self) -> None:
        peer, seconds = (
            self.transport.get_extra_info("socket"),
            min(self.config.timeout_keep_alive, 3600),
        )
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        wanted = {
            "TCP_KEEPIDLE": seconds,
            "TCP_KEEPINTVL": seconds,
            "TCP_USER_TIMEOUT": 3000 * seconds,
        }
        for name in wanted.keys() & vars(socket):  # not every system has them
            peer.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), wanted[name])
        super().start_keepalive()

    def data_received(self, data: bytes) -> None:
        self._silent_intervals = 0
        super().data_received(data)

    def send_keepalive_ping(self) -> None:
        if self.close_sent or self.transport.is_closing():
            return
        self._silent_intervals += 1
        if self._silent_intervals > UNANSWERED_PINGS:
            self.conn.fail(POLICY_VIOLATION, "timeout")
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.transport.abort()
        elif ASTERISK_SUBPROTOCOL in self.scope["subprotocols"]:
            # Having read a ping, Asterisk blocks until a text follows, and then hangs up.
            self.schedule_ping()
        else:
            super().send_keepalive_ping()

    def shutdown(self) -> None:
        if self.handshake_complete and not self.close_sent:
            self.scope[DRAINING] = True  # type: ignore[literal-required]
        else:
            super().shutdown()

    def on_task_complete(self, task: asyncio.Task[None]) -> None:
        super().on_task_complete(task)
        if self.transport.get_write_buffer_size():
            self.drop_later()
