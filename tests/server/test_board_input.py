"""What a session makes of a board that floods, whose clock stands still, or that was on already."""

import asyncio
import errno
import os

import chess
import pytest
from fake_boards import START, PtyBoard
from run_process import rows
from sessions import RecordingListener

from piecetrack import Faulted, Journal, Setup
from piecetrack.hardware.board import Board
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.plugins.port import connector as connect
from piecetrack.server import session as session_module
from piecetrack.server.clock import TableTime
from piecetrack.server.session import Session

CELLS = Setup().layout.names


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def moves_of(session):
    return " ".join(move.move for move in session.update.stored_game.game.moves)


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["wait for the disk", "came before the start"])
def test_a_board_is_left_unread_while_too_much_waits_and_nothing_is_lost(tmp_path, monkeypatch, cause):
    monkeypatch.setattr(session_module, "MOST_UNSTORED_READINGS", 4)
    monkeypatch.setattr(connect, "_MOST_HELD", 4)

    def full(_):
        raise OSError(errno.ENOSPC, "full")

    async def run(journal, board):
        session, reports = Session(journal), []
        monkeypatch.setattr(
            session, "receive", lambda new, take=session.receive: (reports.extend(new), take(new))
        )
        async with (
            connect.BoardConnector(session, board.port, Board(), wait=False) as connector,
            session,
        ):
            with monkeypatch.context() as patch:
                if "disk" in cause:
                    patch.setattr(os, "fsync", full)
                    connector.release()
                board.send(f"0,{START}\n" + rows("e2e4 e7e5"))
                await until(lambda: connector._connection._pump._is_waiting)
                board.send(rows("g1f3 b8c6", 13_000))
                await asyncio.sleep(0.3)
                assert len(journal.table.game.moves) <= 2
            connector.release()
            await until(lambda: moves_of(session) == "e2e4 e7e5 g1f3 b8c6")
        said = [each.message for each in reports if isinstance(each, ConnectionStatus)]
        assert f"the board is not being read: 4 readings {cause}" in said
        assert "the board is being read again" in said

    with Journal(tmp_path / "data") as journal, PtyBoard(tmp_path) as board:
        asyncio.run(run(journal, board))


@pytest.mark.parametrize(("seconds", "warnings"), [(1, 0), (10, 1)])
def test_a_lasting_flood_is_reported_once_and_passed_on_whole(seconds, warnings):
    driver = BoardDriver("PORT", Board(), CELLS, 0)
    updates = [each for n in range(10 * seconds) for each in driver.feed(b"h5,0\nh5,1\n" * 60, n / 10)]
    said = [each.message for each in updates if isinstance(each, ConnectionStatus)]
    assert len(updates) == 1200 * seconds + warnings
    assert ["over 500 changes a second, on h5:" in each for each in said] == [True] * warnings


def test_time_passes_although_the_boards_clock_stands_still():
    clock = TableTime(0, 0)
    assert [clock.stamp(n / 2, 7, 0) for n in range(6)] == [0, 0, 0, 500, 1000, 1500]


def after_liboard_frames(folder, frames):
    """The game and the cells complained of. Each frame is the seconds since the last, and a bitboard."""

    async def run(journal):
        now, listener = 0, RecordingListener()
        driver = BoardDriver("PORT", Board(wire="liboard"), CELLS, 0)
        async with Session(journal, lambda: now) as session:
            session.add_listener(listener)
            for seconds, occupied in frames:
                now += seconds
                session.receive(driver.feed(occupied.to_bytes(8, "big"), now))
            now += 10
            await session.current_view()
        faults = [each.fault for each in listener.events if isinstance(each, Faulted)]
        view = session.update.view
        cells = [each.cell for each in (*faults, *view.unseated, *view.fixes)]
        return moves_of(session), view.stored_game.game.sure, cells

    with Journal(folder) as journal:
        return asyncio.run(run(journal))


def liboard_frames(moves, held=0.6, already=0):
    """As the firmware sends them: one for each lift and landing, and none for the position before."""
    board, frames = chess.Board(), []
    for move in map(chess.Move.from_uci, moves.split()):
        frames.append((8, board.occupied ^ 1 << move.from_square))
        board.push(move)
        frames.append((held, board.occupied))
    return frames[2 * already :]


@pytest.mark.parametrize("moves", ["e2e4 e7e5 g1f3", "g1f3 d7d5 d2d4"])
@pytest.mark.parametrize("held", [0.6, 4])
def test_a_liboard_that_was_on_already_has_no_dead_sensor(tmp_path, moves, held):
    assert after_liboard_frames(tmp_path, liboard_frames(moves, held)) == (moves, True, [])


def test_a_liboard_that_was_on_already_goes_on_with_its_game(tmp_path):
    after_liboard_frames(tmp_path, liboard_frames("e2e4 e7e5"))
    moves = "e2e4 e7e5 g1f3 b8c6"
    assert after_liboard_frames(tmp_path, liboard_frames(moves, already=2)) == (moves, True, [])


@pytest.mark.parametrize("dead", [chess.H2, chess.A8])
def test_a_liboard_that_starts_with_a_dead_sensor_still_gives_the_game(tmp_path, dead):
    moves = "e2e4 e7e5 g1f3 b8c6"
    frames = [(3.5, chess.Board().occupied), *liboard_frames(moves)]
    found = after_liboard_frames(tmp_path, [(seconds, cells & ~(1 << dead)) for seconds, cells in frames])
    assert found == (moves, True, [chess.square_name(dead)])
