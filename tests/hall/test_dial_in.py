"""Boards that dial a hall which runs in this process, and the hall's own limits and failures."""

import asyncio
import os
import shutil
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from click.testing import CliRunner
from fake_boards import START
from paths import ROOT
from run_process import rows

from piecetrack.cli import main
from piecetrack.core.errors import JournalError
from piecetrack.hardware import pump
from piecetrack.hardware.board import Board
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports import messages
from piecetrack.plugins.port import dial_in, hall_ports
from piecetrack.record.setup import Setup
from piecetrack.server.hall import hall as hall_module
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.keys import KEY_FILE, HallKeys


class Door:
    def __init__(self, hall, address, stack, warnings):
        self.hall, self.warnings, self._address, self._stack = hall, warnings, address, stack

    async def dial(self, text):
        reader, writer = await asyncio.open_connection(*self._address)
        self._stack.callback(lambda: writer.transport.abort())  # this keeps the writer alive
        writer.write(text.encode("latin-1"))
        return reader, writer

    async def refusal(self, text):
        reader, _ = await self.dial(text)
        return (await reader.read()).decode()

    async def has_moves(self, name, moves):
        def found():
            return " ".join(
                each.move for each in self.hall.boards[name].session.update.stored_game.game.moves
            )

        await until(lambda: name in self.hall.boards and found() == moves)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


@asynccontextmanager
async def door_of(folder, keys=None, only=(), **options):
    async with asyncio.timeout(30), AsyncExitStack() as stack:
        listener, warnings = stack.enter_context(socket.create_server(("127.0.0.1", 0))), []
        hall = await stack.enter_async_context(Hall(folder, Setup(), **options))
        ports = await stack.enter_async_context(
            hall_ports.HallPorts(hall, Board(), warnings.append, only=only)
        )
        await stack.enter_async_context(dial_in.DialIn(ports, listener, keys))
        yield Door(hall, listener.getsockname(), stack, warnings)


def hello(name, moves=""):
    return f"@{name}\r\n0,{START}\n{rows(moves)}"


def test_a_board_that_dials_again_replaces_its_connection_and_loses_nothing(tmp_path):
    async def check():
        async with door_of(tmp_path) as door:
            old, _ = await door.dial(hello("b1", "e2e4 e7e5"))
            await until(lambda: door.hall.names)
            await door.dial("\n@B1\n" + rows("g1f3", 20_000))
            await old.read()
            await door.has_moves("b1", "e2e4 e7e5 g1f3")
            assert door.hall.names == ["b1"]

    asyncio.run(check())


def test_a_board_needs_its_own_key_and_no_key_is_repeated(tmp_path, caplog):
    async def check():
        keys = HallKeys(tmp_path)
        async with door_of(tmp_path, keys) as door:
            await door.dial(hello(f"b1 {keys.key('b1')}", "e2e4"))
            await door.has_moves("b1", "e2e4")
            assert "no key" in await door.refusal(hello("b1"))
            assert "wrong key" in await door.refusal(hello(f"b2 {keys.key('b1')}"))
            assert "wrong key" in await door.refusal(hello("b2 \xe9"))
            assert "first line" in await door.refusal(hello(f"b1 {keys.key('b1')} more"))
            assert door.hall.names == ["b1"]
            assert door.hall.boards["b1"].session.update.connection.connected
            assert keys.key("b1") not in caplog.text + "".join(door.warnings)

    asyncio.run(check())


def test_bad_names_and_too_many_boards_make_no_folder(tmp_path):
    async def check():
        async with door_of(tmp_path, only=["b*"], most_boards=1) as door:
            for first in "@../b\n", "@\n", f"@{'b' * 41}\n", f"{START}\n", "x" * 300, "\n" * 300, "@b\xe9\n":
                assert "first line" in await door.refusal(first)
            assert "not a board of this hall" in await door.refusal(hello("a1"))
            await door.dial(hello("b1"))
            await door.has_moves("b1", "")
            assert "--max-boards" in await door.refusal(hello("b2"))
            assert len(door.warnings) == 3

    asyncio.run(check())
    assert os.listdir(tmp_path / "boards") == ["b1"]


def test_connections_with_no_hello_make_room_and_time_out(tmp_path, monkeypatch):
    monkeypatch.setattr(dial_in, "MOST_UNNAMED", 3)

    async def check():
        async with door_of(tmp_path) as door:
            idle = [await door.dial("") for _ in range(5)]
            assert await idle[0][0].read() == b""
            await door.dial(hello("b1", "e2e4"))
            await door.has_moves("b1", "e2e4")
            monkeypatch.setattr(dial_in, "HELLO_SECONDS", 0.01)
            assert "no @NAME line" in await door.refusal("@slo")

    asyncio.run(check())


