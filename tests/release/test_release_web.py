"""The routes, commands and guards of the web API that release 0.1 documented."""

import json
import shutil
import socket
from base64 import b64encode
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidHandshake
from websockets.sync.client import connect

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parent.parent / "samples" / "release-0.1"
FEN = "7k/P6p/8/8/8/8/8/K7 w - - 0 1"
TWO_GAMES = '[White "A"]\n\n1. d4 *\n\n[White "B"]\n\n1. c4 *\n'
SUMMARY = {"number", "game", "size", "tags", "result", "plies", "sure", "follows"}

# Each step is a command with its arguments, or handling on the board, and what the table then shows.
SESSIONS = {
    "play": [
        ("set_tags", {"tags": {"White": "Ana"}}, {"White": "Ana"}),
        ("show_move", {"move": "Nf3"}, {"asks": "g1>f3"}),
        ("show_move", {"move": None}, {"asks": None}),
        ("engine", {"side": "white", "level": 2}, {"asks": "a2>a3"}),
        ("engine", {"side": "off"}, {"asks": None}),
        ("engine", {"side": "both"}, {"asks": "a2>a3"}),
        ("engine", {"side": "black", "level": None}, {"asks": None}),
        ("engine", {"side": "off"}, {}),
        ("board", "e2e4 d7d5 a2a3 f7f5 -e4 h7h6", {"plies": 6, "questions": 1}),
        ("answer", {"move": "e4d5", "ply": 4}, {"moves": "e4 d5 a3 f5 exd5 h6", "questions": 0}),
        ("set_result", {"result": "1/2-1/2"}, {"result": "1/2-1/2"}),
        ("set_result", {"result": "*"}, {"result": "*"}),
        ("correct", {"ply": 5, "move": "Nf6"}, {"moves": "e4 d5 a3 f5 exd5 Nf6"}),
        ("take_back", {}, {"plies": 5}),
        ("review", {"ply": 2}, {"mode": "review", "plies": 2}),
        ("end_review", {}, {"mode": "matching", "plies": 5}),
        ("review", {"ply": 4, "game": None}, {"mode": "review", "plies": 4}),
        ("play_from_here", {}, {"number": 2, "follows": 1, "moves": "e4 d5 a3 f5"}),
        ("take_back", {"plies": 2}, {"moves": "e4 d5"}),
        ("review", {"ply": 5, "game": 1}, {"mode": "review", "number": 1, "plies": 5}),
        ("import_game", {"text": TWO_GAMES}, {"mode": "review", "plies": 0, "moves": "d4"}),
        (
            "import_game",
            {"base64": b64encode(TWO_GAMES.encode("utf-16")).decode(), "which": 2},
            {"moves": "c4"},
        ),
    ],
    "other starts": [
        ("board", "e2e4", {"moves": "e4"}),
        ("take_position", {"turn": "white"}, {"number": 2, "follows": 1, "moves": ""}),
        ("board", "d2d4", {"moves": "d4"}),
        ("take_back", {}, {"mode": "matching"}),
        ("skip", {}, {"mode": "play"}),
        ("take_position", {"fen": FEN, "turn": None}, {"start": FEN}),
        ("correct", {"ply": 0, "move": "a7a8q"}, {"moves": "a8=Q+"}),
        ("promote", {"kind": "rook"}, {"moves": "a8=R+"}),
        ("new_game", {}, {"start": None, "mode": "waiting"}),
        ("new_game", {"start": "960 518"}, {"game": "chess960"}),
        ("set_up", {}, {"game": "chess", "mode": "set-up"}),
        ("set_up", {"start": FEN}, {"start": FEN, "mode": "set-up"}),
        ("new_game", {"start": "red:fox blue:hen"}, {"game": "free", "off": ["red:fox", "blue:hen"]}),
    ],
}
REFUSED = [
    [],
    {},
    {"command": "dance"},
    *({"command": name} for name in ("answer", "skip", "take_back", "end_review", "play_from_here")),
    *({"command": name} for name in ("promote", "correct", "review", "set_tags", "engine", "import_game")),
    {"command": "correct", "ply": "0", "move": "e4"},
    {"command": "correct", "ply": 0, "move": "Ke8"},
    {"command": "set_tags", "tags": {"Round": 2}},
    {"command": "set_tags", "tags": {}, "colour": "red"},
    {"command": "set_result", "result": "2-0"},
    {"command": "new_game", "start": "960 960"},
    {"command": "review", "ply": 0, "game": 9},
    {"command": "bring_back", "piece": "white:Q"},
    {"command": "engine", "side": "green"},
    {"command": "engine", "side": "black", "level": 9},
    {"command": "magnet", "action": "stop"},
    {"command": "import_game", "base64": "?"},
    {"command": "import_game", "text": TWO_GAMES, "which": 3},
]
NAMING = {"command": "set_tags", "tags": {"White": "Ana"}}


def follow(table, session):
    for command, arguments, expected in session:
        if command == "board":
            table.board.play(arguments)
        else:
            assert table.request("/api/command", {"command": command, **arguments}) == (200, {}), command
        table.shows(expected, (command, arguments))


def live(table, **options):
    own = socket.create_connection(("127.0.0.1", table.page_port))  # so that no proxy is asked
    return connect(f"ws://127.0.0.1:{table.page_port}/api/live", sock=own, **options)


def refusal(answer):
    status, body = answer
    assert body["error"] and isinstance(body["error"], str)
    return status


@pytest.mark.parametrize("name", SESSIONS)
def test_commands(name, run, engine):
    follow(run("--engine-path", engine), SESSIONS[name])


