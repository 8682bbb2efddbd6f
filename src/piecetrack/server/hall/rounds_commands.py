"""The arbiter's commands about rounds. `Rounds.execute` carries them out."""

from collections.abc import Mapping

from piecetrack.formats.pairings import Forfeit
from piecetrack.table.commands.command import Command


class RoundsCommand(Command):
    """A pairing is named by its `id`, which never changes, so a second tap can't reach another."""


class ImportPairings(RoundsCommand):
    """Take pairings from PGN, TRF or typed lines. `round` is for text that names no round."""

    name = "import_pairings"

    text: str
    round: int | None = None
    start: bool = True
    """Whether the text's current round starts, if it is later than the hall's."""


class StartRound(RoundsCommand):
    """Make this the current round. A board first finishes the game that it has."""

    name = "start_round"

    round: int


class SetTimeControl(RoundsCommand):
    """Give each game of a round, by default the current one, this `TimeControl` tag. Empty: no clock."""

    name = "set_time_control"

    time_control: str
    round: int | None = None


class NumberBoard(RoundsCommand):
    """Seat a board at this number, or with None make it a spare. A board that sat there takes its old one."""

    name = "number_board"

    board: str
    number: int | None


class AddPairing(RoundsCommand):
    """Add a pairing to a round, by default the current one, and by default after its last board."""

    name = "add_pairing"

    white: str
    black: str
    number: int | None = None
    round: int | None = None


class PairingCommand(RoundsCommand):
    """A command about one pairing."""

    pairing: int


class RemovePairing(PairingCommand):
    """Take a pairing out of its round. Its game stays among its board's games."""

    name = "remove_pairing"


class NumberPairing(PairingCommand):
    """Give a pairing this board number. One that had it takes the old one. Games stay at their boards."""

    name = "number_pairing"

    number: int


class SwapColours(PairingCommand):
    """Exchange the players. It is refused unless `seen_white`, if given, still has White."""

    name = "swap_colours"

    seen_white: str | None = None


class EditPairing(PairingCommand):
    """Set tags of a pairing, such as `White` or `BlackElo`. An empty value removes a tag."""

    name = "edit_pairing"

    tags: Mapping[str, str]


class SetForfeit(PairingCommand):
    """Say that a game is not played: `1-0`, `0-1`, or `0-0` if neither came. None takes that back."""

    name = "set_forfeit"

    result: Forfeit | None


class SetUnrecordedResult(PairingCommand):
    """Give the result of a game that was played on none of the hall's boards. `*` takes that back."""

    name = "set_unrecorded_result"

    result: str


class ChooseGame(PairingCommand):
    """Say which of a board's games is the pairing's. With no `game`, it is the next that begins there."""

    name = "choose_game"

    game: int | None
    board: str | None = None
    """By default, the board that has the pairing's game or sits at its number."""


class MoveGame(RoundsCommand):
    """Go on with the game of `board` on the spare board `to`, which takes its number."""

    name = "move_game"

    board: str
    to: str


ROUNDS_COMMANDS: tuple[type[RoundsCommand], ...] = (
    ImportPairings,
    StartRound,
    SetTimeControl,
    NumberBoard,
    AddPairing,
    RemovePairing,
    NumberPairing,
    SwapColours,
    EditPairing,
    SetForfeit,
    SetUnrecordedResult,
    ChooseGame,
    MoveGame,
)
