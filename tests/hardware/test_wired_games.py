"""Whole games as the bytes of a ChessLink, a Certabo and a Sentio, which repeat their frames."""

import asyncio
import json
from itertools import pairwise
from typing import NamedTuple

import pytest
from bought_boards import SQUARES, play_untidy_game
from fake_boards import PtyBoard, SocketBoard, wait_until
from fake_radio import FakeRadio, until
from hall_process import HallProcess
from paths import ROOT
from run_process import RunProcess, stored_moves
from wired_makes import (
    PIECES,
    Certabo,
    Millennium,
    Sentio,
    TaggedSet,
    millennium_frame,
    with_parity,
)

from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.driver import BoardDriver
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal

# The promoted pawn moves as only a queen can, since a Sentio can't read that, nor a Certabo an unknown piece.
GAME = "e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 d6c7 f8c5 c7b8q e8g8 b8e5 b7b6 e5c5 b6c5 g1f3 c8b7 f1e2 d8d5 e1g1 d5g5"


@pytest.mark.parametrize(("seed", "is_turned"), [(1, False), (2, True)])
@pytest.mark.parametrize("kind", [Millennium, Certabo, Sentio])
def test_an_untidy_game_with_a_disconnection_is_recorded_exactly(tmp_path, kind, seed, is_turned):
    played = play_untidy_game(tmp_path, kind(is_turned=is_turned), moves=GAME, seed=seed, lost_plies=(5,))
    assert played.recorded == played.moves


@pytest.mark.parametrize("seed", [11, 15])
def test_blitz_on_a_turned_certabo_whose_pieces_are_new(tmp_path, seed):
    played = play_untidy_game(
        tmp_path, Certabo(is_turned=True), moves=GAME, seed=seed, lost_plies=(), style="blitz"
    )
    assert played.recorded == played.moves


class Outcome(NamedTuple):
    moves: str
    is_sure: bool
    questions: list


def record_tags(folder, positions):
    """Send each position as a Certabo's frames, until the time of the next."""
    pieces, board = TaggedSet(noise=0.3), Board(Sensor.PIECE, wire="certabo")

    async def run(journal):
        now, driver = 0, BoardDriver("PORT", board, SQUARES, 0)
        async with Session(journal, lambda: now) as session:
            for (_, states), (end, _) in pairwise([*positions, (positions[-1][0] + 10, "")]):
                while now < end:
                    session.receive(driver.feed(pieces(states), now))
                    now += Certabo.repeat_seconds
            view = await session.current_view()
            game = view.stored_game.game
            return Outcome(" ".join(move.move for move in game.moves), game.sure, list(view.questions))

    with Journal(folder, Setup(sensor=board.sensor)) as journal:
        return asyncio.run(run(journal))


def tidy_positions(start, *changes):
    """Each change is like `e2=0`, and has a time of its own."""
    states = dict(zip(SQUARES, start, strict=True))
    positions = [(0, start)]
    for number, change in enumerate(" ".join(changes).split()):
        states[change[:2]] = change[3]
        positions.append((4 + 1.5 * number, "".join(states.values())))
    return positions


TO_PROMOTION = "b2=0 b4=P a7=0 a5=p a5=0 b4=0 a5=P b7=0 b6=p b6=0 a5=0 b6=P h7=0 h6=p b6=0 b7=P h6=0 h5=p"


def test_an_unknown_piece_that_a_pawn_becomes_is_asked_about(tmp_path):
    positions = tidy_positions(PIECES, TO_PROMOTION, "a8=0 b7=0 a8=X h5=0 h4=p")
    outcome = record_tags(tmp_path, positions)
    assert outcome.moves.endswith("b7a8q h5h4")
    assert [question.is_promotion for question in outcome.questions] == [True]


def test_an_unknown_piece_shows_what_it_is_by_its_moves(tmp_path):
    positions = tidy_positions(PIECES, TO_PROMOTION, "a8=0 b7=0 a8=X h5=0 h4=p a8=0 b6=X h4=0 h3=p")
    assert record_tags(tmp_path, positions).moves.endswith("b7a8n h5h4 a8b6 h4h3")


def test_a_piece_that_is_swapped_for_an_unknown_one_leaves_no_wrong_game_that_is_sure(tmp_path):
    changes = "e2=0 e4=P e7=0 e5=p g1=0 g1=X g1=0 f3=X b8=0 c6=n f1=0 c4=B f8=0 c5=b d2=0 d3=P d7=0 d6=p"
    outcome = record_tags(tmp_path, tidy_positions(PIECES, changes))
    assert outcome.moves == "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 d2d3 d7d6" or not outcome.is_sure


def test_spare_queens_are_no_part_of_the_game(tmp_path):
    start = PIECES[:19] + "q" + PIECES[20:43] + "Q" + PIECES[44:]
    positions = tidy_positions(start, "d3=0 d6=0", TO_PROMOTION, "a8=0 b7=0 a8=Q")
    outcome = record_tags(tmp_path, positions)
    assert outcome == Outcome("b2b4 a7a5 b4a5 b7b6 a5b6 h7h6 b6b7 h6h5 b7a8q", True, [])


