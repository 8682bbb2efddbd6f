"""Whatever is written in a format is read back the same."""

import io
import json

import chess
import chess.pgn
import pytest
from game_files import played_games
from hypothesis import example, given, settings
from hypothesis import strategies as st

from piecetrack import Fault, Game, Move, Reading, Setup, Unexplained, open_trace
from piecetrack.core.layout import Layout
from piecetrack.core.readings import STATES, Sensor, Storage
from piecetrack.core.text import printable
from piecetrack.formats.game_file import read_game_file
from piecetrack.formats.game_records import game_to_text, suffix_for
from piecetrack.formats.trace import write_trace
from piecetrack.games import rules_for
from piecetrack.games.protocol import legal_actions

FORK = "W:WK47:B14,18,19,29,31,42"  # two captures from 47 to 36, with different victims
STARTS = [
    ("chess", None, None),
    ("chess", "r3k2r/1P4p1/8/3pP3/8/8/6p1/R3K2R w KQkq d6 0 30", None),
    ("chess960", chess.Board.from_chess960_pos(314).fen(), None),
    ("chess960", "2rk3r/pppppppp/8/8/8/8/PPPPPPPP/R4KR1 b KQkq - 0 1", None),
    ("draughts", None, None),
    ("draughts", FORK, None),
    ("draughts", "B:W6,9,10,11,20,21,22,23,30,K31,33,37,41,42,43,44,46:BK17,K24", None),
    ("english-draughts", None, None),
    ("english-draughts", "W:WK10,21-28:B1-6,K30", None),
    ("go", None, (9, 9)),
    ("go", "B:Bc3:Wd4,i9", (13, 13)),
    ("go", "5", (19, 19)),
]
SYNTAX = [*'\\"[]{}();%$*? \n\r\t\0\x1a\ufeff½…é王\u201c\u201d\u2013', "1-0", "1. e4", ";B[aa]", '[White "']
hostile_text = st.lists(st.sampled_from(SYNTAX) | st.characters(), max_size=12).map("".join)
words = st.text(st.characters(categories=["Ll", "Lo"]), min_size=1, max_size=8)
sizes = st.tuples(st.integers(3, 26), st.integers(3, 99))


@st.composite
def games(draw, name, start, size):
    """A game of legal moves, and the names of its actions."""
    rules = rules_for(name, start, size)
    position, moves, names = rules.start, [], []
    for _ in range(draw(st.integers(1, 50 if size else 120))):
        if not (actions := list(legal_actions(position))):
            break
        action = draw(st.sampled_from(actions))
        after, ms = position.after(action), 2000 * (len(moves) + 1)
        moves.append(Move(action.name.split(":")[0], position.text(action, after), "", (), ms, ms))
        names.append(action.name)
        position = after
    result = position.result().strip("*") or draw(st.sampled_from(["1-0", "0-1", "1/2-1/2", "*"]))
    return Game(name, tuple(moves), {}, (), result, rules.fen, size=rules.size), names


@pytest.mark.parametrize(("name", "start", "size"), STARTS)
@settings(max_examples=6)
@given(data=st.data())
def test_games(name, start, size, data):
    played = data.draw(st.lists(games(name, start, size), min_size=1, max_size=3))
    tags = {"White": "Zoë [5d]", "Date": "2024.05.??"}
    content = "".join(game_to_text(game, tags) for game, _ in played).encode()
    for file in "pasted", f"games{suffix_for(name).upper()}":
        assert [each._replace(line=0) for each in played_games(file, content)] == [
            (name, game.start, names, game.result, tags, 0, size) for game, names in played
        ]


