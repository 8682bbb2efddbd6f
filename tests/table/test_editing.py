"""Whatever changes the main line of the game in progress keeps the line that it leaves."""

import pytest
from scripted_board import OPEN_GAME, TWO_VICTIMS, every_sensor, moves_of
from scripted_table import ScriptedTable

from piecetrack import CommandError, Setup, Table
from piecetrack.record.stored_edits import edited
from piecetrack.record.stored_game import GameEdit
from piecetrack.table import edits
from piecetrack.table.commands.for_plugins import ExpectMove, ReplaceMoves
from piecetrack.table.followed_game import never_begun, with_variations_of

CAPTURES = f"{OPEN_GAME} f3e5 c6e5 d2d4"


def lines(table):
    return [(each.ply, each.cause, moves_of(each)) for each in table.game.variations]


def played(moves, sensor="presence"):
    board = ScriptedTable(sensor)
    board.play(moves)
    board.settled()
    return board


def edit(board, **changes):
    edits.edit_game(board.settled().state, GameEdit(**changes))
    board.table.state.take_events(changed=True)


def undo(board):
    edits.undo_edit(board.settled().state)
    board.table.state.take_events(changed=True)


def with_a_takeback(sensor="presence"):
    board = played(OPEN_GAME, sensor)
    board.execute("take_back", 2)
    board.follow_instructions()
    board.play("d2d4")
    board.settled()
    return board


@every_sensor
def test_either_line_of_a_takeback_can_be_the_main_one(sensor):
    board = with_a_takeback(sensor)
    assert lines(board.table) == [(2, "takeback", "g1f3 b8c6")]
    edit(board, main_line=("e4", "e5", "Nf3", "Nc6"))
    assert board.follow_instructions()
    board.play("a2a3")
    assert (board.moves, lines(board.table)) == (f"{OPEN_GAME} a2a3", [(2, "takeback", "d2d4")])
    undo(board)
    board.follow_instructions()
    assert (board.moves, lines(board.table)) == ("e2e4 e7e5 d2d4", [(2, "takeback", "g1f3 b8c6 a2a3")])


def test_a_line_that_is_played_again_is_no_variation():
    board = played(OPEN_GAME)
    board.execute("take_back", 2)
    board.follow_instructions()
    board.play("g1f3")
    assert lines(board.settled()) == [(3, "takeback", "b8c6")]
    board.play("b8c6")
    assert lines(board.settled()) == []


@pytest.mark.parametrize(
    "commands",
    [
        [("set_result", "1-0"), ("set_result", "*")],
        [("review", 1), ("end_review",)],
        [("correct", 2, "d4")],
        [("correct", 2, "d3"), ("correct", 2, "d4")],
        [("correct", 0, "e3")],
        [("take_back", 3)],
    ],
)
def test_no_command_drops_a_variation(commands):
    board = with_a_takeback()
    for command in commands:
        board.execute(*command)
    board.follow_instructions()
    game = board.settled().game
    whole = [[move.move for move in (*game.moves[: each.ply], *each.moves)] for each in game.variations]
    assert OPEN_GAME.split() in whole and not game.final


def test_moves_that_a_plugin_replaces_are_kept():
    board = played(OPEN_GAME)
    ReplaceMoves(ply=3, moves=["d6"], why="Lichess says so").execute(board.table.state)
    assert lines(board.table) == [(3, "takeback", "b8c6")]


def test_a_wrong_copy_of_an_engines_move_is_kept():
    board = played("e2e4")
    ExpectMove(ply=1, move="e5", player="Engine").execute(board.table.state)
    board.play("c7c5")
    assert (board.moves, lines(board.table)) == ("e2e4 e7e5", [(1, "correction", "c7c5")])


