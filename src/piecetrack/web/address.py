"""Where the page listens."""

import errno
import ipaddress
import os
import socket
import sys
from contextlib import suppress

from piecetrack.core.errors import PiecetrackError
from piecetrack.core.text import excerpt

USUAL_PORT = 8064
_GET_ADDRESS = 0x8915  # SIOCGIFADDR


class ListenError(PiecetrackError):
    """The page can't be served at that address."""


def parse_address(text: str) -> tuple[str, int]:
    """`HOST:PORT`, or a port alone for loopback. Raises `ValueError`."""
    host, _, port = text.strip().rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) < 6 and int(port) < 65536):
        raise ValueError(f"{excerpt(text)} is not HOST:PORT, such as 0.0.0.0:{USUAL_PORT}")
    return host.strip("[]") or "127.0.0.1", int(port)


def open_listener(
    address: tuple[str, int] | None, failure: str = "the page can't be served", flag: str = "--listen"
) -> socket.socket:
    """Open the listening socket. With no address, try the usual port, and then any free one."""
    if address is None:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", USUAL_PORT), backlog=1024)
    host, port = address or ("127.0.0.1", 0)
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if number and number > 0 else "this machine has no such name"
        cure = f": choose another port with {flag}" if number in (errno.EADDRINUSE, errno.EACCES) else ""
        raise ListenError(f"{failure} on {host}:{port}: {cause}{cure}") from None


def is_shared(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _network_address() -> str | None:
    """This machine's first address that others could reach, where the system will say."""
    if sys.platform != "linux":
        return None
    import fcntl

    with socket.socket(type=socket.SOCK_DGRAM) as asking:
        for _, name in socket.if_nameindex():
            with suppress(OSError):
                answer = fcntl.ioctl(asking, _GET_ADDRESS, name.encode().ljust(256, b"\0"))
                if not (address := ipaddress.ip_address(answer[20:24])).is_loopback:
                    return str(address)
    return "127.0.0.1"


def page_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = _network_address() or f"{socket.gethostname().partition('.')[0].lower()}.local"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"