def play_until(run, board, frame, text):
    """Repeat a frame, as the board does, until `run` has printed the text."""

    def has_printed():
        board.send(frame)
        return any(text in line for line in run.lines)

    wait_until(has_printed, lambda: f"{text!r}: {run.lines}")


@pytest.mark.slow
def test_a_certabo_goes_on_after_piecetrack_was_killed_in_mid_game(tmp_path):
    pieces, data = TaggedSet(), tmp_path / "data"
    frames = [pieces(states) for _, states in tidy_positions(PIECES, "e2=0 e4=P e7=0 e5=p g1=0 f3=N")]
    with SocketBoard() as board:
        with RunProcess(board.port, data, "--wire", "certabo") as run:
            run.wait_for("connected to")
            play_until(run, board, frames[0], "learned 32")
            play_until(run, board, frames[2], "1. e4")
            wait_until((data / "board-memory.json").exists)
        board.unplug()
        board.plug_in()
        with RunProcess(board.port, data, "--wire", "certabo") as run:
            run.wait_for("connected to")
            play_until(run, board, frames[4], "1... e5")
            play_until(run, board, frames[6], "2. Nf3")
            assert run.stop() == 0
    assert stored_moves(data) == ["e2e4 e7e5 g1f3"]
    sample = json.loads((ROOT / "tests/samples/board-memory-version-1.json").read_text())
    stored = json.loads((data / "board-memory.json").read_text())
    assert stored["wires"]["certabo"]["pieces"] == sample["wires"]["certabo"]["pieces"]


@pytest.mark.slow
def test_a_damaged_memory_is_reported_kept_and_learned_again(tmp_path):
    (tmp_path / "board-memory.json").write_text('{"version": 1, "wir')
    with SocketBoard() as board, RunProcess(board.port, tmp_path, "--wire", "certabo") as run:
        run.wait_for("must show the starting position again")
        play_until(run, board, TaggedSet()(PIECES), "learned 32")
        assert run.stop() == 0
    assert (tmp_path / "board-memory.damaged").read_text() == '{"version": 1, "wir'
    assert len(json.loads((tmp_path / "board-memory.json").read_text())["wires"]["certabo"]["pieces"]) == 32


@pytest.mark.slow
def test_a_chesslink_with_its_cable_on_the_right_is_read_and_lit_on_a_serial_port(tmp_path):
    start, lifted, moved = (
        millennium_frame(states[::-1]) for _, states in tidy_positions(PIECES, "g1=0 f3=N")
    )
    # The game's f3 and h3 are the board's c6 and a6.
    lit = "".join("FF" if led in (3, 4, 12, 13, 21, 22, 30, 31) else "00" for led in range(1, 82))
    with (
        PtyBoard(tmp_path) as board,
        RunProcess(board.port, tmp_path / "data", "--wire", "millennium") as run,
    ):
        wait_until(lambda: with_parity("S53") in board.unended)
        board.send(start)
        run.wait_for("Type help")
        wait_until(lambda: board.send(lifted) or with_parity(f"L20{lit}") in board.unended)
        play_until(run, board, moved, "1. Nf3")


@pytest.mark.slow
@pytest.mark.parametrize("mtu", [23, 247])
def test_a_chesslink_is_read_and_lit_over_bluetooth_and_after_a_disconnection(monkeypatch, mtu):
    async def run():
        make, updates = Millennium(), []
        make.answer = lambda command: []
        board = await FakeRadio(monkeypatch, mtu).add(make)
        lit = "".join("FF" if led in (1, 2, 10, 11) else "00" for led in range(1, 82))
        async with Connection("ble", Board(Sensor.PIECE, wire="millennium"), SQUARES, updates.extend) as host:
            host.show({"a8": Light.FIX}, "")
            for _, states in tidy_positions(PIECES, "e2=0"):
                await until(lambda: with_parity(f"L20{lit}4E") in b"".join(make.received))
                frame, wanted = millennium_frame(states), dict(zip(SQUARES, states, strict=True))
                await board.send([frame[at : at + mtu - 3] for at in range(0, len(frame), mtu - 3)])
                await until(lambda wanted=wanted: wanted in [getattr(each, "states", {}) for each in updates])
                make.received.clear()
                await board.drop()
                await board.switch_on()
        assert board.connections >= 2

    asyncio.run(run())


@pytest.mark.slow
def test_a_hall_stores_a_certabos_tags_with_that_board(tmp_path):
    pieces = TaggedSet()
    start, _, moved = (pieces(states) for _, states in tidy_positions(PIECES, "e2=0 e4=P"))
    with SocketBoard() as board, HallProcess(tmp_path, "--port", f"one={board.port},wire=certabo") as hall:
        board.send(start * 8)
        wait_until(lambda: list(tmp_path.glob("**/one/board-memory.json")))
        board.send(moved * 2)
        hall.wait_for_moves("one", "e4")