def test_a_game_with_no_rules(run):
    table = run("--pieces", "red:fox blue:hen", "--start", "a1 -", "--size", "2x2", scan="0010")
    table.shows({"mode": "play", "off": ["blue:hen"]})
    follow(table, [("bring_back", {"piece": "blue:hen"}, {}), ("board", "+b2 -a1", {"off": []})])
    assert "; Game: free" in table.request("/game.pgn")[1]


def test_the_routes_give_the_games_of_a_released_folder(run, known):
    shutil.copytree(SAMPLES / "promoted-and-branched", "data")
    sample = json.loads((SAMPLES / "promoted-and-branched.json").read_text())
    games = [game | {"trace": "live"} for game in sample["jsonl"]]
    table = run("--start", FEN, scan="10000001" + "00000001" + "0" * 40 + "10000000")

    def get(path):
        status, answer = table.request(path)
        assert status == 200, path
        return answer

    assert known([get("/api/games/1"), get("/api/games/2")], games) == games
    assert known(get("/api/game"), games[1]) == games[1]
    summaries = [{key: (game | {"plies": len(game["moves"])})[key] for key in SUMMARY} for game in games]
    assert known(get("/api/games"), summaries) == summaries
    assert get("/games/1.pgn") + get("/games/2.pgn") == sample["pgn"]
    assert get("/game.pgn") == get("/games/2.pgn")
    assert "<html" in get("/")


def test_the_live_state(run, known):
    table = run()
    game = table.request("/api/game")[1]
    assert (game["trace"], game["moves"], game["number"]) == ("live", [], 1)
    with live(table) as updates:
        state = json.loads(updates.recv(20))
        assert {"score", "scene", "sensors"} <= state.keys()
        updates.send("ignored")

        def wait_for(condition):
            while not condition():
                state.update(json.loads(updates.recv(20)))

        table.board.play("e2e4 -g8")
        wait_for(lambda: state["scene"]["in_hand"] == "black:N2" and state["score"]["moves"])
        move = {"number": "1.", "move": "e2e4", "text": "e4", "piece": "white:P5", "sure": True}
        assert known(state["score"]["moves"], [move]) == [move] and state["score"]["moves"][0]["seconds"] > 0
        assert state["score"].keys() >= SUMMARY
        figure = {"name": "white:P5", "label": "white pawn", "cell": "e4"}
        assert figure in [known(each, figure) for each in state["scene"]["figures"]]
        sensors = {"sensor": "presence", "storage": "none", "faults": {}, "connected": True, "trouble": None}
        assert {key: state["sensors"][key] for key in sensors} == sensors
        assert state["sensors"]["sensed"]["e4"] == "1"

        table.board.play("+g8 d7d5 a2a3 f7f5 -e4")
        wait_for(lambda: state["scene"]["questions"])
        question = {"ply": 4, "choices": {"e4f5": "exf5", "e4d5": "exd5"}, "is_promotion": False}
        assert known(state["scene"]["questions"], [question]) == [question]
        assert state["scene"]["questions"][0]["text"] and state["scene"]["prompt"]

        follow(table, [("answer", {}, {"questions": 0}), ("board", "+h5 -a8 ~h4 ~h4", {})])
        wait_for(lambda: len(state["scene"]["fixes"]) == 2 and state["sensors"]["faults"])
        fixes = {fix["cell"]: fix["piece"] for fix in state["scene"]["fixes"]}
        assert (fixes, state["sensors"]["faults"]) == ({"h5": None, "a8": "black:R1"}, {"h4": "flickering"})

        follow(table, [("show_move", {"move": "Nf6"}, {})])
        wait_for(lambda: state["scene"]["errands"])
        errand = {"piece": "black:N2", "origin": "g8", "target": "f6"}
        assert known(state["scene"]["errands"], [errand]) == [errand]
        assert (state["scene"]["mode"], state["scene"]["plies"]) == ("play", 5)
        assert table.request("/api/state")[1]["score"] == state["score"]

        updates.send("x" * 2000)
        with pytest.raises(ConnectionClosed):
            wait_for(lambda: False)


def test_refusals(run):
    table = run()
    for body in REFUSED:
        assert refusal(table.request("/api/command", body)) == 400, body
    for status, *request in [
        (400, "/api/command", "not JSON"),
        (415, "/api/command", NAMING, {"Content-Type": "text/plain"}),
        (413, "/api/command", " " * (2**20 + 1)),
        (405, "/api/command"),
        (404, "/api/games/9"),
        (404, "/games/9.pgn"),
        (404, "/absent"),
        (403, "/api/game", None, {"Host": "other.example"}),
        (403, "/api/command", NAMING, {"Origin": "http://other.example"}),
    ]:
        assert refusal(table.request(*request)) == status, request[0]
    with pytest.raises(InvalidHandshake):
        live(table, origin="http://other.example")
    table.shows({"White": None, "moves": ""})
    own = {"Host": "localhost:1", "Origin": "http://localhost:1"}
    assert table.request("/api/command", NAMING, own) == (200, {})


def test_with_another_host_name_commands_need_the_secret_that_the_folder_keeps(run):
    secret = "0123456789abcdef" * 2
    Path("data").mkdir()
    Path("data/secret").write_text(f"{secret}\n")
    table = run("--allow-host", "one.example", "--allow-host", "two.example")
    table.printed(f"#secret={secret}")
    for host, status in ("one.example", 200), ("two.example", 200), ("other.example", 403):
        assert table.request("/api/game", None, {"Host": host})[0] == status
    assert refusal(table.request("/api/command", NAMING)) == 403
    assert refusal(table.request("/api/command", NAMING, {"Authorization": "Bearer wrong"})) == 403
    assert table.request("/api/command", NAMING, {"Authorization": f"Bearer {secret}"}) == (200, {})
    table.shows({"White": "Ana"})
