"""The commands of a live table that put the record right, and end or begin a game."""

from dataclasses import replace

import pytest
from scripted_board import OPEN_GAME, PROMOTING, TWO_VICTIMS, every_sensor, moves_of, replay, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import CommandError, Doubted, Ended, Light, Setup, Table
from piecetrack.table.commands.for_plugins import ChangeBoard


def in_doubt():
    """exd5 or exf5: the victim was pushed off."""
    board = ScriptedTable("presence")
    board.play(TWO_VICTIMS)
    board.push_off("e4f5")
    return board


def test_a_doubt_is_a_question_and_its_answer_changes_the_move():
    board = in_doubt()
    (question,) = board.settled().questions
    assert (question.ply, dict(question.choices)) == (4, {"e4d5": "exd5", "e4f5": "exf5"})
    other = list(question.choices)[1]
    board.play("g8f6")
    board.execute("answer", question.choices[other])
    assert board.moves == f"{TWO_VICTIMS} {other} g8f6"
    assert board.table.game.sure and not board.table.questions
    assert replay(board.announced) == [board.moves]
    assert board.table.game.off == (f"black:P{'abcdef'.index(other[2]) + 1}",)


def test_an_answer_is_no_variation_and_a_second_tap_answers_nothing():
    board = in_doubt()
    other = list(board.settled().questions[0].choices)[1]
    board.execute("answer", other, 4)
    assert board.table.game.variations == ()
    with pytest.raises(CommandError, match="answered already"):
        board.execute("answer", other, 4)


def test_a_program_can_preview_a_correction_choose_the_main_line_and_undo():
    board = ScriptedTable("presence")
    board.play(f"{OPEN_GAME} f1b5 g8f6")
    assert [move.text for move in board.settled().dropped_by_correction(3, "Nf6")] == ["Nf6"]
    board.execute("correct", 3, "Nf6", replaces="b8c6", seen_plies=6)
    corrected = board.moves
    board.execute("choose_main_line", 0)
    assert board.moves == f"{OPEN_GAME} f1b5 g8f6"
    board.execute("undo_edit")
    assert board.moves == corrected == "e2e4 e7e5 g1f3 g8f6 f1b5"


def test_a_double_tap_passes_once_in_go():
    table = Table(Setup(game="go", size=(9, 9)))
    table.scan(0, {})
    table.correct(0, "pass", seen_plies=0)
    with pytest.raises(CommandError, match="changed meanwhile"):
        table.correct(1, "pass", seen_plies=0)
    assert (moves_of(table.game), table.game.result) == ("pass", "*")


def test_confirming_a_move_announces_no_move_again():
    board = in_doubt()
    board.play("g8f6")
    before, count = board.settled().game.moves, len(board.announced)
    board.execute("answer")
    assert [(type(event), event.sure) for event in board.announced[count:]] == [(Doubted, True)]
    assert board.table.game.moves == tuple(replace(move, sure=True, alternatives=()) for move in before)


def test_a_later_answer_survives_an_earlier_correction():
    board = in_doubt()
    unlikely = list(board.settled().questions[0].choices)[1]
    board.execute("answer", unlikely)
    board.play("g8f6")
    board.execute("correct", 2, "a4")
    assert board.moves == f"e2e4 d7d5 a2a4 f7f5 {unlikely} g8f6"
    assert board.table.game.moves[4].sure


@every_sensor
def test_a_wrong_correction_can_be_corrected_back(sensor):
    board = ScriptedTable(sensor)
    board.play(f"{OPEN_GAME} f3e5 c6e5 d2d4")
    board.execute("correct", 2, "Nh3")
    assert board.moves.startswith("e2e4 e7e5 g1h3")
    board.execute("correct", 2, "nf3")
    assert board.moves == f"{OPEN_GAME} f3e5 c6e5 d2d4"
    assert replay(board.announced) == [board.moves]


def test_a_move_that_pads_missed_can_be_entered():
    board = ScriptedTable("touch")
    board.play("e2e4")
    with board.unseen():
        board.play("e7e5")
    board.execute("correct", 1, "e5")
    board.play("g1f3")
    assert board.moves == "e2e4 e7e5 g1f3"


@pytest.mark.parametrize("said", ["knight", "N"])
def test_a_promotion_is_chosen(said):
    board = ScriptedTable("presence", start=PROMOTING)
    board.play("a7a8")
    assert board.settled().questions[0].choices["a7a8n"] == "knight"
    board.execute("promote", said)
    board.play("h7g7 a8b6")
    assert board.moves == "a7a8n h7g7 a8b6"
    assert not board.table.questions


