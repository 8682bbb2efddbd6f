"""Confidence agrees with `sure` wherever a move is made, and puts the questions in order."""

from dataclasses import replace

import pytest
from scripted_table import ScriptedTable

from piecetrack import Game, Move, Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.game import SURE, UNRATED
from piecetrack.record.history import History
from piecetrack.table.questions import questions


@pytest.mark.parametrize("sure", [True, False])
@pytest.mark.parametrize("confidence", [0.0, UNRATED, SURE - 0.001, SURE, 1.0])
def test_no_move_can_be_made_whose_confidence_disagrees(sure, confidence):
    move = Move("e2e4", "e4", "white:P5", (), 0, 0, sure, confidence=confidence)
    assert move.sure == sure and (move.confidence == confidence) == (sure == (confidence >= SURE))
    for each in move, replace(move, sure=not sure):
        assert each.sure == (each.confidence >= SURE)


def test_an_unsure_move_with_no_confidence_is_unrated():
    move = Move("e2e4", "e4", "white:P5", (), 0, 0, sure=False)
    assert Game("chess", (move,), {}, ()).confidence == UNRATED


def test_a_move_that_the_user_confirms_is_certain():
    board = ScriptedTable("presence")
    board.play("e2e4 d7d5 a2a3 f7f5")
    board.push_off("e4f5")
    (question,) = board.settled().questions
    assert board.table.game.moves[question.ply].confidence < SURE
    board.execute("answer")
    assert board.table.game.moves[question.ply].confidence == 1.0


@pytest.mark.parametrize(
    ("confidences", "order"),
    [
        ((0.5, 0.5, 0.5), [0, 1, 2]),
        ((0.95, 1.0, 0.5), [2, 0]),
        ((0.7, 0.6, 1.0), [0, 1]),
        ((0.95, 0.9, 0.4), [2, 1, 0]),
    ],
)
def test_the_question_that_would_settle_most_comes_first(confidences, order):
    game = from_moves(Setup(), ["e4", "e5", "Nf3"]).game
    rated = zip(game.moves, confidences, strict=True)
    moves = tuple(replace(move, sure=each >= SURE, confidence=each) for move, each in rated)
    assert [each.ply for each in questions(History(Setup(), replace(game, moves=moves)))] == order


@pytest.mark.parametrize(("rotation", "sensors"), [(0, ("e4", "f3")), (180, ("d5", "c6"))])
def test_a_game_that_is_cut_back_forgets_the_missed_landings_of_later_moves(rotation, sensors):
    game = from_moves(Setup(), ["e4", "e5", "Nf3"]).game
    moves = tuple(replace(move, reasons=("its landing went unread",)) for move in game.moves)
    history = History(Setup(), replace(game, moves=moves, rotation=rotation, missed=sensors))
    assert [history.game_until(plies).missed for plies in range(4)] == [(), sensors[:1], sensors[:1], sensors]
