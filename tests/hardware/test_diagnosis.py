"""What the doctor makes of a simulated electrical matrix, and of healthy boards in use."""

from random import Random

import chess
import pytest
from wirings import grid, walk

from piecetrack.core.readings import Sensor, Storage
from piecetrack.hardware.board import Board, GpioMatrix
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health
from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, simulate

SNAKE = walk(grid(), 8)
START = {cell for cell in SNAKE if cell[1] in "1278"}
QUADRANTS = tuple(
    cell for y in (0, 4) for x in (0, 4) for row in grid()[y : y + 4] for cell in row[x : x + 4]
)


class Matrix:
    """Switches between row and column wires. Without diodes, current finds any path between the two."""

    def __init__(self, board=None, *, diodes=True, dead=(), stuck=(), pieces=(), width=8):
        self.board = board or Board()
        self.diagnosis = Diagnosis(self.board)
        self.wires = {cell: divmod(n, width) for n, cell in enumerate(self.board.wiring)}
        self.diodes, self.dead, self.stuck, self.pieces = diodes, set(dead), set(stuck), set(pieces)
        self.ms = 0
        self.scan(1000)

    def scan(self, then):
        closed = {self.wires[cell] for cell in (self.pieces | self.stuck) - self.dead}
        while not self.diodes:
            paths = {(r1, c2) for r1, c1 in closed for r2, c2 in closed if (r2, c1) in closed}
            if paths == closed:
                break
            closed = paths
        for cell, wires in self.wires.items():
            state = "01"[wires in closed]
            if not self.ms or state != self.diagnosis.states[cell]:  # after the first scan, only changes
                self.diagnosis.feed(self.ms, cell, state)
        self.ms += then
        self.diagnosis.wait(self.ms)

    def toggle(self, *cells, then=600):
        self.pieces ^= set(cells)
        self.scan(then)

    def sweep(self, path=SNAKE):
        """The magnet reaches each square before it has left the last, and the contacts bounce."""
        for last, cell in zip([None, *path], [*path, None], strict=True):
            for then in (2, 2, 60) if cell else ():
                self.toggle(cell, then=then)
            if last:
                self.toggle(last, then=300)
        return self

    @property
    def found(self):
        return [finding.summary for finding in self.diagnosis.findings()]

    def cells(self, health):
        return {cell for cell, state in self.diagnosis.health().items() if state == health}


@pytest.mark.parametrize("way", [0, 1, 8, 9, 14])
def test_a_healthy_board_is_never_blamed_and_passes_every_test(way):
    path = walk(grid(), way)
    for stop in (20, 50, 59, 63):
        matrix = Matrix().sweep(path[:stop])
        matrix.scan(60_000)
        assert (matrix.found, matrix.cells(Health.UNTESTED)) == ([], set(path[stop:]))
    matrix = Matrix().sweep(path)
    assert "diodes" in matrix.diagnosis.instruction()
    for cell in matrix.diagnosis.diode_trial():
        matrix.toggle(cell)
    assert (matrix.found, matrix.diagnosis.instruction()) == ([], "Every test is done.")


def test_standing_pieces_are_not_stuck_even_if_enter_is_pressed():
    matrix = Matrix(pieces=START)
    matrix.scan(600_000)
    matrix.diagnosis.declare_all_tried()
    assert (matrix.found, len(matrix.cells(Health.UNTESTED))) == ([], 64)


def test_one_sweep_finds_any_dead_or_stuck_cell_but_a_corner():
    for n, cell in enumerate(Random(0).sample(sorted(set(SNAKE) - {"a1", "a8", "h1", "h8"}), 16)):
        kind = ("dead", "stuck")[n % 2]
        assert Matrix(**{kind: [cell]}).sweep().found == [f"{cell} is {kind}"]


@pytest.mark.parametrize(
    ("dead", "summary"),
    [
        (["a1"], "a1 is dead"),
        (["a8"], "a8 is dead"),
        (grid()[7], "Row 8 is dead"),
        (grid()[0], "Row 1 is dead"),
    ],
)
def test_silence_at_an_edge_needs_a_second_sweep_or_the_user_s_word(dead, summary):
    swept, declared = Matrix(dead=dead).sweep(), Matrix(dead=dead).sweep()
    assert swept.found == [] and "press Enter" in swept.diagnosis.instruction()
    declared.diagnosis.declare_all_tried()
    assert swept.sweep().found == declared.found == [summary]


@pytest.mark.parametrize("way", [8, 9])
@pytest.mark.parametrize("rank", [2, 4, 7])
def test_a_dead_row_or_column_is_one_finding(way, rank):
    path = walk(grid(), way)
    assert Matrix(dead=grid()[rank - 1]).sweep(path).found == [f"Row {rank} is dead"]
    assert Matrix(stuck=[f"c{n + 1}" for n in range(8)]).sweep(path).found == ["Column c is stuck"]


