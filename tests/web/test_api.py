"""The API of a real `piecetrack run`, its guards, and the virtual board behind it."""

import json
import socket
from itertools import product

import pytest
from browser_page import address_of, fetch
from fake_boards import START, PtyBoard, wait_until
from run_process import RunProcess, rows, stored_moves
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from piecetrack import Setup
from piecetrack.core.places import usual_places

pytestmark = pytest.mark.slow


class Served:
    def __init__(self, run):
        self.run = run
        self.url, self.secret = address_of(run)
        self.port = int(self.url.rpartition(":")[2])

    def get(self, path):
        status, text = fetch(self.url + path)
        assert status == 200, text
        return json.loads(text)

    def send(self, command, **given):
        status, text = fetch(f"{self.url}/api/command", {"command": command, **given})
        return json.loads(text).get("error") if status in (200, 400) else status

    def until(self, condition):
        wait_until(
            lambda: condition(self.get("/api/state")), lambda: self.get("/api/state")["scene"]["prompt"]
        )

    def tidy(self):
        assert self.send("virtual_tidy") is None
        self.until(lambda state: not state["virtual"]["busy"])

    def watch(self, host="127.0.0.1", **options):
        link = socket.create_connection(("127.0.0.1", self.port))
        return connect(f"ws://{host}:{self.port}/api/live", sock=link, **options)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with RunProcess("virtual", tmp_path_factory.mktemp("data"), "--listen", "0", typing=True) as run:
        yield Served(run)
        assert run.stop() == 0
    assert not any("Traceback" in line for line in run.lines)


@pytest.fixture
def shared(tmp_path):
    with (
        PtyBoard(tmp_path, START) as board,
        RunProcess(board.port, tmp_path / "data", "--listen", "0.0.0.0:0") as run,
    ):
        served = Served(run)
        served.board = board
        yield served


def test_the_current_game_as_json_and_pgn(shared):
    assert shared.get("/api/game")["moves"] == []
    shared.board.send(rows("e2e4 e7e5"))
    shared.run.wait_for("1... e5")
    game = wait_until(lambda: len((game := shared.get("/api/game"))["moves"]) == 2 and game)
    assert {
        "trace",
        "game",
        "result",
        "sure",
        "withdrawn",
        "moves",
        "position",
        "off",
        "faults",
    } <= game.keys()
    assert (game["moves"][1]["piece"], game["position"]["e5"]) == ("black:P5", "black:P5")
    assert "1... e5" in fetch(shared.url + "/game.pgn")[1] == fetch(shared.url + "/games/1.pgn")[1]
    assert shared.get("/api/games/1") == game and shared.get("/api/games")[0]["plies"] == 2
    assert fetch(shared.url + "/api/games/2")[0] == 404


def test_stored_games_are_found_and_listed_a_few_at_a_time(shared):
    url, authorized = f"{shared.url}/api/command", {"Authorization": f"Bearer {shared.secret}"}
    for number, name in enumerate(["Ana", "Bo", "Diana", "Hana"], 1):
        forfeit = {"command": "edit_game", "game": number, "tags": {"White": name}, "result": "1-0"}
        assert fetch(url, forfeit, **authorized) == (200, "{}")
    assert fetch(url, {"command": "edit_game", "game": 4, "deleted": True}, **authorized)[0] == 200
    for query, numbers in {
        "": [1, 2, 3],
        "find=ANA": [1, 3],
        "limit=2": [2, 3],
        "find=ana&limit=1&before=3": [1],
        "deleted=1": [4],
    }.items():
        assert [each["number"] for each in shared.get(f"/api/games?{query}")] == numbers
    assert shared.get("/api/games")[0]["outcome"] == "Ana wins, 1-0"
    assert fetch(url, {"command": "edit_game", "game": 1, "tags": {"White": "Cy"}}, **authorized)[0] == 200
    assert shared.get("/api/games")[0]["outcome"] == "Cy wins, 1-0"
    for wrong in "?limit=-1", "?before=x", f"?limit={10**30}", "?deleted=maybe", "/1/dropped/9?move=e4":
        assert fetch(f"{shared.url}/api/games{wrong}")[0] == 400


