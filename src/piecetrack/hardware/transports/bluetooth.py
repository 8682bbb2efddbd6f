"""The transport for `ble`, `ble://NAME` and `ble://ADDRESS`: a board on Bluetooth LE."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from piecetrack.core.text import printable
from piecetrack.hardware.port_settings import BATTERY_LEVEL, BluetoothLink, PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.packets import PacketTransport
from piecetrack.hardware.transports.radio import NearbyDevice, find_device, shared_radio

if TYPE_CHECKING:
    from bleak.backends.characteristic import BleakGATTCharacteristic

_log = logging.getLogger(__name__)

_ANY_UART = BluetoothLink(name="")
"""For a protocol with no Bluetooth of its own, such as a home-made board's."""
_CONNECT_SECONDS = 20.0
_WRITE_SECONDS = 10.0
_CLOSE_SECONDS = 2.0


class BluetoothTransport(PacketTransport):
    """Each notification is a packet. It never pairs, and writes to only one characteristic."""

    def __init__(self, nearby: NearbyDevice, link: BluetoothLink) -> None:
        from bleak import BleakClient  # importing `radio` has said what to do if it is missing

        super().__init__(printable(nearby.name) or nearby.address)
        self.same_device = f"ble://{nearby.address}"
        self._link = link
        self._client = BleakClient(nearby.device, lambda _: self._lose_link(), timeout=_CONNECT_SECONDS)
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue(1)
        self._writer: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> "BluetoothTransport":
        wanted = port.partition("://")[2].strip()
        if not (wanted or settings.bluetooth):
            raise PortError(
                "--port ble needs the make of the board, such as --wire chessnut, or its name, as in "
                "ble://NAME; `piecetrack boards` lists those in range"
            )
        link = settings.bluetooth or _ANY_UART
        nearby = await find_device(wanted, settings.bluetooth)
        radio, transport = shared_radio(), cls(nearby, link)
        try:
            async with radio.connecting, asyncio.timeout(_CONNECT_SECONDS):
                await transport._connect()
        except BaseException as error:
            await transport.close()
            if isinstance(error, PortError) or not isinstance(error, Exception):
                raise
            cause = str(error) or type(error).__name__
            fix = "bring it nearer, close any app that is using it, or switch it off and on"
            raise PortError(f"{transport.name} could not be connected ({cause}): {fix}") from None
        return transport

    def write(self, data: bytes) -> int:
        if self._unsent.full():
            return 0
        self._unsent.put_nowait(data)
        return len(data)

    async def close(self) -> None:
        try:
            if self._writer and not self._why_lost:
                with suppress(TimeoutError):  # the last write puts the lights out
                    await asyncio.wait_for(self._unsent.join(), _CLOSE_SECONDS)
        finally:
            if self._writer:
                self._writer.cancel()
            with suppress(Exception):  # each system's backend has errors of its own
                await asyncio.wait_for(self._client.disconnect(), _CLOSE_SECONDS)

    async def _connect(self) -> None:
        await self._client.connect()
        self._why_lost = None  # BlueZ reports the attempts that bleak has retried
        link, find = self._link, self._client.services.get_characteristic
        target = find(link.write)
        if not target or not all(map(find, link.notify)):
            raise PortError(f"{self.name} is not a board of this make: check --wire and --port")
        sources: dict[str, Callable[[bytes], bytes]] = {**dict.fromkeys(link.notify, bytes), **link.optional}
        for uuid, convert in sources.items():
            if source := find(uuid):
                try:
                    await self._subscribe(source, convert)
                except Exception as error:
                    if uuid != BATTERY_LEVEL:  # a game can be recorded without that
                        raise
                    _log.info("the battery of %r can't be read: %r", self.name, error)
        self._writer = asyncio.create_task(self._write_all(target))

    async def _subscribe(self, source: "BleakGATTCharacteristic", convert: Callable[[bytes], bytes]) -> None:
        if source.uuid == BATTERY_LEVEL:  # it is notified only when it changes
            self.receive(convert(bytes(await self._client.read_gatt_char(source))))
        await self._client.start_notify(source, lambda _, value: self.receive(convert(bytes(value))))

    async def _write_all(self, target: "BleakGATTCharacteristic") -> None:
        while True:
            data = await self._unsent.get()
            self.notify()
            try:
                size = target.max_write_without_response_size
                async with asyncio.timeout(_WRITE_SECONDS):
                    for start in range(0, len(data), size):
                        part = data[start : start + size]
                        await self._client.write_gatt_char(target, part, "write" in target.properties)
            except Exception as error:
                _log.info("writing to %r failed: %r", self.name, error)
                self._lose_link()
            self._unsent.task_done()

    def _lose_link(self) -> None:
        self.lose(f"{self.name} has disconnected: check that it is on, charged and in range")
