"""A game's moves and variations as lines of text, for `run` and `edit` alike."""

from collections.abc import Sequence

from piecetrack.formats.descriptions import describe_continuation, describe_outcome
from piecetrack.games import FREE
from piecetrack.record.game import Move
from piecetrack.record.history import move_number
from piecetrack.record.results import own_sides, player_tag
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.variations import all_moves, shown_cause


def numbered_moves(stored_game: StoredGame, first_ply: int, moves: Sequence[Move]) -> str:
    """Such as `2... Nc6 3. Bb5 a6`. The moves from an illegal one on have no numbers."""
    rules = None if stored_game.setup.game == FREE else stored_game.setup.rules
    words = []
    for ply, move in enumerate(moves, first_ply):
        if not move.legal:
            words.append(describe_continuation(moves[ply - first_ply :]))
            break
        number = move_number(rules, ply)
        words += [move.text] if ply > first_ply and number.endswith("...") else [number, move.text]
    return " ".join(words)


def variation_lines(stored_game: StoredGame) -> list[str]:
    """One line for each variation, with the number by which a person chooses it."""
    return [
        f"Variation {number} ({shown_cause(each)}): "
        + numbered_moves(stored_game, each.ply, each.moves + each.continuation)
        for number, each in enumerate(stored_game.game.variations, 1)
    ]


def describe_dropped(stored_game: StoredGame, dropped: Sequence[Move]) -> str:
    """What a correction would take out of this game's main line."""
    moves = all_moves(stored_game.game)
    if moves[-len(dropped) :] == tuple(dropped):
        texts = numbered_moves(stored_game, len(moves) - len(dropped), dropped)
    else:  # some later moves are kept
        texts = " ".join(move.text for move in dropped)
    return f"The correction drops {texts} from the main line. The old line stays as a variation."


def describe_game(stored_game: StoredGame) -> str:
    """Such as `Game 3: Ana v Ben, 41 plies, Ana wins, 1-0`."""
    game = stored_game.game
    plies = "1 ply" if len(game.moves) == 1 else f"{len(game.moves)} plies"
    if game.continuation:
        plies += f" and {len(game.continuation)} more from an illegal move on"
    title = f"Game {stored_game.number}{' (deleted)' * stored_game.deleted}"
    return f"{title}: {describe_players(stored_game)}, {plies}, {describe_outcome(stored_game)}"


def describe_players(stored_game: StoredGame) -> str:
    sides = own_sides(stored_game.setup) or ("White", "Black")
    return " v ".join(stored_game.tags.get(player_tag(side), side) for side in sides)
