"""Play at a live table: what it follows and shows."""

from random import Random

import pytest
from scripted_board import OPEN_GAME, every_sensor, moves_of, random_game, replay, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import CommandError, Light, Moved, ReadingError, Setup, Table, decode
from piecetrack.simulator import Script, simulate


@every_sensor
@pytest.mark.parametrize("seed", range(2))
def test_a_table_records_what_the_decoder_does_game_after_game(sensor, seed):
    scripts = [Script(random_game(3 * seed + n, 24)) for n in range(3)]
    played = simulate(scripts, Setup(sensor=sensor), style="tidy", seed=seed)
    table, events = Table(played.setup), []
    for reading in played.readings:
        while table.due is not None and table.due < reading.ms:
            events += table.wait(table.due)
        events += table.feed(*reading)
    events += table.wait(table.now + 10_000)
    assert replay(events) == [moves_of(game) for game in decode(played.readings, played.setup)]
    assert len(table.state.recorder.stored_games) <= 2, "finished games are let go"


def test_waiting_only_when_due_misses_nothing():
    table = Table()
    table.feed(1000, "e2", "0")
    table.feed(1400, "e4", "1")
    announced = []
    while table.due is not None:
        announced += [(table.now, e.move.text) for e in table.wait(table.due) if isinstance(e, Moved)]
    assert announced == [(1651, "e4")]


def test_bad_readings_change_nothing():
    table = Table()
    table.wait(500)
    for reading in (600, "z9", "1"), (600, "e2", "w"), (100, "e2", "0"):
        with pytest.raises(ReadingError):
            table.feed(*reading)
    assert table.now == 500


@every_sensor
def test_the_piece_in_hand_lights_its_destinations(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4")
    board.wait()
    board.lift("g8")
    assert board.table.in_hand == "black:N2"
    assert board.table.lights == {"f6": Light.DESTINATION, "h6": Light.DESTINATION}
    board.place("f6")
    table = board.settled()
    assert (table.in_hand, table.lights, table.display) == (None, {}, "1... Nf6")
    assert table.prompt == "White to move"


def test_lights_are_the_sensors_own_on_a_turned_board():
    board = ScriptedTable("presence", rotation=180)
    board.play("e2e4")
    board.wait()
    board.lift("g8")
    assert set(board.table.lights) == {board.sensor_under("f6"), board.sensor_under("h6")}
    assert set(board.view.destinations) == {"f6", "h6"}


@scanning_sensors
def test_squares_that_differ_are_named_until_they_are_put_right(sensor):
    board = ScriptedTable(sensor)
    board.play(OPEN_GAME)
    board.move("f1f5")
    assert not board.table.lights, "it may only be passing"
    table = board.settled()
    assert table.lights == {"f1": Light.FIX, "f5": Light.FIX}
    assert "the white bishop belongs on f1; f5 should be empty" in table.prompt
    board.carry("f5f1")
    assert not board.table.lights
    assert board.moves == OPEN_GAME and board.table.game.sure


def test_a_piece_in_the_hand_does_not_make_the_game_unsure():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.wait()
    board.lift("f1")
    assert board.settled().game.sure


def test_an_empty_board_waits_for_the_pieces():
    board = ScriptedTable("presence", empty=True)
    board.table.scan(0, {})
    assert (board.table.mode, board.table.prompt) == ("waiting", "Set up the pieces: 32 to go")
    board.set_up()
    assert board.settled().mode == "play"


def test_a_move_to_copy_is_lit_until_a_move_is_made():
    board = ScriptedTable("presence")
    board.execute("show_move", "Nf3")
    assert board.table.lights == {"g1": Light.FROM, "f3": Light.TO}
    board.play("g1f3")
    assert not board.settled().lights


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_a_game_with_no_rules_asks_for_each_piece(sensor):
    table = Table(Setup(game="free", sensor=sensor, size=(3, 3), pieces=("red:fox", "blue:hen")))

    def put(cell, state="1"):
        table.feed(table.now + 500, cell, state if sensor == "presence" else "1")
        if sensor == "touch":
            table.feed(table.now + 200, cell, "0")
        table.wait(table.now + 2000)

    clear = "Clear the board first. " if sensor == "touch" else ""
    assert (table.mode, table.prompt) == ("set-up", f"{clear}Put the red fox on the board")
    put("a1")
    assert table.display == "Put blue hen"
    put("c3")
    put("a1", "0")
    assert (table.mode, table.in_hand) == ("play", "red:fox")
    put("b2")
    assert moves_of(table.game) == "a1b2"
    table.take_back()
    assert table.prompt == "Move the red fox from b2 to a1"
    for cell, state in ("b2", "0"), ("a1", "1"), ("c3", "0"), ("c1", "1"):
        put(cell, state)
    assert (moves_of(table.game), table.game.position) == ("c3c1", {"a1": "red:fox", "c1": "blue:hen"})


@every_sensor
@pytest.mark.parametrize("seed", range(6))
def test_no_mix_of_readings_and_commands_breaks_a_table(sensor, seed):
    dice = Random(seed)
    played = simulate([Script(random_game(seed, 40))], Setup(sensor=sensor, storage="slots"), seed=seed)
    table, events = Table(played.setup), []

    def plies():
        return dice.randint(0, len(table.game.moves))

    commands = [
        table.answer,
        table.skip,
        table.skip,
        table.take_position,
        table.end_review,
        table.play_from_here,
        table.new_game,
        table.set_up,
        lambda: table.take_back(plies()),
        lambda: table.review(plies()),
        lambda: table.correct(plies(), dice.choice(["a3", "h6", "Nc3", "Nf6", "b4", "g5"])),
        lambda: table.set_result(dice.choice(["1-0", "*"])),
    ]
    for reading in played.readings:
        events += table.feed(*reading)
        if dice.random() < 0.12 and table.now:
            try:
                events += dice.choice(commands[: dice.choice([6, 12, 12])])()
            except CommandError:
                continue
            assert table.prompt
            pieces = [*table.game.position.values(), *table.game.off]
            assert len(pieces) == len(set(pieces))
    if table.game.moves:
        assert replay(events)[-1] == moves_of(table.game)
