"""The Wi-Fi firmware under `micropython`, against a real hall. Its pins, radio and clock are fakes."""

import asyncio
import json
import runpy
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, ExitStack
from itertools import pairwise
from types import SimpleNamespace

import pytest
from fake_boards import wait_until
from hall_process import HallProcess
from run_process import COMMAND, stored_games
from wifi_board import FIRMWARE, START, FailingNetwork, WifiBoard, channel_of

from piecetrack.hardware.board import Board
from piecetrack.plugins.port.dial_in import DialIn
from piecetrack.plugins.port.hall_ports import HallPorts
from piecetrack.record.setup import Setup
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.keys import HallKeys
from piecetrack.simulator import Script, simulate
from piecetrack.storage.journal_file import JournalFile

pytestmark = pytest.mark.slow

MOVES = (  # noqa: SIM905
    "e2e4 d7d5 e4d5 d8d5 g1f3 c8g4 f1e2 b8c6 e1g1 e8c8 h2h3 g4f3 e2f3 d5d7 d2d3 e7e5 b1c3 g8f6 c1g5 f8e7 "
    "f3c6 d7c6 g5f6 e7f6 d1g4 c8b8 c3e4 f6e7 g4g7 h8g8"
).split()
RECORDING = "the hall is recording this board"
GREEN = [0, 24, 0]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def hall(tmp_path, stack):
    return stack.enter_context(HallProcess(tmp_path / "hall", "--log", tmp_path / "log"))


@pytest.fixture
def network(hall, stack):
    return stack.enter_context(FailingNetwork(hall.boards_address))


@pytest.fixture
def switch_on(tmp_path, stack):
    return lambda address, **options: stack.enter_context(WifiBoard(tmp_path / "flash", address, **options))


def wait_for_game(hall, board, moves):
    """The board's own waits are cut short meanwhile, though a receipt still has time to come."""

    def recorded():
        board.ask("skip", 50)
        return [
            move["move"] for move in hall.boards().get("board1", {"game": {"moves": []}})["game"]["moves"]
        ]

    wait_until(lambda: recorded() == list(moves), lambda: (recorded(), board.lines, hall.lines))


def journal_readings(hall):
    files = sorted((hall.folder / "boards" / "board1").glob("*.journal"))
    return [row for file in files for record in JournalFile(file).records for row in record.get("read", ())]


