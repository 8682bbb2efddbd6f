"""A runner and its journal in this process, and a pair of hands whose time passes at once."""

import threading
import time

import chess
from fake_boards import wait_until

from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.plugins.lichess import Pace
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal

QUICK = Pace(first_retry=0.01, longest_retry=0.05, between_pushes=0.001, catch_up=0.2, replay=0.02)


class LiveTable:
    """`make_face(table)` gives the face under test. `said` is for what it says."""

    def __init__(self, folder, make_face, setup=None, standing=chess.STARTING_FEN):
        self.folder, self.said, self._ms = folder, [], 0
        self.journal = Journal(folder, setup)
        self.session = Session(self.journal)
        self.face = make_face(self)
        self.session.faces += [self.face, lambda update: setattr(self, "update", update)]
        self.session.begin()
        self._thread = threading.Thread(target=self.session.run, daemon=True)
        self._thread.start()
        self.session.deliver([ConnectionStatus(True, "connected")])
        if standing:
            self.scan(standing)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.stop()
        self._thread.join()
        self.face.close()
        self.journal.close()

    @property
    def moves(self):
        return " ".join(move.move for move in self.update.stored_game.game.moves)

    def scan(self, fen):
        cells = {chess.square_name(square): "1" for square in chess.Board(fen).piece_map()}
        self._sense(cells, 500, whole=True)
        self.rest()

    def handle(self, steps):
        """`-e2` lifts from a square, and `+e4` puts down."""
        for step in steps.split():
            self._sense({step[1:]: "01"[step[0] == "+"]}, 400)

    def carry(self, moves):
        """Each piece from square to square, with a rest after each."""
        for move in moves.split():
            self.handle(f"-{move[:2]} +{move[2:]}")
            self.rest()

    def rest(self, ms=4000):
        self._sense({}, ms)
        self.order(lambda table: [])

    def order(self, order):
        self.session.order(order).result()

    def wait_for(self, moves, mode="play"):
        wait_until(
            lambda: (self.moves, self.update.view.mode) == (moves, mode),
            lambda: f"{self.moves!r} in {self.update.view.mode}: {self.update.view.prompt} {self.said}",
        )

    def heard(self, text, times=1):
        wait_until(lambda: sum(text in line for line in self.said) >= times, lambda: f"{text!r}: {self.said}")

    def _sense(self, states, after, whole=False):
        self._ms += after
        self.session.deliver([CellStates(states, time.monotonic(), self._ms, whole)])