@every_sensor
@pytest.mark.parametrize(
    ("ply", "move", "kept", "dropped"),
    [
        (0, "e3", "e2e3 e7e5 g1f3 b8c6 f3e5 c6e5 d2d4", ""),
        (3, "h6", "e2e4 e7e5 g1f3 h7h6 f3e5", "c6e5 d2d4"),
        (2, "Nh3", "e2e4 e7e5 g1h3 b8c6", "f3e5 c6e5 d2d4"),
    ],
)
def test_a_correction_keeps_the_later_moves_that_are_legal(sensor, ply, move, kept, dropped):
    board = played(CAPTURES, sensor)
    before = board.table.game
    predicted = edits.dropped_by_correction(board.table.state, ply, move)
    assert board.table.game is before
    board.table.correct(ply, move)
    assert (board.moves, " ".join(each.move for each in predicted)) == (kept, dropped)
    assert lines(board.table) == [(ply, "correction", " ".join(CAPTURES.split()[ply:]))]
    board.execute("correct", ply, CAPTURES.split()[ply])
    assert board.moves == CAPTURES and board.table.game.sure


@every_sensor
def test_the_moves_that_a_finished_game_loses_are_no_analysis(sensor):
    board = played(CAPTURES, sensor)
    edit(board, result="1-0")
    edit(board, correction=(2, "Nh3"))
    assert (board.moves, board.table.game.result) == ("e2e4 e7e5 g1h3 b8c6", "1-0")
    assert [line[:2] for line in lines(board.table)] == [(2, "correction")]


def test_a_false_start_hands_its_variations_to_the_game_that_goes_on():
    false_start = with_a_takeback().table.state.recorder.stored_game
    going_on = with_variations_of(played("d2d4").table.state.recorder.stored_game, [false_start])
    for stored_game in going_on, never_begun(false_start):
        assert [moves_of(each) for each in stored_game.game.variations] == [OPEN_GAME]


def test_an_answer_leaves_no_variation():
    board = played(TWO_VICTIMS)
    board.push_off("e4d5")
    board.play("g8h6")
    edits.correct(board.settled().state, 4, "exd5", cause=None)
    assert (board.moves, lines(board.table)) == (f"{TWO_VICTIMS} e4d5 g8h6", [])


@every_sensor
def test_correcting_an_illegal_move_settles_it(sensor):
    board = played("e2e4 e7e5", sensor)
    board.move("a2a5")
    board.play("b8c6")
    assert board.settled().game.unexplained
    board.execute("correct", 2, "a4")
    assert board.moves == "e2e4 e7e5 a2a4 b8c6"
    if sensor != "touch":
        board.move("a5a4")
    assert board.moves == "e2e4 e7e5 a2a4 b8c6" and board.table.game.sure and not board.table.lights


@every_sensor
@pytest.mark.parametrize("later", ["", "g8f6"])
@pytest.mark.parametrize("steps", [("e1g1", "h1f1"), ("h1f1", "e1g1")])
def test_a_review_leaves_castling_as_sure_as_it_was(sensor, later, steps):
    board = played(f"{OPEN_GAME} f1c4 f8c5", sensor)
    board.wait()
    board.carry(*steps)
    board.play(later)
    before = board.settled().game
    board.execute("review", 5)
    board.follow_instructions()
    board.execute("end_review")
    board.follow_instructions()
    assert before.sure and board.settled().game.sure and board.moves == moves_of(before)
    board.play("d2d3" if later else "g8f6")
    assert len(board.settled().game.moves) == len(before.moves) + 1 and board.table.game.sure


def test_an_edit_is_done_whole_or_not_at_all():
    board = played(OPEN_GAME)
    before = board.table.state.recorder.stored_game
    for wrong in {"result": "2-0"}, {"correction": (3, "Ke5")}, {"tags": {"Result": "1-0"}}:
        with pytest.raises(CommandError):
            edit(board, **{"tags": {"White": "Ana"}, "correction": (3, "d6"), "result": "1-0"} | wrong)
        assert board.table.state.recorder.stored_game is before
    edit(board, tags={"White": "Ana"}, correction=(3, "d6"), result="1-0")
    table = board.settled()
    assert (board.moves, table.game.result, table.game.final) == ("e2e4 e7e5 g1f3 d7d6", "1-0", True)
    undo(board)
    assert (board.moves, table.game.result, table.game.final, table.tags) == (OPEN_GAME, "*", False, {})
    assert not board.follow_instructions() and not table.state.recorder.stored_game.undo


