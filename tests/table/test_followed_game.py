"""What a stored game keeps when its follower changes its mind."""

from dataclasses import replace

import pytest

from piecetrack import Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.followed_game import followed


@pytest.mark.parametrize(
    ("ms", "sure", "kept"), [(60_000, True, [["Nf3"]]), (5000, True, []), (60_000, False, [])]
)
def test_a_sure_move_that_has_stood_is_never_dropped_without_trace(ms, sure, kept):
    history = from_moves(Setup(), ["e4", "e5", "Nf3"])
    moves = tuple(replace(move, sure=sure) for move in history.game.moves)
    stored_game = StoredGame(1, history.setup, replace(history.game, moves=moves), begun=True)
    game = followed(stored_game, history.game_until(2), None, ms, begun=True).game
    assert [[move.text for move in each.moves] for each in game.variations] == kept
