"""Variations in PGN, PDN, SGF and JSON, read back by other programs' parsers where there is one."""

import io

import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf

from piecetrack import Setup, game_to_json, game_to_text
from piecetrack.formats.descriptions import describe_result
from piecetrack.formats.game_records import parse_games
from piecetrack.record.edits import from_moves, with_moves
from piecetrack.record.variations import PlayedLine, other_lines, with_lines

BLACK_BEGINS = Setup(start="4k3/4p3/8/8/8/8/4P3/4K3 b - - 0 7")


def tree(setup, main, *others):
    lines = [PlayedLine(from_moves(setup, moves.split()).game.moves, "takeback") for moves in others]
    return with_lines(from_moves(setup, main.split()).game, lines)


@st.composite
def trees(draw, setup):
    """Lines of a few moves from a narrow choice, so that they share beginnings."""
    lines = []
    for _ in range(draw(st.integers(1, 5))):
        history = from_moves(setup, ())
        for ply in range(draw(st.integers(1, 4))):
            history = with_moves(
                history, ply, [draw(st.sampled_from(sorted(history.legal_moves(ply))[:2]))], 0
            )
        lines.append(history.game)
    return with_lines(lines[0], [PlayedLine(each.moves, "takeback") for each in lines[1:]])


def every_line(game):
    return sorted(
        [move.move for move in moves] for moves in (game.moves, *(each.moves for each in other_lines(game)))
    )


def paths(node, children, name):
    return [[name(child), *rest] for child in children(node) for rest in paths(child, children, name)] or [[]]


@pytest.mark.parametrize("setup", [Setup(), BLACK_BEGINS])
@settings(max_examples=30)
@given(data=st.data())
def test_python_chess_reads_every_line_and_the_same_main_one(setup, data):
    game = data.draw(trees(setup))
    read = chess.pgn.read_game(io.StringIO(game_to_text(game)))
    assert not read.errors and [move.uci() for move in read.mainline_moves()] == [m.move for m in game.moves]
    assert sorted(paths(read, lambda node: node.variations, lambda node: node.move.uci())) == every_line(game)


@settings(max_examples=30)
@given(trees(Setup(game="go", size=(9, 9))))
def test_sgfmill_reads_every_line_and_the_same_main_one(game):
    def name(node):
        row, column = node.get_move()[1]
        return f"{'abcdefghi'[column]}{row + 1}"

    read = sgf.Sgf_game.from_string(game_to_text(game))
    assert [name(node) for node in read.get_main_sequence()[1:]] == [move.move for move in game.moves]
    assert sorted(paths(read.get_root(), list, name)) == every_line(game)


def test_pdn_has_the_variation_and_reads_back_as_the_main_line():
    game = tree(Setup(game="draughts"), "32-28 19-23", "32-28 18-22 37-32")
    text = game_to_text(game)
    assert "( {takeback} 1... 18-22 2. 37-32 ) *" in " ".join(text.split())
    assert next(parse_games("a.pdn", text)).read().moves == [move.move for move in game.moves]


def test_json_counts_a_variation_from_the_plies_that_it_shares():
    (variation,) = game_to_json(tree(Setup(), "e4 e5 f4", "e4 e5 Nf3 Nc6"))["variations"]
    assert (variation["ply"], variation["cause"]) == (2, "takeback")
    assert [(move["move"], move["piece"]) for move in variation["moves"]] == [
        ("g1f3", "white:N2"),
        ("b8c6", "black:N1"),
    ]


@pytest.mark.parametrize(
    ("setup", "line"),
    [
        (Setup(), "e4 e5"),
        (Setup(game="go", size=(9, 9)), "A1 B2"),
        (Setup(pieces=("a:b",), game="free", start="a1"), "a1-b2"),
    ],
)
def test_a_game_that_was_taken_back_to_its_start_keeps_its_line_as_a_comment(setup, line):
    assert f"takeback: {line}" in game_to_text(tree(setup, "", line))


@pytest.mark.parametrize(
    ("result", "tags", "words"),
    [
        ("1-0", {"White": "Ana"}, "Ana wins, 1-0"),
        ("0-1", {"White": "Ana", "Black": "?"}, "Black wins, 0-1"),
        ("1/2-1/2", {}, "a draw, 1/2-1/2"),
        ("*", {}, "no result"),
    ],
)
def test_a_result_names_the_winner(result, tags, words):
    assert describe_result(result, tags) == words
