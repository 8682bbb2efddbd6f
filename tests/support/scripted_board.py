"""Handling scripted step by step: what each kind of sensor reads as pieces are lifted and put down.

The board knows no rules and shares nothing with the simulator. Squares are given in the game's own
orientation, pieces as FEN letters, and moves as UCI.
"""

from contextlib import contextmanager
from random import Random

import chess
import pytest

from piecetrack.core.readings import Reading
from piecetrack.decoder.decoder import Decoder
from piecetrack.record.events import Began, FalseStart, Moved, Withdrawn
from piecetrack.record.setup import Setup

SENSORS = ("presence", "colour", "piece", "touch")

every_sensor = pytest.mark.parametrize("sensor", SENSORS)
# Touch pads say nothing of a piece that is left alone, so they have no scan of the position.
scanning_sensors = pytest.mark.parametrize("sensor", SENSORS[:3])

THINK_MS = 4000
REACH_MS = 200
HOLD_MS = 200
CARRY_MS = 500

OPEN_GAME = "e2e4 e7e5 g1f3 b8c6"
PROMOTING = "8/P6k/8/8/8/8/8/K7 w - - 0 1"
TWO_VICTIMS = "e2e4 d7d5 a2a3 f7f5"
"""White's e-pawn can take on d5 or on f5."""


