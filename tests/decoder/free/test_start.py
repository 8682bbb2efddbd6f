"""Games with no rules that have start cells, through the decoder."""

from dataclasses import replace

import pytest
from free_play import IMP, KING, OGRE, ROOK, board, follow, moves_and_pieces, steps, taps

from piecetrack.core.errors import IdentityError
from piecetrack.decoder.decoder import Decoder
from piecetrack.record.events import Began
from piecetrack.record.game import Aside

STANDING = {"a1": KING, "b1": ROOK, "d4": IMP}


def with_start(sensor, storage="none"):
    return replace(board(sensor, storage, size=(5, 6)), start="a1 b1 d4 -")


@pytest.mark.parametrize(
    ("sensor", "rows"),
    [
        ("presence", steps("+d4 +c1 +a1 -c1 +b1", at=0) + steps("-a1 +a2")),
        ("presence", steps("+d4 -e1 +b1 +a1", at=0, gap=0) + steps("-a1 +a2", at=100)),
        ("presence", steps("+d4 +a1", at=0) + taps("b1", at=2000) + steps("+b1 -a1 +a2")),
        ("presence", steps("-a1 +a2")),
        ("colour", steps("d4=b b1=w a1=w -a1 a2=w")),
        ("colour", steps("-a1 a2=w")),
        ("piece", steps("d4=p b1=R a1=K -a1 a2=K")),
        ("touch", taps("a1 a2")),
    ],
)
def test_the_game_begins_from_its_start_cells(sensor, rows):
    events, (game,) = follow(rows, with_start(sensor))
    assert (game.placed, game.off, game.asides, game.sure) == (STANDING, (OGRE,), (), True)
    assert (moves_and_pieces(game), game.start, game.size) == ([("a1a2", KING)], "a1 b1 d4 -", (5, 6))
    assert sum(isinstance(event, Began) for event in events) == 1


@pytest.mark.parametrize("rows", [steps("+a1 +b1 -a1 +a2 +d4"), steps("-a1 -b1 -c1", gap=0)])
def test_no_game_while_a_start_cell_is_empty(rows):
    assert follow(rows, with_start("presence")) == ([], [])


def test_no_piece_is_brought_in_before_the_game():
    with pytest.raises(IdentityError, match="has not begun"):
        Decoder(with_start("presence")).bring_back(OGRE)


def test_a_piece_that_begins_off_comes_in_by_name_and_a_victim_is_no_aside():
    decoder = Decoder(with_start("touch", "offboard"))
    decoder.bring_back(OGRE)
    for row in taps("e6 d4 off a1 d4 b1 off"):
        decoder.feed(*row)
    decoder.finish()
    (game,) = decoder.games()
    assert (moves_and_pieces(game), game.placed) == ([("a1d4", KING, IMP)], STANDING)
    assert game.asides == (Aside(0, OGRE, "e6"), Aside(1, ROOK, None))