@pytest.mark.parametrize(
    ("name", "move", "text", "size"),
    [("chess", "e2e4", "e4", (8, 8)), ("draughts", "d4e5", "32-28", (10, 10)), ("go", "a1", "A1", (9, 9))],
)
@given(value=hostile_text, tag=hostile_text, comment=hostile_text)
@example(value="a\u201d] 1. d4 \u2013", tag="x", comment="")
@example(value="é;B[aa]", tag="x", comment="é;B[aa]")
def test_hostile_text_in_tags_and_comments(name, move, text, size, value, tag, comment):
    trouble = {"faults": (Fault(comment, "dead"),), "unexplained": (Unexplained(3000, (), f"{comment}z"),)}
    game = Game(name, (Move(move, text, "", (), 1, 1),), {}, (), "1-0", size=size, **trouble)
    record = game_to_text(game, {"Black": f"A{value}z", f"X{tag}": value})
    (back,) = played_games("pasted", record.encode())
    assert (back.moves, back.result, back.tags) == ([move], "1-0", {"Black": printable(f"A{value}z")})
    if name == "chess":
        assert [each.uci() for each in chess.pgn.read_game(io.StringIO(record)).mainline_moves()] == [move]


@st.composite
def setups(draw):
    board = {"sensor": draw(st.sampled_from(Sensor)), "storage": draw(st.sampled_from(Storage))}
    if draw(st.booleans()):
        names = st.lists(
            st.tuples(words, words).map(":".join), min_size=1, max_size=9, unique_by=str.casefold
        )
        return Setup(game="free", size=draw(sizes), pieces=tuple(draw(names)), **board)
    name, start, size = draw(st.sampled_from(STARTS))
    board["sensor"] = Sensor.PIECE if board["sensor"] == Sensor.TAG else board["sensor"]
    if name == "go" and board["storage"] == Storage.SLOTS:
        board["storage"] = Storage.NONE
    return Setup(game=name, start=start, size=size, **board)


def through_a_trace(path, setup, readings):
    with path.open("w", encoding="utf-8") as stream:
        write_trace(stream, setup, readings)
    with open_trace(path) as trace:
        return trace.setup, list(trace), trace.warnings


@given(setups(), st.data())
def test_traces(tmp_path_factory, setup, data):
    cells, states = st.sampled_from(setup.layout.names), st.sampled_from(STATES[setup.sensor])
    scans = st.dictionaries(
        st.integers(0, 10**15 - 1), st.dictionaries(cells, states, max_size=4), max_size=6
    )
    readings = [Reading(ms, *row) for ms, scan in sorted(data.draw(scans).items()) for row in scan.items()]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    assert through_a_trace(path, setup, readings) == (setup, readings, [])


@settings(max_examples=50)
@given(sizes, st.lists(st.tuples(words, words), min_size=1, max_size=9, unique_by=str), st.data())
def test_game_files(tmp_path_factory, size, pieces, data):
    """Nothing in the package writes one, so this test does. A trace then keeps all but the labels."""
    pieces = sorted({f"{side}:{name}".casefold(): (side.casefold(), name) for side, name in pieces}.values())
    squares = st.lists(st.sampled_from(Layout(*size).names), min_size=9, max_size=9, unique=True)
    cells = data.draw(squares)[: len(pieces)]
    labels = [" ".join(printable(f"A{data.draw(hostile_text)}").split())[:60].strip() for _ in pieces]
    lines = ['size = "{}x{}"'.format(*size)]
    for (side, name), cell, label in zip(pieces, cells, labels, strict=True):
        lines += [f'[sides."{side}"."{name}"]', f"label = {json.dumps(label, ensure_ascii=False)}"]
        lines += [f'start = "{cell}"']
    path = tmp_path_factory.getbasetemp() / "round-trip.toml"
    path.write_text("\n".join(lines), "utf-8")
    meant = {"game": "free", "size": size, "pieces": tuple(map(":".join, pieces)), "start": " ".join(cells)}
    setup = read_game_file(path)
    assert setup == Setup(labels=tuple(labels), **meant)
    assert through_a_trace(path.with_suffix(".csv"), setup, []) == (Setup(**meant), [], [])