class ScriptedBoard:
    """A board that a test handles. Each method advances `now`, and a whole move begins with a pause."""

    def __init__(self, sensor, *, storage="none", game="chess", start=None, rotation=0, empty=False):
        self.setup = Setup(sensor=sensor, storage=storage, game=game, start=start)
        self.rotation = rotation
        self.now = 0
        self.landed = 0
        """When the last piece was put down."""
        self._sensor = sensor
        self._start = {
            chess.square_name(square): piece.symbol()
            for square, piece in chess.Board(start or chess.STARTING_FEN).piece_map().items()
        }
        self._standing = {}
        self._in_hand = []
        self._played = []
        self._rows = []
        self._states = {}
        self._frozen = set()
        self._to_lose = set()
        for cell, piece in ({} if empty else self._start).items():
            self._set(cell, piece)

    def wait(self, ms=THINK_MS):
        self.now += ms

    def lift(self, cell):
        piece = self._standing[cell]
        self.wait(REACH_MS)
        self._set(cell, piece, held=True)
        self.wait(HOLD_MS)
        self._set(cell, None)
        self._in_hand.append(piece)
        return piece

    def place(self, cell, piece=None, after=CARRY_MS):
        """Put down this piece, or else the one lifted last."""
        assert cell not in self._standing, f"{cell} is occupied"
        self.wait(after)
        self._land(cell, piece or self._in_hand[-1])

    def rest_on(self, cell, ms, after=CARRY_MS):
        """Bring the piece in hand to a cell and take it away again, never letting go."""
        assert cell not in self._standing, f"{cell} is occupied"
        self.wait(after)
        self._set(cell, self._in_hand[-1], held=True)
        self.wait(ms)
        self._set(cell, None)

    def store(self, cell=None):
        """Put the piece in hand in a slot, on the table by way of the pad `off`, or just on the table."""
        if cell not in (None, "off"):
            self.place(cell)
            return
        if cell:
            self.rest_on(cell, 300)
        self._in_hand.pop()
        self.wait(CARRY_MS)

    def carry(self, *moves):
        """Lift and place with no thought between, as in castling or tidying up."""
        for move in moves:
            self.lift(move[:2])
            self.place(move[2:4])

    def move(self, move):
        self.wait()
        self.carry(move)

    def capture(self, move, first="victim", to=None):
        """`to` is where the victim is stored."""
        origin, target = move[:2], move[2:4]
        self.wait()
        if first == "victim":
            self.lift(target)
            self.store(to)
            self.carry(move)
        else:
            capturer = self.lift(origin)
            self.lift(target)
            self.place(target, capturer)
            self.store(to)

    def push_off(self, move, to=None):
        """Capture so that the victim's square is never bare."""
        self.wait()
        capturer = self.lift(move[:2])
        self.wait(CARRY_MS)
        self._in_hand.append(self._standing[move[2:4]])
        self._land(move[2:4], capturer)
        self.store(to)

    def slide(self, squares, rest_ms=150):
        origin, *crossed, target = squares.split()
        self.wait()
        self.lift(origin)
        for cell in crossed:
            self.rest_on(cell, rest_ms, after=50)
        self.place(target, after=50)

    def adjust(self, cell, ms=200):
        """Take a piece off its square for a time, and put it back."""
        self.lift(cell)
        self.place(cell, after=ms)

    def play(self, moves):
        """Quiet moves and ordinary captures, made tidily."""
        for move in moves.split():
            victim = self._standing.get(move[2:4])
            self._played.append((move, victim))
            if victim:
                self.capture(move)
            else:
                self.move(move)

    def take_back(self, plies=1):
        """Undo what `play` did, last move first."""
        self.wait()
        for _ in range(plies):
            move, victim = self._played.pop()
            self.carry(move[2:4] + move[:2])
            if victim:
                self.place(move[2:4], victim)
            self.wait(600)

    def clear(self):
        self.wait()
        for cell in _shuffled(self._standing):
            self.lift(cell)
        self._in_hand.clear()

    def sweep(self):
        """Every piece leaves the board in one scan."""
        for cell in self.cells_in_use:
            self._set(cell, None)

    @property
    def cells_in_use(self):
        return list(self._standing)

    def set_up(self):
        """Fill an empty board."""
        self.wait()
        for cell in _shuffled(self._start):
            self.place(cell, self._start[cell])

    def stick(self, cell):
        """The sensor under a piece is on from now on."""
        self._read(cell, self._state(cell, self._standing[cell], held=True))
        self._frozen.add(cell)

    def kill(self, cell):
        """This sensor is off from now on."""
        self._rows = [row for row in self._rows if row[:2] != (self.now, self.sensor_under(cell))]
        if self.now:
            self._read(cell, "0")
        self._frozen.add(cell)

    def mend(self, cell):
        """This sensor works again, from its next change on."""
        self._frozen.remove(cell)

    def lose_next_reading(self, cell):
        self._to_lose.add(cell)

    def blink(self, cell, at, ms):
        """A false pulse at any time, on a square that hands leave alone. Time does not move on."""
        name = self.sensor_under(cell)
        usual = self._states.get(name, "0")
        false = self._state(cell, "P", held=True) if usual == "0" else "0"
        self._rows += [Reading(at, name, false), Reading(at + ms, name, usual)]

    @contextmanager
    def unseen(self):
        """Nothing arrives, and then one scan brings the differences."""
        count, before = len(self._rows), dict(self._states)
        yield
        del self._rows[count:]
        self.wait(1000)
        changed = [name for name, state in self._states.items() if state != before.get(name, "0")]
        self._rows += [Reading(self.now, name, self._states[name]) for name in _shuffled(changed)]

    def sensor_under(self, cell):
        if cell not in chess.SQUARE_NAMES:
            return cell
        row, column = divmod(chess.SQUARE_NAMES.index(cell), 8)
        for _ in range(self.rotation // 90):
            column, row = row, 7 - column
        return chess.SQUARE_NAMES[8 * row + column]

    @property
    def readings(self):
        return sorted(self._rows, key=lambda row: row.ms)

    def games(self):
        return follow(self.setup, self.readings)[1]

    def game(self):
        games = self.games()
        assert len(games) == 1, f"expected one game, found {[moves_of(game) for game in games]}"
        return games[0]

    def events(self, kind):
        return [event for event in follow(self.setup, self.readings)[0] if isinstance(event, kind)]

    def events_until(self, ms):
        """The events that a live table has had by this time, with no end of the trace to help."""
        decoder = Decoder(self.setup)
        return [event for row in self.readings for event in decoder.feed(*row)] + decoder.wait(ms)

    def _land(self, cell, piece):
        if piece in self._in_hand:
            self._in_hand.remove(piece)
        self.landed = self.now
        self._set(cell, piece, held=True)
        self.wait(HOLD_MS)
        self._set(cell, piece)

    def _set(self, cell, piece, held=False):
        if piece:
            self._standing[cell] = piece
        else:
            del self._standing[cell]
        self._read(cell, self._state(cell, piece, held))

    def _state(self, cell, piece, held):
        if not piece or (self._sensor == "touch" and not held):
            return "0"
        if self._sensor in ("presence", "touch") or cell == "off":
            return "1"
        if self._sensor == "colour":
            return "w" if piece.isupper() else "b"
        return piece

    def _read(self, cell, state):
        name = self.sensor_under(cell)
        if cell in self._frozen or state == self._states.get(name, "0"):
            return
        self._states[name] = state
        if cell in self._to_lose:
            self._to_lose.remove(cell)
        else:
            self._rows.append(Reading(self.now, name, state))


def follow(setup, readings):
    """All the events, and the games."""
    decoder = Decoder(setup)
    events = [event for reading in readings for event in decoder.feed(*reading)]
    return events + decoder.finish(), decoder.games()


def replay(events):
    """The moves of each game, as a listener who has only the events would write them down."""
    games = []
    for event in events:
        if isinstance(event, Began):
            games.append([])
        elif isinstance(event, FalseStart):
            assert games.pop() == []
        elif isinstance(event, Moved):
            assert games and event.ply == len(games[-1]), f"{event} does not follow {games}"
            games[-1].append(event.move.move)
        elif isinstance(event, Withdrawn):
            assert games and games[-1][event.ply :] == [event.move.move], f"{event} does not end {games}"
            games[-1].pop()
    return [" ".join(moves) for moves in games if moves]


def moves_of(game):
    return " ".join(move.move for move in game.moves)


def assert_sure(game, moves):
    """The game is exactly these moves, and nothing casts doubt on it."""
    assert moves_of(game) == moves, f"decoded {moves_of(game)!r}, played {moves!r}"
    doubts = [(move.move, move.alternatives) for move in game.moves if not move.sure]
    assert game.sure, f"doubts {doubts}, unexplained {game.unexplained}"


def _shuffled(cells):
    return Random(0).sample(sorted(cells), len(cells))


def random_game(seed, plies):
    rng, board = Random(seed), chess.Board()
    while len(board.move_stack) < plies and not board.is_game_over():
        moves = list(board.legal_moves)
        board.push(rng.choice([move for move in moves if board.is_capture(move)] * 3 + moves))
    return [move.uci() for move in board.move_stack]


def variations_of(game):
    return [(each.ply, each.cause, " ".join(move.move for move in each.moves)) for each in game.variations]
