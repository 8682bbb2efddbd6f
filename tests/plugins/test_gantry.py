"""The table moving its own pieces, on the virtual gantry."""

import signal
from math import dist
from random import Random

import chess
import pytest
from fake_boards import START, PtyBoard, wait_until
from fake_grbl import PtyGrbl
from programs import need_program
from run_process import RunProcess, rows, stored_moves
from scripted_table import ScriptedTable
from virtual_table import VirtualTable

from piecetrack import CommandError, JournalError, Setup
from piecetrack.core.places import places
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.writer import board_text
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.planner.gcode import EXAMPLE
from piecetrack.plugins.gantry.rearrangement import rearrangement_for
from piecetrack.record.edits import from_moves
from piecetrack.table.commands.for_plugins import ExpectMove
from piecetrack.table.commands.review import Review
from piecetrack.table.commands.setting_up import SetUp
from piecetrack.table.slots import after_magnet

pytestmark = pytest.mark.slow

PROMOTING = "a2a4 b7b5 a4b5 d7d5 e2e4 c8g4 h2h3 g4d1 b5b6 h7h6 b6c7 h6h5"


@pytest.fixture
def table(tmp_path):
    with VirtualTable(tmp_path) as table:
        table.home = table.physical()
        table.execute("virtual_magnet", speed=100)
        yield table


def review(table, ply):
    table.execute("review", ply=ply)
    table.at_rest()


def test_a_whole_game_against_stockfish_and_back_to_the_start(table):
    need_program("stockfish", "stockfish")
    dice = Random(1)
    table.execute("engine", side="black", level=3)
    while table.update.stored_game.game.result == "*" and len(table.moves) < 300:
        plies = len(table.moves)
        legal = [move for move in table.position.legal_moves if move.promotion in (None, chess.QUEEN)]
        table.play(dice.choice(legal).uci())
        if table.view.questions:
            table.execute("answer")
        table.until(
            lambda plies=plies: len(table.moves) == plies + 2 or table.update.stored_game.game.result != "*"
        )
        table.at_rest()
        assert {cell for cell in table.physical() if ":" not in cell} == {
            chess.square_name(square) for square in table.position.piece_map()
        }
    played = table.moves
    assert table.position.is_game_over() and not table.messages
    for ply in len(played) - 1, len(played) // 2, 0:
        review(table, ply)
    assert table.physical() == table.home and len(table.home) == 32
    assert table.moves == played, "readings caused by the magnet are not moves"


def test_a_victim_goes_first_to_its_own_slot_and_the_board_resets_itself(table):
    table.play("e2e4 d7d5 g1f3")
    table.execute(ExpectMove(ply=3, move="d5e4", player="Ana"))
    table.until(lambda: len(table.moves) == 4)
    table.at_rest()
    assert (table.physical()["white:P5"], table.physical()["e4"]) == (table.home["e2"], table.home["d7"])
    table.play("f1e2 a7a6 e1g1")
    table.execute("set_up")
    table.at_rest()
    assert (table.physical(), table.view.mode, table.moves) == (table.home, "play", [])


def test_a_piece_comes_back_from_the_wrong_slot(table):
    table.play("e2e4 d7d5")
    table.carry("d5", "black:N1")
    table.carry("e4", "d5")
    table.until(lambda: len(table.moves) == 3)
    review(table, 0)
    assert table.physical() == table.home


@pytest.mark.parametrize("back", ["review", "reset"])
@pytest.mark.parametrize("fetches_the_queen", [False, True])
def test_a_promoted_pawn_goes_home_whichever_piece_stood_for_it(table, fetches_the_queen, back):
    table.play(f"{PROMOTING} c7b8q")
    if fetches_the_queen:
        table.carry("b8", "white:P1")
        table.carry("white:Q", "b8")
    table.at_rest()
    assert table.moves[-1] == "c7b8q"
    table.execute(Review(ply=0) if back == "review" else SetUp())
    table.at_rest()
    assert table.physical() == table.home


def test_a_promoted_pawn_that_is_taken_goes_to_its_pawn_slot(table):
    table.play(f"{PROMOTING} c7b8q")
    table.execute("promote", kind="queen")
    table.execute(ExpectMove(ply=13, move="a8b8", player="Ana"))
    table.until(lambda: len(table.moves) == 14)
    table.at_rest()
    assert table.physical()["white:P1"] is table.home["a2"]


def test_it_waits_for_a_doubt_to_be_settled(table):
    table.play(f"{PROMOTING} c7b8q")
    table.execute(ExpectMove(ply=13, move="a8b8", player="Ana"))
    table.until(lambda: table.view.settled)
    assert len(table.moves) == 13 and table.view.questions


