"""Certabo's tags and the Sentio, with no port."""

import json

import pytest
from fake_boards import START
from wired_makes import PIECES, TaggedSet, tag_frame

from piecetrack.hardware.protocols.base import BoardMemory, Reply, Scan
from piecetrack.hardware.protocols.certabo import CertaboProtocol, SentioProtocol

E2 = 52
JUNK = (16, 218, 88, 139, 184)


def changed(squares, **states):
    squares = list(squares)
    for name, state in states.items():
        squares[8 * (8 - int(name[1])) + "abcdefgh".index(name[0])] = state
    return "".join(squares) if isinstance(squares[-1], str) else squares


AFTER_E4 = changed(PIECES, e2="0", e4="P")


class LearnedBoard:
    """A board whose pieces have been learned from `start`."""

    def __init__(self, start=PIECES):
        self.set, self.memory = TaggedSet(), BoardMemory()
        self.restart()
        self.show(start)

    def restart(self):
        self.protocol, self.scans, self.advice = CertaboProtocol(), [], []
        self.protocol.memory = self.memory = BoardMemory(learned=json.loads(json.dumps(self.memory.learned)))

    def show(self, squares, frames=8):
        """Send states or tags, and return the last scan."""
        tags = self.set.tags(squares) if isinstance(squares, str) else squares
        for message in self.protocol.feed(tag_frame(tags) * frames):
            (self.scans if isinstance(message, Scan) else self.advice).append(message[0])
        return self.scans[-1] if self.scans else None


@pytest.mark.parametrize("end", [b"\r\n", b" \r\n", b" L\r\n", b"\r\nL\r\n"])
def test_sentio_frames_split_at_every_byte(end):
    data = b":255 255 0 0 0 0 255 255" + end + b":255 2\n55 0 0 8 0 247 255" + end
    for cut in range(len(data)):
        protocol = SentioProtocol()
        scans = protocol.feed(data[:cut]) + protocol.feed(data[cut:])
        assert (scans, protocol.skipped) == ([Scan(START), Scan(changed(START, e2="0", e4="1"))], 0)


@pytest.mark.parametrize(
    "line",
    [b"255 255 0 0 0 0 255 255", b":1 2 3 4 5 6 7", b":1 2 3 4 5 6 7 8 9", b":1 2 3 4 5 6 7 256", b":\xff"],
)
def test_a_damaged_frame_is_skipped(line):
    protocol = SentioProtocol()
    assert (protocol.feed(line + b"\r\n"), protocol.skipped) == ([], 1)


def test_a_frame_of_tags_split_at_every_byte():
    board = LearnedBoard()
    data = board.set(AFTER_E4).replace(b"48", b"4\n8", 1)
    for cut in range(len(data)):
        assert board.protocol.feed(data[:cut]) + board.protocol.feed(data[cut:]) == [Scan(AFTER_E4)]


def test_each_model_names_the_other():
    [advice] = CertaboProtocol().feed(b":255 255 0 0 0 0 255 255\r\n" * 5)
    assert "--wire sentio" in advice.text
    [advice] = SentioProtocol().feed(TaggedSet()(PIECES) * 5)
    assert "--wire certabo" in advice.text


def test_plain_leds_and_rgb_leds_once_the_board_says_that_it_has_them():
    protocol = SentioProtocol()
    assert protocol.encode_leds(changed("0" * 64, e2="3", e4="4")) == bytes.fromhex("0000000010001000")
    assert protocol.encode_leds(changed("0" * 64, g1="2")) == bytes.fromhex("0000000000000040")
    lit = b"".join(b"\0\0\x40" if led in (1, 2, 10, 11) else bytes(3) for led in range(81))
    assert protocol.feed(b"D\r\nD\r\n") == [Reply(b"\xff\x55" + lit + b"\r\n")]
    assert protocol.encode_leds("0" * 64) == b"\xff\x55" + bytes(243) + b"\r\n"


def test_nothing_is_read_until_the_starting_position_has_been_shown():
    board = LearnedBoard(AFTER_E4)
    assert board.scans == []
    assert "set up the starting position" in board.advice[0]
    assert board.show(PIECES) == PIECES
    assert board.show(AFTER_E4, 1) == AFTER_E4


def test_a_tag_that_is_misread_while_it_is_learned_is_outvoted():
    board = LearnedBoard("0" * 64)
    tags = board.set.tags(PIECES)
    for frame in changed(tags, a8=JUNK), tags, changed(tags, d3=JUNK), changed(tags, a8=None), tags, tags:
        board.show(frame, 1)
    assert set(board.scans) == {PIECES}
    assert board.show(changed(tags, e4=JUNK)) == PIECES


