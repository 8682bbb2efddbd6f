"""Guidance, prompts and commands on named cells, shared cells and tags."""

import json
import random
from dataclasses import replace

import pytest
from paths import ROOT

from piecetrack import CommandError, Journal, Setup, Table
from piecetrack.core.layout import Cell
from piecetrack.core.stacks import named, numbered
from piecetrack.formats.game_file import read_game_file
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.stored_game import unplayed_game
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.table.display_text import naming

SENSORS = ["presence", "touch", "colour", "piece", "tag"]
TAGS = {"red:car": "A1", "blue:car": "B2", "green:car": "C3", "black:truck": "D4"}
RACE = Setup(
    game="free",
    sensor="tag",
    cells=(
        Cell("go", 0, 0, 3),
        Cell("lane", 1, 0, 2),
        Cell("Pit-1", 2, 0),
        Cell("7", 3, 0),
        Cell("end", 4, 0, 4),
    ),
    pieces=tuple(TAGS),
    start="go go go Pit-1",
    turns=True,
    tag_ids=tuple(TAGS.values()),
)
UNTAGGED = replace(RACE, tag_ids=())


class Player:
    """Knows where every piece really is. A shared cell reads as the last piece to come there."""

    def __init__(self, table, real=None):
        self.table, self.real, self.sensor = table, dict(real or {}), table.setup.sensor
        cells = () if self.sensor == "touch" else self.real.values()
        table.scan(table.now, {cell: self.reading(cell) for cell in cells})

    def reading(self, cell):
        there = [piece for piece, at in self.real.items() if at == cell]
        if not there:
            return "0"
        looks = {"colour": "bw", "piece": "pP"}.get(self.sensor, "11")[there[-1].startswith(("red", "green"))]
        return "+".join(TAGS[piece] for piece in there) if self.sensor == "tag" else looks

    def handle(self, cell):
        for state in "10" if self.sensor == "touch" else [self.reading(cell)]:
            self.table.feed(self.table.now + 500, cell, state)

    def carry(self, piece, target):
        if origin := self.real.pop(piece, None):
            self.handle(origin)
        if target:
            self.real[piece] = target
            self.handle(target)
        self.table.wait(self.table.now + 2000)

    def type(self, line):
        CommandRegistry().parse_line(line, self.table.state.view).execute(self.table.state)
        self.table.state.take_events(changed=True)

    def obey(self):
        """Returns what was asked."""
        asked, holds = [], {cell.name: cell.holds for cell in self.table.setup.layout.cells}
        while instructions := self.table.state.view.instructions:
            first = instructions[0]
            asked.append(first.text)
            assert len(asked) < 30, asked
            assert len(self.table.display) <= 16
            assert first.origin is None or first.piece is None or self.real[first.piece] == first.origin
            if first.piece is None or ("lifting" in first.text and "already" not in first.text):
                for piece in [each for each, at in self.real.items() if at == (first.target or first.origin)]:
                    self.carry(piece, None)
            if first.piece:
                self.carry(first.piece, first.target)
            if first.target:
                assert list(self.real.values()).count(first.target) <= holds[first.target]
            still = self.table.state.view.instructions[:1]
            if first.unseen and still and (still[0].piece, still[0].target) == (first.piece, first.target):
                self.type("done")
        return asked


def where(game, setup=RACE):
    cells = numbered(game.position, game.stacks, setup.layout)
    return {piece: setup.layout.names[cell] for piece, cell in cells.items()}


