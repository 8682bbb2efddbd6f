"""Inferring a wiring, and the prompts that lead to it."""

from dataclasses import replace
from random import Random

import pytest
import wirings
from wirings import grid, numbers, solve, walk

from piecetrack.core.layout import Cell, Layout
from piecetrack.core.readings import Sensor, Storage
from piecetrack.games.chess.origins import SLOTS
from piecetrack.hardware.board import Board, GpioMatrix, reading_order
from piecetrack.hardware.board_file.reader import parse_board
from piecetrack.hardware.board_file.writer import board_text
from piecetrack.hardware.calibration.solver import WiringSolver
from piecetrack.hardware.calibration.wizard import Calibration, CalibrationError
from piecetrack.hardware.protocols.base import ChannelState, Scan

SNAKE = tuple(walk(grid(), 11))


@pytest.mark.parametrize("way", range(16))
def test_every_rotation_mirror_and_serpentine_takes_one_placement_a_row(way):
    cells = walk(grid(), way)
    solver, placements = solve(cells, channels=64)
    assert (solver.wiring, placements) == (numbers(cells), 8)
    assert ("serpentine" in solver.description) == (way >= 8)


@pytest.mark.parametrize(
    ("family", "most"),
    [
        (wirings.blocks, 10),
        (wirings.chips, 10),
        (wirings.shuffled_lines, 26),
        (wirings.two_lines_swapped, 68),
        (wirings.scrambled, 68),
    ],
)
def test_each_family_of_wirings_is_found(family, most):
    dice = Random(1)
    for trial in range(12):
        cells = family(dice)
        solver, placements = solve(cells, **({"channels": len(cells)} if trial % 2 else {}))
        assert solver.wiring == numbers(cells)
        assert placements <= most


@pytest.mark.parametrize("size", [(1, 1), (1, 5), (2, 2), (3, 7), (10, 10), (15, 26)])
def test_any_size(size):
    cells = [None, None, *walk(grid(*size), 13)]
    solver, placements = solve(cells, size)
    assert solver.wiring == numbers(cells)
    assert placements <= max(size) + 4


def test_every_cell_finds_a_swapped_pair():
    cells = wirings.two_cells_swapped(Random(0))
    assert solve(cells, every_cell=True)[0].wiring == numbers(cells)


@pytest.mark.parametrize("slip", range(8))
def test_one_piece_on_the_wrong_square_costs_a_few_placements(slip):
    solver, placements = WiringSolver(grid(), channels=64), 0
    while cell := solver.next_cell():
        solver.record(cell, SNAKE.index(cell) ^ (placements == slip))
        placements += 1
    assert solver.wiring == numbers(SNAKE)
    assert placements <= 16


