"""PGN and JSON, from records made up here."""

import io
import json
from dataclasses import replace

import chess.pgn
import pytest

from piecetrack.formats.game_records import game_to_pgn
from piecetrack.formats.jsonl import game_to_json
from piecetrack.record.game import Aside, Fault, Game, Move, Unexplained, Variation

MOVES = (
    Move("e2e4", "e4", "white:P5", (), 4300, 4000),
    Move("d7d5", "d5", "black:P4", (), 3_725_500, 3_725_200),
    Move(
        "e4d5", "exd5", "white:P5", ("black:P4",), 3_727_900, 3_727_600, False, ("g1f3",), False, ("pushed",)
    ),
)
GAME = Game("chess", MOVES, {"d5": "white:P5"}, ("black:P4",), result="1-0", began_ms=1000, withdrawn=2)


def read_back(text: str) -> chess.pgn.Game:
    game = chess.pgn.read_game(io.StringIO(text))
    assert game is not None
    assert game.errors == []
    return game


def comments(node: chess.pgn.GameNode) -> str:
    return " ".join(" ".join(node.comments).split())


def test_json_has_the_promised_shape():
    unexplained = Unexplained(9, ("a1",), "no such move", ("Nf3",), "illegal-move")
    data = game_to_json(replace(GAME, faults=(Fault("f3", "dead"),), unexplained=(unexplained,)))
    assert json.loads(json.dumps(data)) == data
    moves = data.pop("moves")
    assert data == {
        "game": "chess",
        "result": "1-0",
        "sure": False,
        "confidence": 0.5,
        "withdrawn": 2,
        "continuation": [],
        "variations": [],
        "final": False,
        "winner": None,
        "stacks": {},
        "placed_stacks": {},
        "position": {"d5": "white:P5"},
        "off": ["black:P4"],
        "fen": "rnbqkbnr/ppp1pppp/8/3P4/8/8/PPPP1PPP/RNBQKBNR b KQkq - 0 2",
        "placed": {},
        "asides": [],
        "missed": [],
        "faults": [{"cell": "f3", "kind": "dead"}],
        "start": None,
        "size": [8, 8],
        "rotation": 0,
        "unexplained": [
            {"at_ms": 9, "cells": ["a1"], "reason": "no such move", "then": ["Nf3"], "kind": "illegal-move"}
        ],
    }
    assert moves[0]["captured"] is None
    assert moves[2] == {
        "move": "e4d5",
        "text": "exd5",
        "piece": "white:P5",
        "captured": "black:P4",
        "at_ms": 3_727_900,
        "done_ms": 3_727_600,
        "sure": False,
        "confidence": 0.5,
        "alternatives": ["g1f3"],
        "promotion_assumed": False,
        "reasons": ["pushed"],
    }


def test_json_has_the_placed_pieces_and_asides_of_a_free_game():
    game = Game("free", (), {}, ("red:fox",), placed={"a1": "red:fox"}, asides=(Aside(0, "red:fox", None),))
    data = game_to_json(game)
    assert (data["placed"], data["fen"]) == ({"a1": "red:fox"}, None)
    assert data["asides"] == [{"plies": 0, "piece": "red:fox", "cell": None}]


@pytest.mark.parametrize("plies", [0, 2])
@pytest.mark.parametrize("branch", [None, (0, 0), (0, 3), (2, 2), (2, 3)])
def test_pgn_has_each_continuation_once_as_a_comment(plies, branch):
    continuation = (Move("a1a5", "a1a5", "white:R1", (), 9, 9, legal=False), replace(MOVES[1], text="h6"))
    game = replace(GAME, moves=MOVES[:plies])
    if branch:
        ply, end = min(branch[0], plies), branch[1]
        game = replace(game, variations=(Variation(ply, "takeback", MOVES[ply:end], continuation),))
    else:
        entry = Unexplained(9, ("a1", "a5"), "an illegal move stands", ("h6",), "illegal-move")
        game = replace(game, continuation=continuation, unexplained=(entry,))
    text = " ".join(game_to_pgn(game).split())
    assert "continuation: a1a5 (illegal) h6}" in text and text.count("h6") == 1
    assert len(list(read_back(text.replace("] ", "]\n", 7)).mainline_moves())) == plies


def test_pgn_reads_back_with_times_and_doubts():
    game = read_back(game_to_pgn(GAME))
    assert list(game.headers.values()) == ["?", "?", "????.??.??", "?", "?", "?", "1-0"]
    assert [move.uci() for move in game.mainline_moves()] == ["e2e4", "d7d5", "e4d5"]
    assert [node.emt() for node in game.mainline()] == [3, 3721, 3]
    assert ["unsure: could also be Nf3" in comments(node) for node in game.mainline()] == [False, False, True]


def test_pgn_tells_of_faults_and_of_unexplained_readings_where_they_happened():
    unexplained = Unexplained(5250, ("b8", "b6"), "an illegal move stood", ("Nf3", "e5"))
    text = game_to_pgn(replace(GAME, faults=(Fault("f3", "dead"),), unexplained=(unexplained,)))
    game = read_back(text)
    assert comments(game) == "the sensor of f3 seems dead"
    assert "0:00:05.250 on b8 b6: an illegal move stood; play went on with Nf3 e5" in comments(game.next())
    assert len(list(game.mainline())) == 3
    assert max(map(len, text.splitlines())) < 80


def test_pgn_from_a_position_with_black_to_promote():
    start = "7k/8/8/8/8/8/p7/7K b - - 0 40"
    move = Move("a2a1q", "a1=Q+", "black:?1", (), 10, 10, promotion_assumed=True)
    text = game_to_pgn(Game("chess", (move,), {}, (), start=start))
    game = read_back(text)
    assert (game.headers["SetUp"], game.headers["FEN"]) == ("1", start)
    assert "40... a1=Q+" in text
    assert "assumed" in comments(game.end())


def test_pgn_of_chess960():
    move = Move("f1g1", "O-O", "white:K", (), 10, 10)
    game = read_back(game_to_pgn(Game("chess960", (move,), {}, (), start="4k3/8/8/8/8/8/8/5KR1 w K - 0 1")))
    assert game.headers["Variant"] == "Chess960"
    assert game.end().board().board_fen() == "4k3/8/8/8/8/8/8/5RK1"


def test_text_stays_text():
    unexplained = Unexplained(10**7, (), "} Qxd5 {[%emt 9:00:00]\n\n")
    game = read_back(
        game_to_pgn(replace(GAME, unexplained=(unexplained,)), {"Trace": 'a\\"]\n[White "é\udcff'})
    )
    assert game.headers["Trace"] == 'a\\"]?[White "é?'
    assert game.headers["White"] == "?"
    assert [node.emt() for node in game.mainline()] == [3, 3721, 3]


def test_a_free_game_is_a_list_that_pgn_readers_skip():
    move = Move("a1b2", "a1-b2", "red:fox", ("blue:hen",), 2500, 2000, sure=False)
    placed = {"a1": "red:fox", "b2": "blue:hen"}
    text = game_to_pgn(Game("free", (move,), {"b2": "red:fox"}, ("blue:hen",), placed=placed))
    assert text.splitlines() == [
        "; Game: free",
        "; Set up: red:fox a1, blue:hen b2",
        "; 1. 0:00:02.000 red:fox a1-b2 takes blue:hen (unsure)",
        "; Position: red:fox b2",
        "; Off: blue:hen",
        "",
    ]
    assert len(list(read_back(text + game_to_pgn(GAME)).mainline())) == 3
