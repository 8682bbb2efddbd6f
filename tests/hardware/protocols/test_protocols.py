"""The protocols, with no port."""

import random
import tracemalloc

import chess
import pytest
from fake_boards import START
from hypothesis import given
from hypothesis import strategies as st

from piecetrack.hardware.board import reading_order
from piecetrack.hardware.protocols.base import ChannelState, Comment, Scan
from piecetrack.hardware.protocols.liboard import LiBoardProtocol
from piecetrack.hardware.protocols.lines import MAX_LINE, LineProtocol
from piecetrack.hardware.protocols.registry import PROTOCOLS

SCAN = START.encode()
PIECES = "rnbqkbnr" + "p" * 8 + "0" * 32 + "P" * 8 + "RNBQKBNR"
GOOD = {
    b"e4,1": ChannelState("e4", "1"),
    b"11400,e4,1": ChannelState("e4", "1", 11400),
    b"36,1": ChannelState(36, "1"),
    b"0,0,0": ChannelState(0, "0", 0),
    b"4294967295,36,w": ChannelState(36, "w", 4294967295),
    b"black:P4,1": ChannelState("black:P4", "1"),
    b"off,1": ChannelState("off", "1"),
    b" 5 ,\tE4 , q ": ChannelState("E4", "q", 5),
    b"Black : p4,1": ChannelState("Black:p4", "1"),
    SCAN: Scan(START),
    b"11400," + SCAN: Scan(START, 11400),
    b"0wb0": Scan("0wb0"),
    PIECES.encode(): Scan(PIECES),
    b"# sensor: touch": Comment("sensor: touch"),
    "# ♞ 36,1".encode(): Comment("♞ 36,1"),
}
BAD = [
    b"e4",
    b"e4,",
    b",1",
    b"e4,2",
    b"e4,1,1",
    b"-5,e4,1",
    b"36,512",
    b"ready",
    b"1",
    b"?",
    b"T,1",
    b"T,e4,1",
]


def read(data, kind=LineProtocol, sizes=None):
    protocol, messages, start = kind(), [], 0
    while start < len(data):
        size = sizes() if sizes else len(data)
        messages += protocol.feed(data[start : start + size])
        start += size
    return messages, protocol.skipped


@pytest.mark.parametrize("line", GOOD)
def test_each_line_with_each_ending(line):
    assert read(line + b"\n" + line + b"\r\n" + line + b"\r" + line) == ([GOOD[line]] * 3, 0)


@pytest.mark.parametrize(
    "line", [*BAD, b"9" * 5000 + b",e4,1", b"#\xff\xfe"], ids=lambda line: repr(line[:9])
)
def test_anything_else_is_skipped_and_counted(line):
    messages, skipped = read(line + b"\ne4,1\n")
    assert messages == [ChannelState("e4", "1")]
    assert skipped == 1 + len(line) // MAX_LINE


def test_the_top_of_a_trace_is_harmless():
    trace = b"\xef\xbb\xbf# sensor: presence\r\n\r\nms, Cell, state\r\n0,a1,1\r\n"
    assert read(trace) == ([Comment("sensor: presence"), ChannelState("a1", "1", 0)], 0)


@pytest.mark.parametrize("noise", [b"\x00", b"rl\x00l\x9c\x9e|\xff", b"#\xff\xfe", b"\xff" * 9000], ids=len)
@pytest.mark.parametrize("line", [b"e4,1", b"36,1", b"11400,e4,1", SCAN, b"# sensor: touch"])
def test_a_good_line_straight_after_boot_noise(noise, line):
    assert read(noise + line + b"\n")[0] == [GOOD[line]]


def test_only_a_scan_or_a_comment_is_recovered_from_printable_noise():
    assert read(b"\xff{l" + SCAN + b"\n\xff{le4,1\n11400,e# hello\n") == ([Scan(START), Comment("hello")], 3)


@pytest.mark.parametrize("line", [b"\xb36,1", b"white\xbaB1,1", b"e\xb4,1", b"11\xb400,e4,1"])
def test_a_damaged_character_does_not_make_another_reading(line):
    assert read(b"e4,1\n" + line + b"\n") == ([ChannelState("e4", "1")], 1)


