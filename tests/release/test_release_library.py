"""The library as release 0.1 documented it: its names, signatures, records, errors and functions."""

import dataclasses
import inspect
import json
import subprocess
import sys
from enum import IntEnum
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import get_args

import pytest

import piecetrack
from piecetrack import (
    Decoder,
    FileError,
    IdentityError,
    Journal,
    JournalError,
    Light,
    PieceTracker,
    Reading,
    ReadingError,
    Rulebook,
    Setup,
    SetupError,
    StartingSlot,
    Table,
    decode,
    game_to_json,
    open_trace,
)

MOVE = "from_square, to_square, is_white, is_capture, captured_square=-1, captured_is_white=False"
CASTLE = "king_from, king_to, rook_from, rook_to, is_white"
FUNCTIONS = {
    "Setup": "*, sensor='presence', storage='none', game='chess', start=None, size=None,"
    " pieces=(), labels=()",
    "Reading": "ms, cell, state",
    "decode": "readings, setup=None",
    "open_trace": "path, *, sensor=None, storage=None, game=None, start=None, size=None, pieces=None",
    "game_to_text": "game, tags=None",
    "game_to_pgn": "game, tags=None",
    "game_to_json": "game",
    "Decoder": "setup=None",
    "Decoder.feed": "self, ms, cell, state",
    "Decoder.wait": "self, ms",
    "Decoder.finish": "self",
    "Decoder.games": "self",
    "Decoder.bring_back": "self, piece",
    "Table": "setup=None",
    "Table.feed": "self, ms, cell, state",
    "Table.wait": "self, ms",
    "Table.scan": "self, ms, states",
    "Table.new_game": "self, *, game=None, start=None, pieces=()",
    "Table.set_up": "self, *, game=None, start=None, pieces=()",
    "Table.skip": "self",
    "Table.answer": "self, move=None, ply=None",
    "Table.promote": "self, kind",
    "Table.correct": "self, ply, move",
    "Table.take_back": "self, plies=1",
    "Table.take_position": "self, fen=None, turn=None",
    "Table.review": "self, ply, game=None",
    "Table.end_review": "self",
    "Table.play_from_here": "self",
    "Table.set_tags": "self, tags",
    "Table.set_result": "self, result",
    "Table.show_move": "self, move",
    "Table.bring_back": "self, piece",
    "Journal": "folder=None, setup=None",
    "Journal.save": "self",
    "Journal.close": "self",
    "Rulebook": "",
    "Rulebook.plays": "self, turn",
    "Rulebook.result": "self, turn",
    "PieceTracker": "",
    "PieceTracker.clear": "self",
    "PieceTracker.init_starting_position": "self",
    "PieceTracker.init_from_reverse_map": "self, square_for_slot",
    "PieceTracker.init_from_fen": "self, fen, *, chess960=False",
    "PieceTracker.reveal": "self, square, slot",
    "PieceTracker.apply_move": f"self, {MOVE}",
    "PieceTracker.undo_move": f"self, {MOVE}, captured_slot=-1",
    "PieceTracker.apply_rook_castle": "self, rook_from, rook_to, is_white",
    "PieceTracker.undo_rook_castle": "self, rook_from, rook_to, is_white",
    "PieceTracker.apply_castle": f"self, {CASTLE}",
    "PieceTracker.undo_castle": f"self, {CASTLE}",
    "PieceTracker.get_slot_at": "self, square",
    "PieceTracker.get_square_for_slot": "self, is_white, slot",
    "PieceTracker.is_piece_alive": "self, is_white, slot",
}
EVENTS = {
    "Began": "at_ms",
    "FalseStart": "at_ms",
    "Placed": "at_ms, piece, cell",
    "Moved": "at_ms, ply, move",
    "Withdrawn": "at_ms, ply, move",
    "Doubted": "at_ms, ply, sure, alternatives",
    "Faulted": "at_ms, fault, cleared=False",
    "Disagreed": "at_ms, cells",
    "Ended": "at_ms, result",
    "Noted": "at_ms, cells, reason",
}
RECORDS = EVENTS | {
    "Game": "game, moves, position, off, result='*', start=None, began_ms=0, rotation=0, withdrawn=0,"
    " faults=(), unexplained=(), placed={}, asides=(), size=(8, 8)",
    "Move": "move, text, piece, captured, at_ms, done_ms, sure=True, alternatives=(),"
    " promotion_assumed=False, reasons=()",
    "Aside": "plies, piece, cell",
    "Fault": "cell, kind",
    "Unexplained": "at_ms, cells, reason, then=()",
    "Question": "ply, text, choices, is_promotion=False",
    "Play": "target=None, origin=None, kind=None, takes=(), turns={}, via=(), text=None",
    "Turn": "board, side, history",
}
VALUE_ERRORS = ["SetupError", "ReadingError", "IdentityError", "FileError", "CommandError"]
OTHER_NAMES = [
    "PiecetrackError",
    "JournalError",
    "Event",
    "Light",
    "StartingSlot",
    "SLOT_NONE",
    "SLOT_UNKNOWN",
]
CAPTURE = "e2e4 d7d5 e4xd5"
FREE = {"game": "free", "size": (4, 4), "pieces": ("red:fox", "blue:hen")}


