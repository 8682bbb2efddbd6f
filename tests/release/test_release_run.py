"""The flags of `run`, and the commands typed at it, that release 0.1 documented."""

import json
import os
import signal
import sys
import termios
import threading
import tty
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

pytestmark = pytest.mark.slow

FEN = "7k/P6p/8/8/8/8/8/K7 w - - 0 1"
FEN_960 = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
REFUSED = None

# Each step is a line to type, or handling on the board, and what the table then shows.
SESSIONS = {
    "tags, results and corrections": [
        ("result 1-0", REFUSED),  # once a player is named, it is a forfeit
        ("white Ana Lopez", {"White": "Ana Lopez"}),
        ("black Ben", {"Black": "Ben"}),
        ("tag Event Club night", {"Event": "Club night"}),
        *[(line, REFUSED) for line in ("dance", "yes", "skip", "back", "here", "resume", "promote knight")],
        *[(line, REFUSED) for line in ("white", "tag Result 1-0", "bring red:fox", "open 9")],
        *[(line, REFUSED) for line in ("magnet stop", "lichess resign", "engine green", "engine black 9")],
        ("show Nf3", {"asks": "g1>f3"}),
        ("show", {"asks": None}),
        ("board: e2e4 e7e5", {"moves": "e4 e5"}),
        *[(line, REFUSED) for line in ("move Ke8", "correct 5. Nf3", "back 3", "result 2-0", "take")],
        ("correct 1... e6", {"moves": "e4 e6"}),
        ("correct 1... e7e5", {"moves": "e4 e5"}),
        ("move Nf3", {"moves": "e4 e5 Nf3"}),
        ("correct 2. Nc3", {"moves": "e4 e5 Nc3"}),
        ("back", {"moves": "e4 e5"}),
        ("result 1-0", {"result": "1-0", "mode": "over"}),
        ("result 0-1", {"result": "0-1"}),
        ("result draw", {"result": "1/2-1/2"}),
        ("result *", {"result": "*"}),
        ("back 2", {"moves": "", "mode": "matching"}),
    ],
    "review": [
        ("board: e2e4 e7e5 g1f3 b8c6", {"moves": "e4 e5 Nf3 Nc6"}),
        ("review", {"mode": "review", "plies": 4}),
        ("prev", {"plies": 3, "asks": "c6>b8"}),
        ("prev 2", {"plies": 1}),
        ("next", {"plies": 2}),
        ("next 2", {"plies": 4}),
        ("review start", {"plies": 0}),
        ("review 2.", {"plies": 3}),
        ("review 9...", REFUSED),
        ("resume", {"mode": "play", "plies": 4}),
        ("review 1...", {"plies": 2}),
        ("here", {"number": 2, "follows": 1, "moves": "e4 e5"}),
        ("open 1", {"mode": "review", "number": 1, "plies": 0, "moves": "e4 e5 Nf3 Nc6"}),
        ("open games.pgn", {"mode": "review", "moves": "d4"}),
        ("open games.pgn 2", {"moves": "c4"}),
        ("open games.pgn 3", REFUSED),
        ("open absent.pgn", REFUSED),
        ("resume", {"number": 2, "moves": "e4 e5"}),
    ],
    "new games": [
        ("tag Event Club night", {"Event": "Club night"}),
        ("board: e2e4", {"moves": "e4"}),
        ("new", {"number": 2, "moves": "", "mode": "waiting", "Event": "Club night"}),
        ("setup", {"mode": "set-up"}),
        (f"new {FEN}", {"start": FEN}),
        ("new 960", {"game": "chess960"}),
        ("new 960 518", {"game": "chess960", "start": FEN_960}),
        ("new 960 960", REFUSED),
        (f"setup {FEN}", {"game": "chess", "start": FEN, "mode": "set-up"}),
        ("setup 960 518", {"game": "chess960", "mode": "set-up"}),
        ("setup red:fox blue:hen", {"game": "free", "mode": "set-up"}),
        ("new red:cub", {"game": "free", "off": ["red:cub"]}),
    ],
    "the board is right": [
        ("board: e2e4 e7e5", {"moves": "e4 e5"}),
        ("back", {"asks": "e5>e7"}),
        ("skip", {"mode": "play", "asks": None}),
        ("board: e5e7 d7d5", {"moves": "e4 d5"}),
        ("take black", {"number": 2, "follows": 1, "moves": ""}),
        ("board: g8f6 -f1+h4 -a2", {"moves": "Nf6", "in_hand": "white:P1"}),
        ("take", {"number": 3, "follows": 2, "moves": ""}),
        (f"take {FEN}", {"start": FEN}),
        ("move a8=Q", {"moves": "a8=Q+"}),
        ("promote knight", {"moves": "a8=N"}),
    ],
    "questions": [
        ("board: e2e4 d7d5 a2a3 f7f5 -e4 h7h6", {"plies": 6, "questions": 1}),
        ("exf5", {"moves": "e4 d5 a3 f5 exf5 h6", "questions": 0}),
        ("board: c2c4 b7b5 -c4 h6h5", {"plies": 10, "questions": 1}),
        ("yes", {"plies": 10, "questions": 0}),
    ],
}


