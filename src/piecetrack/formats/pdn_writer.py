"""Writing a game of draughts as PDN 3.0."""

from collections.abc import Iterator, Mapping

from piecetrack.formats.movetext_writer import format_movetext
from piecetrack.games import rules_for
from piecetrack.games.protocol import Position, legal_actions
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.game import Game

GAME_TYPES = {"draughts": "20,W,10,10,N2,0", "english-draughts": "21,B,8,8,N1,0"}
# PDN gives the score of the side that opens the game first, and in English draughts that is Black.
RESULTS = {
    "draughts": {"1-0": "2-0", "0-1": "0-2", "1/2-1/2": "1-1"},
    "english-draughts": {"1-0": "0-1", "0-1": "1-0", "1/2-1/2": "1/2-1/2"},
}


def game_to_pdn(game: Game, tags: Mapping[str, str], clock: ClockRecord | None = None) -> str:
    rules = rules_for(game.game, game.start)
    header = {"Result": RESULTS[game.game].get(game.result, "*"), "GameType": GAME_TYPES[game.game][:2]}
    if rules.fen:
        header["FEN"] = rules.fen
    # Programs such as pydraughts take 1... for a move by Black, also where Black opens the game, and can't
    # read a number before every reply.
    first = rules.start.ply if rules.sides[rules.start.turn] == "black" else 0
    alternatives = _alternatives(game, rules.start)
    # The standard ends every game with *, since a result such as 1-1 looks like a move.
    return format_movetext(
        game, {**header, **tags}, first, alternatives, "*", clock=clock, number_replies=False
    )


def _alternatives(game: Game, position: Position) -> Iterator[list[str]]:
    for move in game.moves:
        actions = {position.text(action, position): action for action in legal_actions(position)}
        alternatives = []
        for alternative in move.alternatives:
            texts = [
                text for text, each in actions.items() if alternative in (each.name, each.name.split(":")[0])
            ]
            # One that is not legal here, as it follows a different earlier move, is named by its cells.
            alternatives += [text for text in texts or [alternative] if text != move.text]
        yield list(dict.fromkeys(alternatives))
        if move.text in actions:
            position = position.after(actions[move.text])
