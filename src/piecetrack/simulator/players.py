"""Two players at a board: they think, move, show the result, and set the pieces up again."""

from collections.abc import Sequence
from typing import NamedTuple

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap, Shift
from piecetrack.games.protocol import PASS, Action, Position, Rules
from piecetrack.record.game import Game, Move
from piecetrack.simulator.hands import Hands, Piece
from piecetrack.simulator.long_moves import is_long
from piecetrack.simulator.moves import make_move
from piecetrack.simulator.slips import legal_moves, slip_up, squares_to_try


class Script(NamedTuple):
    """A game to play: moves named as in `Action.name`, and the result for the players to show."""

    moves: Sequence[str]
    result: str = "*"


class Ply(NamedTuple):
    """When the hands were busy with a move, and where its piece landed."""

    began_ms: int
    done_ms: int
    ended_ms: int
    target: int


def starting_pieces(rules: Rules) -> dict[int, Piece]:
    pieces: dict[int, Piece] = {}
    unclaimed = list(rules.slots)
    for name, cell in rules.pieces.items():
        if cell != OFF:
            slot = next((slot for slot in unclaimed if slot == name or rules.could_be(name, slot)), None)
            if slot is not None:
                unclaimed.remove(slot)
            pieces[cell] = Piece(rules.board[cell], slot)
    return pieces


class Players:
    def __init__(self, game: str, rules: Rules, hands: Hands) -> None:
        self.plies: list[Ply] = []
        self._game = game
        self._rules = rules
        self._hands = hands

    def set_up(self) -> None:
        hands = self._hands
        hands.pause(2000, 12000)
        hands.say("sets the pieces up")
        wanted = starting_pieces(self._rules)
        if len(hands.on_board()) > len(wanted) and hands.chance(hands.habits.sweep):
            hands.say("sweeps the board clear")
            hands.sweep()
        hands.arrange(wanted)
        hands.empty_slots()

    def play(self, script: Script) -> Game:
        """Play a game from the start, and return its true record."""
        hands, position = self._hands, self._rules.start
        whereabouts = PieceMap(self._rules.pieces)
        began_ms = hands.now
        hands.pause(1500, 6000)
        moves: list[Move] = []
        previous = None
        for name in script.moves:
            action = _named(position, name, len(moves) + 1)
            done_ms = self._take_turn(position, action, previous)
            after = position.after(action)
            piece, captured = _follow(whereabouts, action, self._rules.sides[position.turn])
            text = position.text(action, after)
            moves.append(Move(name.partition(":")[0], text, piece, captured, done_ms, done_ms))
            position, previous = after, action

        result = position.result()
        claimed = script.result if result == "*" else result
        if hands.chance(hands.habits.show_result) and self._show(position, claimed):
            result = claimed
        return Game(
            game=self._game,
            moves=tuple(moves),
            position={hands.layout.names[c]: piece for piece, c in whereabouts.cells.items() if c != OFF},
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
        if slip_up(hands, position) or previous is PASS:
            previous = None
        free_ms = hands.now
        independent = previous is not None and not (previous.cells | previous.path) & action.cells
        if previous and previous.taken and not previous.origins and hands.chance(habits.reply_while_clearing):
            landed = hands.last_used(self.plies[-1].target)
            hands.now = hands.dice.randint(landed, max(landed, self.plies[-1].done_ms))
            hands.say("replies while the captured pieces are being taken off")
        elif independent and hands.chance(habits.overlap):
            last = self.plies[-1]
            hands.start_early(max(last.began_ms + 100, last.done_ms - hands.dice.randint(150, 600)))
            hands.say("starts the reply before the move has landed")
        else:
            hands.think()

        tried = None
        if not is_long(action) and hands.chance(habits.try_square / 2):
            others = [cell for cell in squares_to_try(position, origin) if cell != target]
            tried = hands.dice.choice(others) if others else None
        began_ms = hands.now
        done_ms = make_move(hands, action, by_way_of=tried)
        if origin == OFF:
            hands.now = max(hands.now, free_ms)
        self.plies.append(Ply(began_ms, done_ms, hands.now, target))
        return done_ms

    def _show(self, position: Position, result: str) -> bool:
        hands = self._hands
        cells = range(hands.layout.grid_size)
        everything = (1 << len(cells)) - 1
        ways = [way for cell in cells for way in position.signals(everything, cell) if way.result == result]
        if not ways:
            return False
        fewest = min(len(way.taken) for way in ways)
        hands.pause(1500, 10000)
        hands.say(f"shows {result} with the kings")
        make_move(hands, hands.dice.choice([way for way in ways if len(way.taken) == fewest]))
        hands.now += hands.dice.randint(3000, 8000)
        return True


def _named(position: Position, name: str, ply: int) -> Action:
    offered = {action.name: action for action in (*legal_moves(position), position.passing) if action}
    if name not in offered:
        alike = [other for other in offered if other.startswith(f"{name}:")]
        cause = f"could be {' or '.join(alike)}" if alike else "is not legal"
        raise SetupError("moves", f"move {name!r}, ply {ply} of the game, {cause}")
    return offered[name]


def _follow(whereabouts: PieceMap, action: Action, side: str) -> tuple[str, tuple[str, ...]]:
    """Apply a move, and return who made it and who was taken."""
    if action is PASS:
        return "", ()
    newcomer = f"{side}:{1 + sum(name.startswith(f'{side}:') for name in whereabouts.cells)}"
    ways = [*((origin, target) for origin, target, _ in action.carries), *((c, OFF) for c in action.taken)]
    shifts = [Shift(whereabouts.piece_at(origin) or newcomer, origin, target) for origin, target in ways]
    whereabouts.apply(shifts)
    return shifts[0].piece, tuple(shift.piece for shift in shifts[len(action.carries) :])