def test_noise_changes_no_scan():
    board = LearnedBoard()
    tags = board.set.tags(PIECES)
    for noise in {"e2": None}, {"e2": JUNK}, {"e4": JUNK}, {"e3": tags[E2]}:
        board.show(changed(tags, **noise), 1)
        board.show(tags, 1)
    assert set(board.scans) == {PIECES}
    assert board.show(changed(tags, e2=JUNK), 2) == changed(PIECES, e2="0")


def test_spare_queens_are_learned_and_stay_known():
    board = LearnedBoard(changed(PIECES, d3="Q", d6="q"))
    assert "take the spare queens off" in board.advice[0]
    board.show(PIECES)
    board.restart()
    assert board.show(promoted := changed(PIECES, a7="0", a8="Q", h2="0", h1="q"), 2) == promoted


def test_a_known_set_may_be_turned_and_gain_a_piece():
    board = LearnedBoard()
    tags = board.set.tags(PIECES)[::-1]
    assert board.show(changed(tags, a2=JUNK)) == PIECES[::-1]


def test_another_set_is_not_an_empty_board_and_is_learned_beside_the_first():
    board, other = LearnedBoard(), TaggedSet(seed=1)
    board.restart()
    assert board.show(other.tags(AFTER_E4)) is None
    assert board.show(other.tags(PIECES)) == PIECES
    assert board.show(AFTER_E4, 2) == AFTER_E4


def test_known_pieces_on_other_squares_are_not_learned_anew_without_the_spare_queens():
    board = LearnedBoard()
    tags = board.set.tags(PIECES)
    swapped = changed(tags, d1=tags[60], e1=tags[59])
    assert board.show(swapped) == changed(PIECES, d1="K", e1="Q")
    assert "d1 e1 were learned as others" in board.advice[-1]
    board.show(changed(swapped, d3=JUNK, d6=(1, 2, 3, 4, 5)))
    assert board.show(swapped) == PIECES


def test_a_black_move_turns_the_sides_only_until_an_opening_has_shown_them():
    board, black_first = LearnedBoard(), changed(PIECES, e7="0", e5="p")
    tags = board.set.tags(PIECES)
    assert board.show(changed(tags, e7=None, e5=tags[12])) == changed(PIECES[::-1], e7="0", e5="P")
    board.show(tags)
    assert board.show(AFTER_E4) == AFTER_E4
    board.show(changed(AFTER_E4, e7="0", e5="p"))
    board.show(PIECES)
    assert board.show(black_first) == black_first


def test_putting_the_pieces_back_is_no_first_move():
    board = LearnedBoard()
    board.show(PIECES[:8] + "0" * 48 + PIECES[-8:])
    assert board.show(last := changed(PIECES, e7="0", e5="p")) == last


@pytest.mark.parametrize(("square", "reads"), [("a8", "P"), ("b8", "P"), ("e4", "0"), ("g8", "0")])
def test_an_unknown_tag_reads_as_a_pawn_only_where_it_can_have_replaced_one(square, reads):
    board = LearnedBoard()
    board.show(before := changed(PIECES, b2="0", b7="P", a8="0", b8="0", g8="0"))
    tags = changed(board.set.tags(before), b7=None, **{square: JUNK})
    assert board.show(tags) == changed(before, b7="0", **{square: reads})
    assert f"on {square} has not been learned" in board.advice[-1]
    board.restart()
    assert board.show(changed(tags, **{square: None}, h5=JUNK)) == changed(before, b7="0", h5=reads)
    start = board.set.tags(PIECES)
    board.show(start)
    assert board.show(changed(start, h5=JUNK)) == PIECES


@pytest.mark.parametrize(
    "learned", [{"pieces": [1]}, {"pieces": {"": "K", "a": "KQ", "b": []}, "unproven": []}]
)
def test_a_memory_that_makes_no_sense_is_learned_again(learned):
    board = LearnedBoard("0" * 64)
    board.memory.learned = learned
    board.restart()
    assert board.show(PIECES) == PIECES


def test_the_side_that_lifts_first_is_white_although_both_pieces_land_together():
    board = LearnedBoard()
    tags = board.set.tags(PIECES)
    board.show(changed(tags, d7=None), 2)
    both = changed(tags, d7=None, d5=tags[11], d2=None, d4=tags[51])
    assert board.show(both) == changed(PIECES[::-1], d7="0", d5="P", d2="0", d4="p")
    assert board.scans[-4:-2] == [PIECES[::-1]] * 2


def test_a_pawn_may_be_replaced_by_an_unknown_piece_while_the_board_is_away():
    board = LearnedBoard()
    board.show(before := changed(PIECES, b2="0", b7="P"))
    board.restart()
    assert board.show(changed(board.set.tags(before), b7=None, a8=JUNK)) == changed(before, b7="0", a8="P")


def test_a_first_move_that_lands_unread_does_not_turn_the_sides():
    board = LearnedBoard()
    board.show(changed(PIECES, e2="0"))
    assert board.show(reply := changed(PIECES, e2="0", e7="0", e5="p")) == reply