def random_race(rng, plies):
    """A game with captures on full cells, and the position after each ply."""
    layout, positions, moves = RACE.layout, [RACE.start_cells], []
    while len(moves) < plies:
        real = dict(positions[-1])
        piece, target = rng.choice(sorted(real)), rng.choice(layout.cells)
        there = [each for each, at in real.items() if at == target.name]
        captured = tuple(there[:1]) if len(there) == target.holds else ()
        if piece in there or (captured and len(real) < 4):
            continue
        name = f"{real.pop(piece)}-{target.name}"
        moves.append(Move(name, name, piece, captured, len(moves), len(moves)))
        positions.append(
            {each: at for each, at in real.items() if each not in captured} | {piece: target.name}
        )
    position, stacks = named({piece: layout.numbers[at] for piece, at in positions[-1].items()}, layout)
    off = tuple(piece for piece in RACE.pieces if piece not in positions[-1])
    return replace(
        unplayed_game(RACE, 0), moves=tuple(moves), position=position, stacks=stacks, off=off
    ), positions


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("seed", range(8))
def test_set_up_and_review_keep_every_identity_on_shared_cells(sensor, seed):
    rng, setup = random.Random(seed), replace(RACE, sensor=sensor)
    game, positions = random_race(rng, 12)
    player = Player(table := Table(setup), None if sensor == "touch" else positions[-1])
    table.set_up()
    player.obey()
    assert (table.mode, player.real, where(table.game)) == ("play", RACE.start_cells, RACE.start_cells)
    for ply in rng.sample(range(13), 13):
        table.review(ply, game if table.mode == "play" else None)
        player.obey()
        assert player.real == positions[ply]
    table.play_from_here()
    assert (table.mode, table.setup, where(table.game)) == ("play", setup, player.real)


def test_what_presence_cannot_see_is_confirmed():
    player = Player(table := Table(replace(RACE, sensor="presence")))
    table.set_up()
    assert (table.prompt, table.display) == ("Put the red car on go", "red car on go")
    assert player.obey()[1:] == [
        "Put the blue car on go, then confirm with done",
        "Put the green car on go, then confirm with done",
        "Put the black truck on Pit-1",
    ]


def test_a_view_lists_a_stack_in_its_order():
    player = Player(table := Table(RACE))
    table.set_up()
    player.carry("green:car", "go")
    player.carry("red:car", "go")
    view = table.state.view
    assert [each.name for each in view.standing if each.cell == "go"] == ["green:car", "red:car"]
    assert (view.sensed, view.sides) == ({"go": "C3+A1"}, ("red", "blue", "green", "black"))


def test_a_wrong_piece_is_named():
    player = Player(table := Table(RACE))
    table.set_up()
    player.carry("black:truck", "go")
    assert table.prompt == "That is the black truck, not the red car. Move the black truck from go to Pit-1"


def test_pieces_on_wrong_start_cells_are_named():
    player = Player(table := Table(RACE), RACE.start_cells | {"red:car": "Pit-1", "black:truck": "go"})
    table.wait(5000)
    assert "the red car belongs on go, not on Pit-1" in table.prompt
    assert "the black truck belongs on Pit-1, not on go" in table.prompt
    player.carry("black:truck", None)
    player.carry("red:car", "go")
    player.carry("black:truck", "Pit-1")
    assert (table.prompt, table.game.moves, where(table.game)) == ("Red to move", (), RACE.start_cells)


@pytest.mark.parametrize("real", [{}, RACE.start_cells, {"red:car": "Pit-1", "black:truck": "7"}])
def test_tags_are_learned_and_outlast_a_restart(real, tmp_path):
    with Journal(tmp_path, UNTAGGED) as journal:
        player = Player(table := journal.table, real)
        table.set_up()
        player.obey()
        assert (table.mode, table.setup) == ("play", RACE)
        table.new_game()
        assert table.setup == RACE
    stored = {"version": 1, "sets": {"black:truck blue:car green:car red:car": TAGS}}
    assert json.loads((tmp_path / "tags.json").read_text()) == stored
    with Journal(tmp_path, UNTAGGED) as journal:
        assert journal.table.setup == RACE
    with Journal(tmp_path, replace(UNTAGGED, tag_ids=("B2", "", "", ""))) as journal:
        assert journal.table.setup.tag_ids == ("B2", "", "C3", "D4")


def test_a_game_with_learned_tags_is_resumed(tmp_path):
    with Journal(tmp_path, UNTAGGED) as journal:
        player = Player(journal.table)
        journal.table.set_up()
        player.obey()
        player.carry("blue:car", "lane")
    with Journal(tmp_path, UNTAGGED) as journal:
        player = Player(table := journal.table, player.real)
        player.carry("red:car", "end")
        assert (table.setup, [move.piece for move in table.game.moves]) == (RACE, ["blue:car", "red:car"])


def test_a_damaged_file_of_tags_is_kept(tmp_path):
    (tmp_path / "tags.json").write_text('{"version": 1, "sets": {"red:car": {"red:car": "?"}}}')
    with Journal(tmp_path, UNTAGGED) as journal:
        assert "tags.json can't be used" in journal.warnings[0]
        player = Player(journal.table)
        journal.table.set_up()
        player.obey()
    assert "?" in (tmp_path / "tags.damaged").read_text()