def parameters(text):
    return list(inspect.signature(eval(f"lambda {text}: None")).parameters.values())


@pytest.fixture(params=["by position", "by keyword"])
def call(request):
    """Calls a function with the keywords given, or with their values alone."""
    if request.param == "by keyword":
        return lambda function, **arguments: function(**arguments)
    return lambda function, **arguments: function(*arguments.values())


def test_every_public_name_is_exported():
    names = {*(name for name in FUNCTIONS if "." not in name), *RECORDS, *VALUE_ERRORS, *OTHER_NAMES}
    assert len(names) == 42 and {*names, "__version__"} <= {*piecetrack.__all__} <= {*dir(piecetrack)}
    assert [name for name in names if not hasattr(piecetrack, name)] == []
    assert piecetrack.__version__[0].isdigit()
    assert (Path(piecetrack.__file__).parent / "py.typed").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_importing_the_package_does_not_import_chess():
    code = "import sys, piecetrack; print('chess' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_signature_has_gained_only_optional_parameters(name):
    actual = inspect.signature(attrgetter(name)(piecetrack)).parameters
    released = parameters(FUNCTIONS[name])
    positional = [each.name for each in released if each.kind != each.KEYWORD_ONLY]
    assert list(actual)[: len(positional)] == positional
    for each in released:
        assert (actual[each.name].kind, actual[each.name].default) == (each.kind, each.default), each.name
    added = actual.keys() - {each.name for each in released}
    assert [name for name in added if actual[name].default is inspect.Parameter.empty] == []


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_a_frozen_dataclass_with_its_fields_in_order(name):
    record, released = getattr(piecetrack, name), parameters(RECORDS[name])
    names = [each.name for each in released]
    assert [field.name for field in dataclasses.fields(record)][: len(names)] == names
    assert record(*names) == record(**dict(zip(names, names, strict=True)))
    assert [getattr(record(*names), field) for field in names] == names

    defaults = {each.name: each.default for each in released if each.default is not each.empty}
    least = record(*names[: len(names) - len(defaults)])
    assert {field: getattr(least, field) for field in defaults} == defaults
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(least, names[0], None)


def test_constants_and_types():
    assert {getattr(piecetrack, name) for name in EVENTS} <= set(get_args(piecetrack.Event))
    assert [Light.DESTINATION, Light.FIX, Light.FROM, Light.TO] == ["1", "2", "3", "4"]
    slots = "R1 R2 B1 B2 N1 N2 Q K P1 P2 P3 P4 P5 P6 P7 P8"
    assert issubclass(StartingSlot, IntEnum)
    assert [(slot, slot.name) for slot in StartingSlot] == list(enumerate(slots.split()))
    assert (piecetrack.SLOT_NONE, piecetrack.SLOT_UNKNOWN) == (-1, -2)
    assert Reading(ms=1, cell="e4", state="0") == Reading(1, "e4", "0") == (1, "e4", "0")


