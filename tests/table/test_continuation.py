"""What is played after an illegal move is kept: live, across a restart, and through every edit."""

import json
from dataclasses import replace

import pytest
from journals import games
from scripted_board import ScriptedBoard, every_sensor, moves_of
from scripted_table import ScriptedTable

from piecetrack import CommandError, Setup
from piecetrack.record.history import History
from piecetrack.record.stored_edits import correction, edited, undone, variation_moves
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.storage.game_store import GameStore

IGNORED_CHECK = "e2e4 d7d5 f1b5 g8f6 b1c3 a7a6"
CONTINUATION = "g8f6 Nc3+ a7a6"


def continued(line):
    return " ".join(move.text for move in line.continuation)


@pytest.fixture
def sit(tmp_path):
    opened = []

    def sit(moves, sensor="presence", **options):
        opened.append(board := ScriptedTable(sensor, folder=tmp_path, **options))
        board.play(moves)
        board.settled()
        return board

    yield sit
    for board in opened:
        board.journal.close()


def stored(moves):
    board = ScriptedBoard("piece")
    board.play(moves)
    return StoredGame(1, board.setup, board.game(), begun=True)


@every_sensor
def test_it_goes_on_across_a_restart(sit, tmp_path, sensor):
    board = sit(IGNORED_CHECK, sensor)
    before = board.table.game
    assert continued(before) == CONTINUATION
    assert before.unexplained[0].reason == "an illegal move stands: it leaves the king in check"
    board.switch_off()
    assert GameStore(tmp_path).game(1).game == before
    board.switch_on()
    board.play("b5a4")
    game = board.settled().game
    assert continued(game) == f"{CONTINUATION} Ba4+" and not game.variations


@pytest.mark.parametrize("restart", [False, True])
def test_it_goes_away_when_the_illegal_move_is_taken_back(sit, tmp_path, restart):
    board = sit(IGNORED_CHECK)
    if restart:
        board.switch_off()
        board.switch_on()
    board.take_back(3)
    board.play("c7c6")
    assert board.moves == "e2e4 d7d5 f1b5 c7c6"
    game = GameStore(tmp_path).game(1).game
    assert not (game.continuation or game.unexplained)


def test_the_reason_on_a_turned_board_names_the_games_square(sit):
    game = sit("e2e4 e7e5 a1a4 g8f6 b1c3", "piece", rotation=180).table.game
    assert game.unexplained[0].reason == "an illegal move stands: the pawn on a2 is in the way"


def test_a_game_whose_first_move_is_illegal_is_kept_listed_and_exported(sit, tmp_path):
    board = sit("c1f4 e7e5 g1f3", "piece")
    board.switch_off()
    board.switch_on()
    board.execute("new_game")
    assert "3 more from an illegal move on" in games(tmp_path).stdout
    (line,) = games(tmp_path, "--format", "jsonl").stdout.splitlines()
    assert [move["legal"] for move in json.loads(line)["continuation"]] == [False, True, True]
    assert "{continuation: c1f4 (illegal) e5 Nf3}" in " ".join(
        games(tmp_path, "--format", "pgn").stdout.split()
    )
    assert board.table.state.recorder.stored_game.number == 2


def test_a_result_and_its_undoing_keep_it(sit):
    board = sit(IGNORED_CHECK)
    board.execute("set_result", "1-0")
    board.switch_off()
    board.switch_on()
    assert continued(board.settled().game) == CONTINUATION
    board.execute("undo_edit")
    assert continued(board.settled().game) == CONTINUATION


@every_sensor
def test_it_is_followed_further_once_a_result_is_undone(sit, sensor):
    board = sit(IGNORED_CHECK, sensor)
    board.execute("set_result", "1-0")
    board.execute("undo_edit")
    board.play("b5a4")
    assert continued(board.settled().game) == f"{CONTINUATION} Ba4+"


