"""A real `piecetrack run` with too many connections, and with numbers that are too large."""

import resource
import socket
from contextlib import ExitStack

import pytest
from browser_page import address_of, fetch
from fake_boards import START, PtyBoard
from run_process import RunProcess, rows, stored_moves
from websockets.sync.client import connect

pytestmark = pytest.mark.slow


def test_idle_connections_stop_neither_the_page_nor_the_recording(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with ExitStack() as stack:
        board = stack.enter_context(PtyBoard(tmp_path, START))
        run = stack.enter_context(
            RunProcess(board.port, tmp_path / "data", "--listen", "0", before=few_files)
        )
        url, _ = address_of(run)
        page = "127.0.0.1", int(url.rpartition(":")[2])
        control = "127.0.0.1", int((run.folder / "control").read_text().split()[0])
        live = f"ws://127.0.0.1:{page[1]}/api/live"
        spectator = stack.enter_context(connect(live, sock=socket.create_connection(page), max_queue=None))
        for address in [page] * 400 + [control] * 120:
            stack.enter_context(socket.create_connection(address))
        run.wait_for("The page has 106 connections, which is its limit")
        board.unplug()
        board.plug_in()
        board.wait_for("?", 2)
        board.send(rows("e2e4 e7e5"))
        run.wait_for("1... e5")
        assert "1... e5" in fetch(f"{url}/game.pgn")[1]
        while "e7e5" not in spectator.recv(20):
            pass
        assert run.stop() == 0
    assert stored_moves(run.folder) == ["e2e4 e7e5"]
    assert not any("Traceback" in line for line in run.lines)


def test_no_number_in_a_route_or_a_command_is_too_large(run):
    routes = "games/{}.pgn", "api/games/{}", "api/games/{}/score", "api/games/{}/choices/0"
    routes += "api/games/1/choices/{}", "api/games/{}/dropped/0?move=e4", "api/games/1/dropped/{}?move=e4"
    routes += "api/games?limit={}", "api/games?before={}"
    for number in "9" * 18, "9" * 19, "9" * 400, "9" * 5000, "-1", "1e3", "%C2%B2":
        for route in routes:
            status, text = fetch(f"{run.url}/{route.format(number)}")
            assert status in (400, 404) and len(text) < 200, (route, text)

    commands = [
        *('"take_back", "plies": N', '"take_back", "seen_game": N', '"take_back", "seen_plies": N'),
        *('"review", "ply": 0, "game": N', '"review", "ply": 0, "variation": N', '"review", "ply": N'),
        *('"correct", "move": "e4", "ply": N', '"answer", "ply": N', '"undo_edit", "game": N'),
    ]
    for number in "9" * 19, "9" * 400, "9" * 5000, "-" + "9" * 400, "1e999":
        for command in commands:
            status, text = fetch(
                f"{run.url}/api/command", f'{{"command": {command}}}'.replace("N", number).encode()
            )
            assert status == 400 and "failed" not in text, (command, text)