def test_an_untidy_game_survives_every_kind_of_outage(hall, network, switch_on, stack):
    game = simulate([Script(MOVES)], style="blitz", seed=1)
    last_landing = next(each.ms for each in game.readings[::-1] if each[1:] == ("h8", "0")) + 1000
    readings = [each for each in game.readings if 0 < each.ms < last_landing]
    board = switch_on(network.address)
    board.wait_for(RECORDING)
    # The pieces stand still between two parts, so no part may end in the middle of a move.
    rests = [at for at in range(1, len(readings)) if readings[at].ms - readings[at - 1].ms > 1500]
    cuts = [0, *(rests[len(rests) * part // 5] for part in range(1, 5)), len(readings)]
    parts = [readings[start:stop] for start, stop in pairwise(cuts)]

    def play(number):
        board.play(parts[number], since=parts[number - 1][-1].ms if number else 0)

    def catch_up():
        count = sum(RECORDING in line for line in board.lines)
        board.ask("skip", 20_000)
        board.wait_for(RECORDING, count + 1)

    play(0)

    network.is_dead = True
    play(1)
    board.ask("skip", 11_000)
    board.wait_for("it has stopped answering")
    network.is_dead = False
    catch_up()

    board.ask("wifi", False)
    play(2)
    board.ask("wifi", True)
    catch_up()

    # The hall stores these, and is killed before the board has heard so.
    network.loses_receipts = True
    stored = len(journal_readings(hall))
    play(3)
    wait_until(lambda: board.ask("skip", 50) or len(journal_readings(hall)) >= stored + 8)
    network.hall = None
    hall.kill()
    play(4)
    hall = stack.enter_context(HallProcess(hall.folder))
    network.hall, network.loses_receipts = hall.boards_address, False

    wait_for_game(hall, board, MOVES)
    assert hall.stop() == 0
    [game] = stored_games(hall.folder / "boards" / "board1")
    assert ([move["move"] for move in game["moves"]], game["variations"]) == (MOVES, [])
    written = {tuple(map(int, line.split(b","))) for line in network.heard.split() if line.count(b",") == 2}
    taken = [(channel_of(cell), int(state)) for _, cell, state in journal_readings(hall)[len(START) :]]
    assert sorted(taken) == sorted(row[1:] for row in written)


def test_a_game_that_began_before_the_hall_did_keeps_its_times(tmp_path, stack, switch_on):
    network = stack.enter_context(FailingNetwork(None))
    board = switch_on(network.address)
    board.move("e2e4 e7e5")
    board.ask("skip", 600_000)
    board.move("g1f3 b8c6 f3g1 c6b8 b1c3 g8f6 c3b1 f6g8 a2a3 a7a6")
    hall = stack.enter_context(HallProcess(tmp_path / "hall"))
    network.hall = hall.boards_address
    moves = "e2e4 e7e5 g1f3 b8c6 f3g1 c6b8 b1c3 g8f6 c3b1 f6g8 a2a3 a7a6".split()  # noqa: SIM905
    wait_for_game(hall, board, moves)
    landed = [ms for ms, _, state in journal_readings(hall)[len(START) :] if state == "1"]
    written = {int(line.split(b",")[0]) for line in network.heard.split() if line.endswith(b",1")}
    assert [ms - landed[0] for ms in landed] == [ms - min(written) for ms in sorted(written)]
    assert landed[2] - landed[1] > 600_000


def test_it_scans_while_a_call_goes_unanswered(hall, switch_on, stack):
    """A listener whose queue is full answers no further call, like a hall that is switched off."""
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    stack.enter_context(socket.create_connection(listener.getsockname()))
    board = switch_on(listener.getsockname())
    board.move("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 d2d3 d7d6")
    board.wait_for("nothing answers at HALL")
    address = listener.getsockname()
    listener.close()
    stack.enter_context(FailingNetwork(hall.boards_address, address[1]))
    wait_for_game(hall, board, ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "d2d3", "d7d6"])


def test_a_board_that_loses_power_goes_on_with_its_game(hall, tmp_path, switch_on):
    with WifiBoard(tmp_path / "first", hall.boards_address) as board:
        board.move("e2e4 e7e5")
        wait_for_game(hall, board, ["e2e4", "e7e5"])
    left, reached = ({channel_of(cell) for cell in cells.split()} for cells in ("e2 e7 g1", "e4 e5 f3"))
    board = switch_on(hall.boards_address, covered=set(START) - left | reached)
    board.move("b8c6")
    wait_for_game(hall, board, ["e2e4", "e7e5", "g1f3", "b8c6"])


def test_a_full_memory_keeps_the_oldest_readings_and_says_so(hall, network, switch_on):
    board = switch_on(network.address, KEPT_READINGS=300)
    board.wait_for(RECORDING)
    board.ask("wifi", False)
    board.move("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5")
    before = board.ask("memory")
    board.play([(100 * n, "h5", n % 2) for n in range(1, 601)])
    assert board.ask("memory") < before + 1000
    board.move("d2d3")
    board.ask("wifi", True)
    board.ask("skip", 20_000)
    wait_for_game(hall, board, ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "d2d3"])
    wait_until(lambda: any("memory full, readings lost" in each["detail"] for each in hall.desk()["queue"]))
    board.move("d7d6")
    wait_for_game(hall, board, ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "d2d3", "d7d6"])


@pytest.mark.parametrize(("zigzag", "places"), [(True, [36, 43]), (False, [36, 44])])
def test_the_leds_show_where_a_piece_may_go_until_the_hall_is_lost(hall, switch_on, zigzag, places):
    board = switch_on(hall.boards_address, LEDS_ZIGZAG=zigzag)
    board.play([(500, "e2", 0)])
    wait_until(lambda: board.ask("leds") == [[place, GREEN] for place in places], lambda: board.ask("leds"))
    hall.kill()
    wait_until(lambda: board.ask("leds") == [])


