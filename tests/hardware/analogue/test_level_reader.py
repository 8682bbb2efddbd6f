"""Learning and following the levels of analogue sensors."""

import chess
import pytest
from analogue_boards import CELLS, STRENGTH, LevelBoard

from piecetrack import Setup, Table
from piecetrack.hardware.analogue.patterns import patterns_for
from piecetrack.hardware.analogue.reader import LevelReader

EMPTY = "8/8/8/8/8/8/8/8 w - - 0 1"
MIDDLE_GAME = "r1bq1rk1/pp2bppp/2n1pn2/3p4/3P1B2/2NB1N2/PP3PPP/R2Q1RK1 w - - 0 1"


class Reading:
    """A reader on a board, with every change of state that it has given."""

    def __init__(self, board, *, has_colour=False, remembered=None, setup=None, position=None):
        patterns = patterns_for(setup or Setup())._replace(position=position).on(CELLS)
        self.reader = LevelReader(lambda: patterns, has_colour=has_colour, remembered=remembered)
        self.board, self.states, self.changes = board, {}, []

    def take(self, scans):
        for ms, levels in scans:
            for states in self.reader.read(levels, ms / 1000):
                new = {cell: state for cell, state in zip(CELLS, states, strict=True) if state != "0"}
                pairs = ((cell, new.get(cell, "0")) for cell in CELLS)
                self.changes += [
                    (cell, state) for cell, state in pairs if state != self.states.get(cell, "0")
                ]
                self.states = new
        return self

    def wait(self, ms):
        return self.take(self.board.scans(ms))

    def changes_in(self, scans):
        self.changes = []
        return self.take(scans).changes


def occupied(board):
    return dict.fromkeys(board.fields, "1")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize(("noise", "spread"), [(0, 0), (3, 15), (10, 15), (2, 28)])
def test_the_start_is_read_from_the_first_scan_and_every_piece_can_leave(seed, one_way, noise, spread):
    board = LevelBoard(one_way=one_way, noise=noise, spread=spread, seed=seed)
    reading = Reading(board).wait(40)
    assert reading.states == occupied(board)
    reading.wait(600)
    board.fields = {}
    assert reading.wait(1500).states == {}


@pytest.mark.parametrize("one_way", [False, True])
def test_a_board_that_lies_sideways(one_way):
    board = LevelBoard(one_way=one_way)
    board.fields = {f"{'abcdefgh'[int(c[1]) - 1]}{ord(c[0]) - 96}": f for c, f in board.fields.items()}
    assert Reading(board).wait(400).states == occupied(board)


def test_the_first_move_may_be_under_way_and_a_sensor_dead():
    board = LevelBoard()
    board.fields["e4"] = board.fields.pop("e2")
    del board.fields["h7"]
    assert Reading(board).wait(400).states == occupied(board)


@pytest.mark.parametrize("white", [1, -1])
def test_colour_comes_from_polarity_either_way_round(white):
    board = LevelBoard()
    board.fields = {cell: white * field for cell, field in board.fields.items()}
    reading = Reading(board, has_colour=True).wait(400)
    assert reading.states == {cell: "w" if cell[1] in "12" else "b" for cell in board.fields}
    assert reading.changes_in(board.play("e2e7")) == [("e2", "0"), ("e7", "w")]


def test_colours_stay_with_their_magnets_when_the_players_change_ends():
    board = LevelBoard()
    start = dict(board.fields)
    reading = Reading(board, has_colour=True).wait(400).take(board.play("e2e4"))
    board.fields = {cell: -field for cell, field in start.items()}
    assert reading.wait(5000).states == {cell: "b" if cell[1] in "12" else "w" for cell in board.fields}


@pytest.mark.parametrize("adjusted", [None, "a2", "a7"])
@pytest.mark.parametrize(("moves", "rotation"), [("e2e4 e7e5", 0), ("d7d5 d2d4", 180)])
def test_the_side_that_moves_first_is_white(moves, rotation, adjusted):
    board, table = LevelBoard(), Table(Setup(sensor="colour"))
    reading = Reading(board, has_colour=True)

    def feed(scans):
        for scan in scans:
            if reading.changes_in([scan]):
                table.scan(scan[0], {cell: state for cell, state in reading.states.items() if state in "wb"})

    feed(board.scans(2000))
    if adjusted:
        feed(board.play(adjusted * 2))
        assert reading.reader.calibration.white == 0
    feed(board.play(moves))
    table.wait(board.ms)
    game = table.game
    assert ([move.move for move in game.moves], game.rotation, game.sure) == (
        ["e2e4", "e7e5"],
        rotation,
        True,
    )
    assert reading.reader.calibration.white == (-1 if rotation else 1)


def test_without_colour_a_change_of_polarity_is_a_lift_and_a_landing():
    board = LevelBoard()
    changes = Reading(board).wait(800).changes_in(board.play("e2e7"))
    assert changes == [("e2", "0"), ("e7", "0"), ("e7", "1")]


def test_a_push_that_never_empties_the_square_shows_as_a_dip():
    board = LevelBoard(one_way=True)
    reading = Reading(board).wait(800)
    board.fields["e7"] = 0.4
    assert reading.changes_in(board.scans(40)) == [("e7", "0")]
    board.fields["e7"] = 1
    assert reading.changes_in(board.scans(800)) == [("e7", "1")]


