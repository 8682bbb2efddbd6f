"""What following a board costs: delay and CPU over a pty and a loopback socket, and CPU on mock Pi pins.

python benchmarks/ports.py
"""

import asyncio
import multiprocessing
import os
import socket
import time
import tty
from unittest.mock import patch

from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from piecetrack.hardware.board import Board, GpioMatrix, TouchChip, TouchChips, reading_order
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.signals import CellStates

CELLS = reading_order((8, 8))
SECONDS = 5
SCAN = b"01" * 32 + b"\n"


def silent(descriptor):
    os.write(descriptor, SCAN)


def streaming(descriptor):
    for number in range(100 * SECONDS + 20):
        os.write(descriptor, b"%d,%s" % (10 * number, SCAN))
        time.sleep(0.01)


def stamping(descriptor):
    """Rows whose clock is the host's own, in microseconds."""
    for number in range(1000):
        time.sleep(0.004)
        os.write(descriptor, b"%d,36,%d\n" % (time.monotonic_ns() // 1000, number % 2))


async def cpu_share():
    await asyncio.sleep(0.2)
    began = time.process_time()
    await asyncio.sleep(SECONDS)
    return f"{(time.process_time() - began) / SECONDS:.2%} of a core"


async def over(transport, behaviour):
    delays = []

    def deliver(updates):
        now = time.monotonic_ns() // 1000
        delays.extend(
            now - item.board_ms for item in updates if isinstance(item, CellStates) and item.board_ms
        )

    board_end, host_end = os.openpty()
    tty.setraw(host_end)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = os.ttyname(host_end) if transport == "pty" else f"socket://127.0.0.1:{server.getsockname()[1]}"
        async with Connection(port, Board(), CELLS, deliver):
            if transport == "socket":
                peer, _ = server.accept()
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                board_end = peer.fileno()
            board = multiprocessing.get_context("fork").Process(target=behaviour, args=[board_end])
            board.start()
            result = await cpu_share()
            board.join()
    if delays:
        delays.sort()
        result = f"median {delays[len(delays) // 2]} us, 99th percentile {delays[len(delays) * 99 // 100]} us"
    print(f"{transport}, {behaviour.__name__}: {result}")


class QuietBus:
    """Chips that are present, running and untouched."""

    def __init__(self, _):
        self.read_byte_data = lambda _, register: {0x5D: 0x24, 0x5E: 0x8C}[register]
        self.read_word_data = self.write_byte_data = self.close = lambda *_: 0


async def main():
    for transport in "pty", "socket":
        for behaviour in silent, streaming, stamping:
            await over(transport, behaviour)
    Device.pin_factory = MockFactory()
    board = Board(
        gpio=GpioMatrix(tuple(range(4, 12)), tuple(range(12, 20))),
        mpr121=TouchChips(tuple(TouchChip(0x5A + number % 4, 1 + number // 4) for number in range(6))),
    )
    for port in "gpio", "mpr121":
        with patch("smbus2.SMBus", QuietBus):
            async with Connection(port, board, CELLS, lambda _: None):
                print(f"{port}: {await cpu_share()}")


if __name__ == "__main__":
    asyncio.run(main())
