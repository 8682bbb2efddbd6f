"""Boards that come through an MQTT broker, which alone decides who may speak for them.

A board publishes to `piecetrack/NAME/readings`, and subscribes to `piecetrack/NAME/commands`. The hall keeps
no session at the broker: readings that are delivered late would be misread, and a scan makes up for them.
"""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Self

import aiomqtt

from piecetrack.core.errors import CommandError
from piecetrack.hardware.protocols.lines import LineProtocol
from piecetrack.hardware.protocols.registry import protocol_class
from piecetrack.hardware.transports.messages import MessageTransport
from piecetrack.plugins.port.broker import Broker
from piecetrack.plugins.port.hall_ports import HallPorts
from piecetrack.server.hall.hall import BOARD_NAME

_log = logging.getLogger(__name__)
_CLIENT_LOG = logging.getLogger(f"{__name__}.client")
_CLIENT_LOG.setLevel(logging.ERROR)  # below that it logs every packet

_KEEPALIVE_SECONDS = 15
_RETRY_SECONDS = 0.1, 2.0
_ASK_SECONDS = 0.5, 10.0
"""The first and the longest wait before the boards that are not connected are asked for a scan again."""
_PUBLISHED_AT_ONCE = 64
_MOST_UNSENT = 20_000


class MqttBoards:
    """One client for all of a hall's boards. It stays connected while in an `async with` block."""

    def __init__(self, ports: HallPorts, broker: Broker, report: Callable[[bool, str], None]) -> None:
        """`report` is told whether the broker is connected, in a sentence, whenever that changes."""
        self._ports = ports
        self._broker = broker
        self._report = report
        self._reported = ""
        self._protocol = protocol_class(ports.board.wire)()
        self._transports: dict[str, MessageTransport] = {}
        """By the board's name in lower case."""
        self._unsent: dict[tuple[str, bytes], bytes] = {}
        """The newest command of each kind for each board."""
        self._has_unsent = asyncio.Event()
        self._retry_seconds = _RETRY_SECONDS[0]

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        while not self._task.done():  # the client can swallow a cancellation
            self._task.cancel()
            await asyncio.wait([self._task], timeout=0.5)

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with self._client() as client:
                    await self._serve(client)
            except Exception as error:
                self._lose_broker(error)
            await asyncio.sleep(self._retry_seconds)
            self._retry_seconds = min(2 * self._retry_seconds, _RETRY_SECONDS[1])

    def _client(self) -> aiomqtt.Client:
        receive, broker = self._receive, self._broker

        class Unqueued(asyncio.Queue[aiomqtt.Message]):
            """In one queue for all boards, a flood from one would delay the others."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                receive(item)

        return aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.user,
            password=broker.password,
            logger=_CLIENT_LOG,
            queue_type=Unqueued,
            keepalive=_KEEPALIVE_SECONDS,
            tls_context=ssl.create_default_context() if broker.uses_tls else None,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def _serve(self, client: aiomqtt.Client) -> None:
        codes = await client.subscribe("piecetrack/+/readings")
        if any(getattr(code, "is_failure", False) for code in codes):
            raise aiomqtt.MqttError("it does not let this user subscribe to piecetrack/NAME/readings")
        self._retry_seconds = _RETRY_SECONDS[0]
        self._tell(True, f"Boards come through the broker at {self._broker}")
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._publish_all(client))
            tasks.create_task(self._ask_absent_boards())
            await anext(client.messages)  # none is queued, so this only raises when the broker is lost

    def _lose_broker(self, error: Exception) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, aiomqtt.MqttError):
            _log.error("the MQTT client failed", exc_info=error)
        self._tell(False, f"the broker at {self._broker} is not connected ({error}): trying again")
        for transport in self._transports.values():
            transport.end(f"the broker at {self._broker} is not connected")
        self._transports.clear()
        self._unsent.clear()

    def _tell(self, is_connected: bool, text: str) -> None:
        if text != self._reported:
            self._reported = text
            _log.info("%s", text)
            self._report(is_connected, text)

    def _receive(self, message: aiomqtt.Message) -> None:
        name, payload = message.topic.value.split("/")[1], message.payload
        transport = self._transports.get(name.lower())
        if not self._ports.takes(name):
            return  # it is another hall's
        if message.retain:  # it may be days old, but it shows whom to ask
            if BOARD_NAME.fullmatch(name):
                self._send(name, self._protocol.encode_scan_request())
        elif not payload:
            if transport:
                transport.end(f"{name} has left the broker")
        else:
            if not transport or transport.has_ended:
                transport = self._connect(name)
            if transport:
                transport.receive(payload)

    def _connect(self, name: str) -> MessageTransport | None:
        try:
            port = self._ports.port_for(name)
        except CommandError as error:
            self._ports.warn_once(f"a board at the broker was refused: {error}")
            return None
        has_lines = isinstance(self._protocol, LineProtocol)
        transport = MessageTransport(port.name, partial(self._send, name), has_lines=has_lines)
        port.offer(transport)
        self._transports[name.lower()] = transport
        return transport

    def _send(self, name: str, command: bytes) -> None:
        if command and len(self._unsent) < _MOST_UNSENT:
            self._unsent[name, command[:1]] = command
            self._has_unsent.set()

    async def _publish_all(self, client: aiomqtt.Client) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            while keys := list(islice(self._unsent, _PUBLISHED_AT_ONCE)):
                async with asyncio.TaskGroup() as tasks:
                    for key in keys:
                        tasks.create_task(
                            client.publish(f"piecetrack/{key[0]}/commands", self._unsent.pop(key))
                        )

    async def _ask_absent_boards(self) -> None:
        """A board can't tell that the hall has restarted, and may come back to the broker after it."""
        seconds = _ASK_SECONDS[0]
        while True:
            for name in self._ports.absent_names():
                self._send(name, self._protocol.encode_scan_request())
            await asyncio.sleep(seconds)
            seconds = min(1.5 * seconds, _ASK_SECONDS[1])
