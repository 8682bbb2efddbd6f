"""Whole games as the bytes of a ChessLink, a Certabo and a Sentio, which repeat their frames."""

import asyncio
import json
from dataclasses import dataclass
from itertools import count, takewhile

import pytest
from connections import CELLS
from fake_boards import PtyBoard, SocketBoard, wait_until
from paths import ROOT
from run_process import RunProcess, stored_moves
from wired_frames import PIECES, TaggedSet, millennium_frame, sentio_frame, with_parity

from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.simulator import Script, simulate
from piecetrack.storage.journal import Journal

SQUARES = reading_order((8, 8))
# With en passant, both castlings, and a promotion that captures.
GAME = "e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 d6c7 f8c5 c7b8q e8g8 b8e5 b7b6 e5c5 b6c5 g1f3 c8b7 f1e2 d8d5 e1g1"
FRAME_SECONDS = {"millennium": 0.041, "certabo": 0.24, "sentio": 0.1}


def encoder(wire, seed=0):
    return {"millennium": millennium_frame, "sentio": sentio_frame}.get(wire) or TaggedSet(seed, noise=0.3)


@dataclass
class Outcome:
    moves: str
    is_sure: bool
    questions: list


def record(folder, wire, positions, away=(0, 0), encode=None):
    """Send each position until the time of the next. The board is unplugged between the times of `away`."""
    encode, memory, board = encode or encoder(wire), BoardMemory(), Board(PROTOCOLS[wire].sensor, wire=wire)

    async def run(journal):
        now, driver, shown = 0, None, 0
        async with Session(journal, lambda: now) as session:
            for now in count(0, FRAME_SECONDS[wire]):
                while shown + 1 < len(positions) and positions[shown + 1][0] <= now:
                    shown += 1
                frame = encode(positions[shown][1])
                if now > positions[-1][0] + 10:
                    break
                if not away[0] <= now < away[1]:
                    frame = frame if driver else frame[20:]
                    driver = driver or BoardDriver("PORT", board, CELLS, now, memory=memory)
                    session.receive(driver.feed(frame, now))
                elif driver:
                    session.receive([*driver.feed(frame[:20], now), ConnectionStatus(False, "unplugged")])
                    driver = None
            view = await session.current_view()
            game = (session.update.last_played or view.stored_game).game
            return Outcome(" ".join(move.move for move in game.moves), game.sure, list(view.questions))

    with Journal(folder, Setup(sensor=board.sensor)) as journal:
        return asyncio.run(run(journal))


def untidy_game(wire, seed, rotation=0):
    """The positions with their times, and a stretch of time in which one whole move is made."""
    setup = Setup(sensor=PROTOCOLS[wire].sensor)
    simulation = simulate([Script(GAME.split())], setup, style="club", rotation=rotation, seed=seed)
    states, positions = dict.fromkeys(SQUARES, "0"), {}
    ended = next(each.ms for each in simulation.captions if each.text == "sets the pieces up")
    for ms, cell, state in takewhile(lambda reading: reading.ms < ended, simulation.readings):
        states[cell] = state
        positions[ms and 3 + ms / 1000] = "".join(states.values())
    moves = simulation.games[0].moves
    away = (3.6 + moves[4].done_ms / 1000, 3.1 + moves[5].done_ms / 1000)
    return list(positions.items()), away, " ".join(move.move for move in moves)


def tidy_positions(start, *changes):
    """Each change is like `e2=0`, and has a time of its own."""
    states = dict(zip(SQUARES, start, strict=True))
    positions = [(0, start)]
    for number, change in enumerate(" ".join(changes).split()):
        states[change[:2]] = change[3]
        positions.append((4 + 1.5 * number, "".join(states.values())))
    return positions


@pytest.mark.parametrize(("seed", "rotation"), [(0, 0), (1, 180)])
@pytest.mark.parametrize("wire", FRAME_SECONDS)
def test_an_untidy_game_with_a_disconnection_is_recorded_exactly(tmp_path, wire, seed, rotation):
    positions, away, played = untidy_game(wire, seed, rotation)
    assert record(tmp_path, wire, positions, away).moves == played == GAME


TO_PROMOTION = "b2=0 b4=P a7=0 a5=p a5=0 b4=0 a5=P b7=0 b6=p b6=0 a5=0 b6=P h7=0 h6=p b6=0 b7=P h6=0 h5=p"


def test_an_unknown_piece_that_a_pawn_becomes_is_asked_about(tmp_path):
    positions = tidy_positions(PIECES, TO_PROMOTION, "a8=0 b7=0 a8=X h5=0 h4=p")
    outcome = record(tmp_path, "certabo", positions)
    assert outcome.moves.endswith("b7a8q h5h4")
    assert [question.is_promotion for question in outcome.questions] == [True]


def test_an_unknown_piece_shows_what_it_is_by_its_moves(tmp_path):
    positions = tidy_positions(PIECES, TO_PROMOTION, "a8=0 b7=0 a8=X h5=0 h4=p a8=0 b6=X h4=0 h3=p")
    assert record(tmp_path, "certabo", positions).moves.endswith("b7a8n h5h4 a8b6 h4h3")


def test_a_piece_that_is_swapped_for_an_unknown_one_leaves_no_wrong_game_that_is_sure(tmp_path):
    changes = "e2=0 e4=P e7=0 e5=p g1=0 g1=X g1=0 f3=X b8=0 c6=n f1=0 c4=B f8=0 c5=b d2=0 d3=P d7=0 d6=p"
    outcome = record(tmp_path, "certabo", tidy_positions(PIECES, changes))
    assert outcome.moves == "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 d2d3 d7d6" or not outcome.is_sure


def test_spare_queens_are_no_part_of_the_game(tmp_path):
    start = PIECES[:19] + "q" + PIECES[20:43] + "Q" + PIECES[44:]
    positions = tidy_positions(start, "d3=0 d6=0", TO_PROMOTION, "a8=0 b7=0 a8=Q")
    outcome = record(tmp_path, "certabo", positions)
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
    assert json.loads((data / "board-memory.json").read_text()) == sample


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
