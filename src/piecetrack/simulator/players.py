"""Two players at a board: they think, move, show the result, and set the pieces up again."""

from collections.abc import Sequence
from typing import NamedTuple

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap, Shift
from piecetrack.games.protocol import PASS, Action, Position, Rules
from piecetrack.record.game import Game, Move
from piecetrack.simulator.between_moves import handle_between_moves, legal_moves, quiet_targets
from piecetrack.simulator.compound_moves import is_compound
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece
from piecetrack.simulator.moves import make_move


class Script(NamedTuple):
    """A game to play: moves named as in `Action.name`, and the result for the players to show."""

    moves: Sequence[str]
    result: str = "*"


class PlyTiming(NamedTuple):
    """When the hands began a move, completed it on the board and came to rest; and its target cell."""

    began_ms: int
    done_ms: int
    ended_ms: int
    target: int


def starting_pieces(rules: Rules) -> dict[int, SimulatedPiece]:
    """The piece on each cell at the start, each with a slot of its own if the game has slots."""
    pieces: dict[int, SimulatedPiece] = {}
    unclaimed = list(rules.slots)
    for name, cell in rules.pieces.items():
        if cell != OFF:
            slot = next((slot for slot in unclaimed if slot == name or rules.could_be(name, slot)), None)
            if slot is not None:
                unclaimed.remove(slot)
            pieces[cell] = SimulatedPiece(rules.board[cell], slot)
    return pieces


def overlap_reply(hands: SimulatedHands, last: PlyTiming) -> None:
    """Begin the next move while the last is still in the air."""
    hands.start_early(max(last.began_ms + 100, last.done_ms - hands.rng.randint(150, 600)))
    hands.caption("starts the reply before the move has landed")


class Players:
    """The two players of a game with rules. `plies` gathers the timing of every move that they make."""

    def __init__(self, game: str, rules: Rules, hands: SimulatedHands) -> None:
        self.plies: list[PlyTiming] = []
        self._game = game
        self._rules = rules
        self._hands = hands

    def set_up(self) -> None:
        """Put the pieces in their starting places, from wherever they are."""
        hands = self._hands
        hands.pause(2000, 12000)
        hands.caption("sets the pieces up")
        wanted = starting_pieces(self._rules)
        if len(hands.on_board()) > len(wanted) and hands.chance(hands.habits.sweep):
            hands.caption("sweeps the board clear")
            hands.sweep()
        hands.arrange(wanted)
        hands.empty_slots()

    def finish(self) -> None:
        """After the last game, perhaps set the pieces up again."""
        if self._hands.chance(self._hands.habits.set_up_again):
            self.set_up()

    def play(self, script: Script) -> Game:
        """Play a game from the start, and return its true record."""
        hands, position = self._hands, self._rules.start
        pieces = PieceMap(self._rules.pieces)
        began_ms = hands.now
        hands.pause(1500, 6000)
        moves: list[Move] = []
        previous = None
        for name in script.moves:
            action = _action_named(position, name, len(moves) + 1)
            done_ms = self._take_turn(position, action, previous)
            after = position.after(action)
            piece, captured = _apply_move(pieces, action, self._rules.sides[position.turn])
            text = position.text(action, after)
            moves.append(Move(name.partition(":")[0], text, piece, captured, done_ms, done_ms))
            position, previous = after, action

        result = position.result()
        claimed = script.result if result == "*" else result
        if hands.chance(hands.habits.show_result) and self._show_result(position, claimed):
            result = claimed
        return Game(
            game=self._game,
            moves=tuple(moves),
            position={hands.layout.names[c]: piece for piece, c in pieces.cells.items() if c != OFF},
            off=tuple(piece for move in moves for piece in move.captured),
            result=result,
            start=self._rules.fen,
            began_ms=began_ms,
            size=self._rules.size,
        )

    def _take_turn(self, position: Position, action: Action, previous: Action | None) -> int:
        hands, habits = self._hands, self._hands.habits
        origin, target, _ = action.carries[0]
        if action is PASS:
            hands.think()
            return hands.now
        # The last move is still in the other player's hands only if nothing has happened since.
        if handle_between_moves(hands, position) or previous is PASS:
            previous = None
        free_ms = hands.now
        independent = previous is not None and not (previous.cells | previous.path) & action.cells
        if previous and previous.taken and not previous.origins and hands.chance(habits.reply_while_clearing):
            landed = hands.last_used(self.plies[-1].target)
            hands.now = hands.rng.randint(landed, max(landed, self.plies[-1].done_ms))
            hands.caption("replies while the captured pieces are being taken off")
        elif independent and hands.chance(habits.overlap):
            overlap_reply(hands, self.plies[-1])
        else:
            hands.think()

        tried = None
        if not is_compound(action) and hands.chance(habits.try_square / 2):
            others = [cell for cell in quiet_targets(position, origin) if cell != target]
            tried = hands.rng.choice(others) if others else None
        began_ms = hands.now
        done_ms = make_move(hands, action, by_way_of=tried)
        if origin == OFF:
            hands.now = max(hands.now, free_ms)
        self.plies.append(PlyTiming(began_ms, done_ms, hands.now, target))
        return done_ms

    def _show_result(self, position: Position, result: str) -> bool:
        """Show the result with a gesture, if the game has one. Returns whether it does."""
        hands = self._hands
        cells = range(hands.layout.grid_size)
        everything = (1 << len(cells)) - 1
        every_way = [way for cell in cells for way in position.result_gestures(everything, cell)]
        ways = [way for way in every_way if way.result == result]
        if not ways:
            return False
        fewest = min(len(way.taken) for way in ways)
        hands.pause(1500, 10000)
        centre = sorted({cell for way in every_way for cell in way.taken})
        if centre and hands.has_habit(hands.habits.clear_centre):
            cell = hands.rng.choice(centre)
            hands.caption("clears {} before showing the result", cell)
            hands.store(hands.pick_up(cell))
            hands.pause(300, 2500)
        hands.caption(f"shows {result} with the kings")
        make_move(hands, hands.rng.choice([way for way in ways if len(way.taken) == fewest]))
        hands.now += hands.rng.randint(3000, 8000)
        return True


def _action_named(position: Position, name: str, ply: int) -> Action:
    offered = {action.name: action for action in (*legal_moves(position), position.passing) if action}
    if name not in offered:
        alike = [other for other in offered if other.startswith(f"{name}:")]
        cause = f"could be {' or '.join(alike)}" if alike else "is not legal"
        raise SetupError("moves", f"move {name!r}, ply {ply} of the game, {cause}")
    return offered[name]


def _apply_move(pieces: PieceMap, action: Action, side: str) -> tuple[str, tuple[str, ...]]:
    """Apply a move, and return who made it and who was taken."""
    if action is PASS:
        return "", ()
    newcomer = f"{side}:{1 + sum(name.startswith(f'{side}:') for name in pieces.cells)}"
    ways = [*((origin, target) for origin, target, _ in action.carries), *((c, OFF) for c in action.taken)]
    shifts = [Shift(pieces.piece_at(origin) or newcomer, origin, target) for origin, target in ways]
    pieces.apply(shifts)
    return shifts[0].piece, tuple(shift.piece for shift in shifts[len(action.carries) :])
