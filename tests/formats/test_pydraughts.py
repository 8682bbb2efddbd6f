"""Our PDN against the real pydraughts, in both directions."""

import random
from dataclasses import replace

import pytest
from draughts import Board, Move
from draughts.PDN import PDNReader, PDNWriter
from game_files import played_games

from piecetrack import Setup, Variation
from piecetrack.formats.game_records import game_to_text
from piecetrack.games.protocol import legal_actions
from piecetrack.record.edits import from_moves

VARIANTS = {"draughts": "standard", "english-draughts": "english"}
READABLE = [
    ("draughts", None),
    ("draughts", "W:W31-45,K50:B6-20,K1"),
    ("english-draughts", None),
    ("english-draughts", "W:W21-30:B3-12"),
]
BLACK_TO_MOVE = [("draughts", "B:W31-45:B6-20"), ("english-draughts", "B:W21-30:B3-12")]


def random_game(name, start):
    setup, chance, names = Setup(game=name, start=start), random.Random(1), []
    position = setup.rules.start
    while len(names) < 30 and (actions := list(legal_actions(position))):
        action = chance.choice(actions)
        names.append(action.name)
        position = position.after(action)
    return from_moves(setup, names).game, names


def replayed(name, start, texts):
    board = Board(VARIANTS[name], start or "startpos")
    for text in texts:
        board.push(Move(board, pdn_move=text))
    return board


@pytest.mark.parametrize(("name", "start"), READABLE)
def test_it_reads_and_plays_what_we_write(name, start):
    game, _ = random_game(name, start)
    moves = [replace(move, sure=ply % 7 != 3) for ply, move in enumerate(game.moves)]
    variations = tuple(Variation(ply, "takeback", game.moves[ply : ply + 2]) for ply in (2, 5))
    text = game_to_text(replace(game, moves=tuple(moves), variations=variations), {"White": "Zoë"})
    games = PDNReader(pdn_text=text * 2).games
    assert [each.moves for each in games] == [[move.text for move in moves]] * 2
    assert (games[0].variant, games[0].tags["White"]) == (VARIANTS[name], "Zoë")
    assert len(replayed(name, games[0].tags.get("FEN"), games[0].moves).move_stack) == 30


@pytest.mark.parametrize(("name", "start"), READABLE + BLACK_TO_MOVE)
def test_we_read_what_it_writes(name, start):
    game, names = random_game(name, start)
    text = PDNWriter("", board=replayed(name, game.start, [move.text for move in game.moves])).pdn_text
    assert [(each.game, each.moves) for each in played_games("pasted", text)] == [(name, names)]


def test_after_a_fen_with_black_to_move_it_reads_our_file_as_it_reads_its_own():
    """Version 0.6.7 doubles the first move of both."""
    game, _ = random_game(*BLACK_TO_MOVE[0])
    own = PDNWriter("", board=replayed("draughts", game.start, [move.text for move in game.moves])).pdn_text
    ours, theirs = (PDNReader(pdn_text=text).games[0].moves for text in (game_to_text(game), own))
    assert [move.lstrip("0").replace("-0", "-").replace("x0", "x") for move in theirs] == ours