@every_sensor
def test_a_takeback_by_command_guides_the_pieces_back(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4 d7d5 e4d5")
    board.execute("take_back")
    assert (board.table.mode, board.table.display) == ("matching", "W pawn d5>e4")
    assert board.table.lights == {"d5": Light.FROM, "e4": Light.TO}
    assert board.follow_instructions() == ["Move the white pawn from d5 to e4", "Put the black pawn on d5"]
    board.play("e4e5")
    assert board.moves == "e2e4 d7d5 e4e5"
    assert (board.table.game.withdrawn, board.table.game.off, board.table.game.sure) == (1, (), True)
    assert replay(board.announced) == [board.moves]


def test_a_confirmed_move_can_still_be_taken_back_by_hand():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("correct", 3, "Nc6")
    board.take_back(2)
    board.play("d2d4")
    assert board.moves == "e2e4 e7e5 d2d4"


@every_sensor
def test_after_a_result_nothing_is_recorded_until_the_next_game(sensor):
    board = ScriptedTable(sensor)
    board.play(OPEN_GAME)
    board.execute("set_tags", {"White": "Ana", "Event": "Club night"})
    board.execute("set_result", "0-1")
    assert Ended(board.table.now, "0-1") in board.announced
    board.play("d2d4 d7d5")
    assert (board.moves, board.table.mode) == (OPEN_GAME, "over")
    board.carry("d4d2", "e4e2", "f3g1", "c6b8", "e5e7", "d5d7")
    board.play("c2c4 c7c5 b1c3")
    assert board.moves == "c2c4 c7c5 b1c3"
    assert replay(board.announced) == [OPEN_GAME, "c2c4 c7c5 b1c3"]
    assert board.table.tags == {"Event": "Club night"}


@every_sensor
def test_after_a_forfeit_the_next_game_is_recorded(sensor):
    board = ScriptedTable(sensor)
    board.execute("set_tags", {"White": "Ana"})
    board.execute("set_result", "1-0")
    board.play(OPEN_GAME)
    assert (board.moves, board.table.game.result, board.table.tags) == (OPEN_GAME, "*", {})
    assert board.view.stored_game.number == 2


def test_a_result_can_be_withdrawn():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("set_result", "1-0")
    board.execute("set_result", "*")
    board.play("d2d4")
    assert (board.moves, board.table.game.result) == (f"{OPEN_GAME} d2d4", "*")


@scanning_sensors
@pytest.mark.parametrize("rotation", [0, 90])
def test_the_board_can_be_taken_as_right_with_every_identity(sensor, rotation):
    board = ScriptedTable(sensor, rotation=rotation)
    board.play(f"{OPEN_GAME} b1c3 g8f6")
    board.move("c3c5")
    board.execute("take_position")
    game = board.table.game
    assert game.start.startswith("r1bqkb1r/pppp1ppp/2n2n2/2N1p3/4P3/5N2/PPPP1PPP/R1BQKB1R b KQkq")
    assert (game.position["c5"], game.position["f3"]) == ("white:N1", "white:N2")
    board.play("f8c5")
    assert board.settled().game.moves[0].captured == ("white:N1",)
    assert replay(board.announced) == [f"{OPEN_GAME} b1c3 g8f6", "f8c5"]

    board.clear()
    board.set_up()
    board.play("d2d4")
    assert (board.moves, board.table.game.start) == ("d2d4", None)


def test_a_piece_from_nowhere_needs_a_fen():
    board = ScriptedTable("presence")
    board.play("e2e4")
    board.place("a5", "q")
    with pytest.raises(CommandError, match="what stands on a5"):
        board.execute("take_position")
    board.execute("take_position", "rnbqkbnr/pppppppp/8/q7/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1")
    board.play("a5a2")
    assert board.moves == "a5a2"


@pytest.mark.parametrize(
    ("command", "given", "cause"),
    [
        ("answer", (), "no question"),
        ("promote", ("q",), "no piece has been promoted"),
        ("correct", (1, "Qh4"), r"not a legal move for black at 1\.\.\."),
        ("correct", (9, "e4"), "no ply 9"),
        ("correct", (-1, "e4"), "no ply -1"),
        ("take_back", (5,), "1 to 4 plies"),
        ("set_result", ("2-0",), "one of 1-0"),
        ("set_tags", ({"FEN": "x"},), "no tag that can be set"),
        ("set_tags", ({'Wh"ite': "x"},), "no tag that can be set"),
        ("set_tags", ({"White": "x" * 300},), "longer than"),
        ("take_position", (), "matches the game already"),
        ("take_position", ("8/8 w",), "not a FEN"),
        ("skip", (), "no piece is being asked for"),
        ("bring_back", ("white:Q",), "only by a takeback"),
        ("play_from_here", (), "review a game first"),
    ],
)
def test_a_refused_command_says_why_and_changes_nothing(command, given, cause):
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    before = board.settled().game
    with pytest.raises(CommandError, match=cause):
        board.execute(command, *given)
    assert board.table.game == before
    board.play("d2d4")
    assert board.moves == f"{OPEN_GAME} d2d4"


def test_correcting_a_closed_game_ignores_what_was_handled_afterwards():
    board = in_doubt()
    board.play("g8f6")
    board.execute("set_result", "1-0")
    board.take_back()
    board.play("h7h6 b1c3")
    board.execute("answer", "exd5")
    assert (board.moves, board.table.game.result) == (f"{TWO_VICTIMS} e4d5 g8f6", "1-0")


def test_entered_moves_come_back_when_a_wrong_correction_is_undone():
    board = ScriptedTable("touch")
    for ply, move in enumerate(["e4", "e5", "Nf3", "Nc6", "Nxe5", "Nxe5"]):
        board.execute("correct", ply, move)
    board.execute("correct", 2, "Nc3")
    assert board.moves == "e2e4 e7e5 b1c3 b8c6"
    board.execute("correct", 2, "Nf3")
    assert board.moves == f"{OPEN_GAME} f3e5 c6e5"


@scanning_sensors
def test_the_next_game_begins_once_the_pieces_stand_ready(sensor):
    board = ScriptedTable(sensor)
    board.play(f"{OPEN_GAME} f3e5 c6e5")
    board.clear()
    board.set_up()
    assert (board.settled().mode, board.view.stored_game.number, board.view.undecided.tags) == ("play", 2, {})
    board.execute("set_result", "0-1")
    board.execute("set_tags", {"White": "Bob"})
    last = board.table.state.recorder.last_played
    assert (moves_of(last.game), last.game.result) == (f"{OPEN_GAME} f3e5 c6e5", "0-1")
    board.play("d2d4")
    assert (board.moves, board.table.tags, board.table.game.result) == ("d2d4", {"White": "Bob"}, "*")


def test_setting_up_again_abandons_a_takeback():
    board = ScriptedTable("presence")
    board.play(f"{OPEN_GAME} d2d4 e5d4")
    board.execute("take_back")
    board.clear()
    board.set_up()
    board.play("c2c4")
    assert board.moves == "c2c4" and replay(board.announced) == [f"{OPEN_GAME} d2d4", "c2c4"]


@every_sensor
@pytest.mark.parametrize(("pause", "kept"), [(0, "f2f3 e7e5"), (60_000, "f2f3 e7e5 g2g4 d8h4")])
def test_going_back_over_a_finished_game_does_not_erase_it(sensor, pause, kept):
    board = ScriptedTable(sensor)
    board.play("f2f3 e7e5 g2g4 d8h4")
    board.wait(pause)
    board.take_back(2)
    assert board.moves == kept


@pytest.mark.parametrize(("command", "given"), [("set_result", ("1-0",)), ("new_game", ()), ("set_up", ())])
def test_a_move_that_has_only_just_landed_is_kept_when_the_game_ends(command, given):
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    events = getattr(board.table, command)(*given)
    assert replay(board.announced + events) == [OPEN_GAME]


def test_a_new_game_that_was_asked_for_waits_for_the_true_start():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("new_game")
    assert board.table.mode == "waiting"
    board.carry("e4e2", "e5e7", "f3g1", "c6b8")
    board.play("d2d4 d7d5")
    assert board.moves == "d2d4 d7d5"


def test_changing_to_pads_puts_no_piece_in_hand():
    board = ScriptedTable("presence")
    ChangeBoard(setup=replace(board.setup, sensor="touch")).execute(board.settled().state)
    assert (board.view.in_hand, board.view.lit) == (None, {})


@every_sensor
def test_a_correction_does_not_revive_a_move_that_was_taken_back(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4 e7e5")
    board.take_back()
    board.execute("correct", 0, "d4")
    assert board.moves == "d2d4"


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("new_game", {"start": 5}),
        ("set_up", {"pieces": 5}),
        ("set_tags", {"tags": 5}),
        ("take_back", {"plies": "some"}),
        ("review", {"ply": 0, "game": "mine"}),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused(method, arguments):
    with pytest.raises(CommandError, match="wrong type"):
        getattr(Table(), method)(**arguments)
