"""Millennium's ChessLink, with no port."""

import pytest
from wired_makes import PIECES, millennium_frame, with_parity

from piecetrack.hardware.protocols.base import Advice, Scan
from piecetrack.hardware.protocols.millennium import MillenniumProtocol

START = "srnbqkbnrpppppppp................................PPPPPPPPRNBQKBNR73"
E4 = "srnbqkbnrpppppppp....................P...........PPPP.PPPRNBQKBNR73"
SCANS = [Scan(PIECES), Scan(E4[1:65].replace(".", "0"))]


@pytest.mark.parametrize("encode", [with_parity, str.encode])
def test_positions_among_replies_split_at_every_byte(encode):
    data = encode(f"v010374{START}l6Cx78r020070{E4}")
    for cut in range(len(data)):
        protocol = MillenniumProtocol()
        assert protocol.feed(data[:cut]) + protocol.feed(data[cut:]) == SCANS
        assert protocol.skipped == 0
    assert millennium_frame(PIECES) == with_parity(START)


def test_a_position_with_a_byte_lost_or_changed_is_skipped_and_the_next_is_read():
    for at in range(len(E4)):
        for wrong in "", "Q" if E4[at] != "Q" else ".":
            protocol = MillenniumProtocol()
            assert protocol.feed(with_parity(E4[:at] + wrong + E4[at + 1 :] + START)) == SCANS[:1]
            assert protocol.skipped == 1


def test_frames_that_are_cut_short_give_advice_and_no_position():
    protocol = MillenniumProtocol()
    protocol.has_packets = True
    [advice] = [message for _ in range(12) for message in protocol.feed(with_parity(START)[:20])]
    assert isinstance(advice, Advice)
    assert "cut short" in advice.text


def test_commands():
    protocol = MillenniumProtocol()
    assert protocol.encode_start() == ()
    assert protocol.encode_scan_request() == with_parity("S53") == bytes.fromhex("D3B5B3")
    assert protocol.encode_leds("0" * 64) == with_parity("X58")


@pytest.mark.parametrize(
    ("square", "numbers"), [(0, [1, 2, 10, 11]), (56, [8, 9, 17, 18]), (7, [64, 65, 73, 74])]
)
def test_a_square_is_lit_by_its_four_corners(square, numbers):
    command = MillenniumProtocol().encode_leds("0" * square + "3" + "0" * (63 - square))
    patterns = "".join("FF" if number in numbers else "00" for number in range(1, 82))
    assert command == with_parity(f"L20{patterns}4E")
