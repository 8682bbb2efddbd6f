"""Readings for games with no rules, and ways to decode them."""

from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.record.setup import Setup

KING, ROOK, IMP, OGRE = PIECES = ("white:king", "white:rook", "black:imp", "black:ogre")
START = {"a1": KING, "b1": ROOK, "d4": IMP, "h8": OGRE}


def board(sensor="touch", storage="none", pieces=PIECES, size=None):
    return Setup(game="free", sensor=sensor, storage=storage, pieces=pieces, size=size)


def taps(cells, at=10_000, length=200, gap=400):
    rows = []
    for cell in cells.split():
        rows += [(at, cell, "1"), (at + length, cell, "0")]
        at += length + gap
    return rows


def steps(text, at=10_000, gap=500):
    """`-a1` lifts, `+a2` lands, and `a2=w` reads a colour or letter."""
    rows = []
    for index, word in enumerate(text.split()):
        cell, state = word.split("=") if "=" in word else (word[1:], "01"[word[0] == "+"])
        rows.append((at + index * gap, cell, state))
    return rows


def flicker(cell, at, until, on, off, states="10"):
    return [
        row
        for ms in range(at, until, on + off)
        for row in ((ms, cell, states[0]), (ms + on, cell, states[1]))
    ]


def set_up(sensor):
    if sensor == "touch":
        return taps("a1 b1 d4 h8", at=1000)
    states = {"presence": "1111", "colour": "wwbb", "piece": "KRpq"}[sensor]
    return [(1000 + 600 * i, cell, state) for i, (cell, state) in enumerate(zip(START, states, strict=True))]


def in_order(rows):
    return sorted(rows, key=lambda row: row[0])


def follow(rows, setup):
    decoder = Decoder(setup)
    events = [event for row in in_order(rows) for event in decoder.feed(*row)]
    return events + decoder.finish(), decoder.games()


def play(rows, sensor="touch", storage="none"):
    (game,) = decode(in_order(set_up(sensor) + rows), board(sensor, storage))
    return game


def moves_and_pieces(game):
    return [(move.move, move.piece, *move.captured) for move in game.moves]


def started(sensor, storage, rows, until):
    decoder = Decoder(board(sensor, storage))
    for row in set_up(sensor) + rows:
        decoder.feed(*row)
    decoder.wait(until)
    return decoder
