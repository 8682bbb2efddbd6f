"""Stopping a table and resuming it gives the same games as a pause of that length."""

import os
from contextlib import ExitStack, suppress
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_board import OPEN_GAME, SENSORS, every_sensor, moves_of, random_game, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import CommandError, Journal, Setup
from piecetrack.record.stored_game import GameEdit
from piecetrack.record.variations import other_lines
from piecetrack.simulator import Script, simulate
from piecetrack.storage.game_store import GameStore
from piecetrack.table import edits

EXAMPLES = int(os.environ.get("RESUME_EXAMPLES", "5"))
"""For each sensor. Raise it after a change to the recorder."""
RESULTS = ("*", "1-0", "0-1", "1/2-1/2")


def correct(table, rng):
    ply = rng.randint(0, len(table.game.moves))
    before = table.game.moves
    legal = sorted(table.state.recorder.history.legal_moves(ply))
    move = rng.choice(
        legal or [move.move[:2] + rng.choice(table.setup.layout.names) for move in before] or ["none"]
    )
    dropped = edits.dropped_by_correction(table.state, ply, move)
    table.correct(ply, move)
    after = [each.move for each in table.game.moves]
    for at, each in enumerate(before[ply + 1 :], ply + 1):
        assert after[at : at + 1] != [each.move] if each in dropped else each.move in after


def choose_main_line(table, rng):
    if variations := table.game.variations:
        variation = rng.choice(variations)
        line = (*table.game.moves[: variation.ply], *variation.moves)
        edits.edit_game(table.state, GameEdit(main_line=tuple(move.text for move in line)))


COMMANDS = {
    "new": lambda table, rng: table.new_game(),
    "take_back": lambda table, rng: table.take_back(rng.randint(1, 3)),
    "correct": correct,
    "answer": lambda table, rng: table.answer(),
    "review": lambda table, rng: table.review(rng.randint(0, len(table.game.moves))),
    "set_result": lambda table, rng: table.set_result(rng.choice(RESULTS)),
    "set_tags": lambda table, rng: table.set_tags({rng.choice(["White", "Event"]): str(rng.random())}),
    "edit": lambda table, rng: edits.edit_game(table.state, GameEdit({"Black": "Bo"}, rng.choice(RESULTS))),
    "main_line": choose_main_line,
    "undo": lambda table, rng: edits.undo_edit(table.state),
}


def end_guidance(table):
    """The readings are fixed beforehand, so nobody can move the pieces that are asked for."""
    if table.mode == "review":
        table.end_review()
    while table.state.guidance:
        table.skip()


def execute(table, name, rng):
    """Give a command, and check that it loses no line."""
    before = table.state.recorder.stored_game
    with suppress(CommandError):
        COMMANDS[name](table, rng)
    game = table.state.recorder.held_game(before.number).game
    kept = [moves_of(line) for line in (game, *other_lines(game))]
    # These may announce a move that was pending, or settle a misreading.
    main_line = [] if name in ("new", "answer", "set_result", "edit") else [before.game]
    for line in *main_line, *other_lines(before.game):
        assert any(each.startswith(moves_of(line)) for each in kept)


def run(setup, steps, pauses=None):
    """Returns the stored games, and how long each stop took. Given `pauses`, it waits instead of stopping."""
    taken, offset = [], 0
    with TemporaryDirectory() as folder, patch("os.fsync"):
        journal = Journal(folder, setup)
        try:
            for kind, *arguments in steps:
                table = journal.table
                if kind == "stop":
                    if pauses is None:
                        journal.close()
                        journal = Journal(folder, setup)
                    taken.append(pauses[len(taken)] if pauses else journal.table.now - table.now)
                    offset += taken[-1]
                    journal.table.wait(table.now + taken[-1])
                elif kind == "read":
                    end_guidance(table)
                    ms, cell, state = arguments
                    table.feed(max(ms + offset, table.now), cell, state)
                else:
                    end_guidance(table)
                    execute(table, kind, Random(arguments[0]))
                    table.wait(table.now)
                if kind != "read":
                    # A stop is measured from the last record, and time alone writes none.
                    journal.table.set_tags({})
                journal.save()
            end_guidance(journal.table)
            journal.table.wait(journal.table.now + 30_000)
        finally:
            journal.close()
        return [*map(described, GameStore(journal.folder).games())], taken


def described(stored_game):
    game = stored_game.game
    assert game.final == stored_game.closed
    return {
        "number": stored_game.number,
        "moves": [(move.move, move.sure) for move in game.moves],
        "variations": [(each.ply, each.cause, moves_of(each)) for each in game.variations],
        "result": (game.result, game.final),
        "tags": {name: value for name, value in stored_game.tags.items() if name not in ("Date", "Time")},
        "sure": game.sure,
        "undo": len(stored_game.undo),
    }