def test_a_piece_that_was_left_on_the_table_is_asked_for(table):
    table.play("e2e4 d7d5")
    table.carry("d5", None)
    table.carry("e4", "d5")
    table.until(lambda: len(table.moves) == 3)
    table.execute("review", ply=2)
    table.until(lambda: table.view.prompt == "Put the black pawn on d5" and not table.view.carrying)
    assert "e4" in table.physical()


def test_a_dropped_piece_is_noticed_and_help_is_asked_for(table, monkeypatch):
    table.play("e2e4")
    pull = table.board.pull
    monkeypatch.setattr(
        table.board, "pull", lambda here, there, places: there[1] < 4.9 or pull(here, there, places)
    )
    table.execute(ExpectMove(ply=1, move="e7e5", player="Ana"))
    table.until(lambda: table.messages and not table.view.carrying)
    assert "needs help" in table.messages[0] and "Move the black pawn from e6 to e5" in table.view.prompt
    table.carry("e6", "e5")
    table.at_rest()
    assert (table.moves, table.view.mode) == (["e2e4", "e7e5"], "play")


def test_a_hand_on_the_board_stops_it(table):
    table.execute("virtual_magnet", speed=0.25)
    table.play("e2e4")
    table.execute(ExpectMove(ply=1, move="e7e5", player="Ana"))
    table.until(lambda: table.view.carrying and any(piece.point for piece in table.board.pieces.all))
    assert (table.view.display, table.view.lights) == ("Hands off", {})
    with pytest.raises(CommandError, match="the magnet is moving"):
        table.execute("new_game")
    table.call(table.board.lift, table.board.pieces.all.index(table.home["a2"]))
    table.until(lambda: table.messages and not table.view.carrying)
    assert "a hand was at work on a2" in table.messages[0] and "e5" not in table.physical()
    assert table.view.mode == "matching" and table.moves == ["e2e4", "e7e5"]


def test_it_sets_up_chess960_from_the_usual_start(table):
    start = chess.Board.from_chess960_pos(100)
    table.execute("set_up", start=f"960 {start.fen()}")
    table.at_rest()
    kinds = {chess.square_name(square): piece.symbol() for square, piece in start.piece_map().items()}
    assert {cell: piece.type.kind for cell, piece in table.physical().items()} == kinds


@pytest.mark.parametrize("sensor", ["touch", "colour", "piece"])
def test_on_other_sensors(tmp_path, sensor):
    with VirtualTable(tmp_path, Setup(sensor=sensor, storage="slots")) as table:
        home = table.physical()
        table.execute("virtual_magnet", speed=100)
        table.play("e2e4 d7d5 e4d5")
        table.execute(ExpectMove(ply=3, move="d8d5", player="Ana"))
        table.until(lambda: len(table.moves) == 4)
        table.at_rest()
        review(table, 0)
        assert table.physical() == home


def test_the_command_drives_a_controller_and_stops_with_the_magnet_off(tmp_path):
    need_program("stockfish", "stockfish")
    (tmp_path / "board.toml").write_text(board_text(Board(gantry=EXAMPLE)))
    cells = {EXAMPLE.to_machine(point): cell for cell, point in places(Setup().layout, {}).items()}

    def dragged(path):
        ends = [min(cells, key=lambda point: dist(point, end)) for end in (path[0], path[-1])]
        board.send(f"{cells[ends[0]]},0\n{cells[ends[1]]},1\n")

    with PtyBoard(tmp_path, START) as board, PtyGrbl(tmp_path, on_drag=dragged) as grbl:
        flags = "--board", str(tmp_path / "board.toml"), "--gantry", grbl.port, "--engine", "black"
        with RunProcess(board.port, tmp_path / "data", *flags, typing=True) as run:
            run.wait_for("stand ready")
            board.send(rows("e2e4"))
            wait_until(lambda: grbl.drags)
            wait_until(lambda: board.lines[-1].startswith("T,1..."))
            assert len(stored_moves(run.folder)[0].split()) == 2 and grbl.homings == 1

            grbl.on_line = lambda line: setattr(grbl, "speed", 0) if grbl.magnet else None
            run.type("back")
            wait_until(lambda: grbl.magnet and not grbl.speed)
            run.process.send_signal(signal.SIGINT)
            assert run.end() == 0
        assert not grbl.magnet and stored_moves(run.folder) == []

        grbl.on_line, grbl.speed, drags = lambda line: None, 1000, len(grbl.drags)
        with RunProcess(board.port, run.folder, *flags, typing=True) as run:
            run.wait_for("it was cut off at work")
            run.wait_for("prompt")
            assert run.stop() == 0
        assert len(grbl.drags) == drags


