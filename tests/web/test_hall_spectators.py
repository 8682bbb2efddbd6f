"""What spectators and the arbiter get from a real hall, with and without a delay."""

import json
import re
import shutil
from pathlib import Path

import pytest
from browser_page import address_of, fetch
from fake_boards import wait_until
from hall_process import HallProcess
from journals import make_game, write_played
from run_process import RunProcess
from sessions import run_session
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from piecetrack.web.routes import Routes
from piecetrack.web.updates import LiveState

pytestmark = pytest.mark.slow

PLAY = re.compile(r'Nf3|g1f3|"f3"\]|"f3": ?"|1-0')


def moves(game):
    return " ".join(move["text"] for move in game["moves"])


def stream(hall, path):
    return connect(hall.url.replace("http", "ws") + path, proxy=None)


def board_routes(folder):
    """Those that a board's page has today, so that a new one is walked too."""
    found = []

    async def collect(session):
        found.extend(Routes(session, LiveState(session, {}, show_handling=False), None).all())

    run_session(folder, collect)
    values = {"number": 1, "ply": 0, "name": "main.js", "side": "white", "kind": "king"}
    return [(route.path.format(**values), getattr(route, "methods", None)) for route in found]


def test_boards_are_listed_in_order_and_each_has_the_routes_of_run(tmp_path):
    with HallProcess(tmp_path) as hall, hall.dial("b10") as ten, hall.dial("b9") as nine:
        ten.play("e4 e5")
        ten.wait_for("e5")
        nine.wait_for("T,")
        with stream(hall, "/api/wall") as wall:
            assert {tile["name"]: tile["plies"] for tile in json.loads(wall.recv(20))["boards"]} == {
                "b9": 0,
                "b10": 2,
            }
            tags = {"command": "set_tags", "tags": {"White": '<b>"Zoë"'}}
            assert fetch(f"{hall.url}/boards/B10/api/command", tags)[0] == 200
            (tile,) = json.loads(wall.recv(20))["boards"]
        assert (tile["players"][0], tile["last"], tile["cells"]) == ('<b>"Zoë"', "1... e5", ["e7", "e5"])
        listed = hall.get("/api/boards")
        assert [
            (each["name"], each["number"], each["connected"], moves(each["game"])) for each in listed
        ] == [
            ("b9", 9, True, ""),
            ("b10", 10, True, "e4 e5"),
        ]
        assert re.findall(r'Board "(\d+)', hall.get("/round.pgn")) == ["9", "10"]
        assert moves(hall.get("/boards/b10/api/game")) == "e4 e5"
        statuses = [
            fetch(hall.url + path)[0] for path in ("/boards/b1/", "/round.pgn?round=7", "/round.pgn?round=x")
        ]
        assert statuses == [404, 404, 400]


def test_off_loopback_spectators_only_watch(tmp_path):
    with HallProcess(tmp_path, "--allow-host", "hall.example") as hall, hall.dial("b1") as board:
        board.wait_for("T,")
        url, command = f"{hall.url}/boards/b1/api/", {"command": "set_tags", "tags": {"White": "Ana"}}
        assert [fetch(url + "command", command)[0], fetch(url + "state")[0]] == [403, 200]
        assert fetch(url + "command", command, Authorization=f"Bearer {hall.secret}")[0] == 200


def test_no_route_tells_a_spectator_of_play_within_the_delay_even_after_a_kill(tmp_path):
    routes = board_routes(tmp_path / "other")
    flags = tmp_path / "hall", "--delay", "600", "--pgn-folder", str(tmp_path / "out")

    def walk(hall):
        opened = set()
        paths = [("/boards/b1" + path, methods) for path, methods in routes]
        paths += [(path, {"GET"}) for path in ("/", "/desk", "/api/boards", "/round.pgn", "/api/desk/x")]
        for path, methods in [*paths, ("/api/wall", None), ("/api/wall?secret=wrong", None)]:
            if methods:
                status, text = fetch(hall.url + path, {} if "POST" in methods else None)
            else:
                try:
                    with stream(hall, path) as socket:
                        status, text = 200, socket.recv(20)
                except InvalidStatus as error:
                    status, text = error.response.status_code, ""
            if status == 200 and not (text.startswith(("<", "//")) or path.endswith(".js")):
                opened.add(path.removeprefix("/boards/b1").partition("?")[0])
                assert not PLAY.search(text), path
        assert opened == {"/api/access", "/api/game", "/game.pgn", "/api/boards", "/round.pgn", "/api/wall"}
        assert not PLAY.search(wait_until(lambda: list(tmp_path.glob("out/*/games.pgn")))[0].read_text())
        for path in "/api/boards", "/round.pgn", "/boards/b1/api/state":
            assert "Nf3" in fetch(hall.url + path, Authorization=f"Bearer {hall.secret}")[1]
        with stream(hall, f"/boards/b1/api/live?secret={hall.secret}") as socket:
            assert "Nf3" in socket.recv(20)

    with HallProcess(*flags) as hall, hall.dial("b1") as board:
        board.play("Nf3")
        board.wait_for("Nf3")
        result = {"command": "set_result", "result": "1-0"}
        assert (
            fetch(f"{hall.url}/boards/b1/api/command", result, Authorization=f"Bearer {hall.secret}")[0]
            == 200
        )
        walk(hall)
        hall.kill()
    with HallProcess(*flags) as hall:
        walk(hall)


