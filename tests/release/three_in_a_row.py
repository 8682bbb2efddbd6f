"""A small game with rules of one's own, as a user would write it."""

from piecetrack import Play, Rulebook

CELLS = [column + row for row in "123" for column in "abc"]


class ThreeInARow(Rulebook):
    """The sides put men down in turn. The first to fill a row wins."""

    size = (3, 3)
    sides = ("red", "blue")
    kinds = ("red man", "blue man")
    lines = (("a1", "c1"), ("a2", "c2"), ("a3", "c3"))

    def plays(self, turn):
        number = len(turn.history) + 1
        empty = [cell for cell in CELLS if cell not in turn.board]
        return [Play(cell, kind=f"{turn.side} man", text=f"{number}@{cell}") for cell in empty]

    def result(self, turn):
        for kind, result in zip(self.kinds, ("1-0", "0-1"), strict=True):
            if any(all(turn.board.get(column + row) == kind for column in "abc") for row in "123"):
                return result
        return "*"
