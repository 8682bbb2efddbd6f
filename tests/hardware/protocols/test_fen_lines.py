"""A FEN as a whole scan."""

import chess
import pytest
from connections import CELLS

from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import Scan
from piecetrack.hardware.protocols.lines import LineProtocol

E4 = b"rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR"
SQUARES = reading_order((8, 8))
STATES = {
    name: str(chess.BaseBoard(E4.decode()).piece_at(chess.parse_square(name)) or "0") for name in SQUARES
}
SCAN = Scan("".join(STATES.values()), by_square=True)


@pytest.mark.parametrize("rest", [b"", b" ", b" b", b" b KQkq e3 0 1", b"\tw - -"])
def test_a_fen_is_a_scan_with_or_without_its_other_fields_and_a_clock(rest):
    data = E4 + rest + b"\r\n11400, " + E4 + rest + b"\n"
    for cut in range(len(data)):
        protocol = LineProtocol()
        assert protocol.feed(data[:cut]) + protocol.feed(data[cut:]) == [SCAN, SCAN._replace(board_ms=11400)]


def test_a_fen_that_has_lost_characters_is_skipped():
    damaged = [E4[:at] + E4[at + 1 :] for at in range(len(E4))] + [E4[at:] for at in range(1, len(E4) - 8)]
    protocol = LineProtocol()
    assert protocol.feed(b"\n".join([*damaged, E4.replace(b"8/8", b"7/81"), E4 + b"/8", b""])) == []
    assert protocol.skipped == len(damaged) + 2


def test_a_fen_gives_squares_whatever_the_wiring():
    board = Board(Sensor.PIECE, channels=(*SQUARES[::-1], "off"), inverted=frozenset({20}))
    [reading] = BoardDriver("board", board, CELLS, 0).feed(E4 + b"\n", 0)
    assert (reading.states, reading.whole) == (STATES, True)


@pytest.mark.parametrize(
    ("board", "advice"), [(Board(), "needs --sensor piece"), (Board(Sensor.PIECE, size=(4, 4)), "8x8")]
)
def test_a_fen_that_does_not_fit_the_board_says_why(board, advice):
    [status] = BoardDriver("board", board, CELLS, 0).feed((E4 + b"\n") * 2, 0)
    assert advice in status.message
