"""The transport for serial devices: finding them, opening them, and saying why one won't open."""

import errno
import os
import select
import stat
import sys
import time
from contextlib import suppress

import serial
from serial.tools import list_ports

from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.descriptor import READ_BYTES, DescriptorTransport
from piecetrack.hardware.transports.threads import run_in_thread

_BOOTLOADER_BAUD = 1200
_DRAIN_SECONDS = 0.2
_WINDOWS_BUFFER_BYTES = 1 << 16  # input waits here while the loop is busy


class SerialTransport(DescriptorTransport):
    """A serial device, opened for this program alone."""

    resets_device = True

    def __init__(self, device: serial.Serial, descriptor: int | None) -> None:
        super().__init__(descriptor)
        self._device = device

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> "SerialTransport":
        device = await run_in_thread(lambda: _open_device(port, settings.baud, settings.dtr), _close_device)
        return WindowsSerialTransport(device) if sys.platform == "win32" else PosixSerialTransport(device)

    async def close(self) -> None:
        await run_in_thread(lambda: _close_device(self._device))

    def _unplugged_error(self) -> PortError:
        return PortError(f"{self._device.port} was unplugged, or another program is reading it")


class PosixSerialTransport(SerialTransport):
    """Uses the descriptor itself, because pyserial's write spins for as long as the buffer is full."""

    def __init__(self, device: serial.Serial) -> None:
        self._fileno = device.fileno()
        super().__init__(device, self._fileno)

    def read(self) -> bytes:
        try:
            if data := os.read(self._fileno, READ_BYTES):
                return data
            # Silent and unplugged devices both read as empty, but only the unplugged claim to be readable.
            if not _is_readable(self._fileno):
                return b""
            if data := os.read(self._fileno, READ_BYTES):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        raise self._unplugged_error()

    def _write(self, data: bytes) -> int:
        return os.write(self._fileno, data)


class WindowsSerialTransport(SerialTransport):
    """Uses only those of pyserial's portable calls that never wait."""

    def __init__(self, device: serial.Serial) -> None:
        super().__init__(device, None)
        self._in_flight = b""  # Windows goes on reading from the buffer after the write has returned

    def read(self) -> bytes:
        try:
            return self._device.read(min(self._device.in_waiting, READ_BYTES))
        except OSError:
            raise self._unplugged_error() from None

    def _write(self, data: bytes) -> int:
        if self._device.out_waiting:
            return 0
        self._in_flight = data
        return self._device.write(data) or 0


def _is_readable(descriptor: int) -> bool:
    """`select` fails past descriptor 1023, but macOS's `poll` does not work on devices."""
    if sys.platform == "linux":
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(0))
    return bool(select.select([descriptor], [], [], 0)[0])


def find_usb_port() -> str:
    """The one serial port that could be a board."""
    ports = sorted(list_ports.comports())
    # Built-in and Bluetooth ports are there whether or not anything is on them, so only USB counts.
    plausible = [port for port in ports if port.vid is not None]
    if len(plausible) == 1:
        return plausible[0].device
    if plausible:
        listed = ", ".join(f"{port.device} ({port.description})" for port in plausible)
        raise PortError(f"several ports could be the board, so choose one with --port: {listed}")
    others = f" ({', '.join(port.device for port in ports)})" if ports else ""
    raise PortError(
        "no USB serial port was found: plug the board in with a cable that carries data, "
        f"or name another port with --port{others}"
    )


def _open_device(path: str, baud: int, dtr: bool) -> serial.Serial:
    if baud == _BOOTLOADER_BAUD:
        raise PortError("1200 baud sends many Arduinos into their bootloader: use another speed")
    if baud <= 0:
        raise PortError(f"{baud} is not a baud rate: use the firmware's, such as 115200")
    try:
        device = _SerialDevice(None, baud, timeout=0, write_timeout=0, exclusive=True)
        device.port, device.dtr = path, dtr
        device.open()
        if sys.platform == "win32":
            device.set_buffer_size(_WINDOWS_BUFFER_BYTES)
    except OSError as error:
        raise PortError(_explain_open_error(path, error)) from None
    except Exception as error:  # ValueError, OverflowError or termios.error, depending on the driver
        raise PortError(f"{path} can't be set to {baud} baud ({error}): check the speed") from None
    return device


def _close_device(device: serial.Serial) -> None:
    # The system would wait up to half a minute for a board that never reads to take its output.
    deadline = time.monotonic() + _DRAIN_SECONDS
    with suppress(Exception):  # the device may have gone, and termios.error is no OSError
        while device.out_waiting and time.monotonic() < deadline:
            time.sleep(0.005)
        if device.out_waiting:
            device.reset_output_buffer()
    with suppress(OSError):
        device.close()


class _SerialDevice(serial.Serial):
    """A pyserial port, with changes to what is done as it opens."""

    def _reset_input_buffer(self) -> None:
        """pyserial calls this on opening, and would throw away a scan that has already arrived."""

    def _update_dtr_state(self) -> None:
        with suppress(OSError):  # a pty has no such line, and systems differ in how they say so
            super()._update_dtr_state()  # type: ignore[misc]

    def _update_rts_state(self) -> None:
        with suppress(OSError):
            super()._update_rts_state()  # type: ignore[misc]


def _explain_open_error(path: str, error: OSError) -> str:
    # On Windows, pyserial gives the cause only in its message, and a port in use is "access denied".
    if error.errno in (errno.ENOENT, errno.ENOTDIR) or "FileNotFoundError" in str(error):
        present = ", ".join(port.device for port in sorted(list_ports.comports()))
        listed = f"the serial ports here are {present}" if present else "there are no serial ports here"
        if ":" in path and "/dev/" not in path:
            return f"{path} does not exist: a board on the network is written socket://HOST:PORT"
        return f"{path} does not exist: check the cable and the name; {listed}"
    if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return (
            f"{path} is in use: close the program that has it, such as a serial monitor or another piecetrack"
        )
    with suppress(OSError):
        status = os.stat(path)
        if not stat.S_ISCHR(status.st_mode) or _is_not_a_terminal(error):
            hint = ": to read a trace file, use `piecetrack decode`" if stat.S_ISREG(status.st_mode) else ""
            return f"{path} is not a serial port{hint}"
        if error.errno in (errno.EACCES, errno.EPERM):
            return f"no permission to open {path}: {_how_to_get_access(path, status)}"
    cause = os.strerror(error.errno) if error.errno else error
    return f"{path} can't be opened ({cause}): check the name, or unplug the board and plug it in again"


def _is_not_a_terminal(error: OSError) -> bool:
    """pyserial raises its own error, with no number, while it handles the `termios.error` that has one."""
    return error.__context__ is not None and error.__context__.args[:1] == (errno.ENOTTY,)


def _how_to_get_access(path: str, status: os.stat_result) -> str:
    if sys.platform != "win32" and status.st_gid and status.st_mode & stat.S_IWGRP:
        import grp

        with suppress(KeyError):
            group = grp.getgrgid(status.st_gid).gr_name
            return f"join the group {group} with `sudo usermod -aG {group} $USER`, then log in again"
    return f"no ordinary group may use it, so grant access with a udev rule or `sudo chown $USER {path}`"
