"""Each command and attribute of `Table` that release 0.1 documented."""

from collections import UserDict
from types import MappingProxyType

import pytest

from piecetrack import CommandError, Journal, Light, Moved, Question, Setup, Table, decode

FEN = "7k/P6p/8/8/8/8/8/K7 w - - 0 1"
FEN_960 = "nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w KQkq - 0 1"
PIECES = ("red:fox", "blue:hen")
OTHER_GAME = decode([(1000, "d2", "0"), (1500, "d4", "1")])[0]

# Each is a setup, and the steps that lead there.
SITUATIONS = {
    "start": ({}, []),
    "open": ({}, ["e2e4 e7e5"]),
    "doubt": ({}, ["e2e4 d7d5 a2a3 f7f5 -e4"]),
    "illegal": ({}, ["e2e4 e7e5 f1h4"]),
    "promoted": ({"start": FEN}, ["a7a8"]),
    "review": ({}, ["e2e4 e7e5", ["review", 1], "e5e7"]),
    "set-up": ({}, ["e2e4", ["set_up"]]),
    "named": ({}, [["set_tags", {"White": "Ana", "Black": "Ben"}]]),
    "shown": ({}, [["show_move", "e4"]]),
    "over": ({}, ["e2e4", ["set_result", "1-0"]]),
    "free": ({"game": "free", "pieces": PIECES, "storage": "offboard"}, ["+a1 +b2 a1a2 -b2+off-off"]),
}
# The situation, the command, its arguments in their order, and what the table then shows.
EFFECTS = [
    ("open", "new_game", {}, {"moves": "", "mode": "waiting"}),
    ("open", "new_game", {"game": "chess960", "start": FEN_960}, {"game": "chess960", "start": FEN_960}),
    ("open", "new_game", {"pieces": PIECES}, {"game": "free", "pieces": PIECES}),
    ("open", "new_game", {"pieces": [*PIECES]}, {"game": "free", "pieces": PIECES}),
    ("open", "set_up", {}, {"moves": "", "mode": "set-up"}),
    ("open", "set_up", {"game": "chess", "start": FEN}, {"start": FEN, "mode": "set-up"}),
    ("open", "set_up", {"pieces": PIECES}, {"pieces": PIECES, "mode": "set-up"}),
    ("open", "set_up", {"pieces": [*PIECES]}, {"pieces": PIECES, "mode": "set-up"}),
    ("set-up", "skip", {}, {"mode": "play"}),
    ("doubt", "answer", {}, {"moves": "e4 d5 a3 f5 exf5", "questions": 0}),
    ("doubt", "answer", {"move": "exd5"}, {"moves": "e4 d5 a3 f5 exd5", "questions": 0}),
    ("doubt", "answer", {"move": "e4d5", "ply": 4}, {"moves": "e4 d5 a3 f5 exd5"}),
    ("promoted", "promote", {"kind": "knight"}, {"moves": "a8=N", "questions": 0}),
    ("promoted", "promote", {"kind": "R"}, {"moves": "a8=R+"}),
    ("open", "correct", {"ply": 1, "move": "e6"}, {"moves": "e4 e6"}),
    ("open", "correct", {"ply": 2, "move": "g1f3"}, {"moves": "e4 e5 Nf3"}),
    ("open", "take_back", {}, {"moves": "e4", "mode": "matching", "lights": {"e5": "FROM", "e7": "TO"}}),
    ("open", "take_back", {"plies": 2}, {"moves": ""}),
    ("illegal", "take_position", {}, {"moves": "", "h4": "white:B2", "turn": "b"}),
    ("illegal", "take_position", {"fen": None, "turn": "white"}, {"h4": "white:B2", "turn": "w"}),
    ("open", "take_position", {"fen": FEN}, {"moves": "", "start": FEN}),
    ("open", "review", {"ply": 1}, {"mode": "review", "lights": {"e5": "FROM", "e7": "TO"}}),
    ("start", "review", {"ply": 1, "game": OTHER_GAME}, {"lights": {"d2": "FROM", "d4": "TO"}}),
    ("review", "end_review", {}, {"moves": "e4 e5", "mode": "matching"}),
    ("review", "play_from_here", {}, {"moves": "e4", "mode": "play"}),
    ("named", "set_tags", {"tags": {"Black": "", "Round": "2"}}, {"tags": {"White": "Ana", "Round": "2"}}),
    ("start", "set_tags", {"tags": MappingProxyType({"White": "Ana"})}, {"tags": {"White": "Ana"}}),
    ("start", "set_tags", {"tags": UserDict(White="Ana")}, {"tags": {"White": "Ana"}}),
    *[("open", "set_result", {"result": each}, {"result": each}) for each in ("1-0", "0-1", "1/2-1/2")],
    ("over", "set_result", {"result": "*"}, {"result": "*", "mode": "play"}),
    ("open", "show_move", {"move": "Nf3"}, {"lights": {"g1": "FROM", "f3": "TO"}}),
    ("shown", "show_move", {"move": None}, {"lights": {}}),
]
REFUSALS = [
    ("open", "new_game", {"game": "ludo"}),
    ("open", "new_game", {"start": "no FEN"}),
    ("open", "set_up", {"pieces": ["fox"]}),
    ("open", "skip", {}),
    ("open", "answer", {}),
    ("doubt", "answer", {"ply": 0}),
    ("doubt", "answer", {"move": "Qh8"}),
    ("open", "promote", {"kind": "knight"}),
    ("promoted", "promote", {"kind": "king"}),
    ("open", "correct", {"ply": 3, "move": "Nf3"}),
    ("open", "correct", {"ply": -1, "move": "e6"}),
    ("open", "correct", {"ply": 1, "move": "Ke2"}),
    ("review", "correct", {"ply": 1, "move": "e6"}),
    ("start", "take_back", {}),
    ("open", "take_back", {"plies": 0}),
    ("open", "take_back", {"plies": 3}),
    ("open", "take_position", {}),
    ("open", "take_position", {"fen": "no FEN"}),
    ("illegal", "take_position", {"turn": "green"}),
    ("free", "take_position", {}),
    ("open", "review", {"ply": 3}),
    ("open", "end_review", {}),
    ("open", "play_from_here", {}),
    ("open", "set_tags", {"tags": {"White": "Ana", "Result": "1-0"}}),
    ("open", "set_tags", {"tags": {"two words": "x"}}),
    ("open", "set_result", {"result": "2-0"}),
    ("start", "set_result", {"result": "1-0"}),
    ("open", "show_move", {"move": "Ke8"}),
    ("open", "bring_back", {"piece": "white:P5"}),
    ("free", "bring_back", {"piece": "red:fox"}),
    ("free", "bring_back", {"piece": "red:cub"}),
]


