"""The real command, against a fake Lichess."""

import pytest
from browser_page import address_of, fetch
from fake_boards import START, PtyBoard
from fake_lichess import ROUND, TOKEN, FakeLichess
from programs import need_program
from run_process import RunProcess, rows, stored_games

pytestmark = pytest.mark.slow


@pytest.fixture
def lichess(monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", TOKEN)
    with FakeLichess() as lichess:
        yield lichess


@pytest.fixture
def board(tmp_path):
    with PtyBoard(tmp_path, START) as board:
        yield board


def test_a_broadcast_grows_and_the_token_shows_nowhere(lichess, board, tmp_path):
    flags = "--broadcast", ROUND, "--lichess-url", lichess.url, "--listen", "0"
    with RunProcess(board.port, tmp_path / "data", *flags) as run:
        url, _ = address_of(run)
        board.send(rows("e2e4 e7e5"))
        lichess.wait_for_round("e4 e5")
        state = fetch(f"{url}/api/state")[1]
        assert run.stop() == 0
    stored = "".join(path.read_text() for path in run.folder.iterdir())
    assert TOKEN not in state + stored + "".join(run.lines)


def test_a_game_is_played_with_the_engine_off(lichess, board, tmp_path):
    need_program("stockfish", "stockfish")
    flags = "--lichess", "--lichess-url", lichess.url, "--engine", "black"
    with RunProcess(board.port, tmp_path / "data", *flags, typing=True) as run:
        run.wait_for("stand ready")
        game = lichess.start(side="white")
        run.wait_for("The engine is off during a Lichess game")
        run.type("engine white")
        run.wait_for("Lichess allows no engine")
        board.send(rows("e2e4"))
        game.wait_for("e2e4")
        game.play("c7c5")
        run.wait_for("plays c5")
        board.send(rows("c7c5", ms=20_000))
        run.wait_for("1... c5")
        run.type("lichess dance")
        run.wait_for("after lichess comes")
        run.type("lichess resign")
        run.wait_for("result     0-1")
    assert [move["text"] for move in stored_games(run.folder)[0]["moves"]] == ["e4", "c5"]


def test_a_missing_token_is_named(board, tmp_path, monkeypatch, lichess):
    monkeypatch.delenv("LICHESS_TOKEN")
    with RunProcess(board.port, tmp_path / "data", "--broadcast", ROUND, "--lichess-url", lichess.url) as run:
        assert run.end() == 1 and "LICHESS_TOKEN" in run.lines[-1]


@pytest.mark.parametrize(
    ("token", "flags", "cause"),
    [
        ("", ["--lichess"], "LICHESS_TOKEN is not set"),
        (f"Bearer {TOKEN}", ["--lichess"], "LICHESS_TOKEN is malformed"),
        (TOKEN, ["--broadcast", TOKEN], "a Lichess round id is"),
    ],
)
def test_an_unfit_token_or_round_stops_the_run(board, tmp_path, monkeypatch, lichess, token, flags, cause):
    monkeypatch.setenv("LICHESS_TOKEN", token)
    with RunProcess(board.port, tmp_path / "data", *flags, "--lichess-url", lichess.url) as run:
        assert run.end() == 1 and cause in run.lines[-1]
    assert TOKEN not in "".join(run.lines) and lichess.requests == []


def test_httpx_is_not_imported_without_lichess(board, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with RunProcess(board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
    imported = {line.rpartition("|")[2].strip() for line in run.lines}
    assert "asyncio" in imported and "httpx" not in imported


def test_the_fullest_log_shows_requests_and_failures_but_not_the_token(lichess, board, tmp_path):
    log = tmp_path / "log.txt"
    flags = "--lichess", "--broadcast", ROUND, "--lichess-url", lichess.url
    lichess.opponent = f"Bob {TOKEN}"
    lichess.fail("/stream/event", "lost")
    lichess.fail("/push", 400, text=f"No such token: {TOKEN}")
    lichess.fail("/move/", "lost")
    lichess.fail("/draw/", 400, text=f"Not now, {TOKEN}")
    lichess.fail("/resign", 500, text=TOKEN)
    with RunProcess(
        board.port, tmp_path / "data", *flags, "--verbose", "--verbose", "--log", str(log), typing=True
    ) as run:
        run.wait_for("Lichess is connected again")
        run.type(f"lichess join {TOKEN}")
        run.wait_for("a Lichess game id is")
        game = lichess.start(side="white")
        run.wait_for("you play white against Bob [token]")
        board.send(rows("e2e4"))
        game.wait_for("e2e4")
        run.wait_for("It is tried again when a game changes")
        run.type("white Zoe")
        run.wait_for("up to date again")
        run.type("lichess draw")
        run.type("lichess resign")
        run.wait_for("out of order (500)")
        assert run.stop() == 0
    logged = log.read_text()
    for line in (
        "command: lichess_join game='[hidden]'",
        "GET /api/stream/event: the connection to Lichess broke",
        "stream /api/stream/event has opened",
        "stream /api/stream/event has closed",
        f"POST /api/board/game/{game.id}/move/e2e4: 200",
        f"POST /api/broadcast/round/{ROUND}/push: 400",
        "No such token: [token]",
        "Not now, [token]",
        "is pushed up to ply 1",
        " DEBUG ",
    ):
        assert line in logged
    assert TOKEN[:8] not in logged + "".join(run.lines)