def follow(table, session):
    for line, expected in session:
        if line.startswith("board: "):
            table.board.play(line.removeprefix("board: "))
        else:
            errors = table.errors_from(line)
            assert bool(errors) == (expected is REFUSED), (line, errors)
        table.shows(expected or {}, line)


@pytest.mark.parametrize("name", SESSIONS)
def test_typed_commands(name, run):
    Path("games.pgn").write_text('[White "A"]\n\n1. d4 *\n\n[White "B"]\n\n1. c4 *\n')
    follow(run(), SESSIONS[name])


def test_a_free_game_on_pads(run):
    flags = "--game", "free", "--pieces", "red:fox blue:hen", "--start", "a1 -", "--size", "2x2"
    table = run(*flags, "--sensor", "touch", "--storage", "offboard", scan="0000")
    table.shows({"game": "free", "size": [2, 2], "sensor": "touch", "storage": "offboard"})
    session = [("bring red:fox", REFUSED), ("bring blue:hen", {"off": ["blue:hen"]})]
    follow(table, [*session, ("board: +b2-b2", {"off": []})])


def test_go_with_a_handicap_and_a_pass(run):
    table = run("--game", "go", "--size", "9x9", "--sensor", "colour", scan="0" * 81)
    session = [
        ("board: +c3=b", {"moves": "C3"}),
        ("move pass", {"moves": "C3 pass"}),
        ("new 2", {"start": "W:Bc3,g7:W", "mode": "waiting"}),
        ("setup 3", {"start": "W:Bc3,g3,g7:W", "mode": "set-up"}),
    ]
    follow(table, session)


def test_an_engine(run, engine):
    table = run("--engine", "white", "--level", 8, "--engine-path", engine, "--gantry", "off")
    table.shows({"asks": "a2>a3"})
    session = [
        ("engine off", {"asks": None}),
        ("board: e2e4", {"moves": "e4"}),
        ("engine black 3", {"asks": "a7>a5"}),
        ("board: a7a5", {"moves": "e4 a5"}),
        ("back", {"moves": ""}),
    ]
    follow(table, session)


def test_a_virtual_board_with_a_magnet(start, engine, home):
    flags = "--gantry", "virtual", "--engine-path", engine, "--listen", "127.0.0.1:0"
    table = start("run", "--port", "virtual", "--plain", *flags)
    session = [
        ("magnet dance", REFUSED),
        ("magnet stop", {"storage": "slots"}),
        ("engine white", {"mode": "matching", "asks": "a2>a3"}),
        ("magnet again", {"mode": "play", "moves": "a3", "asks": None}),
    ]
    follow(table, session)
    for action in "stop", "again":
        assert table.request("/api/command", {"command": "magnet", "action": action}) == (200, {})
    assert list(home.glob("**/piecetrack/virtual/000001.journal"))


def test_help_and_quit(start):
    table = start("run", "--data", "data", "--listen", "off", scan="1" * 16 + "0" * 32 + "1" * 16)
    table.board.play("e2e4")
    table.printed(r"^\S+ +move +1\. e4")
    table.type("help\nquit")
    assert table.exit_status() == 0
    commands = (
        "yes promote correct move back take white black tag result new setup skip show review prev next"
    )
    commands += " open here resume engine magnet lichess bring quit"
    assert set(commands.split()) <= {line.partition(" ")[0] for line in table.lines}
    assert not [line for line in table.lines if "http://" in line]