def test_no_tag_is_learned_from_a_guess():
    Player(table := Table(UNTAGGED))
    table.set_up()
    for ms, cell, state in (
        (1000, "go", "A1+B2"),
        (3000, "go", "A1"),
        (3100, "go", "A1+B2"),
        (5000, "7", "D4"),
    ):
        table.feed(ms, cell, state)
    table.wait(9000)
    assert (table.setup, table.prompt) == (
        UNTAGGED,
        "Put the red car on go, lifting it first if it is there already",
    )


def test_the_first_tag_of_a_board_that_sends_only_changes_is_learned():
    table = Table(UNTAGGED)
    table.set_up()
    table.feed(1000, "go", "A1")
    table.wait(3000)
    assert (table.setup.tag_ids, table.prompt) == (("A1", "", "", ""), "Put the blue car on go")


def test_tags_that_were_mixed_up_are_learned_again():
    player = Player(table := Table(UNTAGGED))
    table.set_up()
    player.carry("blue:car", "go")
    assert table.setup.tag_ids[0] == "B2"
    player.type("relearn")
    player.obey()
    assert table.setup == RACE


@pytest.mark.parametrize("setup", [RACE, UNTAGGED])
def test_a_skipped_piece_whose_tag_is_absent_starts_off(setup):
    player = Player(table := Table(setup))
    table.set_up()
    player.carry("red:car", "go")
    table.skip()
    player.obey()
    assert (table.mode, table.game.off, where(table.game)) == ("play", ("blue:car",), player.real)
    table.new_game()
    assert table.setup.start == RACE.start


@pytest.mark.parametrize(("sensor", "off"), [("presence", ()), ("tag", ("black:truck",))])
def test_skip_ends_the_wait_for_a_start_cell(sensor, off):
    player = Player(table := Table(replace(RACE, sensor=sensor)), dict.fromkeys(RACE.pieces[:3], "go"))
    assert (table.mode, table.display) == ("waiting", "Bla truck>Pit-1")
    player.type("skip")
    assert (table.mode, table.game.off) == ("play", off)


def test_a_stray_tag_is_taken_off_or_skipped():
    table = Table(RACE)
    table.scan(0, {"go": "A1+B2+C3", "Pit-1": "D4", "end": "FF"})
    table.set_up()
    assert table.prompt == "Take the piece with an unknown tag off end"
    table.skip()
    assert table.mode == "play"


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_display_names_the_piece_in_hand(sensor):
    player = Player(table := Table(replace(RACE, sensor=sensor)))
    table.set_up()
    player.obey()
    player.carry("black:truck", None)
    assert table.display == "black truck"


@pytest.mark.parametrize("name", ["race", "hex-skirmish", "skirmish"])
def test_the_display_tells_all_pieces_apart(name):
    setup = read_game_file(ROOT / "examples" / f"{name}.toml")
    history = History(setup, unplayed_game(setup, 0))
    texts = {naming(history, piece, ["{} on harbour-1"]) for piece in setup.pieces}
    assert len(texts) == len(setup.pieces) and max(map(len, texts)) <= 16


def test_new_games_keep_the_board():
    table = Table(RACE)
    table.new_game(pieces=["blue:car", "pink:van"])
    assert (table.setup.cells, table.setup.turns, table.setup.tag_ids) == (RACE.cells, True, ("B2", ""))
    table.set_up(start="lane lane end 7")
    assert table.setup == replace(RACE, start="lane lane end 7")
    with pytest.raises(CommandError, match="named cells"):
        table.new_game(game="chess")


@pytest.mark.parametrize(
    "other",
    [
        Setup(),
        Setup(game="free", size=(5, 1), pieces=("red:car",), start="a1"),
        replace(RACE, cells=(*RACE.cells, Cell("more", 9, 9))),
        replace(RACE, cells=(Cell("home", 0, 0, 3), *RACE.cells[1:]), start="home home home 7"),
    ],
)
def test_a_game_of_another_board_is_not_reviewed(other):
    stored_game = replace(Table(other).state.recorder.stored_game, number=7)
    for game in stored_game, stored_game.game:
        with pytest.raises(CommandError, match="board"):
            Table(RACE).review(0, game)


