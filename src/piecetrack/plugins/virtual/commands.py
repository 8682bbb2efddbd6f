"""The page's commands for the virtual board."""

from piecetrack.table.commands.command import Command


class _VirtualCommand(Command):
    """A command for the virtual board. It is the page's own, and no part of the public API."""

    public = False


class LiftPiece(_VirtualCommand):
    """Pick up a piece, by its place in the list of the virtual board's pieces."""

    name = "virtual_lift"
    number: int


class SlidePiece(_VirtualCommand):
    """Slide the piece in hand across a cell, or with null off the cells."""

    name = "virtual_slide"
    cell: str | None


class DropPiece(_VirtualCommand):
    """Put the piece in hand on a cell, or with null beside the board."""

    name = "virtual_drop"
    cell: str | None


class PlaceSpare(_VirtualCommand):
    """Put down a piece that lies beside the board, such as a stone from the bowl."""

    name = "virtual_bring"
    cell: str
    label: str


class ToggleSensor(_VirtualCommand):
    """Switch a sensor off, or on again."""

    name = "virtual_switch"
    cell: str


class ClearBoard(_VirtualCommand):
    """Take every piece off."""

    name = "virtual_sweep"


class ChangeSensors(_VirtualCommand):
    """Change the sensors or the game, and begin a new game with every piece at the start."""

    name = "virtual_refit"
    sensor: str
    storage: str
    game: str | None = None


class FitMagnet(_VirtualCommand):
    """Fit the virtual gantry, or take it out."""

    name = "virtual_magnet"
    on: bool = True
    speed: float = 1


class PlayDemo(_VirtualCommand):
    """Have simulated hands play a famous game."""

    name = "virtual_play"
    speed: float = 1


class FollowInstructions(_VirtualCommand):
    """Have simulated hands do whatever the table is asking for."""

    name = "virtual_tidy"


class StopHands(_VirtualCommand):
    """Stop the simulated hands."""

    name = "virtual_stop"
