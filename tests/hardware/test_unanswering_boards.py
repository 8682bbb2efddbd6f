"""Boards that send each frame once and answer no request, and links that deliver many frames together.

The frames are built here from each make's published layout, apart from the simulated boards.
"""

import asyncio

import chess
import pytest
from bought_boards import SQUARES

from piecetrack import Journal
from piecetrack.hardware.board import Board
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.record.setup import Setup
from piecetrack.server.clock import spread_backlog
from piecetrack.server.session import Session

# It has a choice of victims, en passant, a recapture, and both sides' castling.
GAME = "e2e4 d7d5 e4e5 f7f5 e5f6 g8f6 g1f3 e7e6 f1b5 c7c6 b1c3 f8e7 c3d5 e8g8 e1g1"
LOST = None


def positions():
    board = chess.Board()
    yield board.copy()
    for move in GAME.split():
        board.push_uci(move)
        yield board.copy()


def chessnut(board):
    codes = [".qkbpnRPrBNQK".index(str(board.piece_at(square) or ".")) for square in range(63, -1, -1)]
    return b"\x01\x24" + bytes(codes[at] | codes[at + 1] << 4 for at in range(0, 64, 2)) + bytes(4)


def chessup_presence(board):
    return b"\xfd\xfd" + board.occupied.to_bytes(8)


def chessup_move(board):
    move = board.peek()
    return bytes([0xA3, 0x35, *divmod(move.from_square, 8)[::-1], *divmod(move.to_square, 8)[::-1]])


def chessup_position(board):
    pieces = (str(board.piece_at(square) or "") for square in range(64))
    return bytes([0x67, *("PRNBQK..prnbqk".index(each) if each else 0x40 for each in pieces)]) + bytes(8)


def square_off_events():
    for before, after in zip(BOARDS, LATER, strict=False):
        old, new = before.piece_map(), after.piece_map()
        yield from (f"0#{chess.square_name(at)}u*".encode() for at in old if old[at] != new.get(at))
        yield from (f"0#{chess.square_name(at)}d*".encode() for at in new if new[at] != old.get(at))


BOARDS = START, *LATER = list(positions())
MOVES = [chessup_move(board) for board in LATER]


def recorded(folder, wire, reads):
    """Three seconds pass after each read. `LOST` stands for a new connection."""
    sensor, memory, now = PROTOCOLS[wire].sensor, BoardMemory(), 0

    async def play(journal):
        nonlocal now
        async with Session(journal, lambda: now) as session:
            for data in [LOST, *reads, b""]:
                if data is LOST:
                    session.receive([ConnectionStatus(False, "lost"), ConnectionStatus(True, "connected")])
                    driver = BoardDriver("PORT", Board(sensor, wire=wire), SQUARES, now, memory=memory)
                    memory.is_reconnecting = True
                session.receive(driver.feed(data or b"", now))
                session.receive(driver.feed(b"", now + 1.5))
                now += 3
            return (await session.current_view()).stored_game.game

    with Journal(folder, Setup(sensor=sensor)) as journal:
        return asyncio.run(play(journal))


CASES = {
    "moves alone": ("chessup", MOVES),
    "presence once": ("chessup", [chessup_presence(START), *MOVES]),
    "presence once, and all moves together": ("chessup", [chessup_presence(START), b"".join(MOVES)]),
    "presence before each move": (
        "chessup",
        [chessup_presence(START), *(chessup_presence(each) + chessup_move(each) for each in LATER)],
    ),
    "presence after each move": (
        "chessup",
        [chessup_presence(START), *(chessup_move(each) + chessup_presence(each) for each in LATER)],
    ),
    "a move repeated after a reconnection": ("chessup", [*MOVES[:4], LOST, *MOVES[3:]]),
    "an earlier move repeated": ("chessup", [*MOVES[:4], MOVES[2], *MOVES[4:]]),
    "a position of 72 bytes": ("chessup", [*MOVES[:2], LOST, chessup_position(BOARDS[3])[:72], *MOVES[3:]]),
    "and a move straight after it": (
        "chessup",
        [*MOVES[:2], LOST, chessup_position(BOARDS[2])[:72] + MOVES[2], *MOVES[3:]],
    ),
    "frames of 36 bytes": ("chessnut", [chessnut(each)[:36] for each in BOARDS]),
    "all positions together": ("chessnut", [b"".join(map(chessnut, BOARDS))]),
    "all events together": ("squareoff", [b"30#%s*" % (b"11000011" * 8) + b"".join(square_off_events())]),
}


@pytest.mark.parametrize("case", CASES)
def test_no_move_is_lost_or_doubled(tmp_path, case):
    game = recorded(tmp_path, *CASES[case])
    assert (" ".join(move.move for move in game.moves), game.variations) == (GAME, ())


def test_a_chessup_move_is_not_put_before_those_that_were_missed(tmp_path):
    board = chess.Board()
    for move in "g1f3", "g8f6", "b1c3":
        board.push_uci(move)
    game = recorded(
        tmp_path, "chessup", [chessup_position(START), LOST, chessup_move(board) + chessup_position(board)]
    )
    assert len(game.moves) == 3 and not game.sure


def test_scans_of_a_slide_that_arrive_together_stay_together():
    cells = "e2", "e3", "e4"
    scans = [CellStates({cell: "01"[cell == at] for cell in cells}, 0, whole=True) for at in cells]
    assert spread_backlog(scans) == scans