def test_sides_and_results_have_the_games_own_names():
    player = Player(table := Table(RACE), RACE.start_cells)
    player.carry("red:car", "lane")
    assert (table.prompt, table.display) == ("Blue to move", "go-lane")
    player.type("green Ana Lee")
    player.type("player BLUE Bo")
    player.type("result Green")
    assert (table.tags, table.game.winner) == ({"Green": "Ana Lee", "Blue": "Bo"}, "green")
    assert table.prompt == "The game is over: Ana Lee (green) wins"
    player.type("result draw")
    assert (table.prompt, table.game.result) == ("The game is over: a draw", "1/2-1/2")
    for line in "result white", "player pink Cy":
        with pytest.raises(CommandError, match="red, blue, green, black"):
            player.type(line)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("seed", range(6))
def test_skip_ends_guidance_whatever_the_player_has_done(sensor, seed):
    rng = random.Random(seed)
    setup = replace(rng.choice([RACE, UNTAGGED]), sensor=sensor, storage=rng.choice(["none", "slots"]))
    game, positions = random_race(rng, 8)
    player = Player(table := Table(setup), positions[-1])
    for _ in range(5):
        table.review(rng.randrange(9), game)
        for _ in range(8):
            player.carry(rng.choice(RACE.pieces), rng.choice([None, *setup.layout.names]))
            if table.state.view.instructions and rng.random() < 0.2:
                table.skip()
        for _ in table.state.view.instructions * 2:
            if table.state.view.instructions:
                table.skip()
        assert table.prompt.startswith("The board shows")


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_skipped_piece_with_no_start_cell_starts_off(sensor):
    player = Player(table := Table(replace(UNTAGGED, sensor=sensor, start=None)))
    player.carry("red:car", "go")
    assert table.display == "Put blue car"
    player.type("skip")
    player.carry("green:car", "7")
    player.type("skip")
    table.wait(table.now + 3000)
    assert (table.mode, where(table.game)) == ("play", player.real)
    table.new_game()
    assert table.setup.tag_ids == (("A1", "", "C3", "") if sensor == "tag" else ())


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_piece_that_is_removed_in_set_up_starts_off(sensor):
    player = Player(table := Table(replace(RACE, sensor=sensor)))
    table.set_up()
    player.type("remove blue car")
    player.obey()
    assert (table.mode, table.game.off, where(table.game)) == ("play", ("blue:car",), player.real)


def test_tags_found_out_in_play_guide_a_takeback():
    player = Player(table := Table(UNTAGGED), RACE.start_cells)
    for piece in "red:car", "blue:car":
        player.carry(piece, "lane")
    table.take_back(1)
    assert player.obey() == ["Move the blue car from lane to go"]
    assert (table.mode, where(table.game), table.state.known_tags.sets) == ("play", player.real, {})


@pytest.mark.parametrize("sensor", ["presence", "touch", "tag"])
@pytest.mark.parametrize("command", ["new", "result red", "setup"])
@pytest.mark.parametrize("start", ["go lane Pit-1 7", None])
def test_clearing_the_pieces_away_is_no_game(sensor, command, start):
    setup = replace(RACE, sensor=sensor, start=start, cells=(*RACE.cells, Cell("far", 5, 0)))
    player = Player(table := Table(setup))
    table.set_up()
    for piece, cell in zip(RACE.pieces, ["go", "lane", "Pit-1", "7"], strict=True):
        player.carry(piece, cell)
    player.carry("red:car", "end")
    player.carry("blue:car", "far")
    moves = table.game.moves
    assert [move.move for move in moves] == ["go-end", "lane-far"]
    player.type(command)
    for piece in RACE.pieces:
        player.carry(piece, None)
    table.wait(table.now + 60_000)
    last = table.state.recorder.last_played
    assert (last.number, len(last.game.moves), last.game.asides, last.game.variations) == (1, 2, (), ())


def test_clearing_pads_after_setup_places_no_piece():
    player = Player(table := Table(replace(RACE, sensor="touch")))
    table.set_up()
    player.obey()
    player.carry("red:car", "lane")
    table.set_up()
    for piece in RACE.pieces:
        player.carry(piece, None)
    assert table.state.view.progress == (0, 4)
    player.obey()
    assert (table.mode, where(table.game)) == ("play", player.real)
