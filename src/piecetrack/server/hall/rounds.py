"""The rounds of a hall: which board sits where, and which of its games belongs to which pairing."""

import re
from typing import Self

from piecetrack.core.errors import CommandError
from piecetrack.formats.pairings import Pairing
from piecetrack.server.hall.hall import Hall, HallBoard, HallListener
from piecetrack.server.hall.rounds_commands import RoundsCommand
from piecetrack.server.hall.rounds_view import RoundGame, RoundsListener
from piecetrack.server.update import Update


class Rounds(HallListener):
    """Use it in an `async with` block inside the hall's. It adds itself to the hall's listeners."""

    def __init__(self, hall: Hall) -> None:
        self._hall = hall
        self._listeners: list[RoundsListener] = []

    async def __aenter__(self) -> Self:
        self._hall.add_listener(self)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listeners.clear()

    @property
    def current(self) -> int | None:
        """The round being played. None until there are pairings."""
        return None

    @property
    def rounds(self) -> list[int]:
        return []

    def add_listener(self, listener: RoundsListener) -> None:
        self._listeners.append(listener)

    def number_of(self, name: str) -> int | None:
        """Where a board sits. None for a spare."""
        return int(match[0]) if (match := re.search(r"\d+$", name)) else None

    def time_control(self, round: int | None = None) -> str:
        """What the arbiter has set for a round, by default the current one."""
        return ""

    def byes(self, round: int | None = None) -> list[Pairing]:
        return []

    def games(self, round: int | None = None) -> list[RoundGame]:
        """A round's games in board order, by default the current one's. With no pairings, each board's."""
        games = filter(None, map(self.game_at, self._hall.boards))
        return sorted(games, key=lambda game: (game.number is None, game.number, game.board))

    def game_at(self, name: str) -> RoundGame | None:
        """The game that a board is playing, has finished or waits for. It may be of an earlier round."""
        update = self._hall.boards[name].session.update
        game = update.last_played
        return RoundGame(None, None, self.number_of(name), None, name, game, game or update.stored_game)

    async def execute(self, command: RoundsCommand) -> None:
        """Returns once its effects are on disk. Raises `PiecetrackError` if it is refused."""
        raise CommandError(f"{command.name} needs pairings")

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        if game := self.game_at(board.name):
            for listener in self._listeners:
                listener.on_round_game(game)