def test_a_flood_and_nonsense_are_read_in_turns(tmp_path):
    async def check():
        async with door_of(tmp_path) as door:
            _, loud = await door.dial(hello("loud") + "e2,0\ne2,1\n" * 2_000_000)
            await door.dial("@noise\n" + bytes(range(256)).decode("latin-1") * 4000)
            await door.has_moves("loud", "")
            await door.dial(hello("good", "e2e4 e7e5"))
            await door.has_moves("good", "e2e4 e7e5")
            assert loud.transport.get_write_buffer_size(), "the flood is still going on"

    asyncio.run(check())


def test_a_quiet_board_is_asked_for_a_scan_and_one_that_leaves_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(pump, "QUIET_SECONDS", 0.02)
    monkeypatch.setattr(pump, "_SHARED_IDLE_READ_SECONDS", 0.01)

    async def check():
        async with door_of(tmp_path) as door:
            reader, writer = await door.dial(hello("b1"))
            for _ in range(10):  # more than the driver sends on connecting
                await reader.readuntil(b"?\n")
            board = door.hall.boards["b1"]
            before = board.last_heard
            writer.write(f"{START}\n".encode())
            await until(lambda: board.last_heard > before)
            assert board.session.update.connection.connected
            writer.close()
            await until(lambda: not board.session.update.connection.connected)

    asyncio.run(check())


def test_a_board_at_a_broker_is_lost_when_it_stays_silent(monkeypatch):
    monkeypatch.setattr(messages, "SILENT_SECONDS", -1)

    async def check():
        transport = messages.MessageTransport("b1", print, has_lines=True)
        transport.receive(b"e2,0")
        transport.receive(b"e4,1\n")
        assert transport.read() == b"e2,0\ne4,1\n"
        with pytest.raises(PortError, match="stopped answering"):
            transport.read()

    asyncio.run(check())


def test_a_session_that_fails_is_reported_and_opened_again(tmp_path, monkeypatch):
    async def check():
        async with door_of(tmp_path) as door:
            _, writer = await door.dial(hello("b1", "e2e4"))
            await door.has_moves("b1", "e2e4")
            monkeypatch.setattr(hall_ports, "RETRY_SECONDS", 0.05)
            failed = door.hall.boards["b1"]
            failed.session._receive = lambda _: 1 / 0
            writer.write(b"e7,0\n")
            await until(lambda: door.hall.failures)
            assert "ZeroDivisionError" in door.hall.failures["b1"]
            assert not failed.session.update.connection.connected
            await door.dial(hello("b2", "d2d4"))
            await door.has_moves("b2", "d2d4")
            monkeypatch.setattr(hall_module, "RETRY_SECONDS", 0)
            await door.dial("@b1\n" + rows("e7e5"))
            await door.has_moves("b1", "e2e4 e7e5")
            assert not door.hall.failures

    asyncio.run(check())


def test_a_board_that_is_asked_for_goes_before_the_stored_ones(tmp_path):
    for number in range(40):
        (tmp_path / f"boards/b{number}").mkdir(parents=True)

    async def check():
        async with Hall(tmp_path, Setup(), wait=False) as hall:
            await hall.board("b9")  # the last in order
            assert len(hall.boards) < 30
            await hall.resumed()
            assert len(hall.boards) == 40

    asyncio.run(check())


def test_keys_are_printed_and_stay_the_same(tmp_path):
    def printed(*arguments):
        return CliRunner().invoke(main, ["keys", "--data", str(tmp_path), *arguments]).stdout

    lines = printed("board", "--count", "2")
    assert lines == printed("board1", "board2")
    assert len({line.split()[1] for line in lines.splitlines()}) == 2
    assert (tmp_path / KEY_FILE).stat().st_mode & 0o077 == 0
    shutil.copy(ROOT / "tests/samples/board-keys-version-1.json", tmp_path / KEY_FILE)
    assert printed("Board1") == "@Board1 4ce7f350ef09cbdd1ce8\n"


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "secret": "00"}', '{"version": 2}'])
def test_a_key_file_that_can_not_be_read_is_left_alone(tmp_path, text):
    (tmp_path / KEY_FILE).write_text(text)
    with pytest.raises(JournalError, match=r"damaged|newer"):
        HallKeys(tmp_path)
    assert (tmp_path / KEY_FILE).read_text() == text


@pytest.mark.parametrize(
    "port", ["/dev/x", "a b=/dev/x", "a=", "a=x,wire=no", "a=x,baud=1", "a=x,colour=red"]
)
def test_a_bad_local_port_is_refused(tmp_path, port):
    result = CliRunner().invoke(main, ["hall", "--data", str(tmp_path), "--port", port])
    assert (result.exit_code, "--port" in result.stderr) == (2, True)
