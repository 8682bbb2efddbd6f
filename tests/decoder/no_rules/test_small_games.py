"""Games with no rules on a short track, handled tidily at a slow pace."""

import pytest
from free_play import moves_and_pieces, steps, taps

from piecetrack import Placed, Setup, Table, decode
from piecetrack.core.layout import Cell

RED, BLUE = CARS = "red:car", "blue:car"
PLAY = "go lane go bend lane hill bend dale"
MOVES = [("go-lane", RED), ("go-bend", BLUE), ("lane-hill", RED), ("bend-dale", BLUE)]


def track(sensor, holds=4, pieces=CARS, **more):
    names = ["go", "lane", "bend", "hill", "dale", "mill", "ford", "end"]
    cells = tuple(Cell(name, x, 0, holds) for x, name in enumerate(names))
    return Setup(game="free", sensor=sensor, cells=cells, pieces=pieces, turns=True, **more)


def carries(words, handle, at):
    """Each two words are a carry of 0.7 s, and 3 s pass before the next."""
    return [
        row
        for index, word in enumerate(words.split())
        for row in handle(word, at + 3700 * (index // 2) + 700 * (index % 2))
    ]


def test_a_second_touch_of_a_shared_pad_sets_the_next_piece_up():
    rows = taps("go go", 3000, gap=2800) + carries(PLAY, taps, 9000)
    (game,) = decode(rows, track("touch"))
    assert (moves_and_pieces(game), game.placed_stacks, game.sure) == (MOVES, {"go": CARS}, True)


def test_two_pieces_are_cleared_away_for_the_next_game():
    rows = [(0, "go", "A+B")]
    rows += carries("go=B lane=A go=0 bend=B lane=0 hill=A bend=0 dale=B", steps, 3000)
    rows += steps("hill=0 dale=0", 30_000, 3000) + steps("go=A go=A+B", 50_000, 3000)
    rows += carries("go=B bend=A", steps, 70_000)
    first, second = decode(rows, track("tag", start="go go", tag_ids=("A", "B")))
    assert (moves_and_pieces(first), first.asides, first.sure) == (MOVES, (), True)
    assert (moves_and_pieces(second), second.sure) == ([("go-bend", RED)], True)


def test_no_piece_joins_a_cell_that_has_emptied():
    rows = [(0, "go", "1"), *carries("+go +lane -go +bend -lane +hill -bend +dale", steps, 3000)]
    (game,) = decode(rows + steps("-hill -dale", 30_000, 3000), track("presence", start="go go"))
    assert moves_and_pieces(game) == MOVES


@pytest.mark.parametrize("gap", [1500, 3000])
def test_clearing_a_small_board_of_pads_after_new_places_nothing(gap):
    table = Table(track("touch", 1, (*CARS, "red:van", "blue:van")))
    for row in taps("go end lane ford", 3000, gap=gap) + carries("go bend end mill", taps, 20_000):
        table.feed(*row)
    table.wait(40_000)
    table.new_game()
    events = [event for row in taps("bend mill lane ford", 41_000, gap=gap) for event in table.feed(*row)]
    assert not [event for event in events + table.wait(80_000) if isinstance(event, Placed)]
