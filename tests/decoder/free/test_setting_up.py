"""Games with no rules: setting up, and live use."""

import subprocess
import sys

import pytest
from free_play import (
    IMP,
    KING,
    OGRE,
    PIECES,
    ROOK,
    START,
    board,
    follow,
    in_order,
    moves_and_pieces,
    set_up,
    started,
    steps,
    taps,
)

from piecetrack.core.errors import IdentityError
from piecetrack.decoder.decoder import decode
from piecetrack.decoder.free.follower import FreeFollower
from piecetrack.record.events import Began, Moved, Placed

# Setting up


@pytest.mark.parametrize("sensor", ["touch", "presence", "colour", "piece"])
def test_pieces_go_in_order_to_the_cells_that_fire(sensor):
    events, (game,) = follow(set_up(sensor), board(sensor))
    assert game.placed == game.position == START
    assert (game.moves, game.off, game.sure) == ((), (), True)
    assert [type(event) for event in events] == [Placed] * 4 + [Began]


def test_no_game_until_a_piece_is_placed():
    assert decode([(5, "a1", "1"), (15, "a1", "0")], board()) == []


def test_pieces_not_yet_set_up_are_off():
    (game,) = decode(taps("c3"), board())
    assert (game.position, game.off) == ({"c3": KING}, (ROOK, IMP, OGRE))


@pytest.mark.parametrize("gap", [-40, 0, 50, 300])
def test_quick_setting_up_on_neighbours_is_no_slide(gap):
    (game,) = decode(in_order(taps("a1 b1 c1 d1", length=120, gap=gap)), board())
    assert list(game.placed.items()) == list(zip(["a1", "b1", "c1", "d1"], PIECES, strict=True))


def test_adjusting_a_piece_does_not_disturb_setting_up():
    (game,) = decode(taps("a1 a1 b1 a1 d4 b1 d4 d4 h8"), board())
    assert (game.position, game.moves) == (START, ())


def test_a_piece_slid_or_carried_elsewhere_while_setting_up_is_no_move():
    rows = [(0, "a2", "1"), (100, "a1", "1"), (130, "a2", "0"), *steps("+c1 -c1 +b1 +d4 +h8")]
    (game,) = decode(rows, board("presence"))
    assert (game.placed, game.position, game.moves) == (START, START, ())


@pytest.mark.parametrize("sensor", ["touch", "presence"])
def test_pieces_that_appear_in_one_scan_are_a_guess(sensor):
    (game,) = decode([(0, cell, "1") for cell in ("h8", "a1", "d4", "b1")], board(sensor))
    assert game.position == START
    assert [entry.cells for entry in game.unexplained] == [("a1", "b1", "d4", "h8")]


def test_a_large_board_with_like_pieces():
    setup = board(pieces=("red:pawn", "red:pawn"), size=(26, 30))
    (game,) = decode(taps("x26 o1 x26 z30"), setup)
    assert moves_and_pieces(game) == [("x26z30", "red:pawn1")]


# Live use


@pytest.mark.parametrize(
    ("sensor", "rows"),
    [("touch", taps("a1 a5")), ("touch", taps("a1 a5")[:-1]), ("presence", steps("-a1 +a5", gap=600))],
)
def test_a_quiet_move_is_announced_in_time(sensor, rows):
    decoder = started(sensor, "none", rows, rows[-1][0])
    (moved,) = [event for event in decoder.wait(10_600 + 1500) if isinstance(event, Moved)]
    assert (moved.move.done_ms, moved.move.at_ms) == (10_600, moved.at_ms)


@pytest.mark.parametrize(
    ("sensor", "away", "back"),
    [("touch", taps("d4 off"), taps("e5", at=13_000)), ("presence", steps("-d4"), steps("+e5", at=13_000))],
)
def test_a_piece_comes_back_by_name(sensor, away, back):
    decoder = started(sensor, "offboard", away, 12_000)
    decoder.bring_back(IMP)
    events = [event for row in back for event in decoder.feed(*row)] + decoder.finish()
    (game,) = decoder.games()
    assert [(event.piece, event.cell) for event in events if isinstance(event, Placed)] == [(IMP, "e5")]
    assert (game.position["e5"], game.off, game.moves, game.placed) == (IMP, (), (), START)


@pytest.mark.parametrize(("piece", "cause"), [("green:elf", "no piece"), (KING, "stands on a1")])
def test_only_a_piece_that_is_off_comes_back(piece, cause):
    with pytest.raises(IdentityError, match=cause):
        started("touch", "none", [], 9000).bring_back(piece)


def test_a_table_can_show_what_is_asked_for_and_in_hand():
    setup = board(storage="offboard", pieces=(KING, IMP))
    follower = FreeFollower(setup)
    shown = [(follower.asked_for, follower.in_hand)]
    for ms, cell, state in taps("a1 d4 a1 off"):
        follower.feed(ms, setup.layout.numbers[cell], state)
        if state == "0":
            shown.append((follower.asked_for, follower.in_hand))
    assert shown == [(KING, None), (IMP, KING), (None, IMP), (None, KING), (None, IMP)]
    follower.bring_back(KING)
    assert follower.asked_for == KING


@pytest.mark.slow
def test_chess_is_not_imported():
    code = "import sys, piecetrack.decoder.free.follower; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "chess" not in modules.split()
