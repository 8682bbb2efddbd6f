"""Draughts, Go and a user's own rules, on the same decoder and the same table."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from paths import ROOT
from scripted_board import follow, moves_of

from piecetrack import Journal, Play, Rulebook, Setup, SetupError, Table, decode, game_to_json, game_to_text
from piecetrack.cli import main
from piecetrack.simulator import random_script, simulate
from piecetrack.storage.reader import JournalReader

EXAMPLES = ROOT / "examples"
sys.path.append(str(EXAMPLES))
import morris  # noqa: E402, F401
import reversi  # noqa: E402, F401

SENSORS = ("presence", "touch", "colour")
GAMES = {
    "draughts": Setup(game="draughts"),
    "english": Setup(game="english-draughts"),
    "go": Setup(game="go", size=(9, 9)),
    "handicap": Setup(game="go", size=(13, 13), start="4"),
    "morris": Setup(game="morris:Morris"),
    "reversi": Setup(game="reversi:Reversi"),
}
every_game = pytest.mark.parametrize("name", GAMES)
three_sensors = pytest.mark.parametrize("sensor", SENSORS)


def handled(setup, handling):
    """`-c3` lifts, `c3` puts down and `c3=b` does so in that colour; a comma is a think."""
    start = dict(zip(setup.layout.names, setup.rules.board, strict=False))
    states = {cell: setup.rules.colours[kind] for cell, kind in start.items() if kind != ord("0")}
    readings = [] if setup.sensor == "touch" else [(0, cell, state) for cell, state in states.items()]
    ms, hand = 5000, "b"
    for word in handling.replace(",", " , ").split():
        cell, _, colour = word.lstrip("-").partition("=")
        ms += 5000 if word == "," else 600
        if word == ",":
            continue
        if word[0] == "-":
            hand = states.pop(cell) if "=" not in word else hand
        else:
            states[cell] = colour or hand
        pulse = [(ms, cell, "1"), (ms + 200, cell, "0")]
        readings += pulse if setup.sensor == "touch" else [(ms, cell, states.get(cell, "0"))]
    if setup.sensor == "presence":
        readings = [(ms, cell, "0" if state == "0" else "1") for ms, cell, state in readings]
    (game,) = follow(setup, readings)[1]
    return game


@cache
def script_for(name, seed, plies):
    return random_script(GAMES[name], seed, plies)


def played(name, sensor, seed=1, plies=50):
    setup = replace(GAMES[name], sensor=sensor)
    script = script_for(name, seed, plies)
    # Only a colour sensor can see a pass that nothing forced.
    voluntary = "pass" in script.moves and setup.game == "go" and sensor != "colour"
    script = script._replace(moves=script.moves[: script.moves.index("pass")]) if voluntary else script
    return simulate([script], setup, style="tidy", seed=seed)


@every_game
@three_sensors
@pytest.mark.parametrize("seed", range(3))
def test_every_move_and_identity_is_recovered(name, sensor, seed):
    simulation = played(name, sensor, seed)
    (true,), (game,) = simulation.games, decode(simulation.readings, simulation.setup)
    assert [(m.text, m.piece, sorted(m.captured)) for m in game.moves] == [
        (m.text, m.piece, sorted(m.captured)) for m in true.moves
    ]
    assert game.position == true.position


@three_sensors
@pytest.mark.parametrize(
    "handling",
    [
        "-a1 g7=w -b2 -d4 -f6",
        "-a1 c3=w -c3 e5=w -e5 g7=w -f6 -b2 -d4",
        "-f6 -b2 -d4 -a1 g7=w",
        "-a1 c3=w -b2 -c3 e5=w , -d4 -e5 g7=w , -f6",
    ],
)
def test_a_triple_jump_however_it_is_handled(sensor, handling):
    game = handled(Setup(game="draughts", sensor=sensor, start="W:W46:B41,32,23,1"), handling)
    (move,) = game.moves
    assert (move.move, move.text, move.piece, game.sure) == ("a1g7", "46x19", "white:1", True)
    assert game_to_json(game)["moves"][0]["captured"] == ["black:4", "black:3", "black:2"]


@three_sensors
@pytest.mark.parametrize("victims", ["-d2 -d4", "-f2 -f4"])
def test_the_victims_tell_two_jumps_with_the_same_ends_apart(sensor, victims):
    setup = Setup(game="english-draughts", sensor=sensor, start="B:W6,7,14,15,29:B2")
    game = handled(setup, f"-e1 e5=b {victims}")
    left = {"d2", "d4", "f2", "f4"} - {word[1:] for word in victims.split()}
    assert (moves_of(game), game.position.keys(), game.sure) == ("e1e5", {*left, "e5", "h8"}, True)


@three_sensors
@pytest.mark.parametrize("crowning", ["", "-b10 b10=w"])
def test_crowning_by_stacking_or_swapping(sensor, crowning):
    setup = Setup(game="draughts", sensor=sensor, start="W:W6:B25")
    game = handled(setup, f"-a9 b10=w {crowning}, -j6 i5=b, -b10 h4=w")
    assert (moves_of(game), game.position["h4"], game.sure) == ("a9b10 j6i5 b10h4", "white:1", True)


@three_sensors
def test_a_group_is_taken_off_while_the_opponent_replies(sensor):
    setup = Setup(game="go", sensor=sensor, size=(9, 9), start="B:Ba2,b2,c2:Wa1,b1,c1")
    game = handled(setup, "d1=b -a1 g7=w, -c1 -b1, g3=b, b1=w")
    assert moves_of(game) == "d1 g7 g3 b1"
    assert game.sure or sensor == "touch"  # to pads, so quick a reply may be a point that was only tried
    assert sorted(game.moves[0].captured) == ["white:1", "white:2", "white:3"]
    assert (game.position["b1"], game.position["d1"]) == ("white:5", "black:4")


@pytest.mark.parametrize("sensor", ["presence", "colour"])
def test_a_nudged_stone_is_one_move(sensor):
    game = handled(Setup(game="go", sensor=sensor), "d4=b, q16=w -q16 q17=w, q16=b")
    assert (moves_of(game), game.sure) == ("d4 q17 q16", True)


@three_sensors
def test_a_pass_is_inferred_from_a_capture(sensor):
    setup = Setup(game="go", sensor=sensor, size=(9, 9), start="B:Ba2,b2,c2:Wa1,b1,c1")
    game = handled(setup, "g7=b, d1=b -a1 -b1 -c1, e5=w")
    assert moves_of(game) == "g7 pass d1 e5"
    assert game_to_json(game)["moves"][1]["piece"] is None


def test_a_colour_sensor_sees_any_pass():
    assert moves_of(handled(Setup(game="go", sensor="colour"), "d4=b, q16=b, c3=w")) == "d4 pass q16 c3"


def test_a_pass_that_went_unseen_can_be_entered_afterwards():
    table = Table(Setup(game="go", size=(9, 9)))
    table.scan(0, {})
    for cell in "c3", "g7", "e5":
        table.feed(table.now + 5000, cell, "1")
    table.wait(table.now + 5000)
    table.correct(1, "pass")
    assert moves_of(table.game) == "c3 pass g7 e5" and table.game.position["g7"] == "black:2"


def obey(table, sensed):
    """Do each errand as a careful player would."""
    for _ in range(400):
        table.wait(table.now + 6000)
        view = table.state.view
        if not view.instructions:
            return
        instruction = view.instructions[0]
        kind = next((figure.kind for figure in view.figures if figure.name == instruction.piece), "")
        landed = table.setup.rules.colours[ord(kind)] if table.setup.sensor == "colour" and kind else "1"
        for cell, state in (instruction.origin, "0"), (instruction.target, landed):
            if cell and table.setup.sensor == "touch":
                table.feed(table.now + 600, cell, "1")
                table.feed(table.now + 200, cell, "0")
            elif cell:
                table.feed(table.now + 1500, cell, state)
        assert (
            sensed.pop(instruction.origin, instruction.piece) == instruction.piece
            and instruction.target not in sensed
        )
        sensed |= {instruction.target: instruction.piece} if instruction.target else {}
    raise AssertionError(table.prompt)


@every_game
@three_sensors
def test_a_table_stores_resumes_and_reviews_each_game(tmp_path, name, sensor):
    simulation = played(name, sensor, plies=36)
    (true,) = simulation.games
    middle = true.moves[len(true.moves) // 2].done_ms
    cut = next(
        b.ms
        for a, b in zip(simulation.readings, simulation.readings[1:], strict=False)
        if b.ms > middle and b.ms - a.ms > 2500
    )
    last = true.moves[-1].done_ms + 5000
    for readings in (
        [r for r in simulation.readings if r.ms < cut],
        [r for r in simulation.readings if cut <= r.ms < last],
    ):
        with Journal(tmp_path, simulation.setup) as journal:
            table, late = journal.table, journal.table.now - readings[0].ms
            for ms, cell, state in readings:
                table.feed(ms + late, cell, state)
            table.wait(table.now + 7000)
    (stored_game,) = JournalReader(tmp_path).games()
    assert (moves_of(stored_game.game), stored_game.game.position) == (moves_of(true), true.position)

    pieces = dict(true.position)
    for ply in 7, 0, 20, len(true.moves):
        table.review(min(ply, len(true.moves)))
        obey(table, pieces)
        assert pieces == table.state.view.history.game_until(table.state.view.plies).position
    table.end_review()
    assert table.mode in ("play", "over") and table.game.moves == stored_game.game.moves


def run(*arguments, folder=EXAMPLES):
    command = [Path(sys.executable).with_name("piecetrack"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["morris:Morris", "skirmish.toml"])
def test_the_examples_from_the_command(tmp_path, game):
    trace = tmp_path / "game.csv"
    assert run("simulate", "--game", game, "--plies", 30, "--style", "tidy", "-o", trace).returncode == 0
    decoded = run("decode", trace, "--game", game, "--format", "jsonl")
    assert len(json.loads(decoded.stdout)["moves"]) == 30


@pytest.mark.slow
def test_a_trace_cannot_import_a_module(tmp_path):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    (tmp_path / "game.csv").write_text("# game: trap:Game\n1000,a1,1\n")
    refused = run("decode", "game.csv", folder=tmp_path)
    assert refused.returncode == 1 and "name them with --game" in refused.stderr
    assert not (tmp_path / "sprung").exists()


def test_rules_are_found_by_entry_point(tmp_path, monkeypatch):
    info = tmp_path / "mills-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mills\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[piecetrack.games]\nmills = morris:Morris\n")
    monkeypatch.syspath_prepend(tmp_path)
    (game,) = decode([(1000, "a1", "1"), (5000, "d2", "1")], Setup(game="mills"))
    assert game.position == {"a1": "white:1", "d2": "black:1"} and "white:1 a1" in game_to_text(game)


@pytest.mark.slow
def test_stored_games_are_listed_without_their_rules(tmp_path):
    with Journal(tmp_path, GAMES["morris"]) as journal:
        journal.table.scan(0, {})
        journal.table.feed(1000, "a1", "1")
        journal.table.wait(5000)
    listed = run("games", "--data", tmp_path, "--format", "jsonl", folder=tmp_path)
    assert json.loads(listed.stdout)["position"] == {"a1": "white:1"}


@pytest.mark.parametrize(("game", "begins"), [("draughts", '[Event "?"]'), ("go", "(;")])
def test_decode_writes_each_game_in_its_own_format(tmp_path, game, begins):
    trace, record = str(tmp_path / "game.csv"), tmp_path / "record"
    CliRunner().invoke(main, ["simulate", "--game", game, "--plies", "12", "--sensor", "colour", "-o", trace])
    record.write_text(CliRunner().invoke(main, ["decode", trace]).stdout)
    assert record.read_text().startswith(begins)
    assert f"# game: {game}" in CliRunner().invoke(main, ["simulate", str(record)]).stdout


class Faulty(Rulebook):
    kinds = ("white man", "black man")


class Crashing(Faulty):
    def plays(self, turn):
        return [1 / 0]


class OffTheBoard(Faulty):
    def plays(self, turn):
        return [Play("z9", kind="white man")]


class FromNowhere(Faulty):
    def plays(self, turn):
        return [Play("a1", origin="b2")]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("Faulty", "has no method plays"),
        ("Crashing", r"plays raised ZeroDivisionError.* at .*test_other_games.py, line \d+"),
        ("OffTheBoard", "no cell 'z9'"),
        ("FromNowhere", "no piece stands on 'b2'"),
        ("EXAMPLES", "not a subclass"),
    ],
)
def test_a_mistake_in_the_rules_is_named(rules, cause):
    with pytest.raises(SetupError, match=cause):
        decode([(1000, "a1", "1")], Setup(game=f"{__name__}:{rules}"))


def test_the_manual_shows_the_example_as_it_is():
    example = (EXAMPLES / "morris.py").read_text()
    assert example in (EXAMPLES.parent / "docs" / "own-rules.md").read_text() and example.count("\n") < 100


@three_sensors
def test_an_overlooked_capture_is_reported_with_what_followed(sensor):
    moves = "-d4 e5=w, -g7 f6=b, -b4 a5=w, -f6 d4=b -e5, -c3 e5=w -d4, -h8 g7=b, -h4 g5=w"
    game = handled(Setup(game="draughts", sensor=sensor), moves)
    (gap,) = game.unexplained
    assert (moves_of(game), gap.cells, game.sure) == ("d4e5 g7f6", ("b4", "a5"), False)
    assert gap.then == ("23x32", "37x28", "14-19", "34-29")


@pytest.mark.parametrize("sensor", ["presence", "colour"])
@pytest.mark.parametrize(("put_back", "sure"), [("", False), (", -e5 e4=b", True)])
def test_an_older_stone_that_is_shifted_is_no_move(sensor, put_back, sure):
    moves = f"c3=b, g7=w, e4=b, c7=w, -e4 e5=b, g3=b, b5=w{put_back}, h5=b"
    game = handled(Setup(game="go", sensor=sensor, size=(9, 9)), moves)
    assert (moves_of(game), game.sure) == ("c3 g7 e4 c7 g3 b5 h5", sure)


def test_a_pass_long_before_a_capture_leaves_the_game_unsure_and_the_victims_right():
    setup = Setup(game="go", size=(9, 9), start="B:Ba2,b2,c2:Wa1,b1,c1")
    game = handled(setup, "g7=b, g3=b, e5=w, d1=b -a1 -b1 -c1, c7=w")
    assert "pass" in moves_of(game) and not game.sure
    assert sorted(game.off) == ["white:1", "white:2", "white:3"]


def test_a_stone_that_is_nudged_or_only_tried_on_pads_is_no_extra_move():
    touches = [(5000, "d4", 200), (10_000, "q16", 200), (10_250, "q17", 200), (15_000, "k10", 1500)]
    touches += [(20_000, "c16", 200)]
    readings = [row for ms, cell, length in touches for row in ((ms, cell, "1"), (ms + length, cell, "0"))]
    (game,) = decode(readings, Setup(game="go", sensor="touch"))
    assert moves_of(game) == "d4 q17 c16"
