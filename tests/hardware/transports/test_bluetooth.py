"""The Bluetooth transport, through bleak's public API, against boards that are simulated on bumble."""

import asyncio
import functools
import re

import pytest
from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError
from bleak.exc import BleakBluetoothNotAvailableReason as Reason
from bought_boards import SQUARES, presence, splits, states_of
from fake_radio import FakeRadio, until
from wireless_makes import (
    CHESSUP_NEW_GAME,
    MAKES,
    Chessnut,
    ChessUp,
    ChessUpWithPresence,
    IChessOne,
    SquareOffNeo,
    SquareOffPro,
    UartMake,
)

from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError
from piecetrack.hardware.transports import radio as radio_module

pytestmark = pytest.mark.slow

START, AFTER_E4 = states_of(), states_of("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR")


def on_a_loop(test):
    return functools.wraps(test)(lambda **arguments: asyncio.run(test(**arguments)))


@pytest.fixture
def radio(monkeypatch):
    return FakeRadio(monkeypatch)


class Host(Connection):
    def __init__(self, wire, port=None, **options):
        self.updates, self.sensor = [], PROTOCOLS[wire].sensor or Sensor.PRESENCE
        super().__init__(port, Board(self.sensor, wire=wire), SQUARES, self.updates.extend, **options)

    @property
    def readings(self):
        return [each for each in self.updates if isinstance(each, CellStates)]

    @property
    def statuses(self):
        return [each for each in self.updates if isinstance(each, ConnectionStatus)]

    async def reads(self, states):
        def sensed():
            cells = {cell: state for each in self.readings for cell, state in each.states.items()}
            return "".join(cells.get(square, "?") for square in SQUARES)

        wanted = states if self.sensor == Sensor.PIECE else presence(states)
        await until(lambda: sensed() == wanted, lambda: (sensed(), self.statuses))

    async def says(self, text):
        await until(lambda: any(text in each.message for each in self.statuses), lambda: self.statuses)


async def started(board, host):
    """Once the board has been spoken to, it sends a position."""
    count = len(board.writes)
    await until(lambda: len(board.writes) > count or (isinstance(board.make, SquareOffNeo) and host._pump))
    await board.send(board.make.report())
    await host.reads(board.make.states)


@pytest.mark.parametrize("make", MAKES)
@on_a_loop
async def test_each_make_is_found_and_followed_over_a_disconnection(radio, make):
    await radio.add(UartMake(), "Headphones")
    board = await radio.add(make())
    async with Host(make.wire) as host:
        await started(board, host)
        await host.says("battery is at 80%")
        assert host.statuses[-1].battery == 80
        await until(lambda: board.writes)
        host.show({"e2": Light.FROM, "e4": Light.TO}, "")
        await board.drop()
        await host.says("has disconnected")
        assert host.statuses[-1].battery is None
        board.make.states, before = AFTER_E4, len(board.writes)
        board.make.move("e2e4")
        await board.switch_on()
        await started(board, host)
        assert host.skipped == 0
    assert {uuid for uuid, _, _ in board.writes} == {make.writable[0]}
    assert not {b"14#1*", CHESSUP_NEW_GAME} & set(board.make.received[before:])


@pytest.mark.parametrize("make", [Chessnut, IChessOne, SquareOffPro, ChessUp, ChessUpWithPresence])
@on_a_loop
async def test_a_frame_may_be_split_between_notifications_at_any_byte(radio, make):
    board, messages = await radio.add(make()), []
    async with Host(make.wire, on_message=messages.append) as host:
        await started(board, host)
        await host.says("battery")
        await until(lambda: host._pump.driver.outbox.due == float("inf"))
        board.make.states = AFTER_E4
        board.make.move("e2e4")
        (frame,) = board.make.report() or board.make.answer(b"30#R*") or board.make.answer(b"\x67")
        for parts in splits(frame):
            await board.send(parts, board.make.source(frame))
        await host.reads(AFTER_E4)
        wanted = AFTER_E4 if host.sensor == Sensor.PIECE else presence(AFTER_E4)
        await until(lambda: sum(each[0] == wanted for each in messages) >= len(frame))
        assert host.skipped == 0


@pytest.mark.parametrize("make", [Chessnut, IChessOne, SquareOffPro, SquareOffNeo, ChessUp])
@on_a_loop
async def test_frames_that_a_small_mtu_cuts_give_advice_and_no_position(radio, make):
    radio.mtu = 23
    board = await radio.add(make())
    async with Host(make.wire) as host:
        await until(lambda: board.writes)
        frames = board.make.report() or board.make.answer(b"30#R*") or board.make.answer(b"\x67")
        await board.send(frames * 16)
        await host.says("come cut short")
    assert not host.readings


