"""Boards at the far end of a pty and of a loopback socket.

with PtyBoard(tmp_path, scan=START) as board:
    ...  # open board.port
    board.send("e2,0\\ne4,1\\n")
    board.wait_for("T,1. e4")
"""

import os
import select
import socket
import threading
import time
import tty
from contextlib import suppress

START = "1" * 16 + "0" * 32 + "1" * 16
TIMEOUT_SECONDS = 20  # seconds; only a failing test waits this long


def wait_until(condition, describe=lambda: "it never happened"):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.002)
    return result


class FakeBoard:
    """Plugged in from the start. It answers `?` with `scan`, unless that is None.

    `lines` is what the host has sent. While `listening` is false, the board reads none of it.
    """

    port: str

    def __init__(self, scan=None, listening=True):
        self.scan = scan
        self.listening = listening
        self.lines = []
        self._thread = None
        self._sending = threading.Lock()
        self.plug_in()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def send(self, data):
        """Send text or bytes as they are. On a socket, this first waits for the host to connect."""
        data = data.encode() if isinstance(data, str) else data
        wait_until(lambda: self._descriptor is not None, lambda: "the host never connected")
        with self._sending:
            while data:
                assert select.select([], [self._descriptor], [], TIMEOUT_SECONDS)[1], (
                    "the host has stopped reading"
                )
                with suppress(BlockingIOError):
                    data = data[os.write(self._descriptor, data) :]

    @property
    def unended(self):
        """What the host has sent since its last LF. For some makes, that is everything."""
        return self._unended

    def wait_for(self, line, times=1):
        wait_until(lambda: self.lines.count(line) >= times, lambda: f"no {line!r} in {self.lines[-20:]}")

    def plug_in(self):
        self._descriptor = None
        self._unended = b""
        self._unplugged = threading.Event()
        self._attach()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._thread:
            self._unplugged.set()
            self._thread.join()
            self._thread = None
            self._detach()
            self._descriptor = None

    def _serve(self):
        while not self._unplugged.is_set():
            if select.select(self._watched(), [], [], 0.01)[0]:
                *ended, self._unended = (self._unended + self._receive()).split(b"\n")
                for line in ended:
                    scan = self.scan
                    self.lines.append(line.decode(errors="replace"))
                    if line == b"?" and scan is not None and self._descriptor is not None:
                        with suppress(OSError):
                            self.send(scan + "\n")


class PtyBoard(FakeBoard):
    """Its port is a link in `folder`, so it keeps its name when plugged in again, as /dev/ttyACM0 does."""

    def __init__(self, folder, scan=None, listening=True):
        self.port = str(folder / "ttyBOARD")
        super().__init__(scan, listening)

    def _attach(self):
        # The host's end is held open too, or this end would fail whenever no host has it.
        self._descriptor, self.host_end = os.openpty()
        tty.setraw(self.host_end)
        os.set_blocking(self._descriptor, False)
        os.symlink(os.ttyname(self.host_end), self.port)

    def _detach(self):
        os.unlink(self.port)
        os.close(self._descriptor)
        os.close(self.host_end)

    def _watched(self):
        return [self._descriptor] if self.listening else []

    def _receive(self):
        return os.read(self._descriptor, 4096)


class SocketBoard(FakeBoard):
    """Serves one host at a time. While it is unplugged, connections are refused."""

    def __init__(self, scan=None, listening=True):
        self._number = 0
        self._host = None
        super().__init__(scan, listening)

    def _attach(self):
        self._server = socket.create_server(("127.0.0.1", self._number))
        self._number = self._server.getsockname()[1]
        self.port = f"socket://127.0.0.1:{self._number}"

    def _detach(self):
        self._server.close()
        self._hang_up()

    def _watched(self):
        if not self._host:
            return [self._server]
        return [self._host] if self.listening else []

    def _receive(self):
        if not self._host:
            self._host, _ = self._server.accept()
            self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._host.setblocking(False)
            self._descriptor = self._host.fileno()
            return b""
        with suppress(ConnectionError):
            if data := self._host.recv(4096):
                return data
        self._hang_up()
        return b""

    def _hang_up(self):
        if self._host:
            self._descriptor, self._unended = None, b""
            self._host.close()
            self._host = None
