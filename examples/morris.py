"""The rules of Nine Men's Morris.

To play it, run this in the folder that holds this file: piecetrack run --port virtual --game morris:Morris
"""

from piecetrack import Play, Rulebook

MILLS = [
    mill.split()
    for mill in (
        *("a1 d1 g1", "b2 d2 f2", "c3 d3 e3", "a4 b4 c4", "e4 f4 g4", "c5 d5 e5", "b6 d6 f6", "a7 d7 g7"),
        *("a1 a4 a7", "b2 b4 b6", "c3 c4 c5", "d1 d2 d3", "d5 d6 d7", "e3 e4 e5", "f2 f4 f6", "g1 g4 g7"),
    )
]
POINTS = sorted({point for mill in MILLS for point in mill})
STEPS = {step for a, b, c in MILLS for step in ((a, b), (b, a), (b, c), (c, b))}
PLACING_PLIES = 18


def in_mill(point, men):
    return any(point in mill and men.issuperset(mill) for mill in MILLS)


class Morris(Rulebook):
    size = (7, 7)
    sides = ("white", "black")
    kinds = ("white man", "black man")
    lines = tuple((first, last) for first, _, last in MILLS)

    def plays(self, turn):
        man = f"{turn.side} man"
        own = {point for point, kind in turn.board.items() if kind == man}
        theirs = turn.board.keys() - own
        # A man in a mill can't be taken, unless all of that side's men are in mills.
        victims = sorted(point for point in theirs if not in_mill(point, theirs)) or sorted(theirs)
        placing = len(turn.history) < PLACING_PLIES
        for target in (point for point in POINTS if point not in turn.board):
            near = [origin for origin in sorted(own) if (origin, target) in STEPS or len(own) == 3]
            for origin in [None] if placing else near:
                if in_mill(target, own - {origin} | {target}):
                    yield from (Play(target, origin, man, takes=[victim]) for victim in victims)
                else:
                    yield Play(target, origin, man)

    def result(self, turn):
        men = sum(kind.startswith(turn.side) for kind in turn.board.values())
        if len(turn.history) >= PLACING_PLIES and (men < 3 or not any(self.plays(turn))):
            return "0-1" if turn.side == "white" else "1-0"
        return "*"
