"""A simulated board of presence sensors that dials in to a hall, and speaks as a home-made one does."""

import asyncio
import time
from collections.abc import Iterable

from piecetrack.core.readings import Reading

_CHANNELS = [f"{column}{row}" for row in "87654321" for column in "abcdefgh"]


class DiallingBoard(asyncio.Protocol):
    """Its sensors and its clock go on while it is not connected. It answers a request for a scan."""

    def __init__(self, name: str, first_scan: Iterable[Reading]) -> None:
        self.name = name
        self.switched_on = time.monotonic()
        """When its clock showed 0."""
        self._filled = {cell for _, cell, state in first_scan if state != "0"}
        self._link: asyncio.Transport | None = None
        self._line = b""

    @property
    def ms(self) -> int:
        return int(1000 * (time.monotonic() - self.switched_on))

    async def dial(self, host: str, port: int) -> None:
        self._link, _ = await asyncio.get_running_loop().create_connection(lambda: self, host, port)
        self._send(f"@{self.name}\n{self._scan()}")

    def hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link, self._line = None, b""

    def read(self, *readings: Reading) -> None:
        for _, cell, state in readings:
            (self._filled.discard if state == "0" else self._filled.add)(cell)
        self._send("".join(f"{ms},{cell},{state}\n" for ms, cell, state in readings))

    def data_received(self, data: bytes) -> None:
        *lines, self._line = (self._line + data).split(b"\n")
        if b"?" in lines:
            self._send(self._scan())

    def _scan(self) -> str:
        return f"{self.ms},{''.join('01'[cell in self._filled] for cell in _CHANNELS)}\n"

    def _send(self, text: str) -> None:
        if self._link and not self._link.is_closing():
            self._link.write(text.encode())
