"""The bytes that a ChessLink, a Sentio and a Certabo send for a position: 64 states, from a8 to h1."""

import random

from bought_boards import SimulatedMake

PIECES = "rnbqkbnr" + "p" * 8 + "0" * 32 + "P" * 8 + "RNBQKBNR"


def with_parity(text):
    return bytes(code | (0 if bin(code).count("1") % 2 else 0x80) for code in text.encode())


def millennium_frame(states):
    text, check = "s" + states.replace("0", "."), 0
    for code in text.encode():
        check ^= code
    return with_parity(f"{text}{check:02X}")


def sentio_frame(states):
    bits = "".join("0" if state == "0" else "1" for state in states)
    return f":{' '.join(str(int(bits[at : at + 8], 2)) for at in range(0, 64, 8))}\r\n".encode()


def tag_frame(tags):
    """Each tag is five numbers, or None."""
    return f":{' '.join(str(number) for tag in tags for number in tag or (0,) * 5)} \r\n".encode()


class TaggedSet:
    """Gives each piece a tag that stays with it. A piece that has not been seen yet gets a new one.

    `noise` is the share of frames in which one square is misread.
    """

    def __init__(self, seed=0, noise=0.0):
        self._rng = random.Random(seed)
        self._noise = noise
        self._states = "0" * 64
        self._tags = [None] * 64
        self._off_board = {}
        self._misread = None

    def tags(self, states):
        changed = [at for at in range(64) if states[at] != self._states[at]]
        for at in changed:
            self._off_board.setdefault(self._states[at], []).append(self._tags[at])
        for at in changed:
            spare = self._off_board.get(states[at])
            self._tags[at] = None if states[at] == "0" else spare.pop() if spare else self._new_tag()
        self._states = states
        return list(self._tags)

    def __call__(self, states):
        tags, rng = self.tags(states), self._rng
        at = rng.randrange(64)
        self._misread = at if rng.random() < self._noise and at != self._misread else None
        if self._misread is not None:
            tags[at] = self._new_tag() if not tags[at] or rng.random() < 0.5 else None
        return tag_frame(tags)

    def _new_tag(self):
        return (48, 0, *self._rng.randbytes(3))


class _RepeatingMake(SimulatedMake):
    """It sends frames at its own pace, and a change does not hurry it. It may lie turned."""

    def __init__(self, *, is_turned=False):
        super().__init__()
        self._step = -1 if is_turned else 1

    def report(self):
        return [self.frame(self.states[:: self._step])]

    def change(self, before):
        return []


class Millennium(_RepeatingMake):
    wire, name, repeat_seconds = "millennium", "MILLENNIUM CHESS", 0.041
    writable = ("49535343-8841-43f4-a8d4-ecbe34729bb3",)
    notifying = ("49535343-1e4d-4bd9-ba61-23c647249616",)
    frame = staticmethod(millennium_frame)

    def source(self, packet):
        return self.notifying[0]

    def answer(self, command):
        replies = {"S": self.report(), "L": [with_parity("l6C")], "X": [with_parity("x78")]}
        return replies.get(chr(command[0] & 0x7F), [])


class Sentio(_RepeatingMake):
    wire, repeat_seconds = "sentio", 0.1
    frame = staticmethod(sentio_frame)


class Certabo(_RepeatingMake):
    wire, repeat_seconds = "certabo", 0.24  # a frame takes that long at 38400 baud

    def __init__(self, **options):
        super().__init__(**options)
        self.frame = TaggedSet(noise=0.3)
