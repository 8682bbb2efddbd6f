"""What the desk and the spectators are told of a round."""

from collections.abc import Mapping
from dataclasses import dataclass

from piecetrack.formats.pairings import Pairing
from piecetrack.record.stored_game import StoredGame


@dataclass(frozen=True)
class RoundGame:
    """One game of a round, from before its first move."""

    round: int | None
    """None in a hall that has no pairings."""
    id: int | None
    """What commands call its pairing. None in a hall that has no pairings."""
    number: int | None
    """Its place in board order. Only in a hall that has no pairings can it be None."""
    pairing: Pairing | None
    board: str | None
    """The name of the board that has the game, or that is waiting for it."""
    stored_game: StoredGame | None
    """As that board has it, once it has begun."""
    shown: StoredGame
    """What to list or export: the same with all its tags, or else a game with no moves, perhaps forfeited."""

    @property
    def tags(self) -> Mapping[str, str]:
        return self.shown.tags

    @property
    def has_unrecorded_result(self) -> bool:
        """Whether it was played on none of the hall's boards, and the arbiter has given its result."""
        is_played = self.pairing is not None and not self.pairing.forfeit
        return is_played and self.stored_game is None and self.shown.game.result != "*"

    @property
    def key(self) -> str:
        """Tells it from every other game of the hall. It outlasts renumbering and a change of board."""
        return f"board-{self.board}" if self.id is None else f"pairing-{self.id}"


class RoundsListener:
    """Its methods run on the loop, so they must not block."""

    def on_round_game(self, game: RoundGame) -> None:
        """This game has changed, in the current round or an earlier one."""

    def on_rounds_changed(self) -> None:
        """Anything may have changed: the current round, the pairings, or the boards' numbers."""