def test_it_refuses_to_move_without_its_settings(tmp_path):
    with PtyBoard(tmp_path, START) as board, PtyGrbl(tmp_path) as grbl:
        with RunProcess(board.port, tmp_path / "data", "--gantry", grbl.port) as run:
            assert run.end() == 2 and "[gantry] table" in run.lines[-1]
        assert not grbl.lines


def test_it_stays_stopped_until_it_is_told_to_try_again(table):
    table.play("e2e4 e7e5")
    table.execute("magnet", action="stop")
    for ply in 1, 0:
        table.execute("review", ply=ply)
        table.until(lambda: table.view.settled)
    assert "e5" in table.physical() and table.plugin_status()["magnet"]["stopped"]
    table.execute("magnet", action="again")
    table.at_rest()
    assert table.physical() == table.home


def test_it_waits_while_the_sensors_are_disconnected(table):
    table.play("e2e4")
    table.receive(ConnectionStatus(False, "unplugged"))
    table.execute("review", ply=0)
    table.until(lambda: table.view.settled)
    assert "e4" in table.physical() and not table.view.carrying
    table.receive(ConnectionStatus(True, "connected"))
    table.at_rest()
    assert table.physical() == table.home


def test_a_slot_that_was_filled_before_its_owner_was_taken_holds_another_piece(table):
    table.play("e2e4 d7d5")
    table.carry("d5", "black:N1")
    table.carry("e4", "d5")
    table.until(lambda: len(table.moves) == 3)
    table.play("b8c6")
    table.carry("c6", "black:B2")
    table.carry("d5", "c6")
    table.until(lambda: len(table.moves) == 5)
    table.execute("set_up")
    table.at_rest()
    assert table.physical() == table.home


def kinds_on_board(table):
    return {cell: piece.type.kind for cell, piece in table.physical().items() if ":" not in cell}


def kinds_in(fen):
    return {chess.square_name(at): piece.symbol() for at, piece in chess.Board(fen).piece_map().items()}


def test_it_clears_the_board_for_a_fen_and_fetches_each_kind_again(table):
    for fen in "8/5k2/8/3r4/8/2N5/8/4K3 w - - 0 1", "2b1k3/8/8/8/8/8/5B2/Q3K3 w - - 0 1":
        table.execute("set_up", start=fen)
        table.at_rest()
        assert kinds_on_board(table) == kinds_in(fen)


def test_it_remembers_where_it_put_pieces_in_slots_that_have_no_sensors(tmp_path):
    board = ScriptedTable("presence", folder=tmp_path)
    board.play("e2e4")
    board.execute("review", 3, from_moves(Setup(), ["e2e4", "d7d5", "e4d5"], 0).game)
    state = board.table.state
    wanted = rearrangement_for(state, {})
    (victim,) = (piece for piece, cell in wanted.after.items() if ":" in cell)
    board.follow_instructions()
    cells = wanted.before | wanted.after | {victim: "black:K"}
    after_magnet(state.sensor_state, board.setup, {at: wanted.physical[piece] for piece, at in cells.items()})
    board.execute("end_review")
    board.switch_off()
    board.switch_on()
    assert "black:K" in rearrangement_for(board.table.state, {}).before.values()
    board.journal.close()


def test_it_returns_from_an_imported_game(table):
    table.play("e2e4 d7d5")
    table.carry("d5", "black:N1")
    table.carry("e4", "d5")
    table.until(lambda: len(table.moves) == 3)
    before = kinds_on_board(table)
    other = from_moves(Setup(), ["e2e4", "g8f6", "d2d4", "f6e4", "d1d3", "a7a6", "d3e4"], 0).game
    table.execute(Review(ply=7, game=other))
    table.at_rest()
    table.execute("end_review")
    table.at_rest()
    assert kinds_on_board(table) == before


@pytest.mark.parametrize("raises", [False, True])
def test_it_stays_still_if_the_disk_fails_just_as_it_begins(table, monkeypatch, raises):
    session, journal, refused = table.session, table.session._journal, []
    write, change, pulls = journal.write, session.change, []

    def failing_write(**options):
        if refused or journal.table.state.carrying:
            refused.append(True)
            raise JournalError("the disk is full")
        write(**options)

    async def raising_change(action, **options):
        result = await change(action, **options)
        if session.update.storage_error and "PieceMover" in action.__qualname__:
            raise JournalError("it is not stored")
        return result

    table.play("e2e4")
    with monkeypatch.context() as patch:
        patch.setattr(table.board, "pull", lambda *step: pulls.append(step))
        patch.setattr(journal, "write", failing_write)
        if raises:
            patch.setattr(session, "change", raising_change)
        table.execute("review", ply=0)
        table.until(lambda: len(refused) > 3 and not journal.table.state.carrying)
        assert not pulls and not table.view.carrying
    table.at_rest()
    assert table.physical() == table.home
