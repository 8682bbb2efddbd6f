"""Games with no rules: setting up, and clearing away."""

import subprocess
import sys
from dataclasses import replace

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
    steps,
    taps,
)

from piecetrack import Began, Decoder, IdentityError, Placed, Table, decode

STANDING = {"a1": KING, "b1": ROOK, "d4": IMP}


def with_start(sensor, start="a1 b1 d4 -"):
    return replace(board(sensor), start=start)


@pytest.mark.parametrize("sensor", ["touch", "presence", "colour", "piece"])
def test_pieces_go_in_order_to_the_cells_that_fire(sensor):
    events, (game,) = follow(set_up(sensor), board(sensor))
    assert game.placed == game.position == START
    assert (game.moves, game.off, game.sure) == ((), (), True)
    assert [type(event) for event in events] == [Placed] * 4 + [Began]


def test_pieces_not_yet_set_up_are_off():
    (game,) = decode(taps("c3"), board())
    assert (game.position, game.off) == ({"c3": KING}, (ROOK, IMP, OGRE))


@pytest.mark.parametrize("gap", [50, 300])
def test_quick_setting_up_on_neighbours_is_no_slide(gap):
    (game,) = decode(in_order(taps("a1 b1 c1 d1", length=120, gap=gap)), board())
    assert list(game.placed.items()) == list(zip(["a1", "b1", "c1", "d1"], PIECES, strict=True))


def test_adjusting_a_piece_does_not_disturb_setting_up():
    (game,) = decode(taps("a1 a1 b1 a1 d4 b1 d4 d4 h8"), board())
    assert (game.position, game.moves) == (START, ())


def test_a_piece_carried_elsewhere_while_setting_up_is_no_move():
    (game,) = decode(steps("+a1 +c1 -c1 +b1 +d4 +h8", gap=1000), board("presence"))
    assert (game.placed, game.position, game.moves) == (START, START, ())


@pytest.mark.parametrize(
    ("sensor", "rows"),
    [
        ("presence", steps("+d4 +c1 +a1 -c1 +b1", at=0) + steps("-a1 +a2")),
        ("presence", steps("+d4 -e1 +b1 +a1", at=0, gap=0) + steps("-a1 +a2", at=100)),
        ("presence", steps("-a1 +a2")),
        ("colour", steps("d4=b b1=w a1=w -a1 a2=w")),
        ("colour", steps("-a1 a2=w")),
        ("piece", steps("d4=p b1=R a1=K -a1 a2=K")),
        ("touch", taps("a1 a2")),
        ("touch", taps("a1 a2", at=3)),
    ],
)
def test_the_game_begins_from_its_start_cells(sensor, rows):
    events, (game,) = follow(rows, with_start(sensor))
    assert (game.placed, game.off, game.asides) == (STANDING, (OGRE,), ())
    assert moves_and_pieces(game) == [("a1a2", KING)]
    assert sum(isinstance(event, Began) for event in events) == 1


def test_no_piece_is_brought_in_before_the_game():
    with pytest.raises(IdentityError, match="has not begun"):
        Decoder(with_start("presence")).bring_back(OGRE)


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_clearing_is_no_play_and_the_next_game_follows(sensor):
    def handle(text, at):
        return (
            steps(text, at, gap=900)
            if sensor == "presence"
            else taps(text.replace("-", "").replace("+", ""), at, gap=700)
        )

    rows = steps("+a1 +b1 +d4 +h8", 0, 0) * (sensor == "presence")
    rows += handle("-a1 +a3", 10_000) + handle("-d4 +e5", 20_000) + handle("-b1 +c2", 30_000)
    rows += handle("-c2 -h8 -a3 -e5 +b1 +a1 +d4 +h8", 60_000) + handle("-h8 +h6", 90_000)
    first, second = decode(rows, with_start(sensor, "a1 b1 d4 h8"))
    assert ([move.move for move in first.moves], first.asides) == (["a1a3", "d4e5", "b1c2"], ())
    assert (moves_and_pieces(second), second.placed) == ([("h8h6", OGRE)], START)


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_clearing_after_new_sets_nothing_up(sensor):
    table = Table(board(sensor))
    for row in set_up(sensor) + (taps("a1 a3") if sensor == "touch" else steps("-a1 +a3")):
        table.feed(*row)
    table.wait(20_000)
    table.new_game()
    for row in taps("a3 h8 b1 d4", 30_000) if sensor == "touch" else steps("-a3 -h8 -b1 -d4", 30_000):
        table.feed(*row)
    table.wait(60_000)
    assert (table.mode, table.game.placed, table.game.moves) == ("set-up", {}, ())


@pytest.mark.slow
def test_chess_is_not_imported():
    code = "import sys, piecetrack.decoder.free_follower; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "chess" not in modules.split()
