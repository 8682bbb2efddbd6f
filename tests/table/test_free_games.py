"""Games with no rules at a table, played by a hand that knows where every piece really is."""

import random
import shutil
from dataclasses import replace

import pytest
from paths import ROOT

from piecetrack import CommandError, Journal, Setup, Table
from piecetrack.formats.game_file import read_game_file
from piecetrack.storage.reader import JournalReader

SENSORS = ["presence", "touch", "colour"]
SMALL = Setup(
    game="free",
    storage="offboard",
    size=(4, 3),
    pieces=("red:bors", "red:cub", "red:cub", "blue:orc", "blue:imp", "blue:bat"),
    labels=("Sir Bors", "", "", "Blue Orc", "", ""),
    start="b1 a1 - d3 c3 a3",
)


class Player:
    def __init__(self, table):
        self.table, self.real = table, {}
        self.touch = table.setup.sensor == "touch"

    def read(self, cell, state):
        self.table.feed(self.table.now + 400, cell, state)

    def tap(self, cell):
        self.read(cell, "1")
        self.read(cell, "0")

    def rest(self):
        self.table.wait(self.table.now + 2000)

    def lift(self, cell):
        self.tap(cell) if self.touch else self.read(cell, "0")
        return self.real.pop(cell)

    def land(self, piece, cell):
        assert cell not in self.real
        self.real[cell] = piece
        looks = {"colour": "bw", "piece": "pP"}.get(self.table.setup.sensor, "11")
        self.tap(cell) if self.touch else self.read(cell, looks[piece.startswith("red")])
        self.rest()

    def remove(self, cell):
        self.lift(cell)
        self.tap("off")

    def move(self, origin, target):
        if target in self.real:
            self.remove(target)
        self.land(self.lift(origin), target)

    def obey(self):
        """Does just as told, so a wrong name on any piece shows in `real`."""
        for _ in range(100):
            if not self.table.state.view.instructions:
                return self.real
            instruction = self.table.state.view.instructions[0]
            piece = self.lift(instruction.origin) if instruction.origin else instruction.piece
            if instruction.target:
                assert piece not in self.real.values()
                self.land(piece, instruction.target)
            self.rest()
        raise AssertionError("the guide never ends")

    def play(self, rng, plies):
        """Returns the position that each move found, and the last."""
        setup, found = self.table.setup, []
        squares = setup.layout.names[: setup.layout.grid_size]
        while len(found) < plies:
            off = [piece for piece in setup.pieces if piece not in self.real.values()]
            origin, chance = rng.choice(sorted(self.real)), rng.random()
            if off and (chance < 0.25 or len(self.real) < 3):
                self.table.bring_back(piece := rng.choice(off))
                self.land(piece, rng.choice([cell for cell in squares if cell not in self.real]))
            else:
                gone = rng.choice(sorted(self.real.keys() - {origin})) if chance > 0.7 else None
                if gone:
                    self.remove(gone)
                side = self.real[origin][:3]
                targets = [cell for cell in squares if cell != gone and self.real.get(cell, "")[:3] != side]
                found.append(dict(self.real))
                self.move(origin, rng.choice(targets))
        return [*found, dict(self.real)]


def seated(table):
    player = Player(table)
    table.scan(table.now, {})
    table.set_up()
    player.obey()
    return player


@pytest.mark.parametrize("sensor", [*SENSORS, "piece"])
def test_the_skirmish_is_set_up_by_name(sensor):
    setup = replace(read_game_file(ROOT / "examples" / "skirmish.toml"), sensor=sensor)
    table = Table(setup)
    table.scan(0, {})
    table.set_up()
    clear = "Clear the board first. " if sensor == "touch" else ""
    assert (table.mode, table.prompt) == ("set-up", f"{clear}Put the red Garrow Oakshield on b2")
    player = Player(table)
    assert player.obey() == {cell: piece for piece, cell in setup.start_cells.items()}
    player.move("h2", "o12")
    assert (table.mode, table.setup, table.game.moves[0].piece) == ("play", setup, "red:maren")


def test_a_label_begins_with_its_side():
    history = Table(SMALL).state.recorder.history
    labels = [history.label(piece, None) for piece in ("red:bors", "red:cub2", "blue:orc")]
    assert labels == ["red Sir Bors", "red cub2", "blue Orc"]


@pytest.mark.parametrize("sensor", ["presence", "colour"])
def test_the_table_waits_for_the_start_cells(sensor):
    player = Player(table := Table(replace(SMALL, sensor=sensor)))
    for piece, cell in reversed(SMALL.start_cells.items()):
        assert table.mode == "waiting"
        player.land(piece, cell)
    assert table.mode == "play"
    player.move("b1", "b2")
    table.new_game()
    assert (table.mode, table.setup.labels, table.setup.start) == ("waiting", SMALL.labels, SMALL.start)
    player.move("b2", "b1")
    assert (table.mode, table.game.moves, table.game.position) == ("play", (), player.real)


