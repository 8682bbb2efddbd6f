"""The bytes that a ChessLink, a Sentio and a Certabo send for a position: 64 states, from a8 to h1."""

import random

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
