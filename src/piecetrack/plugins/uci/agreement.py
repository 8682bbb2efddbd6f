"""Choosing the next step towards agreement between the record and the program, whose game is the true one.

UCI has no takeback and need not announce a new game, so both are told from how a position differs from the
one before. The board is held to the program's game only from a position until its `bestmove`. In between,
the game may have ended in the program without a word, so the players are left alone.
"""

from dataclasses import dataclass

from piecetrack.games import CHESS
from piecetrack.plugins.uci.program_game import ProgramGame, within
from piecetrack.record.game import Move
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.update import Update
from piecetrack.table.mode import Mode

_MOST_EARLY_PLIES = 2
"""A game that is new to the program may be this far ahead on the board. With more, it is another game."""
_MOST_TAKEN_BACK_TO_START = 4
"""If more plies than this are taken back, and at most one is left, it is a new game."""


@dataclass(frozen=True)
class OpenGame:
    """Keep the game on the table, and begin this one."""

    game: ProgramGame


@dataclass(frozen=True)
class CopyMove:
    """Show the program's move for copying. If a move is recorded at that ply, check it against this."""

    ply: int
    move: str


@dataclass(frozen=True)
class MatchProgram:
    """Replace the record's moves from this ply on, and guide the board to match."""

    ply: int
    moves: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class AskPlayer:
    """The move at this ply can't be sent until a question about it is answered."""

    ply: int


@dataclass(frozen=True)
class OfferMove:
    """The player has made this move, for certain."""

    move: str


@dataclass(frozen=True)
class BoardLeftGame:
    """The board can give no move in the program's game, for this reason."""

    reason: str


TableStep = OpenGame | CopyMove | MatchProgram
UciStep = TableStep | AskPlayer | OfferMove | BoardLeftGame


class Agreement:
    """What the program is known to have, and which game on the table that is."""

    def __init__(self, resumed: StoredGame) -> None:
        self.game = ProgramGame.of(resumed.game)
        """With the move that it was last sent. At first it is the stored game, so no old move is sent."""
        self.number: int | None = resumed.number
        """The game's number on the table. None while it has to be opened."""
        self.is_new_game = True
        """Whether the next position may well be from another game."""
        self.is_due = False
        """Whether the table has yet to be given the latest position."""
        self._taken_back: ProgramGame | None = None
        """The game up to the first move that the program has dropped, while that move is on the record."""

    def take_position(self, position: ProgramGame, table: StoredGame) -> None:
        record = ProgramGame.of(table.game)
        is_known = table.number == self.number and record.starts_like(self.game)
        known = self.game if is_known else record.until(0)
        is_ours = record.game in CHESS and "GameId" not in table.tags
        game = (within(position, known) or within(position, record)) if is_ours else None
        self._taken_back = None
        if game and not game.begins_with(known):
            self._taken_back = known.until(known.shared_plies(game) + 1)
        if game and self._goes_on(game, table, is_known=is_known):
            self.game, self.number = game, table.number
        else:
            self.game, self.number, self._taken_back = position, None, None
        self.is_new_game, self.is_due = False, True

    def _goes_on(self, game: ProgramGame, table: StoredGame, *, is_known: bool) -> bool:
        """Whether the program's game is the one on the table, though they may differ in their last moves."""
        record = ProgramGame.of(table.game)
        shared = record.shared_plies(game)
        beyond, is_over = len(record.moves) - shared, table.game.result != "*"
        is_taken_back = bool(self._taken_back and record.begins_with(self._taken_back))
        if self.is_new_game or not is_known:
            is_last_move_unsent = beyond == 1 and shared == len(game.moves)
            return not is_taken_back and beyond <= _MOST_EARLY_PLIES and (is_last_move_unsent or not is_over)
        return not (is_taken_back and shared <= 1 and (is_over or beyond > _MOST_TAKEN_BACK_TO_START))

    def is_on(self, table: StoredGame) -> bool:
        """The number is not enough: a game with no move yet hands it on to whatever replaces it."""
        return table.number == self.number and ProgramGame.of(table.game).starts_like(self.game)

    def next_step(self, update: Update, *, settled: bool) -> UciStep | None:
        """None if there is nothing to do yet. `settled`: hands are still, and the board fits the record."""
        table, last_played, mode = update.stored_game, update.last_played, update.view.mode
        # Guidance that began before the board's first scan would know none of the pieces.
        is_unread = mode is Mode.WAITING and not update.view.sensed and len(self.game.moves) > 1
        if mode is Mode.REVIEW or is_unread:
            return None
        if self.number is None:
            return OpenGame(self.game)
        record, game = ProgramGame.of(table.game), self.game
        if not self.is_on(table):
            if last_played and self.is_on(last_played) and (last := self._unsent_last_move(last_played)):
                return OfferMove(last)
            if not (record.begins_with(game) or (len(game.moves) == 1 and record == game.until(0))):
                return BoardLeftGame("The board has begun another game. Begin one in the program too")
            self.number = table.number
        ply = record.shared_plies(game)
        missing = game.moves[ply:]
        if self._taken_back and record.begins_with(self._taken_back):
            return MatchProgram(ply, missing, "The program has taken back")
        self._taken_back = None
        if not missing:
            return self._step_after(table, mode, settled=settled)
        if len(missing) == 1 and mode in (Mode.WAITING, Mode.PLAY):
            return CopyMove(ply, missing[0])
        if mode is Mode.SET_UP and len(game.moves) == 1:
            return None
        if not (self.is_due or settled or mode is Mode.MATCHING):  # the hands may yet put it right
            return None
        if not table.is_played:
            return OpenGame(game)
        if ply < len(record.moves):
            return MatchProgram(ply, missing, "The program has another move")
        return MatchProgram(ply, missing, "The program has more moves")

    def _step_after(self, table: StoredGame, mode: Mode, *, settled: bool) -> UciStep | None:
        """The record has all of the program's moves."""
        moves, plies = table.game.moves, len(self.game.moves)
        self.is_due = False
        if mode not in (Mode.PLAY, Mode.OVER):
            return None
        if plies and _is_in_doubt(moves[plies - 1]) and not table.closed:
            return CopyMove(plies - 1, self.game.moves[-1])
        if len(moves) == plies:
            if mode is Mode.OVER and not self.game.board().is_game_over():
                return BoardLeftGame(f"The game on the board has ended {table.game.result}. End it here too")
            return None
        if not settled:  # it may be half of a longer move
            return None
        return AskPlayer(plies) if _is_in_doubt(moves[plies]) else OfferMove(moves[plies].move)

    def _unsent_last_move(self, ended: StoredGame) -> str | None:
        """The move that ended the game, if the pieces were set up again before the hands were ever still."""
        moves = ended.game.moves
        if not moves or _is_in_doubt(moves[-1]):
            return None
        whole = self.game.then(moves[-1].move)
        return (
            moves[-1].move if ProgramGame.of(ended.game) == whole and whole.board().is_game_over() else None
        )


def _is_in_doubt(move: Move) -> bool:
    return not move.sure or move.promotion_assumed