def test_no_route_gives_a_stored_evaluation_during_a_lichess_game_or_in_a_hall(tmp_path):
    routes, folder = board_routes(tmp_path / "other"), tmp_path / "hall/boards/b1"
    paths = [path for path, methods in routes if "GET" in (methods or ()) and path != "/api/events"]
    (folder / "analysis").mkdir(parents=True)
    write_played(folder, make_game(1, "e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#", "1-0"))
    shutil.copy(Path(__file__).parents[1] / "samples/analysis-version-1/1.json", folder / "analysis")

    def evaluated(url, paths):
        return {path for path in paths if re.search('%eval|"eval"|Better was', fetch(url + path)[1])}

    with RunProcess("virtual", folder, "--listen", "127.0.0.1:0") as run:
        url, _ = address_of(run)
        assert evaluated(url, paths) >= {"/games/1.pgn", "/api/games/1/analysis"}
        for command in {"command": "new_game"}, {"command": "set_tags", "tags": {"GameId": "abcd1234"}}:
            assert fetch(f"{url}/api/command", command)[0] == 200
        assert evaluated(url, paths) == set()
    with HallProcess(tmp_path / "hall") as hall, hall.dial("b1") as board:
        board.wait_for("T,")
        assert "Qxf7#" in hall.get("/boards/b1/games/1.pgn")
        assert fetch(f"{hall.url}/boards/b1/api/games/1/analysis")[0] == 403
        assert evaluated(f"{hall.url}/boards/b1", paths) == set()
        assert evaluated(hall.url, ["/round.pgn", "/api/boards"]) == set()


def test_moves_arrive_after_the_delay_and_stay_after_a_restart(tmp_path):
    with HallProcess(tmp_path, "--delay", "0.5") as hall, hall.dial("b1") as board:
        board.play("e4 e5")
        board.wait_for("e5")
        wait_until(lambda: moves(hall.get("/boards/b1/api/game")) == "e4 e5")
        hall.stop()
    marks = json.loads((tmp_path / "delay.json").read_text())
    marks["marks"] = [[seconds - 1000, *rest] for seconds, *rest in marks["marks"]]
    (tmp_path / "delay.json").write_text(json.dumps(marks))
    with HallProcess(tmp_path, "--delay", "600") as hall:
        assert moves(hall.get("/api/boards")[0]["game"]) == "e4 e5"


def test_a_round_is_exported_from_before_its_first_move(tmp_path):
    pairings = tmp_path / "pairings.pgn"
    pairs = [("Ana", "Bo"), ("Cy", "Di"), ("Ed", "")]
    pairings.write_text(
        "".join(
            f'[Round "2.{n}"]\n[White "{w}"]\n[Black "{b}"]\n\n*\n\n' for n, (w, b) in enumerate(pairs, 1)
        )
    )
    flags = "--pairings", str(pairings), "--pgn-folder", str(tmp_path / "out"), "--delay", "0.2"
    with HallProcess(tmp_path / "hall", *flags) as hall, hall.dial("b2") as board:
        assert re.findall(r'White "(\w+)', hall.get("/round.pgn")) == ["Ana", "Cy"]
        board.play("e4")
        text = wait_until(lambda: "1. e4" in (text := hall.get("/round.pgn?round=2")) and text)
        assert text.index("Cy") < text.index("1. e4")
        assert hall.get("/api/boards")[0]["game"]["tags"]["White"] == "Cy"
        hall.stop()
        assert "1. e4" in (tmp_path / "out/round-2/games.pgn").read_text()
