"""Turns frames of tag ids into scans of chess pieces, by learning each tag from the starting position.

A frame has the id on each square from a8 to h1, or "" for none. Frames are noisy: a piece drops out or is
misread, and an empty square shows junk. Noise is hardly ever a known id, so a known id is believed at once,
and anything else only if it lasts. No tag is guessed to be a piece that the players did not show it to be.

What is kept in `learned`:

    pieces     each tag's FEN letter
    stand_ins  unknown tags that replaced a promoting pawn. Each reads as that pawn
    far_pawns  the pawns that were lately on their last two ranks, by square, as they may promote unseen
    turned     whether White began the last game on the board's ranks 7 and 8
    unproven   a tag of the set whose sides are only assumed: no tag says its colour, but the first moves do
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import Any

from piecetrack.hardware.board import reading_order
from piecetrack.hardware.protocols.base import Advice, Message, Scan

_UPRIGHT = "rnbqkbnr" + "p" * 8 + "0" * 32 + "P" * 8 + "RNBQKBNR"
_STARTS = {False: _UPRIGHT, True: _UPRIGHT[::-1]}
"""By whether the board is turned."""
_HOME = (*range(16), *range(48, 64))
_SPARE_QUEENS = {False: {43: "Q", 19: "q"}, True: {20: "Q", 44: "q"}}  # the game's d3 and d6
_NAMES = reading_order((8, 8))
_VOTING_FRAMES = 7
_STEADY_FRAMES = 4
"""A tag stands on a square if so many of the voting frames have it there."""
_PROMOTION_FRAMES = 240  # about a minute, to find a spare piece
_START_FRAMES = 6
_MOST_TAGS = 1024
_MOST_ADVISED = 8

_HOW_TO_TEACH = "Before the next game, stand spare queens on d3 and d6 of the starting position"


class TaggedPieces:
    """One connection's frames. It changes `learned` in place."""

    def __init__(self, learned: dict[str, Any]) -> None:
        self._learned = learned
        self._pieces = _letters(learned.get("pieces"))
        self._stand_ins = _letters(learned.get("stand_ins"))
        self._is_turned = learned.get("turned") is True
        self._unproven = learned.get("unproven")
        self._is_opening = False
        """Whether no more than each side's first move has followed the starting position."""
        self._start = [""] * 64
        self._left_home: dict[str, int] = {}
        """The tags in the last starting position, and when each that has left its square did so."""
        self._frames: deque[Sequence[str]] = deque(maxlen=_VOTING_FRAMES)
        self._count = 0
        self._steady = self._placed = [""] * 64
        """The tag that wins each square's vote, and the known tag that is reported there."""
        self._far_pawns = {at: (tag, 0) for at, tag in _far_pawns(learned.get("far_pawns")).items()}
        """The pawn that was last on each square of its last two ranks: its tag, and when it was seen."""
        self._unsent: deque[Scan] = deque()
        self._advised: set[str] = set()

    def feed(self, frame: Sequence[str]) -> list[Message]:
        self._frames.append(frame)
        self._count += 1
        earlier, self._steady = self._steady, [_vote(tags) for tags in zip(*self._frames, strict=True)]
        messages: list[Message] = []
        if self._steady != earlier and self._is_set_up():
            messages += self._take_start()
        messages += self._take_unknown_tags(frame)
        self._place(frame)
        messages += self._take_first_move()
        self._learned.update(
            pieces=self._pieces, stand_ins=self._stand_ins, turned=self._is_turned, unproven=self._unproven
        )
        self._learned["far_pawns"] = {
            _NAMES[at]: tag
            for at, (tag, count) in self._far_pawns.items()
            if self._count - count <= _PROMOTION_FRAMES
        }
        # One frame may lack a piece, and a board with no known piece is not an empty one.
        if len(self._frames) > 1 and self._pieces and (any(self._placed) or not any([*self._steady, *frame])):
            scan = Scan("".join(map(self._letter, self._placed)))
            if not self._unsent or scan != self._unsent[-1]:
                self._unsent.append(scan)
        return [*messages, self._unsent.popleft()] if self._unsent else messages

    def _show_start(self, states: str) -> None:
        """A start that is understood late must still be seen to stand. The first moves wait behind it."""
        self._unsent.clear()
        self._unsent += [Scan(states)] * _START_FRAMES

    def _letter(self, tag: str) -> str:
        return self._pieces.get(tag) or self._stand_ins.get(tag, "0")

    def _place(self, frame: Sequence[str]) -> None:
        """A piece stays through one frame that lacks it, and where it is while a neighbour reads it too."""
        before = self._frames[-2] if len(self._frames) > 1 else frame
        seen = Counter(tag for tag in frame if self._letter(tag) != "0")
        placed = []
        for tag, last, old in zip(frame, before, self._placed, strict=True):
            stays = old == tag if seen[old] else old == last and self._letter(old) != "0"
            placed.append(tag if seen[tag] == 1 else old if stays else "")
        for square, tag in enumerate(placed):
            if self._ranks_to_go(tag, square) in (0, 1):
                self._far_pawns[square] = tag, self._count
            elif tag:
                self._far_pawns.pop(square, None)
        self._placed = placed

    def _ranks_to_go(self, tag: str, square: int) -> int | None:
        """How far a pawn is from promoting. None for any other piece."""
        letter = self._pieces.get(tag)
        if letter not in ("P", "p"):
            return None
        return square // 8 if (letter == "P") != self._is_turned else 7 - square // 8

    def _is_set_up(self) -> bool:
        return len({self._steady[square] for square in _HOME} - {""}) == len(_HOME)

    def _take_start(self) -> list[Message]:
        """Learn from 32 pieces on their home ranks. Only both spare queens overrule what is known."""
        steady, known = self._steady, self._pieces
        home = {steady[square]: square for square in _HOME}
        spares = {
            turned: {steady[at]: queen for at, queen in squares.items() if steady[at] not in ("", *home)}
            for turned, squares in _SPARE_QUEENS.items()
        }
        taught = [turned for turned in _STARTS if len(spares[turned]) == 2]
        wrong = {
            turned: [at for tag, at in home.items() if known.get(tag, start[at]) != start[at]]
            for turned, start in _STARTS.items()
        }
        turned = self._is_turned = taught[0] if taught else len(wrong[True]) < len(wrong[False])
        self._stand_ins = {}
        self._far_pawns.clear()
        self._start = steady
        self._is_opening = not wrong[turned] and self._unproven in steady
        if wrong[turned] and not taught:
            squares = " ".join(_NAMES[63 - at if turned else at] for at in wrong[turned][:4])
            return [
                Advice(
                    f"the pieces on {squares} were learned as others. If the usual starting position is set "
                    "up, stand spare queens on d3 and d6, or stop piecetrack and delete board-memory.json"
                )
            ]
        pieces = {tag: _STARTS[turned][at] for tag, at in home.items()}
        pieces |= {tag: queen for tag, queen in spares[turned].items() if taught or tag not in known}
        if taught or known.keys().isdisjoint(home):
            self._unproven, self._is_opening = None if taught else steady[_HOME[4]], not taught
        if not (count := len(pieces.items() - known.items())):
            return []
        kept = [(tag, letter) for tag, letter in known.items() if tag not in pieces]
        self._pieces = dict([*kept, *pieces.items()][-_MOST_TAGS:])
        then = ": take the spare queens off" if spares[turned] else ""
        if any(self._frames[-1][square] != steady[square] for square in _HOME):  # the vote lags
            self._show_start("".join(self._letter(tag) if tag in pieces else "0" for tag in steady))
        return [Advice(f"learned {count} of the pieces on {{port}}{then}")]

    def _take_first_move(self) -> list[Message]:
        """If the side that was assumed to be Black opens the game, it is White. A reply settles that."""
        if not (self._is_opening and self._unproven):
            return []
        placed, start = self._placed, self._start
        self._left_home = {
            start[at]: self._left_home.get(start[at], self._count) for at in _HOME if placed[at] != start[at]
        }
        out = [tag for tag in placed[16:48] if tag in self._left_home and self._letter(tag) in "PNpn"]
        is_white = [self._letter(tag).isupper() for tag in sorted(out, key=self._left_home.__getitem__)]
        self._is_opening = len(self._left_home) <= 4 and len(out) <= 1
        if len(self._left_home) <= 4 and len(out) == 2 and is_white[0] != is_white[1]:
            if len({self._left_home[tag] for tag in out}) == 1:
                return []  # nothing shows which was first
            self._unproven = None
        elif not (out and self._is_opening):
            return []
        first_lifted = min(self._left_home, key=self._left_home.__getitem__)
        if is_white[0] or self._letter(first_lifted).isupper():  # White's piece may stand unread
            return []
        self._is_turned = not self._is_turned
        other_side = str.maketrans("PNBRQKpnbrqk", "pnbrkqPNBRKQ")  # kings and queens change places too
        self._pieces = self._pieces | {
            tag: self._pieces[tag].translate(other_side) for tag in start if tag in self._pieces
        }
        self._show_start(_STARTS[self._is_turned])
        return [Advice("the side that was taken for Black has moved first, so it is now taken for White")]

    def _take_unknown_tags(self, frame: Sequence[str]) -> list[Message]:
        messages: list[Message] = []
        for square, tag in enumerate(self._steady):
            if not tag or tag != frame[square] or self._letter(tag) != "0":
                continue
            if not any(self._letter(each) != "0" for each in self._steady):
                advice = "set up the starting position on {port}, so that its pieces can be learned"
                return [Advice(advice)] if self._count > _VOTING_FRAMES else []
            name = _NAMES[63 - square if self._is_turned else square]
            if pawn := self._pawn_replaced_on(square):
                self._stand_ins = self._stand_ins | {tag: self._pieces[pawn]}
                advice = f"the piece on {name} has not been learned, so it reads as the pawn that it replaced"
                messages.append(Advice(f"{advice}. {_HOW_TO_TEACH}"))
            elif tag not in self._advised and len(self._advised) < _MOST_ADVISED:
                self._advised.add(tag)
                advice = f"the piece on {name} has not been learned, so its square reads as empty"
                messages.append(Advice(f"{advice}. Pieces are learned in the starting position"))
        return messages

    def _pawn_replaced_on(self, square: int) -> str | None:
        """The pawn that has lately left the board, and could have promoted on this square."""
        for origin, (tag, count) in self._far_pawns.items():
            is_near = abs(origin % 8 - square % 8) <= abs(origin // 8 - square // 8) <= 1
            is_gone = tag not in self._placed and self._count - count <= _PROMOTION_FRAMES
            if is_near and is_gone and self._ranks_to_go(tag, square) == 0:
                del self._far_pawns[origin]
                return tag
        return None


def _vote(tags: Sequence[str]) -> str:
    """A majority must be among the first frames that could make one."""
    return next((tag for tag in tags[:_STEADY_FRAMES] if tags.count(tag) >= _STEADY_FRAMES), "")


def _far_pawns(stored: object) -> dict[int, str]:
    entries = stored.items() if isinstance(stored, Mapping) else ()
    return {_NAMES.index(name): tag for name, tag in entries if name in _NAMES and isinstance(tag, str)}


def _letters(stored: object) -> dict[str, str]:
    """The sound entries of a table that may have been edited."""
    entries = stored.items() if isinstance(stored, Mapping) else ()
    return {tag: letter for tag, letter in entries if tag and letter in [*"PNBRQKpnbrqk"]}
