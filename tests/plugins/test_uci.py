"""Engines as processes: Debian's real ones, and a script that behaves as Lc0's source says that it does."""

import asyncio
import sys

import chess
import pytest
from fake_boards import START, PtyBoard
from programs import need_program
from run_process import RunProcess

from piecetrack.plugins.engine import uci
from piecetrack.plugins.engine.settings import EngineSettings
from piecetrack.plugins.engine.uci import EngineFailure, UciEngine

pytestmark = pytest.mark.slow

SCRIPT = """#!{python}
import pathlib, sys, time
heard = pathlib.Path(__file__).with_name("heard").open("w", buffering=1)
print(*sys.argv[1:], file=heard)
print("|_ |_ |_| a banner", file=sys.stderr)
for line in sys.stdin:
    heard.write(line)
    if line == "uci\\n":
        print("id name {name}", *("option name " + each for each in {options!r}), "uciok", sep="\\n")
    elif line == "isready\\n":
        print("readyok")
    elif line.startswith("go"):
        {on_go}
    sys.stdout.flush()
"""
MOVE = "print('bestmove e2e4')"
LC0_OPTIONS = ["WeightsFile type string default <autodiscover>", "Verbose type check default true"]
CHESS960 = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w HFhf - 0 1"


@pytest.fixture
def script(tmp_path):
    def write(on_go=MOVE, options=(), name="Lc0"):
        path = tmp_path / "engine"
        path.write_text(SCRIPT.format(python=sys.executable, on_go=on_go, options=options, name=name))
        path.chmod(0o755)
        return str(path)

    return write


def moves_of(engine, count=1, start=None):
    async def play():
        await engine.open()
        try:
            return [await engine.best_move(start, start == CHESS960, ()) for _ in range(count)]
        finally:
            await engine.close()

    return asyncio.run(play())


def heard(tmp_path):
    return (tmp_path / "heard").read_text().splitlines()


@pytest.mark.parametrize(
    ("program", "arguments", "plays_chess960"),
    [
        ("stockfish", (), True),
        ("fairy-stockfish", (), True),
        ("ethereal-chess", (), True),
        ("glaurung", (), True),
        ("toga2", (), False),
        ("gnuchess", ("--uci",), False),
    ],
)
def test_real_engines(program, arguments, plays_chess960):
    engine = UciEngine(need_program(program, program), 1, EngineSettings(arguments))
    assert chess.Move.from_uci(*moves_of(engine)) in chess.Board().legal_moves
    assert engine.plays_chess960 == plays_chess960
    if plays_chess960:
        move = chess.Move.from_uci(*moves_of(engine, start=CHESS960))
        assert move in chess.Board(CHESS960, chess960=True).legal_moves


def test_stockfish_with_options_and_a_limit_in_nodes():
    settings = EngineSettings(options={"uci_limitstrength": "True", "UCI_Elo": "1500"}, nodes=100)
    engine = UciEngine(need_program("stockfish", "stockfish"), 3, settings)
    assert chess.Move.from_uci(*moves_of(engine)) in chess.Board().legal_moves
    assert engine.player == engine.name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"Treads": "2"}, "does not support option Treads.*Threads"),
        ({"Threads": "many"}, "expected integer"),
        ({"UCI_LimitStrength": "no"}, "true or false"),
        ({"MultiPV": "2"}, "cannot set MultiPV"),
        ({"EvalFile": "a\nquit"}, "line-break"),
        ({"EvalFile": "missing.nnue"}, "exit code: 1.*after saying.*network"),
    ],
)
def test_stockfish_with_a_wrong_option(options, cause):
    with pytest.raises(EngineFailure, match=cause):
        moves_of(UciEngine(need_program("stockfish", "stockfish"), 1, EngineSettings(options=options)))


@pytest.mark.parametrize(
    ("options", "level", "sent"),
    [
        (["Skill Level type spin default 25 min 1 max 25"], 1, ["Skill Level value 1"]),
        (["Skill Level type spin default 20 min -20 max 20"], 1, ["Skill Level value -20"]),
        (["Skill Level type spin default 20 min -20 max 20"], 3, ["Skill Level value -10"]),
        (["Skill Level type combo default A var A var B"], 3, []),
        (
            ["UCI_LimitStrength type check default false", "UCI_Elo type spin default 9 min 0 max 2000"],
            3,
            ["UCI_LimitStrength value true", "UCI_Elo value 500"],
        ),
    ],
)
def test_a_level_is_a_fraction_of_the_engines_own_range(script, tmp_path, options, level, sent):
    moves_of(UciEngine(script(options=options), level))
    assert [line.removeprefix("setoption name ") for line in heard(tmp_path) if "setoption" in line] == sent


def test_the_flags_that_maia_needs(script, tmp_path):
    flags = ["--engine", "white", "--engine-path", script(options=LC0_OPTIONS), "--engine-nodes", "1"]
    flags += ["--engine-arg=--backend=eigen", "--engine-arg", "-t1"]
    flags += ["--engine-option", "WeightsFile=my nets/a=1.pb.gz", "--engine-option", "Verbose=False"]
    with PtyBoard(tmp_path, START) as board, RunProcess(board.port, tmp_path / "data", *flags) as run:
        run.wait_for("Lc0 plays e4")
        assert run.stop() == 0
    lines = heard(tmp_path)
    assert (lines[0], lines[-1]) == ("--backend=eigen -t1", "go nodes 1 movetime 30000")
    assert lines[2:4] == [
        "setoption name WeightsFile value my nets/a=1.pb.gz",
        "setoption name Verbose value false",
    ]


def test_an_option_needs_a_value(tmp_path):
    with RunProcess("virtual", tmp_path, "--engine-option", "Threads") as run:
        assert run.end() == 2 and "NAME=VALUE" in run.lines[-1]


def test_only_the_first_move_is_given_time_to_load(script, monkeypatch):
    engine = UciEngine(script(f"time.sleep(0.3); {MOVE}"), 1)

    async def play():
        await engine.open()
        monkeypatch.setattr(uci, "_TIMEOUT_SECONDS", 0)
        monkeypatch.setattr(uci, "_THINKING_SECONDS", 0.01)
        assert await engine.best_move(None, False, ()) == "e2e4"
        with pytest.raises(EngineFailure, match="it gave no answer in"):
            await engine.best_move(None, False, ())

    asyncio.run(play())


@pytest.mark.parametrize(
    ("on_go", "cause"),
    [
        ("print('error Cannot read weights from x')", '^it said "Cannot read weights from x"$'),
        ("sys.exit('libcuda is missing')", 'exit code: 1.*after saying "libcuda is missing"'),
        ("print('bestmove (none)')", "^it gave no move$"),
        ("print('bestmove e2e5')", "illegal.*e2e5"),
        ("print('x' * 2_000_000, end='')", "a line of more than 1 MB"),
    ],
)
def test_a_failure_names_its_cause(script, on_go, cause):
    with pytest.raises(EngineFailure, match=cause):
        moves_of(UciEngine(script(on_go), 1))


def test_an_engine_with_a_blank_name_goes_by_its_file(script):
    engine = UciEngine(script(name=""), 1)
    moves_of(engine)
    assert engine.player == "engine level 1"
