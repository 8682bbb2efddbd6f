"""The TCP connection of a board that has dialled in."""

import socket

from piecetrack.hardware.transports.incoming import IncomingTransport
from piecetrack.hardware.transports.tcp import TcpTransport


class DialledTransport(IncomingTransport, TcpTransport):
    """An accepted socket. `first` is what has been read of it already."""

    def __init__(self, name: str, connected: socket.socket, first: bytes) -> None:
        super().__init__(name, connected)
        self._first = first

    def release(self) -> None:
        self._close_socket()

    def _read(self) -> bytes:
        first, self._first = self._first, b""
        return first or TcpTransport.read(self)