@on_a_loop
async def test_lights_are_written_with_gaps_and_put_out_at_the_end(radio):
    board = await radio.add(Chessnut())
    lit = bytes.fromhex("0A 08 00 00 00 00 08 00 08 00")
    async with Host("chessnut") as host:
        host.show({"e2": Light.FROM, "e4": Light.TO}, "")
        await until(lambda: lit in board.make.received)
    assert board.make.received[0] == b"\x21\x01\x00"
    assert board.make.received[-1] == b"\x0a\x08" + bytes(8)
    assert board.writes[-1][2] - board.writes[0][2] > 0.2


@on_a_loop
async def test_two_boards_of_one_make_are_told_apart_by_address_or_name(radio, monkeypatch):
    monkeypatch.setattr(radio_module, "OTHERS_SECONDS", 1)
    one, other = await radio.add(IChessOne(), "iChessOne"), await radio.add(IChessOne(), "iChessOne 2")
    third = await radio.add(IChessOne(), "iChessOne 3")
    other.make.states, third.make.states = AFTER_E4, AFTER_E4[::-1]
    with pytest.raises(PortError, match=f"several boards.*ble://{one.address}.*ble://{other.address}"):
        await Host("ichessone", "ble").__aenter__()
    ports = "ble://ICHESSONE", f"ble://{other.address.lower()}", "ble://iChessOne 3"
    first, second, last = (Host("ichessone", port, wait=True, on_heard=lambda _: None) for port in ports)
    async with first, second, last:
        for host, board in ((first, one), (second, other), (last, third)):
            await host.reads(board.make.states)
            assert host.port == f"ble://{board.address}"
    assert not radio.is_scanning


@on_a_loop
async def test_a_lost_board_is_not_replaced_by_its_neighbour(radio, monkeypatch):
    board = await radio.add(IChessOne())
    async with Host("ichessone") as host:
        await host.reads(START)
        monkeypatch.setattr(radio_module, "SEARCH_SECONDS", 0.2)
        neighbour = await radio.add(IChessOne())
        await board.drop()
        await host.says(f"in range: ble://{neighbour.address}")
        board.make.states = AFTER_E4
        await board.switch_on()
        await host.reads(AFTER_E4)
    assert not neighbour.connections


@on_a_loop
async def test_a_home_made_board_speaks_lines_over_the_uart_service(radio):
    radio.mtu = 23
    board = await radio.add(UartMake(), "my board")
    async with Host("lines", "ble://my board") as host:
        await until(lambda: b"?\n" in board.make.received)
        line = presence(START).encode() + b"\n"
        await board.send(line[start : start + 20] for start in range(0, 65, 20))
        await host.reads(START)
        host.show({"a8": Light.FIX}, "")
        await until(lambda: b"2" + b"0" * 63 + b"\n" in b"".join(board.make.received))
    assert max(map(len, board.make.received)) == 20


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (BleakBluetoothNotAvailableError("", Reason.POWERED_OFF), "Bluetooth is off"),
        (BleakBluetoothNotAvailableError("", Reason.NO_BLUETOOTH), "no Bluetooth LE adapter"),
        (BleakBluetoothNotAvailableError("", Reason.DENIED_BY_USER), "no permission"),
        (BleakDBusError("org.freedesktop.DBus.Error.AccessDenied", []), "usermod -aG bluetooth"),
        (FileNotFoundError(2, "No such file or directory"), "systemctl start bluetooth"),
    ],
)
@on_a_loop
async def test_a_radio_that_cannot_be_used_is_explained_and_waited_for(radio, error, advice):
    radio.error = error
    await radio.add(IChessOne())
    async with Host("ichessone", wait=True) as host:
        await host.says(advice)
        radio.error = None
        await host.reads(START)


@pytest.mark.parametrize(
    ("wire", "port", "advice"),
    [
        ("lines", "ble", "needs the make of the board"),
        ("chessnut", "ble", "no board of this make was found"),
        ("chessnut", "ble://Mine", "'Mine' was not found"),
        ("chessnut", "ble://iChessOne", "iChessOne 7 is not a board of this make"),
    ],
)
@on_a_loop
async def test_a_wrong_port_or_make_is_explained(radio, monkeypatch, wire, port, advice):
    if "found" in advice:
        monkeypatch.setattr(radio_module, "SEARCH_SECONDS", 0.1)
    board = await radio.add(IChessOne())
    with pytest.raises(PortError, match=re.escape(advice)):
        await Host(wire, port).__aenter__()
    assert not board.writes


@on_a_loop
async def test_nearby_devices_are_listed(radio):
    boards = [await radio.add(make()) for make in (ChessUp, Chessnut)]
    heard = await radio_module.nearby_devices(0.5)
    assert [each[:2] for each in heard] == [(board.make.name, board.address) for board in boards]