class Bench:
    """A board with bouncing contacts, and someone who does as they are told without a keyboard."""

    def __init__(self, cells=SNAKE, board=None, *, inverted=(), sends="scans", lights=(), **options):
        self.cells, self.inverted, self.sends, self.lights = list(cells), set(inverted), sends, lights
        self.calibration = Calibration(board or Board(), leds=bool(lights), **options)
        self.dead, self.stuck, self.on = set(), set(), set()
        self.flicker = None
        self.ms = 0
        self.shown = []

    def state(self, channel):
        cell = self.cells[channel]
        return str(int((cell in (self.on | self.stuck) - self.dead) != (channel in self.inverted)))

    def scan(self):
        self.calibration.feed(self.ms, Scan("".join(map(self.state, range(len(self.cells))))))

    def toggle(self, cell):
        self.on ^= {cell}
        if self.sends == "scans":
            self.scan()
        elif cell not in self.dead | self.stuck:
            channel = self.cells.index(cell)
            name = self.sends(cell) if callable(self.sends) else channel
            self.calibration.feed(self.ms, ChannelState(name, self.state(channel)))

    def wait(self, ms):
        for _ in range(ms // 100):
            self.ms += 100
            if self.flicker and self.ms % self.flicker[1] < 100:
                self.toggle(self.flicker[0])
            self.calibration.wait(self.ms)
        self.shown += self.calibration.take_messages()

    def visit(self, cell, ms=700):
        for lasting in (ms, 600):
            for _ in range(3):
                self.toggle(cell)
            self.wait(lasting)

    def begin(self):
        if self.sends == "scans":
            self.scan()
        self.wait(5000)
        if self.calibration.prompt is None:
            assert "put a piece on any square" in self.shown[-1]
            self.visit("d4")
            self.wait(6000)
        return self

    def follow_prompt(self):
        prompt = self.calibration.prompt
        lit = self.lights[prompt.led] if prompt.cell is None and prompt.led < len(self.lights) else None
        before = len(self.shown)
        if cell := prompt.cell or lit:
            self.visit(cell)
        if len(self.shown) == before:
            self.wait(9000)
            if self.shown[-1].endswith(" twice."):
                anchor = self.shown[-1].split()[-2]
                self.visit(anchor)
                self.visit(anchor)
            else:
                self.wait(22_000)

    def finish(self):
        if self.calibration.prompt is None:
            self.begin()
        for _ in range(300):
            if (board := self.calibration.result) is not None:
                assert parse_board(board_text(board), "written", board.layout) == board
                return board
            self.follow_prompt()
        raise AssertionError(self.shown[-9:])

    def has_shown(self, text):
        return any(text in line for line in self.shown)


@pytest.mark.parametrize("sends", ["scans", "changes"])
@pytest.mark.parametrize("inverted", [(), range(64)])
def test_a_regular_board(sends, inverted):
    bench = Bench(sends=sends, inverted=inverted)
    assert bench.finish() == Board(channels=SNAKE, inverted=frozenset(inverted))
    assert bench.calibration.placements <= 9
    assert bench.has_shown("column by column, serpentine") and bench.has_shown("--every-cell")


def test_touch_pads_on_chips_keep_their_spare_channels():
    cells = (*SNAKE, *[None] * 8)
    bench = Bench(cells, Board(sensor=Sensor.TOUCH))
    assert bench.finish().channels == cells
    assert bench.has_shown("Touch a1.")


def test_all_but_the_wiring_is_kept():
    gpio = GpioMatrix(tuple(range(8)), tuple(range(8, 16)))
    old = Board(channels=SNAKE[::-1], inverted=frozenset({3}), leds=("a1",), baud=9600, gpio=gpio)
    assert Bench(board=old).finish() == replace(old, channels=SNAKE, inverted=frozenset())


def test_an_inverted_channel_is_told_from_a_stuck_one():
    bench = Bench(inverted={20})
    bench.stuck = {SNAKE[41]}
    assert bench.finish() == Board(channels=SNAKE, inverted=frozenset({20}))
    assert bench.has_shown(f"No answer, but wired by the pattern: {SNAKE[41]}.")


def test_pieces_left_on_the_board_are_not_taken_for_inverted_channels():
    bench = Bench()
    bench.on = {cell for cell in SNAKE if cell[1] in "1278"}
    bench.scan()
    bench.wait(60_000)
    for cell in sorted(bench.on):
        assert bench.calibration.prompt is None
        bench.toggle(cell)
        bench.wait(2000)
    assert bench.finish() == Board(channels=SNAKE)


@pytest.mark.parametrize("period", [100, 300, 600])
@pytest.mark.parametrize("cell", ["a1", "e5"])
def test_a_flickering_channel_answers_for_no_other(cell, period):
    bench = Bench()
    bench.flicker = cell, period
    assert bench.finish() == Board(channels=SNAKE)
    assert bench.has_shown(f"Flickering: {cell}.")


def test_squares_crossed_on_the_way_and_a_piece_across_two_are_not_answers():
    bench = Bench().begin()
    bench.visit("b1", 200)
    bench.on = {"a1", "a2"}
    bench.scan()
    bench.wait(2000)
    assert bench.calibration.prompt.cell == "a1" and bench.has_shown("answer together")
    bench.toggle("a2")
    bench.wait(500)
    assert bench.calibration.answers.channels == {"a1": SNAKE.index("a1")}


def test_damaged_scans_are_ignored():
    bench = Bench().begin()
    for length in (63, 65):
        bench.scan()
        bench.calibration.feed(bench.ms, Scan("0" * (length - 1) + "1"))
        bench.wait(1000)
    assert bench.calibration.placements == 0
    assert bench.finish().channels == SNAKE


@pytest.mark.parametrize("dead", [{"a1"}, {f"{letter}8" for letter in "abcdefgh"}])
def test_dead_cells_of_a_regular_board_keep_their_channels(dead):
    bench = Bench()
    bench.dead = dead
    assert bench.finish().channels == SNAKE


def test_a_dead_cell_of_an_irregular_board_is_left_unwired():
    cells = wirings.scrambled(Random(2))
    bench = Bench(cells)
    bench.dead = {"c3"}
    assert bench.finish().channels == tuple(None if cell == "c3" else cell for cell in cells)
    assert bench.has_shown("cell by cell") and bench.has_shown("without a channel: c3.")


def test_a_wrong_square_in_a_cell_by_cell_run_is_put_right():
    cells = wirings.scrambled(Random(2))
    bench = Bench(cells, every_cell=True).begin()
    while bench.calibration.prompt.cell != "c3":
        bench.follow_prompt()
    bench.visit("c4")
    assert bench.finish().channels == tuple(cells)
    assert bench.has_shown("That was c3 before.")


def test_a_run_goes_on_from_the_answers_of_another():
    cells = wirings.scrambled(Random(3))
    inverted = {cells.index("b1")}
    first = Bench(cells, sends="changes", inverted=inverted, every_cell=True).begin()
    for _ in range(40):
        first.follow_prompt()
    second = Bench(cells, sends="changes", inverted=inverted, earlier=first.calibration.answers)
    assert second.finish() == Board(channels=tuple(cells), inverted=frozenset(inverted))
    assert second.calibration.placements == 64 - len(first.calibration.answers) < 30


def test_enter_begins_and_skips_and_a_silent_board_is_an_error():
    calibration = Calibration(Board(size=(2, 1)))
    calibration.press_enter()
    calibration.press_enter()
    assert calibration.prompt.cell == "b1"
    with pytest.raises(CalibrationError, match="no square answered"):
        calibration.press_enter()


@pytest.mark.parametrize(
    ("storage", "cells", "most"),
    [
        (Storage.OFFBOARD, (*SNAKE, None, "off"), 9),
        (Storage.SLOTS, (*SLOTS, *SNAKE), 18),
        (
            Storage.SLOTS,
            [c for y, row in enumerate(grid()) for c in (*SLOTS[y:16:8], *row, *SLOTS[16 + y :: 8])],
            32,
        ),
        (Storage.SLOTS, (*SNAKE, *Random(0).sample(SLOTS, 32)), 45),
    ],
)
def test_storage(storage, cells, most):
    bench = Bench(cells, Board(storage=storage))
    assert bench.finish().channels == tuple(cells)
    assert bench.calibration.placements <= most


def test_storage_that_the_board_names_needs_no_channels():
    bench = Bench((*SNAKE, "off"), Board(storage=Storage.OFFBOARD))
    bench.sends = lambda cell: cell if cell == "off" else SNAKE.index(cell)
    assert bench.finish().channels == SNAKE


def test_a_board_that_names_its_cells_needs_no_wiring():
    assert Bench(sends=str.upper).finish() == Board()


def test_wrong_names_and_inverted_named_cells_are_the_firmware_s_to_fix():
    mirrored = dict(zip(reading_order((8, 8)), walk(grid(), 6), strict=True))
    with pytest.raises(CalibrationError, match="calls a1 h1"):
        Bench(sends=mirrored.get).finish()
    with pytest.raises(CalibrationError, match="sends 1 for an empty one"):
        Bench(sends=str, inverted=range(64)).finish()


@pytest.mark.parametrize(
    ("lights", "most"),
    [
        (walk(grid(), 12), 10),
        ([None, *walk(grid(), 3)], 10),
        ([led for cell in walk(grid(), 8) for led in (cell, None)][:-1], 10),
        (wirings.shuffled_lines(Random(0)), 26),
        (wirings.scrambled(Random(0)), 68),
    ],
)
def test_led_order(lights, most):
    bench = Bench(lights=lights)
    assert bench.finish().leds == tuple(lights)
    assert bench.calibration.placements <= 8 + most


def test_leds_in_the_order_of_the_channels_are_not_listed():
    assert Bench(board=Board(leds=("a1",)), lights=SNAKE).finish().leds == ()


TRACK = Layout(
    0, 0, named=[Cell(name, n, n * n % 5) for n, name in enumerate(["Go", "d4", "pit-lane", "7", "end"])]
)


class TagBench(Bench):
    def state(self, channel):
        return "04A224" if super().state(channel) == "1" else "0"


def test_named_cells_are_asked_for_by_name_and_answered_by_a_tag():
    cells, lights = ["end", None, "Go", "7", "d4", "pit-lane"], ["7", "end", "d4", "Go", "pit-lane"]
    bench = TagBench(cells, Board(Sensor.TAG).fitted_to(TRACK), sends="rows", lights=lights)
    bench.calibration.press_enter()
    board = bench.finish()
    assert (board.channels, board.leds, board.inverted) == (tuple(cells), tuple(lights), frozenset())
    assert bench.has_shown("Put the piece on pit-lane.") and not bench.has_shown("a1")


def test_a_board_that_names_its_own_named_cells_is_only_checked():
    bench = TagBench(TRACK.names, Board(Sensor.TAG).fitted_to(TRACK), sends=str.upper)
    bench.calibration.press_enter()
    assert bench.finish().channels == ()


def test_hexes_in_even_rows_are_inferred_from_a_few_placements():
    hexes = [Cell(f"h{x}-{y}", x + y % 2 / 2, y * 0.866) for x in range(9) for y in range(7)]
    cells = walk([[f"h{x}-{y}" for x in range(9)] for y in range(7)], 11)
    bench = Bench(cells, Board().fitted_to(Layout(0, 0, named=hexes)))
    assert bench.finish().channels == tuple(cells)
    assert bench.calibration.placements <= 12
