"""The transport for `hid` and `hid://ID`: a board that is a USB HID device. It needs hidapi."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from typing import Any, NamedTuple

from piecetrack.core.extras import missing_extra
from piecetrack.core.text import excerpt, printable
from piecetrack.hardware.port_settings import HidLink, PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.packets import PacketTransport
from piecetrack.hardware.transports.threads import run_in_thread

_REPORT_BYTES = 256
_READ_MS = 20
"""A write waits for a read to end, since hidapi's devices are for one thread at a time."""
_MOST_UNSENT = 2
_CLOSE_SECONDS = 2.0


class PluggedDevice(NamedTuple):
    """A HID device of the make that was asked for."""

    name: str
    path: str
    serial: str
    """Empty if it has none, or shares it with another that is plugged in."""

    @property
    def port(self) -> str:
        return f"hid://{self.serial or self.path}"


class HidTransport(PacketTransport):
    """Each report is a packet. The first byte of a write is its report id. A thread owns the device."""

    def __init__(self, plugged: PluggedDevice, device: Any) -> None:
        super().__init__(plugged.name)
        self.same_device = plugged.port if plugged.serial else None  # a path changes when it is plugged in
        self._unsent: deque[bytes] = deque()
        self._is_closing = False
        self._thread = threading.Thread(target=self._serve, args=[device], name="piecetrack hid", daemon=True)
        self._thread.start()

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> "HidTransport":
        if not (link := settings.hid):
            raise PortError("--port hid needs a make of board that uses it, such as --wire chessnut")
        plugged = await run_in_thread(lambda: _find(port.partition("://")[2], link))
        return cls(plugged, await run_in_thread(lambda: _open(plugged, link), lambda device: device.close()))

    def write(self, data: bytes) -> int:
        if len(self._unsent) >= _MOST_UNSENT:
            return 0
        self._unsent.append(data)
        return len(data)

    async def close(self) -> None:
        self._is_closing = True
        await run_in_thread(lambda: self._thread.join(_CLOSE_SECONDS))

    def _serve(self, device: Any) -> None:
        with closing(device):
            try:
                while self._unsent or not self._is_closing:
                    if self._unsent:
                        if device.write(self._unsent.popleft()) < 0:
                            raise OSError("write error")
                        self._on_loop(self.notify)
                    elif report := device.read(_REPORT_BYTES, _READ_MS):
                        self._on_loop(self.receive, bytes(report))
            except (OSError, ValueError):
                self._on_loop(self.lose, f"{self.name} was unplugged, or switched off")

    def _on_loop(self, call: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(call, *arguments)


def plugged_devices(link: HidLink) -> list[PluggedDevice]:
    """It blocks, and raises `PortError` if hidapi is missing."""
    found = {
        os.fsdecode(each["path"]): each
        for each in _hidapi().enumerate(link.vendor, 0)
        if each["product_id"] in link.products and each["usage_page"] == link.usage_page
    }
    serials = [each["serial_number"] or "" for each in found.values()]
    return [
        PluggedDevice(printable(each["product_string"] or path), path, serial * (serials.count(serial) == 1))
        for (path, each), serial in zip(found.items(), serials, strict=True)
    ]


def _hidapi() -> Any:
    # On Linux, the module `hid` goes through libusb, which gives no usage page.
    try:
        return import_module("hidraw" if sys.platform == "linux" else "hid")
    except ImportError:
        raise PortError(missing_extra("hidapi", "hid")) from None


def _find(wanted: str, link: HidLink) -> PluggedDevice:
    plugged = plugged_devices(link)
    found = [each for each in plugged if wanted in ("", each.serial, each.path)]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{printable(each.port)} ({each.name})" for each in plugged)
    if found:
        raise PortError(f"several boards are plugged in, so choose one with --port: {listed}")
    what = f"{excerpt(wanted)} was not" if wanted else "no board of this make was"
    others = f"; plugged in: {listed}" if plugged else ""
    raise PortError(f"{what} found on USB: switch it on, and use a cable that carries data{others}")


def _open(plugged: PluggedDevice, link: HidLink) -> Any:
    device = _hidapi().device()
    try:
        device.open_path(os.fsencode(plugged.path))
    except OSError:  # hidapi gives no cause
        if os.path.exists(plugged.path) and not os.access(plugged.path, os.R_OK | os.W_OK):
            rule = f'KERNEL=="hidraw*", ATTRS{{idVendor}}=="{link.vendor:04x}", GROUP="plugdev", MODE="0660"'
            raise PortError(
                f'no permission to open {plugged.path}: put the udev rule `{rule}, TAG+="uaccess"` in '
                "/etc/udev/rules.d/70-piecetrack.rules, and plug the board in again"
            ) from None
        fix = "close any program that is using it, or plug it in again"
        raise PortError(f"{plugged.name} can't be opened: {fix}") from None
    return device
