"""A session with one plug-in, fed with readings that carry their own time, so that no test waits for it."""

import time

import chess
from fake_boards import wait_until
from session_thread import SessionThread

from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.plugins.lichess.timing import Timing

QUICK = Timing(first_retry=0.01, longest_retry=0.05, push_interval=0.001, grace_period=0.2, event_replay=0.02)


class LiveTable(SessionThread):
    """`make_plugin(session)` gives the plug-in under test. `standing` is the first scan, as a FEN."""

    def __init__(self, folder, make_plugin, setup=None, standing=chess.STARTING_FEN):
        super().__init__(folder, setup)
        self._ms = 0
        try:
            self.call(self.session.add_plugin, self.call(make_plugin, self.session))
        except Exception:
            self.__exit__()
            raise
        self.receive(ConnectionStatus(True, "connected"))
        if standing:
            self.scan(standing)

    @property
    def moves(self):
        return " ".join(move.move for move in self.update.stored_game.game.moves)

    def type(self, line):
        """Execute a command as it is typed at the terminal."""
        self.execute(self.session.commands.parse_line(line, self.view))

    def scan(self, fen):
        cells = {chess.square_name(square): "1" for square in chess.Board(fen).piece_map()}
        self.send_reading(cells, 500, whole=True)
        self.rest()

    def handle(self, steps):
        """`-e2` lifts from a square, and `+e4` puts down."""
        for step in steps.split():
            self.send_reading({step[1:]: "01"[step[0] == "+"]}, 400)

    def carry(self, moves):
        """Each piece from square to square, with a rest after each."""
        for move in moves.split():
            self.handle(f"-{move[:2]} +{move[2:]}")
            self.rest()

    def rest(self, ms=4000):
        self.send_reading({}, ms)
        self.catch_up()

    def wait_for(self, moves, mode="play"):
        wait_until(
            lambda: (self.moves, self.update.view.mode) == (moves, mode),
            lambda: f"{self.moves!r} in {self.update.view.mode}: {self.update.view.prompt} {self.messages}",
        )

    def wait_for_message(self, text, times=1):
        wait_until(
            lambda: sum(text in line for line in self.messages) >= times, lambda: f"{text!r}: {self.messages}"
        )

    def send_reading(self, states, after, whole=False):
        self._ms += after
        self.receive(CellStates(states, time.monotonic(), self._ms, whole))