@pytest.mark.parametrize("noise", [1, 10])
def test_an_off_centre_piece_is_faint_for_as_long_as_it_stands(noise):
    board = LevelBoard(noise=noise, spread=5)
    reading = Reading(board).wait(4000).take(board.play("g1f3*0.12"))
    assert reading.states["f3"] in "456"
    assert reading.wait(30_000).states["f3"] in "3456"
    assert reading.take(board.play("f3e5")).states == occupied(board)


@pytest.mark.parametrize("share", [0.2, 0.24, 0.27, 0.3])
def test_a_piece_near_the_threshold_does_not_flicker(share):
    board = LevelBoard(noise=10)
    reading = Reading(board).wait(4000).take(board.play(f"g1f3*{share}"))
    assert len(reading.changes_in(board.scans(20_000))) <= 1


@pytest.mark.parametrize("noise", [0, 8])
def test_each_cell_may_drift_by_more_than_a_piece_whether_covered_or_not(noise):
    board = LevelBoard(noise=noise)
    reading = Reading(board).wait(2000)
    rates, reading.changes = {cell: board.rng.uniform(-1, 1) for cell in CELLS}, []
    for _ in range(250):
        board.rests = {
            cell: rest + rates[cell] * (0.3 if noise else 1) + 0.7 for cell, rest in board.rests.items()
        }
        reading.wait(240)
    assert [cell for cell, state in reading.changes if state == "1" or cell in board.fields] == []
    board.fields = {}
    assert "1" not in reading.wait(2000).states.values()


def test_a_jump_of_the_supply_is_no_reading():
    board = LevelBoard(one_way=True)
    reading = Reading(board).wait(1000)
    board.rests = {cell: rest - STRENGTH for cell, rest in board.rests.items()}
    assert reading.changes_in(board.play("e2e4")) == [("e2", "0"), ("e4", "1")]


def test_a_level_that_loses_a_digit_is_no_reading():
    board = LevelBoard()
    reading = Reading(board).wait(1000)
    scans = list(board.scans(400))
    scans[3][1][30] //= 10
    assert reading.changes_in(scans) == []


def test_each_cell_has_its_own_noise():
    board = LevelBoard(noise=2)
    reading = Reading(board)
    for ms, levels in board.scans(60_000):
        levels[30] += round(board.rng.gauss(0, 12))
        reading.take([(ms, levels)])
    assert 1.2 < reading.reader.cells[29].noise < 3
    assert 8 < reading.reader.cells[30].noise < 16


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_a_position_that_nothing_accounts_for_is_not_learned_from(seed, one_way):
    board = LevelBoard(MIDDLE_GAME, one_way=one_way, seed=seed)
    assert Reading(board).wait(1000).changes == []


@pytest.mark.parametrize("shift", [0, 30, -STRENGTH, 500])
@pytest.mark.parametrize("is_remembered", [False, True])
def test_it_goes_on_in_mid_game_from_memory_or_from_the_position(shift, is_remembered):
    board = LevelBoard(one_way=True)
    known = Reading(board).wait(1000).reader.calibration
    board.set_up(MIDDLE_GAME)
    position = {cell: "1" if cell in board.fields else "0" for cell in CELLS}
    board.fields["e5"] = board.fields.pop("f3")
    board.rests = {cell: rest + shift for cell, rest in board.rests.items()}
    reading = Reading(board, remembered=known if is_remembered else None, position=position)
    assert reading.wait(40).states == occupied(board)
    assert reading.changes_in(board.scans(2000)) == []


def test_wrong_memories_give_way_to_the_starting_position():
    known = Reading(LevelBoard(seed=1)).wait(1000).reader.calibration
    board = LevelBoard(seed=1)
    for cell in "a3", "b4", "c5", "d6":
        board.rests[cell] += 0.4 * STRENGTH
    assert Reading(board, remembered=known).wait(40).states == occupied(board)


def test_sensors_whose_offsets_hide_the_pieces_are_learned_from_an_empty_board():
    board = LevelBoard(EMPTY, spread=150)
    reading = Reading(board).wait(1000)
    start = LevelBoard().fields
    for cell, field in start.items():
        board.fields[cell] = field
        reading.wait(200)
    assert reading.wait(3000).states == occupied(board)
    assert reading.changes_in(board.play("e2e4")) == [("e2", "0"), ("e4", "1")]


def test_the_first_stone_on_an_empty_board_is_black():
    board = LevelBoard(EMPTY)
    reading = Reading(board, has_colour=True, setup=Setup(game="go", size=(9, 9))).wait(1000)
    board.fields["c3"] = 1
    reading.wait(1000)
    board.fields["f6"] = -1
    assert reading.wait(1000).states == {"c3": "b", "f6": "w"}


def test_a_board_that_sends_a_line_only_when_something_changes():
    board, game = LevelBoard(), chess.Board()
    reading = Reading(board).wait(40)
    for move in ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "g8f6", "f3e5", "c6e5"]:
        game.push_uci(move)
        field = board.fields.pop(move[:2])
        board.ms += 3000
        assert reading.wait(40).states == occupied(board)
        board.fields[move[2:]] = field
        board.ms += 500
        assert reading.wait(40).states == dict.fromkeys(map(chess.square_name, game.piece_map()), "1")