@st.composite
def play(draw, sensor):
    """A setup, and untidy play with commands and stops among its readings."""
    rng = Random(draw(st.integers(0, 2**32)))
    scripts = [
        Script(random_game(rng.random(), rng.randint(2, 14)), rng.choice(RESULTS))
        for _ in range(rng.randint(1, 3))
    ]
    played = simulate(
        scripts, Setup(sensor=sensor), style=rng.choice(["club", "blitz"]), seed=rng.getrandbits(32)
    )
    steps = [("read", *reading) for reading in played.readings]
    # Most readings come from clearing and setting up, so the points are chosen by time.
    moments = [move.done_ms for game in played.games for move in game.moves]
    first_scan = sum(reading.ms <= played.readings[0].ms + 200 for reading in played.readings) + 1

    def some_point():
        ms = rng.choice(moments) + rng.randint(-1500, 8000)
        near = sum(reading.ms <= ms for reading in played.readings)
        return max(rng.choice([near, near, rng.randint(0, len(steps))]), first_scan)

    commands = draw(st.lists(st.sampled_from(sorted(COMMANDS)), max_size=6))
    extras = [(some_point(), (name, rng.random())) for name in commands]
    for _ in range(rng.randint(1, 4)):
        extras.append((rng.choice([some_point(), *(at for at, _ in extras[:1])]), ("stop",)))
    for at, step in sorted(extras, key=lambda extra: extra[0])[::-1]:
        steps.insert(at, step)
    return played.setup, steps


@pytest.mark.parametrize("sensor", SENSORS)
def test_stopping_gives_the_same_games_as_pausing(sensor):
    @settings(max_examples=EXAMPLES)
    @given(play(sensor))
    def check(example):
        stopped, pauses = run(*example)
        assert stopped == run(*example, pauses)[0]

    check()


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([*sorted(COMMANDS), *["stop"] * 5]), max_size=8))
def test_stopping_a_game_with_no_rules_gives_the_same_games_as_pausing(seed, extras):
    rng, setup = Random(seed), Setup(game="free", size=(3, 3), pieces=("red:fox", "blue:hen", "blue:owl"))
    standing = rng.sample(setup.layout.names, 3)
    steps = [("read", 2000 * (n + 1), cell, "1") for n, cell in enumerate(standing)]
    for ms in range(10_000, 50_000, 4000):
        target = rng.choice([cell for cell in setup.layout.names if cell not in standing])
        origin = standing.pop(rng.randrange(3))
        standing.append(target)
        steps += [("read", ms, origin, "0"), ("read", ms + 600, target, "1")]
    for name in *extras, "stop":
        steps.insert(rng.randint(2, len(steps)), (name, rng.random()))
    stopped, pauses = run(setup, steps)
    assert stopped == run(setup, steps, pauses)[0]


@pytest.fixture
def sit(tmp_path):
    with ExitStack() as stack:

        def sit(sensor="presence"):
            board = ScriptedTable(sensor, folder=tmp_path)
            stack.callback(lambda: board.journal.close())
            return board

        yield sit


def restart(board):
    board.switch_off()
    board.switch_on()


def stored(board):
    board.settled()
    return [moves_of(stored_game.game) for stored_game in GameStore(board.folder).games()]


@every_sensor
def test_a_game_that_was_asked_for_is_still_awaited(sit, sensor):
    board = sit(sensor)
    board.play("e2e4")
    board.execute("new_game")
    restart(board)
    assert stored(board) == ["e2e4"]
    assert board.table.state.recorder.last_played.number == 1


@every_sensor
@pytest.mark.parametrize(("ply", "wrong", "right"), [(0, "d4", "e4"), (2, "Nh3", "Nf3"), (1, "e6", "e5")])
def test_a_move_is_corrected_back_after_a_restart(sit, sensor, ply, wrong, right):
    board, played = sit(sensor), f"{OPEN_GAME} f3e5 c6e5 d2d4"
    board.play(played)
    board.execute("correct", ply, wrong)
    restart(board)
    board.execute("correct", ply, right)
    assert board.moves == played and board.table.game.sure


@scanning_sensors
def test_a_result_that_is_not_final_can_be_taken_back_after_a_restart(sit, sensor):
    board = sit(sensor)
    board.play("f2f3 e7e5 g2g4 d8h4")
    assert board.settled().game.result == "0-1"
    restart(board)
    board.take_back()
    assert (board.moves, board.table.game.result) == ("f2f3 e7e5 g2g4", "*")


@every_sensor
@pytest.mark.parametrize("ending", ["mate", "command"])
def test_a_final_game_gains_variations_across_a_restart(sit, sensor, ending):
    board, played = sit(sensor), "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7"
    board.play(played if ending == "mate" else played[:-5])
    board.wait(30_000)
    if ending == "command":
        board.execute("set_result", "1-0")
    before = board.settled().game
    board.take_back(2 if ending == "mate" else 1)
    board.play("g7g6")
    board.settled()
    restart(board)
    board.play("h5f3")
    game = board.settled().game
    assert before.final and (game.moves, game.result, game.final) == (before.moves, "1-0", True)
    assert [(each.ply, each.cause, moves_of(each)) for each in game.variations] == [
        (5, "after the end", "g7g6 h5f3")
    ]


def test_pieces_on_their_way_back_from_a_review_begin_no_game(sit):
    board = sit()
    board.play(OPEN_GAME)
    board.execute("review", 0)
    board.follow_instructions()
    restart(board)
    board.adjust("a2")
    board.follow_instructions()
    board.play("d2d4")
    assert stored(board) == [f"{OPEN_GAME} d2d4"]


def test_a_setup_with_lists_is_resumed(tmp_path):
    setup = Setup(game="free", size=[3, 3], pieces=["red:fox", "blue:hen"], labels=["Fox", "Hen"])
    with Journal(tmp_path, setup) as journal:
        for second, reading in enumerate([("a1", "1"), ("c3", "1"), ("a1", "0"), ("b2", "1")], 1):
            journal.table.feed(2000 * second, *reading)
        journal.table.wait(20_000)
    with Journal(tmp_path, setup) as journal:
        assert moves_of(journal.table.game) == "a1b2" and not journal.warnings
    assert Setup(pieces=[], labels=[]) == Setup()
