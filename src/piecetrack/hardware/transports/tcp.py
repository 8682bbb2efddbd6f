"""The transport for `socket://HOST:PORT`. pyserial's is not used: it discards what the board sends first."""

import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.descriptor import READ_BYTES, DescriptorTransport
from piecetrack.hardware.transports.threads import run_in_thread

_CONNECT_SECONDS = 3
# A board that loses power never closes its connection. These options notice that in 11 seconds.
# TCP_KEEPALIVE is macOS's name for TCP_KEEPIDLE.
_KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPALIVE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}
_MAX_RETRANSMISSIONS = 6  # about 13 seconds


class TcpTransport(DescriptorTransport):
    """A connected TCP socket, whichever end made the connection. `name` is what messages call the device."""

    def __init__(self, name: str, connected: socket.socket) -> None:
        super().__init__(None if sys.platform == "win32" else connected.fileno())
        self._name = name
        self._socket = connected
        connected.setblocking(False)
        options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
        for option_name, value in _KEEPALIVE.items():
            if hasattr(socket, option_name):
                options.append((socket.IPPROTO_TCP, getattr(socket, option_name), value))
        for option in options:
            with suppress(OSError):  # an older system may name an option and still refuse it
                connected.setsockopt(*option)

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> "TcpTransport":
        return cls(port, await run_in_thread(lambda: _connect(port), socket.socket.close))

    def read(self) -> bytes:
        try:
            if data := self._socket.recv(READ_BYTES):
                return data
        except BlockingIOError:
            if self._is_unacknowledged():
                raise self._unreachable_error() from None
            return b""
        except ConnectionError:
            pass
        except OSError:
            raise self._unreachable_error() from None
        raise PortError(f"{self._name} closed the connection")

    async def close(self) -> None:
        self._close_socket()

    def _close_socket(self) -> None:
        with suppress(OSError):
            self._socket.recv(1 << 16)  # with input unread, closing would abort, and lose the last line sent
        with suppress(OSError):
            self._socket.close()

    def _write(self, data: bytes) -> int:
        return self._socket.send(data)

    def _unreachable_error(self) -> PortError:
        return PortError(f"{self._name} has stopped answering: check its power and its network")

    def _is_unacknowledged(self) -> bool:
        # Keepalive is suspended while output is unacknowledged, and Linux then retries for 15 minutes.
        # TCP_USER_TIMEOUT would shorten that, but would also cut off a healthy board that never reads.
        if sys.platform == "linux":
            with suppress(OSError):
                _, _, retransmissions = self._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 3)
                return retransmissions >= _MAX_RETRANSMISSIONS
        return False


def _connect(url: str) -> socket.socket:
    try:
        parts = urlsplit(url)
        host, number = parts.hostname, parts.port
    except ValueError:
        host = number = None
    if not host or not number:
        raise PortError(f"{url} needs a host and a port number, as in socket://192.168.1.50:3333")
    try:
        return socket.create_connection((host, number), _CONNECT_SECONDS)
    except ConnectionRefusedError:
        fix = f"check that the board listens on port {number}, and that no other program is connected to it"
        raise PortError(f"{url} refused the connection: {fix}") from None
    except (socket.gaierror, UnicodeError):
        raise PortError(f"no host is called {host}: check the name, or give the board's IP address") from None
    except OSError as error:
        fix = "check that the board is on, and on this network"
        raise PortError(f"{url} can't be reached ({error.strerror or error}): {fix}") from None