def test_a_board_that_sends_no_first_scan():
    player = Player(table := Table(SMALL))
    player.real = dict(table.game.position)
    player.move("b1", "b2")
    assert [move.piece for move in table.game.moves] == ["red:bors"]


def test_other_pieces_take_neither_labels_nor_start_from_home():
    table = Table(SMALL)
    table.new_game(pieces=["red:fox"])
    assert (table.setup.labels, table.setup.start) == ((), None)
    table.new_game(game="free")
    assert table.setup == SMALL


@pytest.mark.parametrize("sensor", SENSORS)
def test_restarts_pile_up_no_empty_games(sensor, tmp_path):
    for _ in range(3):
        with Journal(tmp_path, replace(SMALL, sensor=sensor)) as journal:
            seated(journal.table)
            stored_game = journal.table.state.recorder.stored_game
            assert (stored_game.number, stored_game.begun, stored_game.is_played) == (1, True, False)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("seed", range(6))
def test_review_takeback_and_branching_keep_every_identity(sensor, seed):
    rng = random.Random(seed)
    player = seated(table := Table(replace(SMALL, sensor=sensor)))
    positions = player.play(rng, 16)
    game = table.game
    assert game.asides and any(move.captured for move in game.moves)
    for ply in rng.sample(range(17), 17):
        table.review(ply)
        assert player.obey() == positions[ply]
    table.end_review()
    assert player.obey() == positions[-1] == table.game.position
    assert (table.mode, table.game.asides) == ("play", game.asides)

    table.take_back(3)
    assert player.obey() == positions[13] == table.game.position
    table.review(ply := rng.randrange(17), game)
    assert player.obey() == positions[ply]
    table.play_from_here()
    assert (table.mode, table.setup) == ("play", replace(SMALL, sensor=sensor))
    positions[ply:] = player.play(rng, 5)
    assert positions[-1] == table.game.position
    table.review(0)
    assert player.obey() == positions[0]


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("seed", range(3))
def test_a_kill_loses_no_identity(sensor, seed, tmp_path):
    rng, setup = random.Random(seed), replace(SMALL, sensor=sensor)
    with Journal(tmp_path / "live", setup) as journal:
        player = seated(journal.table)
        positions = player.play(rng, 10)
        journal.save()
        game = journal.table.game
        shutil.copytree(tmp_path / "live", tmp_path / "killed")
    with Journal(tmp_path / "killed", setup) as journal:
        player.table = table = journal.table
        assert table.game == game
        positions[-1:] = player.play(rng, 6)
        for ply in rng.sample(range(17), 6):
            table.review(ply)
            assert player.obey() == positions[ply]
    assert [stored_game.game for stored_game in JournalReader(tmp_path / "killed").stored_games()] == [
        table.game
    ]


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_correction_keeps_what_went_off_and_came_back_since(sensor):
    player = seated(table := Table(replace(SMALL, sensor=sensor)))
    player.move("b1", "d3")
    player.remove("a3")
    table.bring_back("red:cub2")
    player.land("red:cub2", "a2")
    table.correct(0, "b1c3")
    expected = {"a1": "red:cub1", "a2": "red:cub2", "c3": "red:bors", "d3": "blue:orc"}
    assert table.game.position == expected
    assert (table.game.moves[0].captured, set(table.game.off)) == (("blue:imp",), {"blue:imp", "blue:bat"})


@pytest.mark.parametrize("result", ["*", "blue"])
def test_an_early_move_is_corrected_and_put_back_with_all_that_followed(result, tmp_path):
    with Journal(tmp_path, SMALL) as journal:
        player = seated(table := journal.table)
        player.move("b1", "b2")
        player.move("b2", "c2")
        player.remove("a3")
        player.move("c3", "b3")
        player.remove("a1")
        player.move("d3", "d2")
        if result != "*":
            table.set_result(result)
        old = table.game
        table.correct(0, "b1c1")
        assert [move.move for move in table.game.moves] == ["b1c1", "c3b3", "d3d2"]
        assert [(each.plies, each.piece) for each in table.game.asides] == [(1, "blue:bat"), (2, "red:cub1")]
        player.obey()
        table.correct(0, "b1b2")
        game = table.game
    assert [move.text for move in game.moves] == [move.text for move in old.moves]
    assert (game.asides, game.position, game.winner) == (old.asides, old.position, old.winner)
    assert JournalReader(tmp_path).games()[0].game == game


def test_a_capture_that_read_as_a_piece_going_off_can_be_entered():
    player = seated(table := Table(SMALL))
    player.lift("b1")
    table.wait(table.now + 11_000)
    assert "red:bors" in table.game.off
    table.correct(0, "b1d3")
    assert (table.game.position["d3"], table.game.asides) == ("red:bors", ())


def test_a_game_on_another_grid_is_not_reviewed():
    other = Table(replace(SMALL, size=(5, 5))).game
    with pytest.raises(CommandError, match="another size"):
        Table(SMALL).review(0, other)
