"""A second game by the public protocol, with what Morris lacks: pieces turned over, and forced passes."""

from piecetrack import Play, Rulebook

FILES = "abcdefgh"
WAYS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def flips(board, disc, file, rank):
    for x, y in WAYS:
        line = [f"{FILES[file + n * x]}{rank + n * y}" for n in range(1, 8) if 0 <= file + n * x < 8]
        run = next((n for n, cell in enumerate(line) if board.get(cell, disc) == disc), None)
        if run and line[run] in board:
            yield from line[:run]


class Reversi(Rulebook):
    """Reversi, as an example of a user's own rules."""

    sides = ("black", "white")
    kinds = ("black disc", "white disc")
    start = {"d4": "white disc", "e5": "white disc", "d5": "black disc", "e4": "black disc"}  # noqa: RUF012

    def plays(self, turn):
        disc = f"{turn.side} disc"
        for file, rank in ((file, rank) for file in range(8) for rank in range(1, 9)):
            cell = f"{FILES[file]}{rank}"
            if cell not in turn.board and (turned := list(flips(turn.board, disc, file, rank))):
                yield Play(cell, kind=disc, turns=dict.fromkeys(turned, disc))
