"""Whole games from Chessnut, Square Off, ChessUp and iChessOne, and what the driver does for them."""

import asyncio

import pytest
from bought_boards import GAME, SQUARES, play_untidy_game
from fake_boards import SocketBoard
from fake_radio import until
from wireless_makes import CHESSUP_NEW_GAME, MAKES, ChessnutOnUsb, ChessUp, SquareOffPro

from piecetrack import Journal
from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.driver import BoardDriver
from piecetrack.plugins.port.connector import BoardConnector
from piecetrack.server.clock import TableTime
from piecetrack.server.session import Session


@pytest.mark.parametrize(("seed", "has_packets"), [(1, False), pytest.param(2, True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("make", [*MAKES, ChessnutOnUsb])
def test_an_untidy_game_with_a_disconnection_is_recorded_exactly(tmp_path, make, seed, has_packets):
    board = make()
    played = play_untidy_game(tmp_path, board, seed=seed, has_packets=has_packets)
    assert (played.recorded, played.doubted, played.skipped) == (played.moves, [], 0)
    assert board.received.count(b"14#1*") + board.received.count(CHESSUP_NEW_GAME) <= 1


def test_a_square_off_that_was_switched_off_in_mid_game_is_still_followed(tmp_path):
    class Forgetful(SquareOffPro):
        def connect(self):
            self.is_started = False
            return []

    played = play_untidy_game(tmp_path, Forgetful(), moves="e2e4 e7e5 g1f3 b8c6 f1c4 g8f6", lost_plies=[2])
    assert played.recorded == played.moves


@pytest.mark.slow
@pytest.mark.parametrize("is_slow_to_choose", [False, True])
@pytest.mark.parametrize("piece", "nq")
def test_what_is_chosen_on_a_chessup_is_what_the_pawn_becomes(tmp_path, piece, is_slow_to_choose):
    make, moves = ChessUp(), f"h2h4 g7g5 h4g5 g8f6 g5g6 f6e4 g6g7 e4c5 g7h8{piece}".split()
    start = make.answer(CHESSUP_NEW_GAME) + make.answer(b"\x67")
    *packets, choice = [packet for move in moves for packet in make.move(move)]

    async def play(session, board):
        def recorded():
            return [move.move for move in session.update.stored_game.game.moves]

        async with (
            BoardConnector(session, board.port, Board(wire="chessup"), wait=False) as connector,
            session,
        ):
            connector.release()
            board.send(b"".join(start + packets))
            await until(lambda: not is_slow_to_choose or len(recorded()) == len(moves), recorded)
            board.send(choice)
            await until(lambda: recorded() == moves and not session.update.view.questions, recorded)

    with Journal(tmp_path) as journal, SocketBoard() as board:
        asyncio.run(play(Session(journal), board))


def test_the_time_that_a_chessups_moves_are_given_does_not_add_up():
    make, driver, clock = ChessUp(), BoardDriver("PORT", Board(wire="chessup"), SQUARES, 0), TableTime(0, 0)
    make.answer(CHESSUP_NEW_GAME)
    for number, move in enumerate(GAME.split(), 1):
        readings = driver.feed(b"".join(make.move(move)), 5 * number)
        times = [clock.stamp(each.arrived, each.board_ms, 0) for each in readings]
        assert times == [5000 * number + 330 * step for step in range(len(times))] != []


def test_commands_keep_their_delay_and_their_gaps():
    driver, written, now = BoardDriver("PORT", Board(wire="squareoff"), SQUARES, 0), [], 0
    while (now := driver.due) < 1:
        driver.feed(b"", now)
        driver.outbox.flush(lambda data, now=now: written.append((now, data)) or len(data), now)
    assert written == [(0.25, b"14#1*"), (0.4, b"30#R*")]


def test_the_battery_is_reported_when_it_has_changed_enough_or_become_low():
    driver = BoardDriver("PORT", Board(Sensor.PIECE, wire="ichessone"), SQUARES, 0)
    levels = [(0, 23), (0, 22), (0, 23), (0, 17), (0, 15), (0, 16), (0, 15), (1, 15)]
    said = [each.message for level in levels for each in driver.feed(b"=b" + bytes(level), 0)]
    ends = "23%", "17%", "15%: charge it soon", "15%, and charging"
    assert said == [f"the board's battery is at {end}" for end in ends]
