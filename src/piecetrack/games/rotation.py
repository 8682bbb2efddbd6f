"""A game that is rotated on the sensors, as when White sits at the board's far side."""

from collections.abc import Sequence

from piecetrack.core.layout import OFF, cells_in
from piecetrack.games.protocol import Action, Position


class Rotation:
    """Converts between the game's squares and the cells of the sensors under them."""

    def __init__(self, quarters: int, cells: Sequence[int]) -> None:
        self.degrees = 90 * quarters
        self.onto_board = {OFF: OFF} | dict(enumerate(cells))
        self.into_game = {cell: square for square, cell in self.onto_board.items()}

    def mask(self, squares: int) -> int:
        """From a mask of the game's squares to one of the board's cells."""
        return sum(1 << self.onto_board[square] for square in cells_in(squares))

    def unmask(self, cells: int) -> int:
        """From a mask of the board's cells to one of the game's squares."""
        return sum(
            1 << square for square in range(len(self.onto_board) - 1) if cells >> self.onto_board[square] & 1
        )

    def turn(self, action: Action) -> "TurnedAction":
        """The same action, in the board's cells."""
        onto = self.onto_board
        turned = TurnedAction(
            action.name,
            tuple((onto[origin], onto[target], kind) for origin, target, kind in action.carries),
            tuple(onto[square] for square in action.taken),
            path=self.mask(action.path),
            stops=self.mask(action.stops),
            turned=tuple((onto[square], kind) for square, kind in action.turned),
            choice=action.choice,
            result=action.result,
            legal=action.legal,
            oversight=action.oversight,
        )
        turned.upright = action
        return turned


class TurnedAction(Action):
    """An action in the board's cells. `upright` is the same action in the game's squares."""

    __slots__ = ("upright",)
    upright: Action

    @property
    def why_illegal(self) -> str:
        return self.upright.why_illegal


def _upright(action: Action) -> Action:
    return action.upright if isinstance(action, TurnedAction) else action


class TurnedPosition:
    """A `Position` in the board's cells, so that the search never has to rotate a reading."""

    def __init__(self, upright: Position, rotation: Rotation) -> None:
        self._upright = upright
        self._rotation = rotation
        self.movers = rotation.mask(upright.movers)
        self.turn = upright.turn

    def actions_from(self, origin: int) -> Sequence[Action]:
        return list(map(self._rotation.turn, self._upright.actions_from(self._rotation.into_game[origin])))

    def entries(self, targets: int) -> Sequence[Action]:
        return (
            list(map(self._rotation.turn, self._upright.entries(self._rotation.unmask(targets))))
            if targets
            else ()
        )

    @property
    def passing(self) -> Action | None:
        return self._upright.passing

    @property
    def takeable(self) -> int:
        return self._rotation.mask(self._upright.takeable)

    def sources(self, target: int) -> int:
        return self._rotation.mask(self._upright.sources(self._rotation.into_game[target]))

    def result_gestures(self, handled: int, target: int) -> Sequence[Action]:
        into = self._rotation.into_game
        squares = sum(1 << into[cell] for cell in cells_in(handled))
        return list(map(self._rotation.turn, self._upright.result_gestures(squares, into[target])))

    def illegal_actions(self, origin: int, target: int) -> Sequence[Action]:
        into = self._rotation.into_game
        return list(map(self._rotation.turn, self._upright.illegal_actions(into[origin], into[target])))

    def after(self, action: Action) -> "TurnedPosition":
        return TurnedPosition(self._upright.after(_upright(action)), self._rotation)

    def text(self, action: Action, after: Position) -> str:
        assert isinstance(after, TurnedPosition)
        return self._upright.text(_upright(action), after._upright)

    def surprise(self, action: Action) -> float:
        return self._upright.surprise(_upright(action))

    def result(self) -> str:
        return self._upright.result()

    @property
    def ply(self) -> int:
        return self._upright.ply

    @property
    def threatened(self) -> int:
        return self._rotation.mask(self._upright.threatened)

    def rearranged(self, board: bytes, turn: int) -> str:
        onto = self._rotation.onto_board
        return self._upright.rearranged(bytes(board[onto[square]] for square in range(len(board))), turn)
