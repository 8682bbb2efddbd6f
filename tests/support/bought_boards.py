"""An untidy game, sent as one make's bytes, with a disconnection in it. No test waits for its time.

played = play_untidy_game(tmp_path, MyBoard())
assert played.recorded == played.moves
"""

import asyncio
import math
from itertools import groupby
from random import Random
from typing import NamedTuple

import chess

from piecetrack import Journal, Setup
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.server.session import Session
from piecetrack.simulator.players import Script
from piecetrack.simulator.simulation import simulate
from piecetrack.storage.game_store import GameStore

SQUARES = reading_order((8, 8))
# It has en passant, a promotion with a capture, and castling on both sides.
GAME = (
    "e2e4 g8f6 e4e5 d7d5 e5d6 d8d6 g1f3 b8c6 f1e2 c8e6 e1g1 e8c8 d2d4 h7h5 c2c4 h5h4 "
    "d4d5 h4h3 d5c6 h3g2 c6b7 c8b7 b1c3 g2f1q d1f1 e6c4 e2c4 d6c5"
)


def states_of(fen=chess.STARTING_FEN):
    """The FEN letter or `0` of each square, from a8 to h1."""
    return "".join(str(chess.BaseBoard(fen.split()[0])).split()).replace(".", "0")


def presence(states):
    return "".join("0" if state == "0" else "1" for state in states)


def splits(data):
    """The bytes in two parts at every place, and then one at a time."""
    yield from ([data[:at], data[at:]] for at in range(1, len(data)))
    yield [data[at : at + 1] for at in range(len(data))]


class SimulatedMake:
    """The board's side of a protocol. Each method returns the packets that the board sends."""

    wire: str
    repeat_seconds = math.inf
    """How often it sends `report` although nothing has changed."""

    def __init__(self):
        self.states = states_of()
        """What its sensors read, from a8 to h1."""
        self.received = []
        """Every write of the host."""

    def connect(self):
        return []

    def report(self):
        return []

    def change(self, before):
        """`states` has just changed."""
        return self.report()

    def move(self, move):
        """The players have completed a move, given in UCI."""
        return []

    def answer(self, command):
        return []


class PlayedGame(NamedTuple):
    moves: str
    recorded: str
    doubted: list[str]
    """The moves that are not sure."""
    said: list[str]
    skipped: int


def play_untidy_game(folder, make, *, moves=GAME, seed=1, lost_plies=(8,), has_packets=False, style="club"):
    """The link is down while `lost_plies`, counted from 0, are played. A stream is split at random."""
    setup = Setup(sensor=PROTOCOLS[make.wire].sensor)
    simulation = simulate([Script(moves.split())], setup, seed=seed, style=style)
    link = _Link(make, has_packets, seed)
    with Journal(folder, setup) as journal:
        asyncio.run(link.play(journal, simulation, lost_plies))
    stored = GameStore(folder).game(1).game.moves
    doubted = [move.move for move in stored if not move.sure]
    recorded = " ".join(move.move for move in stored)
    return PlayedGame(moves, recorded, doubted, link.said, link.skipped)


class _Link:
    """Does the work of a `Connection`, on a clock of its own."""

    def __init__(self, make, has_packets, seed):
        self.make, self.has_packets, self.rng = make, has_packets, Random(seed)
        self.now = self.repeat_at = self.skipped = 0
        self.memory, self.driver, self.said = BoardMemory(), None, []

    async def play(self, journal, simulation, lost_plies):
        moves = simulation.games[0].moves
        ends = [move.done_ms for move in moves]
        steps = [(ms, 0, list(rows)) for ms, rows in groupby(simulation.readings, lambda row: row.ms)]
        steps += [(ms + 100, 1, move.move) for ms, move in zip(ends, moves, strict=True)]
        if lost_plies:
            steps += [(ends[lost_plies[0] - 1] + 300, 2, None), (ends[lost_plies[-1]] + 300, 3, None)]
        self.board = Board(PROTOCOLS[self.make.wire].sensor, wire=self.make.wire)
        async with Session(journal, lambda: self.now) as self.session:
            for ms, kind, step in sorted(steps, key=lambda step: step[:2]):
                self.wait_until(ms / 1000 + 5 * bool(ms))  # the players leave it time to start
                if kind == 0:
                    self.sense(step)
                elif kind == 1:
                    self.send(self.make.move(step))
                elif kind == 2:
                    self.disconnect()
                if kind == 3 or not ms:
                    self.connect()
            self.wait_until(self.now + 20)
            await self.session.current_view()
        self.skipped += self.driver.skipped

    def sense(self, readings):
        before, changed = self.make.states, {reading.cell: reading.state for reading in readings}
        self.make.states = "".join(changed.get(*pair) for pair in zip(SQUARES, before, strict=True))
        self.send(self.make.change(before))

    def connect(self):
        self.driver = BoardDriver(
            "PORT", self.board, SQUARES, self.now, memory=self.memory, has_packets=self.has_packets
        )
        self.session.receive([ConnectionStatus(True, "connected")])
        self.repeat_at = self.now + self.make.repeat_seconds
        self.send(self.make.connect())
        self.feed(b"")

    def disconnect(self):
        self.session.receive([*self.driver.end(), ConnectionStatus(False, "lost")])
        self.skipped += self.driver.skipped
        self.driver, self.memory.is_reconnecting = None, True

    def wait_until(self, seconds):
        while self.driver and (due := min(self.driver.due, self.repeat_at)) <= seconds:
            self.now = max(self.now, due)
            if due == self.repeat_at:
                self.repeat_at += self.make.repeat_seconds
                self.send(self.make.report())
            else:
                self.feed(b"")
        self.now = seconds

    def send(self, packets):
        if self.driver:
            for packet in packets:
                at = 0 if self.has_packets else self.rng.randrange(len(packet))
                for part in filter(None, (packet[:at], packet[at:])):
                    self.take(part)
            self.flush()

    def feed(self, data):
        self.take(data)
        self.flush()

    def take(self, data):
        updates = self.driver.feed(data, self.now)
        self.said += [each.message for each in updates if isinstance(each, ConnectionStatus)]
        if updates:
            self.session.receive(updates)

    def flush(self):
        written = []
        self.driver.outbox.flush(lambda data: written.append(data) or len(data), self.now)
        for command in written:
            self.make.received.append(command)
            self.send(self.make.answer(command))
