"""Finding boards over Bluetooth LE, and saying why the radio can't be used. It needs bleak."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from piecetrack.core.extras import missing_extra
from piecetrack.core.text import excerpt
from piecetrack.hardware.port_settings import BluetoothLink
from piecetrack.hardware.signals import PortError

try:
    from bleak import BleakScanner
    from bleak.backends.device import BLEDevice
    from bleak.backends.scanner import AdvertisementData
    from bleak.exc import BleakBluetoothNotAvailableError
except ImportError:
    raise PortError(missing_extra("bleak", "ble")) from None

SEARCH_SECONDS = 8.0
OTHERS_SECONDS = 1.5
"""How long to listen for a second board that fits, once one has been heard."""
_START_SECONDS = 10.0

_NO_ADAPTER = "this computer has no Bluetooth LE adapter: plug one in"
_UNAVAILABLE = {
    "POWERED_OFF": "Bluetooth is off: switch it on in the system's settings, "
    "or on Linux with `rfkill unblock bluetooth` and `bluetoothctl power on`",
    "NO_BLUETOOTH": _NO_ADAPTER,
    "NO_BLE_CENTRAL_ROLE": _NO_ADAPTER,
}
_DENIED = (
    "there is no permission to use Bluetooth: allow it for your terminal in the system's privacy settings, "
    "or on Linux join the group with `sudo usermod -aG bluetooth $USER` and log in again"
)


class NearbyDevice(NamedTuple):
    """A device that is advertising. One that is connected to anything does not."""

    name: str
    address: str
    device: BLEDevice


class Radio:
    """The one scan that all searches on a loop share, since BlueZ refuses a program a second."""

    def __init__(self) -> None:
        self.connecting = asyncio.Lock()
        """Adapters fail when asked for two connections at once."""
        self._switching = asyncio.Lock()
        self._listeners: list[Callable[[NearbyDevice], None]] = []
        self._scanner: BleakScanner | None = None

    @asynccontextmanager
    async def listening(self, listener: Callable[[NearbyDevice], None]) -> AsyncIterator[None]:
        self._listeners.append(listener)
        try:
            await self._restart()
            yield
        finally:
            self._listeners.remove(listener)
            if not self._listeners:
                await self._restart()

    async def _restart(self) -> None:
        """Each search starts the scan afresh, as a system may report a device only once in a scan."""
        async with self._switching:
            if scanner := self._scanner:
                self._scanner = None
                with suppress(Exception):  # the adapter may have gone
                    await asyncio.wait_for(scanner.stop(), _START_SECONDS)
            if self._listeners:
                try:
                    self._scanner = BleakScanner(self._hear)
                    await asyncio.wait_for(self._scanner.start(), _START_SECONDS)
                except Exception as error:  # each system's backend has errors of its own
                    raise PortError(_explain(error)) from None

    def _hear(self, device: BLEDevice, advertisement: AdvertisementData) -> None:
        nearby = NearbyDevice(advertisement.local_name or device.name or "", device.address, device)
        for listener in self._listeners:
            listener(nearby)


_radios: WeakValueDictionary[asyncio.AbstractEventLoop, Radio] = WeakValueDictionary()


def shared_radio() -> Radio:
    return _radios.setdefault(asyncio.get_running_loop(), Radio())


async def nearby_devices(seconds: float) -> list[NearbyDevice]:
    """Every device that is heard in this time. Raises `PortError` if Bluetooth can't be used."""
    heard: dict[str, NearbyDevice] = {}

    def hear(nearby: NearbyDevice) -> None:
        if nearby.name or nearby.address not in heard:
            heard[nearby.address] = nearby

    async with shared_radio().listening(hear):
        await asyncio.sleep(seconds)
    return sorted(heard.values(), key=lambda each: each[:2])


async def find_device(wanted: str, link: BluetoothLink | None) -> NearbyDevice:
    """The one device with this address, name or start of a name. With none given, the one of this make."""
    folded = wanted.casefold()
    fitting: dict[str, NearbyDevice] = {}
    others: dict[str, NearbyDevice] = {}
    has_found = asyncio.Event()

    def hear(nearby: NearbyDevice) -> None:
        is_named = folded == nearby.address.casefold() or nearby.name.casefold().startswith(folded)
        is_of_make = link is not None and link.fits(nearby.name)
        if is_named if wanted else is_of_make:
            fitting[nearby.address.casefold()] = nearby
            has_found.set()
        elif is_of_make:
            others[nearby.address] = nearby

    async with shared_radio().listening(hear):
        with suppress(TimeoutError):
            await asyncio.wait_for(has_found.wait(), SEARCH_SECONDS)
            if folded not in fitting:
                await asyncio.sleep(OTHERS_SECONDS)
    found = [each for each in fitting.values() if each.name.casefold() == folded] or list(fitting.values())
    if len(found) == 1:
        return found[0]
    if found:
        raise PortError(f"several boards are in range, so choose one with --port: {_listed(found)}")
    what = f"{excerpt(wanted)} was not" if wanted else "no board of this make was"
    near = f"; in range: {_listed(list(others.values()))}" if others else ""
    fix = "check that it is on and that no app is using it, or switch it off and on"
    raise PortError(f"{what} found over Bluetooth: {fix}{near}")


def _listed(devices: list[NearbyDevice]) -> str:
    return ", ".join(sorted(f"ble://{each.address} ({excerpt(each.name)})" for each in devices))


def _explain(error: Exception) -> str:
    reason = error.reason.name if isinstance(error, BleakBluetoothNotAvailableError) else ""
    if reason in _UNAVAILABLE:
        return _UNAVAILABLE[reason]
    if reason.startswith("DENIED") or isinstance(error, PermissionError) or "AccessDenied" in str(error):
        return _DENIED
    return (
        f"Bluetooth can't be used ({str(error) or type(error).__name__}): check that it is on, "
        "and on Linux that BlueZ is installed and running, with `sudo systemctl start bluetooth`"
    )
