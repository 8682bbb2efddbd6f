"""The next step, from the table's record and the server's game."""

from dataclasses import replace

import pytest

from piecetrack.plugins.lichess.client import LichessError
from piecetrack.plugins.lichess.reconcile import (
    AdoptMoves,
    AwaitAnswer,
    ExpectReply,
    RecordResult,
    SendMove,
    reconcile,
)
from piecetrack.plugins.lichess.remote import parse_game_full
from piecetrack.record.game import Move
from piecetrack.table.mode import Mode

CASTLES = "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1"


def remote(moves, side="white", variant="standard", fen="startpos", **state):
    full = {"variant": {"key": variant}, "initialFen": fen, "state": {"moves": moves, **state}}
    return parse_game_full(full, side, str)


def step(local, theirs, mode="play", settled=True, **more):
    """In `local`, `?` marks an unsure move and `=` an assumed promotion."""
    moves = [
        Move(name.rstrip("?="), "", "", (), 0, 0, "?" not in name, promotion_assumed="=" in name)
        for name in local.split()
    ]
    theirs = remote(theirs) if isinstance(theirs, str) else theirs
    found = reconcile(moves, theirs, Mode(mode), settled=settled, **more)
    return replace(found, reason="") if isinstance(found, AdoptMoves) else found


@pytest.mark.parametrize(
    ("local", "theirs", "how", "wanted"),
    [
        ("", "", {}, None),
        ("e2e4", "", {}, SendMove(0, "e2e4")),
        ("e2e4", "", {"mode": "over"}, SendMove(0, "e2e4")),
        ("e2e4", "", {"settled": False}, None),
        ("e2e4", "", {"mode": "matching"}, None),
        ("e2e4", "", {"has_pending_move": True}, None),
        ("e2e4", "", {"removal_reason": "taken back"}, AdoptMoves(0, (), "")),
        ("e2e4?", "", {"settled": False}, AwaitAnswer(0)),
        ("e2e4=", "", {}, AwaitAnswer(0)),
        ("e2e4", "e2e4", {}, None),
        ("e2e4 e7e5", "e2e4", {}, AdoptMoves(1, (), "")),
        ("e2e4 e7e5", "e2e4", {"settled": False}, None),
        ("e2e4", "e2e4 e7e5", {"settled": False}, ExpectReply(1, "e7e5")),
        ("e2e4 e7e6", "e2e4 e7e5", {"settled": False}, ExpectReply(1, "e7e5")),
        ("e2e4 e7e6", "e2e4 e7e5", {}, AdoptMoves(1, ("e7e5",), "")),
        ("e2e4", "e2e4 e7e5", {"mode": "matching"}, AdoptMoves(1, ("e7e5",), "")),
        ("e2e4", "e2e4 e7e5", {"mode": "over"}, AdoptMoves(1, ("e7e5",), "")),
        ("e2e4", "e2e4 e7e5", {"mode": "review"}, None),
        ("", "e2e4", {}, AdoptMoves(0, ("e2e4",), "")),
        ("e2e3", "e2e4 e7e5", {}, AdoptMoves(0, ("e2e4", "e7e5"), "")),
        ("e2e3", "e2e4", {"settled": False}, None),
    ],
)
def test_a_game_in_progress(local, theirs, how, wanted):
    assert step(local, theirs, **how) == wanted


def test_the_result_waits_for_the_board():
    over = remote("e2e4 e7e5", status="resign", winner="black")
    assert step("e2e4", over) == ExpectReply(1, "e7e5")
    assert step("e2e4 e7e5 g1f3", over) == AdoptMoves(2, (), "")
    assert step("e2e4 e7e5", over, "matching") is None
    assert step("e2e4 e7e5", over) == RecordResult("0-1")


@pytest.mark.parametrize(("status", "result"), [("aborted", "*"), ("outoftime", "1/2-1/2"), ("started", "*")])
def test_a_game_with_no_winner(status, result):
    assert remote("", status=status).result == result


@pytest.mark.parametrize("spelled", ["e8g8", "e8h8"])
def test_castling_in_either_spelling_from_a_position_where_black_begins(spelled):
    assert step("", remote(spelled, "white", "fromPosition", CASTLES)) == ExpectReply(0, "e8g8")


def test_chess960_castles_onto_the_rook():
    assert remote("e8h8", variant="chess960", fen=CASTLES).moves == ("e8h8",)


@pytest.mark.parametrize("fields", [{"variant": "atomic"}, {"fen": "x"}, {"moves": "e2e5"}, {"moves": 7}])
def test_what_cannot_be_followed_is_an_error(fields):
    with pytest.raises(LichessError):
        remote(**{"moves": ""} | fields)


def test_only_the_movers_clock_runs_and_only_after_a_move_each():
    game = replace(remote("e2e4 e7e5", wtime=5000, btime=7000), received_at=100)
    assert game.clocks(102) == {"white": 3000, "black": 7000, "running": "white", "first_move": {}}
    assert game.clocks(200)["white"] == 0
    assert replace(game, moves=("e2e4",)).clocks(102) == {
        "white": 5000,
        "black": 7000,
        "running": None,
        "first_move": {},
    }
    assert remote("", wtime=2147483647, btime=2147483647).clocks(0) is None