@pytest.mark.parametrize(
    ("board", "dead", "name"),
    [
        (Board(channels=QUADRANTS), QUADRANTS[16:32], "Multiplexer 1 (channels 16, 17, ...: e1 f1"),
        (Board(channels=QUADRANTS), QUADRANTS[8:16], "Matrix row 1 "),
        (Board(channels=QUADRANTS), QUADRANTS[5::8], "Matrix column 5 (channels 5, 13, ...: b2 b4"),
        (Board(sensor=Sensor.TOUCH, channels=QUADRANTS), QUADRANTS[12:24], "Chip 1 "),
        (
            Board(channels=QUADRANTS, gpio=GpioMatrix(tuple(range(8)), tuple(range(20, 28)))),
            QUADRANTS[2::8],
            "The matrix column on pin 22 ",
        ),
    ],
)
def test_cells_that_share_a_wire_or_a_chip(board, dead, name):
    matrix = Matrix(board, dead=dead).sweep()
    matrix.diagnosis.declare_all_tried()
    (finding,) = matrix.diagnosis.findings()
    assert finding.summary.startswith(name) and finding.cells == dead


def test_a_missed_square_is_cleared_once_it_answers():
    matrix = Matrix().sweep([cell for cell in SNAKE if cell != "d4"])
    assert matrix.found == ["d4 is dead"]
    matrix.toggle("d4")
    assert matrix.found == []


def test_a_switch_that_stays_closed_behind_the_piece():
    matrix = Matrix().sweep(SNAKE[:20])
    matrix.stuck = {SNAKE[20]}
    assert matrix.sweep(SNAKE[20:]).found == [f"{SNAKE[20]} is stuck"]


def test_a_switch_that_closed_before_the_sweep():
    matrix = Matrix()
    matrix.stuck = {"f6"}
    matrix.scan(5000)
    assert matrix.sweep().found == ["f6 is stuck"]


def test_many_lone_cells_are_one_finding():
    assert Matrix(dead=["b7", "d5", "g4", "c2"]).sweep().found == ["Each of b7 d5 g4 c2 is dead"]


def test_a_pad_that_is_on_from_the_start_is_stuck():
    matrix = Matrix(Board(sensor=Sensor.TOUCH), stuck=["f3"])
    assert matrix.found == []
    matrix.scan(10_000)
    assert matrix.found == ["f3 is stuck"]


def test_an_empty_board_that_reads_full():
    matrix = Matrix(stuck=SNAKE)
    matrix.scan(2000)
    assert matrix.found == ["Nearly every square reads occupied"]


@pytest.mark.parametrize(("blink", "gap"), [(5, 5), (30, 5000), (100, 900), (500, 500)])
def test_flicker(blink, gap):
    matrix = Matrix(pieces=START)
    while not matrix.found and matrix.ms < 30_000:
        matrix.toggle("e5", then=blink)
        matrix.toggle("e5", then=gap)
    assert matrix.found == ["e5 is flickering"]


def test_trying_one_square_again_and_again_is_not_flicker():
    matrix = Matrix()
    for _ in range(20):
        for then in (2, 3, 400):
            matrix.toggle("e5", then=then)
    assert matrix.found == []


@pytest.mark.parametrize("width", [4, 8, 16])
@pytest.mark.parametrize("board", [Board(), Board(channels=QUADRANTS)])
def test_the_trial_shows_ghosting_whatever_the_shape_of_the_matrix(board, width):
    for diodes in (True, False):
        matrix = Matrix(board, diodes=diodes, width=width).sweep()
        first, second, third = matrix.diagnosis.diode_trial()
        for cell in (first, second, third, third, third):
            matrix.toggle(cell)
        assert [summary[:8] for summary in matrix.found] == ([] if diodes else ["Ghosting"])


def test_the_first_move_shows_ghosting():
    matrix = Matrix(diodes=False, pieces=START)
    matrix.toggle("e2")
    matrix.toggle("e4")
    assert matrix.found == ["Ghosting: one piece switches a4 b4 c4 d4 e4 f4 g4 h4 together"]


def test_setting_up_with_both_hands_after_a_sweep_is_no_fault():
    matrix = Matrix().sweep(SNAKE[:30])
    for letter in "abcdefgh":
        matrix.toggle(f"{letter}1", f"{letter}2")
    for cell in SNAKE[48:]:
        matrix.toggle(cell)
    assert matrix.found == []


def random_game(dice, plies=120):
    board = chess.Board()
    while board.ply() < plies and not board.is_game_over():
        board.push(dice.choice(list(board.legal_moves)))
    return Script([move.uci() for move in board.move_stack], "1-0")


@pytest.mark.parametrize("sensor", [sensor for sensor in Sensor if sensor != Sensor.TAG])
@pytest.mark.parametrize("style", ["club", "blitz"])
def test_no_alarm_at_any_moment_of_play(sensor, style):
    setup = Setup(sensor=sensor, storage="slots")
    simulation = simulate([random_game(Random(sensor + style))], setup, style=style, from_empty=True)
    diagnosis = Diagnosis(Board(sensor=sensor, storage=Storage.SLOTS))
    for reading in simulation.readings:
        diagnosis.feed(*reading)
        assert diagnosis.findings() == []