@pytest.fixture
def table_at(steps):
    def table_at(situation):
        keywords, lead_in = SITUATIONS[situation]
        table = Table(setup=Setup(**keywords))
        table.scan(0, dict.fromkeys(table.game.position, "1"))
        steps(table, ["", *lead_in])
        return table

    return table_at


def facts(table):
    game = table.game
    return {
        **game.position,
        **{name: getattr(game, name) for name in ("game", "start", "result")},
        "turn": game.start and game.start.split()[1],
        "moves": " ".join(move.text for move in game.moves),
        "pieces": table.setup.pieces,
        "mode": table.mode,
        "tags": dict(table.tags),
        "questions": len(table.questions),
        "lights": {cell: light.name for cell, light in table.lights.items()},
    }


@pytest.mark.parametrize(("situation", "command", "arguments", "expected"), EFFECTS)
def test_a_command_has_its_effect(situation, command, arguments, expected, table_at):
    calls = [((), arguments)]
    if arguments and command not in ("new_game", "set_up"):  # those two take only keywords
        calls.append((arguments.values(), {}))
    for positional, keywords in calls:
        table = table_at(situation)
        assert isinstance(getattr(table, command)(*positional, **keywords), list)
        assert {name: facts(table).get(name) for name in expected} == expected


@pytest.mark.parametrize(("situation", "command", "arguments"), REFUSALS)
def test_a_refusal_is_a_command_error_and_changes_nothing(situation, command, arguments, table_at):
    table = table_at(situation)
    before = table.game, facts(table)
    with pytest.raises(CommandError):
        getattr(table, command)(**arguments)
    assert (table.game, facts(table)) == before


def test_a_command_returns_its_events(table_at):
    withdrawn, moved = table_at("open").correct(1, "e6")[:2]
    assert [(type(each).__name__, each.ply, each.move.text) for each in (withdrawn, moved)] == [
        ("Withdrawn", 1, "e5"),
        ("Moved", 1, "e6"),
    ]


@pytest.mark.parametrize(("positional", "keywords"), [(["blue:hen"], {}), ([], {"piece": "blue:hen"})])
def test_a_piece_is_brought_back(positional, keywords, table_at, play):
    table = table_at("free")
    assert isinstance(table.bring_back(*positional, **keywords), list)
    play(table, "+c3")
    assert table.game.position == {"a2": "red:fox", "c3": "blue:hen"}


def test_a_journal_stores_commands_with_any_arguments_that_the_release_stored(tmp_path, play):
    with Journal(tmp_path) as journal:
        table = journal.table
        play(table, "e2e4")
        table.review(1, OTHER_GAME)
        table.end_review()
        table.new_game(pieces=[*PIECES])
        table.new_game(pieces=PIECES)
        play(table, "-e4 +c3 +d4")
    with Journal(tmp_path) as journal:
        assert (journal.table.setup.pieces, journal.warnings) == (PIECES, [])


def test_readings_and_attributes():
    table = Table()
    assert (table.setup, table.now, table.mode, table.in_hand) == (Setup(), 0, "waiting", None)
    start = dict.fromkeys(table.game.position, "1")
    assert isinstance(table.scan(ms=1000, states=MappingProxyType(start)), list)
    table.wait(ms=9000)
    assert (table.now, table.due, table.mode) == (9000, None, "play")

    table.feed(ms=10_000, cell="g1", state="0")
    assert table.in_hand == "white:N2"
    assert table.lights == {"f3": Light.DESTINATION, "h3": Light.DESTINATION}
    table.scan(10_500, {cell: "1" for cell in [*start, "f3"] if cell != "g1"})
    assert [event.move.text for event in table.wait(table.due) if isinstance(event, Moved)] == ["Nf3"]
    assert "Nf3" in table.display and isinstance(table.prompt, str)

    table.feed(20_000, "h5", "1")
    table.wait(25_000)
    assert table.lights == {"h5": Light.FIX} and "h5" in table.prompt
    table.set_result("1-0")
    assert table.mode == "over"


@pytest.mark.parametrize(
    ("situation", "ply", "choices"),
    [("doubt", 4, ["e4f5", "e4d5"]), ("promoted", 0, ["a7a8q", "a7a8n", "a7a8r", "a7a8b"])],
)
def test_a_question(situation, ply, choices, table_at):
    table = table_at(situation)
    (question,) = table.questions
    assert isinstance(question, Question) and table.game.moves[ply].text in question.text
    assert (question.ply, [*question.choices], question.is_promotion) == (
        ply,
        choices,
        situation == "promoted",
    )