@pytest.mark.parametrize("name", [*VALUE_ERRORS, "JournalError"])
def test_the_error_hierarchy(name):
    error = getattr(piecetrack, name)
    assert issubclass(error, piecetrack.PiecetrackError) and issubclass(error, Exception)
    assert issubclass(error, ValueError) == (name != "JournalError")


@pytest.mark.parametrize("sequence", [tuple, list])
def test_a_setup_keeps_its_keywords(sequence):
    plain = {"sensor": "touch", "storage": "slots", "game": "free", "start": "a1 -"}
    pieces, labels = sequence(["red:cub", "red:cub"]), sequence(["Tom", "Tim"])
    setup = Setup(**plain, size=sequence([3, 4]), pieces=pieces, labels=labels)
    assert {name: getattr(setup, name) for name in plain} == plain
    assert (setup.size, setup.pieces, [*setup.labels]) == ((3, 4), ("red:cub1", "red:cub2"), ["Tom", "Tim"])


@pytest.mark.parametrize(
    ("field", "keywords"),
    [
        ("sensor", {"sensor": "sonar"}),
        ("storage", {"storage": "box"}),
        ("game", {"game": "ludo"}),
        ("start", {"start": "no FEN"}),
        ("size", {"size": (9, 9)}),
        ("pieces", {"game": "free"}),
        ("labels", {**FREE, "labels": ("Fox",)}),
    ],
)
def test_a_wrong_setup_names_its_field(field, keywords):
    with pytest.raises(SetupError) as raised:
        Setup(**keywords)
    assert raised.value.field == field


def test_decode(call, readings):
    (game,) = call(decode, readings=iter(readings(CAPTURE, sensor="touch")), setup=Setup(sensor="touch"))
    move = game.moves[2]
    assert (move.move, move.text, move.piece, move.captured) == ("e4d5", "exd5", "white:P5", ("black:P4",))
    assert (game.sure, game.off, game.position["d5"]) == (True, ("black:P4",), "white:P5")
    assert decode([]) == []


def test_a_decoder(call):
    decoder = call(Decoder, setup=Setup(**FREE))
    events = []
    for reading in (1000, "a1", "1"), (4000, "b2", "1"), (7000, "b2", "0"):
        events += call(decoder.feed, **Reading(*reading)._asdict())
    events += call(decoder.wait, ms=20_000) + call(decoder.bring_back, piece="blue:hen")
    with pytest.raises(IdentityError):
        decoder.bring_back("red:fox")
    events += decoder.feed(21_000, "c3", "1") + decoder.finish()
    placed = [event.cell for event in events if isinstance(event, piecetrack.Placed)]
    assert placed == ["a1", "b2", "c3"]
    assert [game.position for game in decoder.games()] == [{"a1": "red:fox", "c3": "blue:hen"}]
    with pytest.raises(ReadingError):
        decoder.feed(30_000, "a1", "0")


@pytest.mark.parametrize("follower", [Decoder, Table])
@pytest.mark.parametrize("reading", [(2000, "z9", "1"), (2000, "e4", "w"), (999, "e4", "1")])
def test_a_wrong_reading_is_refused(follower, reading):
    following = follower()
    following.feed(1000, "e2", "0")
    with pytest.raises(ReadingError):
        following.feed(*reading)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("Began", "e2e4"),
        ("Moved", "e2e4"),
        ("Withdrawn", "e2e4 e7e5 e5e7"),
        ("Doubted", "e2e4 d7d5 a2a3 f7f5 -e4 h7h6 f5f6"),
        ("Faulted", "e2e4 ~h5 ~h5"),
        ("Disagreed", "e2e4 +h5"),
        ("Ended", "f2f3 e7e5 g2g4 d8h4"),
        ("Noted", "e2e4 g8g8"),
    ],
)
def test_an_event_is_given(name, script, play):
    assert getattr(piecetrack, name) in {type(event) for event in play(Table(), script)}