def test_it_outlasts_a_review_and_becomes_a_variation_once_legal_play_goes_on(sit):
    board = sit(IGNORED_CHECK)
    board.execute("review", 3)
    board.follow_instructions()
    board.execute("end_review")
    board.switch_off()
    board.switch_on()
    assert continued(board.settled().game) == CONTINUATION
    board.play("c7c6")
    game = board.settled().game
    (variation,) = game.variations
    assert (moves_of(game), continued(game), game.unexplained) == ("e2e4 d7d5 f1b5 c7c6", "", ())
    assert (variation.ply, variation.moves, continued(variation)) == (3, (), CONTINUATION)
    with pytest.raises(CommandError, match="illegal move"):
        variation_moves(game, 0)


def test_the_take_back_command_keeps_it_with_the_line_that_it_followed(sit):
    board = sit(IGNORED_CHECK)
    board.execute("take_back")
    game = board.table.game
    assert (continued(game), continued(game.variations[0])) == ("", CONTINUATION)


def test_a_correction_at_the_table_warns_of_it_keeps_it_and_can_be_undone(sit):
    board = sit(IGNORED_CHECK)
    assert [move.text for move in board.table.dropped_by_correction(0, "d4")] == [
        "Bb5+",
        *CONTINUATION.split(),
    ]
    board.execute("correct", 0, "d4")
    assert continued(board.table.game.variations[0]) == CONTINUATION
    board.execute("undo_edit")
    assert continued(board.settled().game) == CONTINUATION


@pytest.mark.parametrize(
    ("played", "ply", "move", "moves", "continuation", "dropped"),
    [
        (IGNORED_CHECK, 0, "e3", "e3 d5 Bb5+", CONTINUATION, ""),
        (IGNORED_CHECK, 2, "Bc4", "e4 d5 Bc4 Nf6 Nc3 a6", "", ""),
        (IGNORED_CHECK, 3, "Nd7", "e4 d5 Bb5+ Nd7 Nc3 a6", "", ""),
        (IGNORED_CHECK, 0, "d4", "d4 d5", "", f"Bb5+ {CONTINUATION}"),
        ("e2e4 e7e5 g1f3 b1c3 g8f6 a2a3", 3, "a6", "e4 e5 Nf3 a6 Nc3 Nf6 a3", "", ""),
    ],
)
def test_a_correction_of_a_stored_game(played, ply, move, moves, continuation, dropped):
    before = stored(played)
    assert (
        " ".join(each.text for each in correction(History(Setup(), before.game), ply, move).dropped)
        == dropped
    )
    after = edited(before, GameEdit(correction=(ply, move)))
    game = after.game
    assert (" ".join(each.text for each in game.moves), continued(game)) == (moves, continuation)
    assert all(each.legal for each in game.moves) and bool(game.unexplained) == bool(continuation)
    assert game.variations[0].continuation == before.game.continuation
    assert replace(undone(after).game, variations=()) == before.game


@every_sensor
@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("opening", ["", "e2e4 e7e5"])
def test_it_goes_on_when_the_reading_log_has_forgotten_its_beginning(
    sit, monkeypatch, sensor, rotation, opening
):
    monkeypatch.setattr("piecetrack.table.reading_log._MOST_ROWS", 24)
    before = "c1f4 g8f6 d2d3 d7d6 g1f3 b8c6 a2a3 a7a6 h2h3 h7h6 b2b3 b7b6 b1c3 c8g4 h3g4 f6g4"
    board = sit(f"{opening} {before}", sensor, rotation=rotation)
    board.switch_off()
    board.switch_on()
    board.play("a3a4 a6a5")
    board.switch_off()
    board.switch_on()
    board.play("d3d4")
    game = board.settled().game
    assert (moves_of(game), game.variations) == (opening, ())
    assert " ".join(move.move for move in game.continuation) == f"{before} a3a4 a6a5 d3d4"
    assert [entry.kind for entry in game.unexplained] == ["illegal-move"]
