"""Bluetooth with no radio: bleak's public API runs on bumble's stack, and so does each simulated board.

    radio = FakeRadio(monkeypatch)
    board = await radio.add(Chessnut())
    async with Connection("ble", ...):
        await board.show(states)

A make needs `name`, `writable`, `notifying` and `source`, as in wireless_makes.py.
"""

import asyncio
import time

import bleak
from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.uuids import normalize_uuid_str
from bumble.controller import Controller
from bumble.core import AdvertisingData
from bumble.device import Device, Peer
from bumble.gatt import Characteristic, CharacteristicValue, Service
from bumble.hci import Address
from bumble.host import Host
from bumble.link import LocalLink
from bumble.transport.common import AsyncPipeSink
from fake_boards import TIMEOUT_SECONDS

from piecetrack.hardware.transports import radio

_NAME = AdvertisingData.COMPLETE_LOCAL_NAME
_MAY = Characteristic.Properties


async def until(condition, describe=lambda: "it never happened"):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, describe()
        await asyncio.sleep(0.005)


class FakeRadio:
    """While `error` is set, a scan raises it. `mtu` is what the computer asks for."""

    def __init__(self, monkeypatch, mtu=247):
        self.mtu, self.error, self.is_scanning = mtu, None, False
        self._link, self._count = LocalLink(), 0
        scanner, client = (type(each.__name__, (each,), {"radio": self}) for each in (_Scanner, _Client))
        monkeypatch.setattr(bleak, "get_platform_scanner_backend_type", lambda: (scanner, "bumble"))
        monkeypatch.setattr(bleak, "get_platform_client_backend_type", lambda: (client, "bumble"))
        monkeypatch.setattr(radio, "OTHERS_SECONDS", 0.2)

    async def device(self):
        self._count += 1
        address = f"F0:00:00:00:{self._count // 256:02X}:{self._count % 256:02X}"
        controller = Controller(address, link=self._link, public_address=address)
        device = Device(address=Address(address), host=Host(controller, AsyncPipeSink(controller)))
        await device.power_on()
        return device

    async def add(self, make, name=None):
        board = RadioBoard(await self.device(), make, name or make.name)
        await board.switch_on()
        return board


class RadioBoard:
    """`writes` has the characteristic, the bytes and the time of each write."""

    def __init__(self, device, make, name):
        self.make, self.writes, self.connections = make, [], 0
        self.address = device.random_address.to_string(False)
        self._device, self._connection, self._tasks = device, None, set()
        self._sources = {
            uuid: Characteristic(uuid, _MAY.READ | _MAY.NOTIFY, Characteristic.READABLE, bytes([80]))
            for uuid in make.notifying
        }
        targets = [
            Characteristic(uuid, _MAY.WRITE, Characteristic.WRITEABLE, self._written(uuid))
            for uuid in make.writable
        ]
        device.add_services([Service("FFE0", [*self._sources.values(), *targets])])
        device.advertising_data = bytes(AdvertisingData([(_NAME, name.encode())]))
        device.on("connection", self._on_connection)

    async def switch_on(self):
        await self._device.start_advertising(advertising_interval_min=20, advertising_interval_max=20)

    async def drop(self):
        """It stays out of range until `switch_on`."""
        connection, self._connection = self._connection, None
        await connection.disconnect()

    async def send(self, packets, source=None):
        for packet in packets:
            await self._device.notify_subscribers(self._sources[source or self.make.source(packet)], packet)

    async def show(self, states):
        before, self.make.states = self.make.states, states
        await self.send(self.make.change(before) or self.make.report())

    def _on_connection(self, connection):
        self._connection, self.connections = connection, self.connections + 1
        self.make.connect()

    def _written(self, uuid):
        def write(_, data):
            self.writes.append((uuid, bytes(data), time.monotonic()))
            self.make.received.append(bytes(data))
            self._tasks.add(asyncio.create_task(self.send(self.make.answer(bytes(data)))))

        return CharacteristicValue(write=write)


class _Scanner(BaseBleakScanner):
    def __init__(self, detection_callback, service_uuids, *_, **__):
        super().__init__(detection_callback, service_uuids)

    async def start(self):
        if self.radio.error:
            raise self.radio.error
        assert not self.radio.is_scanning, "org.bluez.Error.InProgress"
        self.radio.is_scanning = True
        self._device = await self.radio.device()
        self._device.on("advertisement", self._hear)
        await self._device.start_scanning(active=False)

    async def stop(self):
        self.radio.is_scanning = False
        await self._device.stop_scanning()

    def _hear(self, heard):
        address, name = heard.address.to_string(False), heard.data.get(_NAME)
        data = AdvertisementData(name, {}, {}, [], None, -50, ())
        device = self.create_or_update_device(address, address, name, None, data)
        self.call_detection_callbacks(device, data)


class _Client(BaseBleakClient):
    _connection = None
    pair = unpair = read_gatt_descriptor = write_gatt_descriptor = stop_notify = None

    @property
    def is_connected(self):
        return self._connection is not None

    @property
    def mtu_size(self):
        return self._connection.att_mtu

    async def connect(self, pair, **_):
        assert not pair
        self._connection = await (await self.radio.device()).connect(Address(self.address))
        self._connection.on("disconnection", self._on_disconnection)
        peer = Peer(self._connection)
        await peer.request_mtu(self.radio.mtu)
        self.services = BleakGATTServiceCollection()
        for found in await peer.discover_services():
            service = BleakGATTService(found, found.handle, _uuid(found))
            self.services.add_service(service)
            for each in await found.discover_characteristics():
                may = [flag.name.lower().replace("_", "-") for flag in _MAY(each.properties)]
                self.services.add_characteristic(
                    BleakGATTCharacteristic(each, each.handle, _uuid(each), may, self._write_size, service)
                )

    async def disconnect(self):
        if self._connection:
            await self._connection.disconnect()

    async def read_gatt_char(self, characteristic, **_):
        return bytearray(await characteristic.obj.read_value())

    async def write_gatt_char(self, characteristic, data, response):
        if not self._connection:
            raise bleak.BleakError("Not connected")
        await characteristic.obj.write_value(bytes(data), with_response=response)

    async def start_notify(self, characteristic, callback, **_):
        await characteristic.obj.subscribe(lambda value: callback(bytearray(value)))

    def _write_size(self):
        return self.radio.mtu - 3

    def _on_disconnection(self, _):
        self._connection = None
        self._disconnected_callback()


def _uuid(attribute):
    return normalize_uuid_str(attribute.uuid.to_hex_str("-"))