@pytest.mark.parametrize("name", ["game_to_text", "game_to_pgn"])
@pytest.mark.parametrize(
    ("keywords", "script", "parts"),
    [
        ({}, CAPTURE, ['[White "Ana"]', "exd5", "[%emt 0:00:0"]),
        ({"game": "draughts"}, "d4e5", ['[White "Ana"]', '[GameType "20"]', "1. 32-28"]),
        ({"game": "english-draughts"}, "c3d4", ['[GameType "21"]', "1. 11-15"]),
        ({"game": "go", "size": (9, 9)}, "+c3", ["PW[Ana]", "SZ[9]", "B[cg]"]),
        (FREE, "+a1 +b2 a1a2", ["; Game: free", "red:fox a1-a2"]),
    ],
)
def test_a_game_is_written_in_its_own_format(name, keywords, script, parts, call, readings):
    (game,) = decode(readings(script), Setup(**keywords))
    text = call(getattr(piecetrack, name), game=game, tags=MappingProxyType({"White": "Ana"}))
    assert [part for part in parts if part not in text] == []
    assert "Ana" not in getattr(piecetrack, name)(game)


def test_a_game_as_json(call, readings, known):
    start = "k7/8/8/8/8/3q4/4K3/8 w - - 0 1"
    (game,) = decode(readings("e2xd3"), Setup(start=start))
    move = {"move": "e2d3", "text": "Kxd3", "piece": "white:K", "captured": "black:Q", "done_ms": 4000}
    move |= {"at_ms": game.moves[0].at_ms, "sure": True, "alternatives": [], "promotion_assumed": False}
    expected = {
        "game": "chess",
        "start": start,
        "result": "1/2-1/2",
        "sure": True,
        "withdrawn": 0,
        "position": {"d3": "white:K", "a8": "black:K"},
        "off": ["black:Q"],
        "size": [8, 8],
        "moves": [{**move, "reasons": []}],
        "rotation": 0,
        "faults": [],
        "unexplained": [],
    }
    plain = call(game_to_json, game=game)
    assert known(plain, expected) == expected
    assert json.loads(json.dumps(plain)) == plain


@pytest.mark.parametrize("path_type", [str, Path])
def test_a_trace(path_type, call, tmp_path):
    path = path_type(tmp_path / "trace.csv")
    Path(path).write_text("# sensor: colour\n# storge: slots\nms,cell,state\n1000,a2,0\n")
    with call(open_trace, path=path) as trace:
        assert [(type(reading), reading) for reading in trace] == [(Reading, (1000, "a2", "0"))]
    assert (trace.setup, len(trace.warnings)) == (Setup(sensor="colour"), 1)

    same = {"sensor": "touch", "storage": "offboard", "game": "free", "start": "a1 b2"}
    trace = open_trace(path, **same, size="3x4", pieces="red:fox blue:hen")
    trace.close()
    assert trace.setup == Setup(**same, size=(3, 4), pieces=FREE["pieces"])


@pytest.mark.parametrize(("text", "line"), [(None, None), ("1000,e2,0\n2000,z99,1\n3000,e4,1\n", 2)])
def test_a_trace_that_cannot_be_read(text, line, tmp_path):
    path = tmp_path / "trace.csv"
    if text:
        path.write_text(text)
    with pytest.raises(FileError) as raised, open_trace(path) as trace:
        list(trace)
    assert (raised.value.path, raised.value.line) == (str(path), line)
    assert raised.value.cause in str(raised.value)