def test_a_serial_board_is_waited_for_and_the_page_opened(start, home, cleanup, monkeypatch, until):
    browser = home / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys\nopen('opened', 'w').write(sys.argv[1])\n")
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("WAYLAND_DISPLAY", str(home / "display"))
    Path("board.toml").write_text('storage = "offboard"\nbaud = 300')
    flags = "--board", "board.toml", "--wire", "liboard", "--baud", 19200, "--listen", "127.0.0.1:0"
    table = start("run", "--port", home / "port", "--data", "data", "--wait", "--open", *flags)
    table.shows({"connected": False, "storage": "offboard"})
    address = f"http://127.0.0.1:{table.page_port}/"
    until(lambda: Path("opened").exists() and Path("opened").read_text() == address, lambda: "no browser")

    board, port = os.openpty()
    for end in board, port:
        cleanup.callback(os.close, end)
    tty.setraw(port)
    os.symlink(os.ttyname(port), "port")
    table.shows({"connected": True})
    assert termios.tcgetattr(port)[4] == termios.B19200
    os.write(board, bytes.fromhex("FF FF 00 00 00 00 FF FF"))
    table.shows({"mode": "play"})
    table.process.send_signal(signal.SIGINT)
    assert table.exit_status() == 0


@pytest.mark.parametrize(
    ("status", "line", "cause"),
    [
        (1, "--port ./absent --sensor piece --storage slots --engine both", "absent"),
        (2, "--port virtual --gantry ./absent", "[gantry]"),
        (2, "--port ./absent --game go --size 8x8", "--size"),
    ],
)
def test_run_refuses_to_start(status, line, cause, start):
    table = start("run", "--data", "data", "--listen", "off", *line.split())
    assert table.exit_status() == status and cause in "".join(table.lines)


class LichessHandler(BaseHTTPRequestHandler):
    """Just enough of Lichess: it notes each POST, and any game that is asked for has just begun."""

    def do_GET(self):
        players = {"white": {"id": "ana"}, "black": {"aiLevel": 1}}
        game = {"type": "gameFull", **players, "state": {"moves": "", "status": "started"}}
        self.answer(game if "/game/" in self.path else {}, streaming=True)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.posts.append((self.path, body, self.headers["Authorization"]))
        self.answer({"id": "aiGame01", "games": []}, streaming=self.path.endswith("/seek"))

    def answer(self, message, *, streaming):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(message).encode() + b"\n")
        if streaming:
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def lichess(home, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", "made_up")
    with ThreadingHTTPServer(("127.0.0.1", 0), LichessHandler) as server:
        server.posts, server.closing = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_lichess_commands(lichess, run):
    table = run("--lichess", "--lichess-url", lichess.url)
    game = "/api/board/game/joined01"
    # Each line, and the request that it makes.
    for line, path, form in [
        ("decline refused1", "/api/challenge/refused1/decline", ""),
        ("seek 15 10 rated", "/api/board/seek", "time=15&increment=10&rated=true"),
        ("leave", None, ""),
        ("ai 4 black", "/api/challenge/ai", "level=4&color=black"),
        ("leave", None, ""),
        ("accept accepted", "/api/challenge/accepted/accept", ""),
        ("leave", None, ""),
        ("join joined01", None, ""),
        ("join", None, ""),
        ("draw", f"{game}/draw/yes", ""),
        ("draw no", f"{game}/draw/no", ""),
        ("takeback no", f"{game}/takeback/no", ""),
        ("claim", f"{game}/claim-victory", ""),
        ("resign", f"{game}/resign", ""),
        ("takeback", f"{game}/takeback/yes", ""),
    ]:
        lichess.posts.clear()
        assert table.errors_from(f"lichess {line}") == [], line
        posts = [(sent, dict(parse_qsl(body)), token) for sent, body, token in lichess.posts]
        assert posts == ([(path, dict(parse_qsl(form)), "Bearer made_up")] if path else []), line
    for line in "lichess dance", "lichess ai 9", "lichess accept", "engine black":
        assert table.errors_from(line), line


def test_a_broadcast(lichess, run, until):
    table = run("--broadcast", "round001", "--lichess-url", lichess.url)
    table.board.play("e2e4")
    path, pgn, token = until(lambda: lichess.posts, lambda: table.lines)[0]
    assert (path, token) == ("/api/broadcast/round/round001/push", "Bearer made_up")
    assert "1. e4" in pgn and Path("data/broadcast-round001.txt").exists()
