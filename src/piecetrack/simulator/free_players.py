"""Players of a game with no rules. They know which ways of capturing their board can follow."""

import re
from dataclasses import replace

from piecetrack.core.errors import SetupError
from piecetrack.core.readings import Sensor, Storage
from piecetrack.games import FREE
from piecetrack.games.protocol import Action
from piecetrack.record.game import Game, Move
from piecetrack.record.setup import Setup
from piecetrack.simulator.between_moves import adjust_or_lift
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece
from piecetrack.simulator.moves import make_move
from piecetrack.simulator.players import PlyTiming, Script

_STEP = re.compile(r"([a-z]\d+)([a-z]\d+)?")


def side_of(piece: str) -> str:
    return piece.partition(":")[0].casefold()


class FreePieceSet:
    """The pieces of a game with no rules, as sensors see them.

    The sides are light and dark alternately, and each name of a piece gets the next FEN letter.
    """

    def __init__(self, setup: Setup) -> None:
        sides = sorted(dict.fromkeys(map(side_of, setup.pieces)), key=lambda s: (s != "white", s == "black"))
        names = {piece: piece.partition(":")[2].rstrip("0123456789") for piece in setup.pieces}
        kinds = list(dict.fromkeys(names.values()))
        self.pieces: dict[str, SimulatedPiece] = {}
        for piece, name in names.items():
            letters = b"pnbrqk" if sides.index(side_of(piece)) % 2 else b"PNBRQK"
            self.pieces[piece] = SimulatedPiece(letters[kinds.index(name) % len(letters)], piece)
        self.colours = {kind: "w" if chr(kind).isupper() else "b" for kind, _ in self.pieces.values()}
        self.start = {setup.layout.numbers[at]: self.pieces[name] for name, at in setup.start_cells.items()}


class FreePlayers:
    """The players of a game with no rules. `plies` gathers the timing of every move that they make."""

    def __init__(self, setup: Setup, piece_set: FreePieceSet, hands: SimulatedHands) -> None:
        self.plies: list[PlyTiming] = []
        self._setup = setup
        self._piece_set = piece_set
        self._hands = hands
        # With no rules, some captures show only in storage, so these players always use it properly.
        hands.habits = self._habits = replace(hands.habits, skip_storage=0, wrong_slot=0)

    def play(self, script: Script) -> Game:
        """Play the game, and return its true record.

        A lone cell in the script sets up the next piece, unless the pieces have start cells.
        """
        hands, setup = self._hands, self._setup
        for cell, piece in self._piece_set.start.items():
            if cell not in hands.standing:
                self._place(piece, cell)
        waiting = [] if setup.start_cells else list(setup.pieces)
        placed, began_ms = self._position(), hands.now
        moves: list[Move] = []
        for number, name in enumerate(script.moves, 1):
            cells = self._cells(name)
            if cause := self._why_impossible(cells, waiting):
                raise SetupError("moves", f"move {name!r}, number {number} of the game, {cause}")
            if len(cells) == 1:
                self._place(self._piece_set.pieces[waiting.pop(0)], cells[0])
                placed, began_ms = self._position(), hands.now
            else:
                moves.append(self._move(*cells))
        position = self._position()
        captured = [piece for move in moves for piece in move.captured]
        return Game(
            game=FREE,
            moves=tuple(moves),
            position=position,
            off=(*captured, *(piece for piece in setup.pieces if piece not in placed.values())),
            began_ms=began_ms,
            placed=placed,
            size=(hands.layout.columns, hands.layout.rows),
        )

    def _cells(self, name: str) -> list[int]:
        """The one or two cells of the grid that a move names, or none if it is malformed."""
        found, numbers = _STEP.fullmatch(name), self._hands.layout.numbers
        names = [cell for cell in found.groups() if cell] if found else []
        return [numbers[cell] for cell in names] if all(cell in numbers for cell in names) else []

    def _why_impossible(self, cells: list[int], waiting: list[str]) -> str | None:
        standing = self._hands.standing
        if not cells:
            return "is not one or two cells of this board, such as a1 or a1b2"
        if len(cells) == 1:
            if not waiting:
                return "sets up a piece, but none is waiting"
            return "sets up a piece on another" if cells[0] in standing else None
        if waiting:
            return f"comes before {waiting[0]} is set up: give a cell for each piece first"
        if cells[0] not in standing:
            return "starts on an empty cell"
        if cells[1] in standing and side_of(self._name(cells[0])) == side_of(self._name(cells[1])):
            return "ends on a piece of its own side"
        return None

    def _name(self, cell: int) -> str:
        return self._hands.standing[cell].slot or ""

    def _position(self) -> dict[str, str]:
        return {self._hands.layout.names[cell]: self._name(cell) for cell in self._hands.on_board()}

    def _place(self, piece: SimulatedPiece, cell: int) -> None:
        self._hands.pause(1200, 4000)
        self._hands.put_down(piece, cell)

    def _move(self, origin: int, target: int) -> Move:
        hands = self._hands
        ends = hands.layout.names[origin], hands.layout.names[target]
        piece, taken = self._name(origin), (target,) if target in hands.standing else ()
        captured = tuple(map(self._name, taken))
        if taken:
            self._choose_how_to_capture(origin, target)
        adjust_or_lift(hands)
        hands.think()
        began_ms = hands.now
        done_ms = make_move(hands, Action("", ((origin, target, hands.standing[origin].kind),), taken))
        self.plies.append(PlyTiming(began_ms, done_ms, hands.now, target))
        return Move("".join(ends), ("x" if taken else "-").join(ends), piece, captured, done_ms, done_ms)

    def _choose_how_to_capture(self, origin: int, target: int) -> None:
        """Limit the habits to the ways of capturing that this board can follow: see docs/free-games.md."""
        hands, habits, sensor, storage = self._hands, self._habits, self._setup.sensor, self._setup.storage
        one, other = (self._piece_set.colours[hands.standing[cell].kind] for cell in (origin, target))
        told_apart = sensor in (Sensor.COLOUR, Sensor.PIECE) and one != other
        if sensor == Sensor.TOUCH or not (told_apart or storage == Storage.SLOTS):
            habits = replace(habits, push_off=0)
        if storage == Storage.NONE and not told_apart:
            habits = replace(habits, victim_first=0 if sensor == Sensor.TOUCH else 1)
        hands.habits = habits