def test_a_journal(call, play, home):
    journal = call(Journal, folder="data", setup=Setup(sensor="touch"))
    play(journal.table, "e2e4")
    journal.table.set_tags({"White": "Ana"})
    journal.save()
    with pytest.raises(JournalError):
        Journal("data")
    journal.close()
    with (home / "data" / "000001.journal").open("a") as file:
        file.write("cut off")
    with Journal(home / "data", Setup(sensor="touch")) as resumed:
        assert isinstance(resumed.table, Table) and resumed.table.now > journal.table.now
        assert (resumed.table.game.moves, resumed.table.tags["White"]) == (journal.table.game.moves, "Ana")
        assert len(resumed.warnings) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have another folder")
def test_the_default_data_folder(play, home, cli):
    with Journal() as journal:
        play(journal.table, "e2e4")
    assert (home / ".local/share/piecetrack/000001.journal").read_text().startswith("piecetrack journal ")
    assert "1. e4" in cli("games", "--format", "pgn")


def test_rules_of_ones_own(own_rules, readings):
    defaults = {"size": (8, 8), "sides": ("white", "black"), "kinds": (), "start": {}, "lines": ()}
    assert {name: getattr(Rulebook, name) for name in defaults} == defaults
    assert Rulebook().result(turn=piecetrack.Turn({}, "white", ())) == "*"
    (game,) = decode(readings("+a1 +a2 +b1 +b2 +c1"), Setup(game=own_rules))
    assert (game.moves[-1].text, game.moves[-1].piece, game.result) == ("5@c1", "red:3", "1-0")


def test_a_piece_tracker(call):
    tracker = PieceTracker()

    def slots(*squares):
        return [call(tracker.get_slot_at, square=square) for square in squares]

    tracker.init_starting_position()
    assert slots(52, 36) == [StartingSlot.P5, piecetrack.SLOT_NONE]
    capture = {"from_square": 52, "to_square": 19, "is_white": True, "is_capture": True}
    capture |= {"captured_square": 11, "captured_is_white": False}
    call(tracker.apply_move, **capture)
    assert call(tracker.get_square_for_slot, is_white=True, slot=StartingSlot.P5) == 19
    assert call(tracker.is_piece_alive, is_white=False, slot=StartingSlot.P4) is False
    call(tracker.undo_move, **capture, captured_slot=StartingSlot.P4)
    assert slots(52, 11) == [StartingSlot.P5, StartingSlot.P4]
    assert "1   wR1 wN1 wB1 wQ  wK  wB2 wN2 wR2" in str(tracker)
    with pytest.raises(IdentityError):
        tracker.apply_move(36, 28, True, False)

    call(tracker.init_from_reverse_map, square_for_slot=[[-1, 63, *[-1] * 5, 60, *[-1] * 8], [-1] * 16])
    rook = {"rook_from": 63, "rook_to": 61, "is_white": True}
    call(tracker.apply_rook_castle, **rook)
    assert slots(60, 61) == [StartingSlot.K, StartingSlot.R2]
    call(tracker.undo_rook_castle, **rook)
    call(tracker.apply_castle, king_from=60, king_to=62, **rook)
    assert slots(61, 62) == [StartingSlot.R2, StartingSlot.K]
    call(tracker.undo_castle, king_from=60, king_to=62, **rook)
    assert slots(60, 63) == [StartingSlot.K, StartingSlot.R2]

    call(tracker.init_from_fen, fen="k7/8/8/8/8/8/8/K1B5")
    assert slots(58) == [StartingSlot.B1]
    tracker.init_from_fen("k7/8/8/8/8/8/8/K1B5", chess960=True)
    assert slots(58) == [piecetrack.SLOT_UNKNOWN]
    call(tracker.reveal, square=58, slot=StartingSlot.B2)
    assert slots(58) == [StartingSlot.B2]
    tracker.clear()
    assert slots(58) == [piecetrack.SLOT_NONE]