def test_on_a_shared_address_commands_need_the_secret(shared):
    url, names = f"{shared.url}/api/command", {"command": "set_tags", "tags": {"White": "Eve"}}
    for wrong in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}):
        assert fetch(url, names, **wrong)[0] == 403
    assert shared.get("/api/game")["tags"] == {} and shared.get("/api/access") == {"commands": False}
    assert fetch(url, names, Authorization=f"Bearer {shared.secret}")[0] == 200
    assert shared.get("/api/game")["tags"] == {"White": "Eve"}
    for path in "/", "/api/state", "/page/secret", "/page/..%2f..%2fsecret":
        assert shared.secret not in fetch(shared.url + path)[1]
    assert (shared.run.folder / "secret").stat().st_mode & 0o077 == 0
    assert fetch(shared.url, Host="192.168.1.20:8064")[0] == 200
    assert fetch(shared.url, Host="elsewhere.example")[0] == 403


def test_a_spectator_who_never_reads_delays_nobody(shared):
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect(("127.0.0.1", shared.port))
        upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
        stuck.sendall(f"GET /api/live HTTP/1.1\r\nHost: localhost\r\n{upgrade}{key}\r\n".encode())
        assert b" 101 " in stuck.recv(20)
        with shared.watch() as watcher:
            assert {"plan", "score", "scene", "sensors"} <= json.loads(watcher.recv(20)).keys()
            shared.board.send(rows("e2e4 e7e5"))
            while len((news := json.loads(watcher.recv(20))).get("score", {}).get("moves", ())) < 2:
                assert "plan" not in news, "only what has changed is sent"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
        {"Host": "192.168.1.20"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused(served, headers):
    assert fetch(f"{served.url}/api/game", **headers)[0] == 403
    assert fetch(f"{served.url}/api/command", {"command": "new_game"}, **headers)[0] == 403
    with (
        pytest.raises(InvalidStatus, match="403"),
        served.watch(headers.get("Host", "localhost"), origin=headers.get("Origin")),
    ):
        pass


def test_requests_have_limits(served):
    url = f"{served.url}/api/command"
    assert fetch(url, {"command": "new_game"}, Content_Type="text/plain")[0] == 415
    assert fetch(url, b" " * (2**20 + 1))[0] == 413
    assert [fetch(url, body)[0] for body in (b"{", b"\xff", b"[" * 100_000, b"7")] == [400] * 4
    with served.watch(origin=served.url) as watcher, pytest.raises(ConnectionClosedError):
        watcher.send("x" * 5000)
        while watcher.recv(20):
            pass


@pytest.mark.parametrize(
    ("command", "given", "cause"),
    [
        ("__init__", {}, "no command '__init__'"),
        ("take_back", {"plies": "1"}, "wrong type"),
        ("take_back", {"plies": True}, "wrong type"),
        ("take_back", {"moves": 1}, "takes no 'moves'"),
        ("correct", {"ply": 0}, "needs move"),
        ("set_tags", {"tags": {"White": 1}}, "wrong type"),
        ("new_game", {"start": "960 960"}, "from 0 to 959"),
        ("new_game", {"start": "backgammon"}, "is not one of"),
        ("review", {"ply": 0, "game": 99}, "no stored game 99"),
        ("import_game", {"text": "1. e4 e5 2. Ke3"}, "line 1: White's move 2, 'Ke3', is not legal"),
        ("import_game", {"text": "1. e4 *", "which": 2}, "no game 2"),
        ("import_game", {"base64": "!"}, "not base64"),
        ("virtual_lift", {"number": -1}, "no such piece"),
        ("virtual_drop", {"cell": "z9"}, "no such cell"),
        ("virtual_refit", {"sensor": "laser", "storage": "none"}, "not one of"),
    ],
)
def test_a_bad_command_says_why(served, command, given, cause):
    assert cause in served.send(command, **given)


def test_the_state_shows_a_command_at_once_while_somebody_watches(served):
    with served.watch() as link:
        link.recv()
        for sensor in ["touch", "presence"] * 5:
            assert served.send("virtual_refit", sensor=sensor, storage="none") is None
            assert served.get("/api/state")["sensors"]["sensor"] == sensor


def test_the_magnet_is_refused_for_a_game_with_no_slots(served):
    assert served.send("virtual_refit", sensor="presence", storage="none", game="go 9") is None
    refusal = served.send("virtual_magnet")
    served.send("virtual_refit", sensor="presence", storage="none", game="chess")  # the server is shared
    assert "a slot for each piece" in refusal


@pytest.mark.parametrize(
    ("sensor", "storage"),
    [*product(["presence", "touch"], ["none", "slots"]), ("colour", "offboard"), ("piece", "slots")],
)
def test_the_demo_game_is_decoded_and_reviewed_back_to_the_start(served, sensor, storage):
    assert served.send("virtual_refit", sensor=sensor, storage=storage) is None
    home = {(piece["cell"], piece["label"]) for piece in served.get("/api/state")["virtual"]["pieces"]}
    served.send("virtual_play", speed=100)
    served.until(lambda state: state["score"]["result"] == "1-0" and not state["virtual"]["busy"])
    assert [move["text"] for move in served.get("/api/game")["moves"]][-3:] == ["Qb8+", "Nxb8", "Rd8#"]
    assert served.send("review", ply=0) is None
    served.tidy()
    state = served.get("/api/state")
    assert state["scene"]["prompt"] == "The board shows the start"
    assert {(piece["cell"], piece["label"]) for piece in state["virtual"]["pieces"]} == home


@pytest.mark.parametrize("sensor", ["presence", "touch", "colour", "piece"])
@pytest.mark.parametrize("start", ["960 7", "red:fox blue:hen blue:hen"])
def test_guided_set_up_on_every_sensor(served, sensor, start):
    served.send("virtual_refit", sensor=sensor, storage="none")
    assert served.send("set_up", start=start) is None
    served.tidy()
    served.until(lambda state: state["scene"]["mode"] == "play")
    state = served.get("/api/state")
    standing = {(piece["cell"], piece["label"]) for piece in state["virtual"]["pieces"]}
    assert {(figure["cell"], figure["label"]) for figure in state["scene"]["figures"]} <= standing


def test_review_from_the_terminal(served, tmp_path):
    path = tmp_path / "two games.pgn"
    path.write_text("1. a3 *\n\n1. c4 c5 2. Nc3 *\n")
    served.send("virtual_refit", sensor="presence", storage="none")
    for line, prompt in [
        (f"open {path} 2", "The board shows the start"),
        ("review 2.", "The board shows 2. Nc3"),
        ("prev", "The board shows 1... c5"),
        ("here", "White to move"),
    ]:
        before = served.get("/api/state")["scene"]
        served.run.type(line)
        served.until(lambda state, before=before: state["scene"] != before)
        served.tidy()
        assert served.get("/api/state")["scene"]["prompt"] == prompt
    assert stored_moves(served.run.folder)[-1] == "c2c4 c7c5"


def test_a_busy_or_senseless_address_is_an_error(served, tmp_path):
    for address, status, cause in (
        (f"127.0.0.1:{served.port}", 1, "choose another port"),
        ("here", 2, "HOST:PORT"),
    ):
        with RunProcess("virtual", tmp_path, "--listen", address) as run:
            assert run.end() == status and cause in run.lines[-1]


def test_slots_lie_in_their_usual_places():
    places = usual_places(Setup(storage="slots").layout)
    named = "white:R1", "white:K", "white:P8", "black:B1", "black:P1"
    assert [places[slot] for slot in named] == [(-2, 0), (-2, 7), (-3.5, 7), (9, 2), (10.5, 0)]