@pytest.mark.parametrize(
    ("before", "after", "message", "skipped"),
    [
        (b"1", b"2,1", ChannelState(2, "1"), 1),
        (b"0101", SCAN, Scan(START), 1),
        (b"e4", b",1", ChannelState("e4", "1"), 0),
    ],
)
def test_a_half_line_is_given_up_if_a_whole_one_follows_a_pause(before, after, message, skipped):
    protocol = LineProtocol()
    protocol.feed(before)
    protocol.pause()
    assert (protocol.feed(after + b"\n"), protocol.skipped) == ([message], skipped)


@pytest.mark.parametrize("kind", [LineProtocol, LiBoardProtocol])
@pytest.mark.parametrize("seed", range(8))
def test_chunking_makes_no_difference(kind, seed):
    rng = random.Random(seed)
    parts = [*GOOD, *BAD, *[b"\n", b"\r\n", b"\r"] * 10, *(rng.randbytes(size) for size in (1, 2, 9, 300))]
    chosen = rng.choices(parts, k=300)
    chosen.insert(rng.randrange(300), b"\xff" * (MAX_LINE - 40 + 10 * seed))
    data = b"".join(chosen)
    whole = read(data, kind)
    assert whole[0]
    assert read(data, kind, lambda: 1) == whole
    assert read(data, kind, lambda: rng.randint(1, 200)) == whole


FRAGMENTS = [*GOOD, *BAD, SCAN + b"\n", SCAN + b"\r\n", b"\n", b"\r\n", b"\r", b"7,", b"\xff", b"#"]


@pytest.mark.parametrize("wire", PROTOCOLS)
@given(parts=st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=9), max_size=8))
def test_input_split_at_any_byte_gives_the_same_messages(wire, parts):
    data = b"".join(parts)
    whole = read(data, PROTOCOLS[wire])
    for cut in range(len(data)):
        assert read(data, PROTOCOLS[wire], iter([cut, len(data)]).__next__) == whole
    assert read(data, PROTOCOLS[wire], map(len, parts).__next__) == whole


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_streamed_scan_reads_the_same_one_to_a_read(ending):
    fronts = [b"", b"", b"7,", b"8,", b",", b"x,", b"1,2,", b"9" * 19 + b",", b"e4,1\n5,", b"1", b""]
    chunks = [front + SCAN + ending for front in fronts] + [b"3", SCAN + ending]
    assert read(b"".join(chunks), sizes=map(len, chunks).__next__) == read(b"".join(chunks))


def test_endless_noise_is_counted_and_not_kept():
    protocol = LineProtocol()
    tracemalloc.start()
    for _ in range(1000):
        protocol.feed(b"\xfe" * MAX_LINE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000
    assert protocol.skipped == 1000


def test_liboard_frames_are_python_chess_bitboards():
    rng = random.Random(1)
    for occupied in [0xFFFF00001000EFFF, *(rng.getrandbits(64) for _ in range(20))]:
        (scan,), _ = read(occupied.to_bytes(8, "big"), LiBoardProtocol)
        cells = {cell for cell, state in zip(reading_order((8, 8)), scan.states, strict=True) if state == "1"}
        assert cells == set(map(chess.square_name, chess.SquareSet(occupied)))


def test_liboard_finds_its_place_after_a_pause():
    protocol, frame = LiBoardProtocol(), bytes.fromhex("FFFF00000000FFFF")
    protocol.feed(frame[1:])
    protocol.pause()
    protocol.pause()
    assert (protocol.feed(frame), protocol.skipped) == ([Scan(START)], 1)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", b"T,\n"),
        ("Hübner\N{EN DASH}Đurić", b"T,Hubner-Duric\n"),
        ("12… ♞f6 ½", b"T,12... Nf6 1/2\n"),
        ("Großmeister Straße", b"T,Grossmeister Str\n"),
        ("a\r\nL,11\u2028?\x00王", b"T,a  L,11 ???\n"),
    ],
)
def test_text_is_plain_and_fits(text, line):
    assert LineProtocol().encode_text(text, 16) == line


def test_no_character_can_make_a_second_line():
    line = LineProtocol().encode_text("".join(map(chr, range(0x11000))), 10**6)
    assert line[:-1].decode("ascii").isprintable()
    assert LineProtocol().encode_leds("0120") == b"L,0120\n"