def test_a_variation_is_reviewed_and_played_on_from():
    board = with_a_takeback()
    edit(board, result="1-0")
    state = board.table.state
    edits.review(state, 3, state.recorder.stored_game, 0)
    edit(board, tags={"White": "Ana"})
    board.follow_instructions()
    assert board.standing().keys() & {"f3", "d4", "c6"} == {"f3"}
    board.execute("play_from_here")
    game = state.recorder.stored_game
    assert (game.number, board.moves, game.tags) == (2, "e2e4 e7e5 g1f3", {"White": "Ana"})
    assert not (game.game.variations or game.undo or game.game.final or game.closed)


def test_the_follower_does_not_undo_an_edit_of_the_game_before():
    board = played(OPEN_GAME)
    board.clear()
    board.set_up()
    board.play("d2d4")
    recorder = board.settled().state.recorder
    shorter = edited(recorder.held_game(1), GameEdit(correction=(3, "d6")))
    recorder.store_earlier(shorter)
    board.play("d7d5")
    assert board.moves == "d2d4 d7d5" and recorder.held_game(1) == shorter


def test_a_game_with_no_rules_keeps_its_lines():
    table = Table(Setup(game="free", size=(3, 3), pieces=("red:fox", "blue:hen")))
    readings = [("a1", "1"), ("c3", "1"), ("a1", "0"), ("b2", "1"), ("c3", "0"), ("c2", "1")]
    for second, reading in enumerate(readings, 1):
        table.feed(2000 * second, *reading)
    table.wait(20_000)
    table.correct(1, "c3c1")
    table.skip()
    assert (moves_of(table.game), lines(table)) == ("a1b2 c3c1", [(1, "correction", "c3c2")])
    assert edits.dropped_by_correction(table.state, 0, "a1b1") == ()
    table.take_back(2)
    assert lines(table) == [(0, "correction", "a1b2 c3c2"), (0, "takeback", "a1b2 c3c1")]
    edits.edit_game(table.state, GameEdit(main_line=("a1-b2", "c3-c2")))
    while table.state.guidance:
        table.skip()
    assert (moves_of(table.game), [line[2] for line in lines(table)]) == ("a1b2 c3c2", ["c3c1"])


@pytest.mark.parametrize("restarts", [False, True])
def test_undoing_a_correction_brings_back_the_doubt_that_it_settled(tmp_path, restarts):
    board = ScriptedTable("presence", folder=tmp_path)
    board.play("e2e4 e7e5")
    board.move("a2a5")
    board.play("b8c6")
    before = board.settled().game
    assert before.unexplained
    edit(board, correction=(2, "a3"))
    board.move("a5a3")
    assert board.settled().game.sure
    if restarts:
        board.switch_off()
        board.switch_on()
    undo(board)
    board.follow_instructions()
    after = board.settled().game
    board.switch_off()
    assert (moves_of(after), after.unexplained) == (moves_of(before), before.unexplained)


def test_no_correction_forgets_a_piece_that_went_off_later_in_a_game_with_no_rules():
    table = Table(Setup(game="free", size=(3, 3), pieces=("red:fox", "blue:hen")))
    for step, (cell, state) in enumerate(map(str.split, ["a1 1", "c3 1", "a1 0", "b2 1"]), 1):
        table.feed(2000 * step, cell, state)
    for reading in (10_000, "c3", "0"), (40_000, "b2", "0"), (41_000, "b1", "1"):
        table.feed(*reading)
    table.wait(50_000)
    stored_game = table.state.recorder.stored_game
    assert (moves_of(stored_game.game), stored_game.game.off) == ("a1b2 b2b1", ("blue:hen",))
    assert edited(stored_game, GameEdit(correction=(0, "a1a2"))).game.off == ("blue:hen",)
    table.correct(0, "a1a2")
    assert (table.game.position, table.game.off) == ({"a2": "red:fox"}, ("blue:hen",))
    assert edited(stored_game, GameEdit(correction=(1, "b2b3"))).game.off == ("blue:hen",)


def test_a_confirmed_promotion_is_not_overturned_by_the_swap_that_followed_it():
    board = ScriptedTable("presence", start="1n1q3k/2P5/8/8/8/8/8/K7 w - - 0 1")
    board.capture("c7b8")
    board.lift("b8")
    board.place("b8", "Q")
    board.settled()
    board.execute("promote", "queen")
    board.execute("set_up")
    assert moves_of(board.table.state.recorder.last_played.game) == "c7b8q"
