"""An analogue board whose fields a test sets by hand."""

from random import Random

import chess

from piecetrack.hardware.board import Board

CELLS = Board().squares
STRENGTH = 200
SCAN_MS = 40


class LevelBoard:
    """`fields` is in usual pieces, by cell. White's magnets point up, and Black's down unless `one_way`."""

    def __init__(self, fen=chess.STARTING_FEN, *, one_way=False, noise=3, spread=15, seed=0):
        self.rng, self.noise, self.ms = Random(seed), noise, 0
        self.rests = {cell: 2048 + self.rng.gauss(0, spread) for cell in CELLS}
        self._black = 1 if one_way else -1
        self.set_up(fen)

    def set_up(self, fen=chess.STARTING_FEN):
        self.fields = {
            chess.square_name(square): self.rng.uniform(0.85, 1.15) * (1 if piece.color else self._black)
            for square, piece in chess.Board(fen).piece_map().items()
        }

    def scans(self, ms):
        """The time and the levels of each scan, for so long."""
        for _ in range(ms // SCAN_MS):
            self.ms += SCAN_MS
            levels = (self.rests[cell] + STRENGTH * self.fields.get(cell, 0) for cell in CELLS)
            yield self.ms, [round(self.rng.gauss(level, self.noise)) for level in levels]

    def play(self, moves):
        """Scans of moves such as `e2e4`. With `g1f3*0.15`, it lands off centre, with that field."""
        for word in moves.split():
            move, _, share = word.partition("*")
            sign = 1 if self.fields.pop(move[:2]) > 0 else -1
            yield from self.scans(520)
            self.fields[move[2:]] = sign * float(share or 1)
            yield from self.scans(2800)


def as_lines(scans, *, has_clock=True):
    return "".join(",".join(map(str, [ms] * has_clock + levels)) + "\n" for ms, levels in scans)