def test_it_answers_a_scan_request_and_ignores_bounce_and_nonsense(switch_on, stack):
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(20)
    board = switch_on(listener.getsockname(), HELLO=" @oak 4ce7f350ef\n")
    connection = stack.enter_context(listener.accept()[0])
    connection.settimeout(20)
    lines = stack.enter_context(connection.makefile())
    hello, opening, scan, question = (next(lines).strip() for _ in range(4))
    assert (hello, scan) == ("@oak 4ce7f350ef", "0," + "1" * 16 + "0" * 32 + "1" * 16)
    connection.sendall(f"A,{opening.partition('=')[2]},{question.split(',')[0]}\r\n".encode())
    board.wait_for(RECORDING)
    board.play([(100, "e4", 1), (101, "e4", 0)])
    connection.sendall(b"\xff\x00L\nA,,\nT,1. e4\n" + b"x" * 5000 + b"\nL," + b"2" * 900 + b"\n?\n")
    assert next(line for line in lines if "sent" not in line).strip().split(",")[1] == scan[2:]
    wait_until(lambda: len(board.ask("leds")) == 64)
    wait_until(lambda: board.ask("leds") == [])  # they blink


def test_a_refused_board_says_why(tmp_path, stack, switch_on):
    hall = stack.enter_context(HallProcess(tmp_path / "hall", "--only", "oak"))
    switch_on(hall.boards_address).wait_for("refused: board1 is not a board of this hall")


def test_a_line_from_the_keys_command_is_its_hello(tmp_path, network, switch_on):
    keys = subprocess.run(
        [*COMMAND, "keys", "--data", tmp_path / "hall", "oak"], capture_output=True, text=True
    )
    switch_on(network.address, HELLO=keys.stdout).wait_for(RECORDING)
    assert network.heard.startswith(keys.stdout.encode())


def test_a_hall_that_checks_keys_takes_its_own_and_refuses_another_boards(tmp_path):
    """The command ignores keys on loopback, so this hall is put together here."""

    async def check():
        keys = HallKeys(tmp_path)
        async with AsyncExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            hall = await stack.enter_async_context(Hall(tmp_path, Setup()))
            ports = await stack.enter_async_context(HallPorts(hall, Board(), print))
            await stack.enter_async_context(DialIn(ports, listener, keys))
            for name, said in ("elm", "refused: "), ("oak", RECORDING):
                hello = f"@{name} {keys.key('oak')}"
                with WifiBoard(tmp_path / name, listener.getsockname(), HELLO=hello) as board:
                    await asyncio.to_thread(board.wait_for, said)
                    assert any("wrong key" in line for line in board.lines) == (name == "elm")
            assert hall.names == ["oak"]

    asyncio.run(check())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"HALL": "localhost:8065"}, "HALL must be an IP address"),
        ({"HALL": "127.0.0.1"}, "HALL must be an IP address"),
        ({"HALL": "127.0.0.1:80650"}, "HALL must be an IP address"),
        ({"HELLO": "board1"}, "HELLO must be"),
        ({"HELLO": "@a key\n@b key"}, "HELLO must be"),
        ({"WIFI_PASSWORD": 12345678}, "WIFI_PASSWORD must be text"),
        ({"LED_PIN": 8}, "pin 8 is used twice"),
        ({"LED_BRIGHTNESS": 0.5}, "LED_BRIGHTNESS must be"),
        ({"KEPT_READINGS": 10}, "KEPT_READINGS must be from 64"),
    ],
    ids=json.dumps,
)
def test_a_wrong_setting_is_named(switch_on, stack, settings, cause):
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    switch_on(listener.getsockname(), **settings).wait_for("config.py: " + cause)


@pytest.mark.parametrize("platform", ["esp32", "rp2"])
def test_each_boards_usual_settings_are_sound(monkeypatch, platform):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        config = SimpleNamespace(**runpy.run_path(FIRMWARE / "config.py"))
    check_settings = runpy.run_path(FIRMWARE / "settings.py")["check_settings"]
    assert check_settings(config) == ("192.168.1.10", 8065)
    assert (len(config.ROW_PINS), len(config.COLUMN_PINS)) == (8, 8)
