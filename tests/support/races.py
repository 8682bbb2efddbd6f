"""Records of a small race, whose cells are named and hold several cars."""

from piecetrack import Setup
from piecetrack.core.layout import Cell
from piecetrack.formats.descriptions import describe_entry
from piecetrack.record.edits import from_moves, parse_move, with_move
from piecetrack.record.entries import entries
from piecetrack.record.free_edits import extended
from piecetrack.record.game import Aside
from piecetrack.record.stored_game import StoredGame

RED, BLUE, GREEN = "red:car", "blue:car", "green:car"
RACE = Setup(
    game="free",
    sensor="tag",
    cells=(Cell("go", 0, 0, 3), Cell("lane", 1, 0, 2), Cell("pit-1", 1, 1)),
    pieces=(RED, BLUE, GREEN),
    start="go go go",
    turns=True,
)


def played(*steps, setup=RACE):
    """Each step is a typed move, or an aside such as `red:car off` or `red:car lane`."""
    history = from_moves(setup, ())
    for ms, step in enumerate(steps):
        plies, (piece, _, cell) = len(history.game.moves), step.partition(" ")
        if piece in setup.pieces:
            asides = [each for each in history.game.asides if each.plies == plies]
            history = extended(
                history, plies, (), [*asides, Aside(plies, piece, None if cell == "off" else cell)]
            )
        else:
            history = with_move(history, plies, parse_move(history, plies, step, ms, ms))
    return history


def stored(game, setup=RACE, number=1):
    return StoredGame(number, setup, game, begun=True)


def lines_of(game):
    return [*map(describe_entry, entries(game, set_up=False))]
