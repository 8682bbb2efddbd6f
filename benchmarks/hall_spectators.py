"""The spectators of the hall benchmark. They only note what arrives, and read it afterwards."""

import asyncio
import time

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

_PING = b"\x89"


class Spectator(asyncio.Protocol):
    """Follows the wall's stream."""

    def __init__(self) -> None:
        self._unread: list[tuple[float, bytes]] = []
        self._messages: list[tuple[float, bytes]] = []

    async def join(self, host: str, port: int) -> None:
        self._client = ClientProtocol(parse_uri(f"ws://{host}:{port}/api/wall"), max_size=None)
        self._link, _ = await asyncio.get_running_loop().create_connection(lambda: self, host, port)
        self._client.send_request(self._client.connect())
        while not self.messages():
            if self._link.is_closing():
                raise SystemExit(f"a spectator was refused: {self._client.handshake_exc}")
            await asyncio.sleep(0.002)

    def leave(self) -> None:
        self._link.close()

    def data_received(self, data: bytes) -> None:
        self._unread.append((time.monotonic(), data))
        if _PING in data:  # it must be answered
            self.messages()

    def messages(self) -> list[tuple[float, bytes]]:
        """Each one so far, with when it arrived."""
        for at, data in self._unread:
            self._client.receive_data(data)
            frames = (each for each in self._client.events_received() if isinstance(each, Frame))
            self._messages += [(at, bytes(each.data)) for each in frames if each.opcode is Opcode.TEXT]
        self._unread.clear()
        if not self._link.is_closing():
            self._link.write(b"".join(self._client.data_to_send()))
        return self._messages
