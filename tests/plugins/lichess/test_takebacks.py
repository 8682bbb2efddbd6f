"""A move that Lichess has taken back is not sent again, however the takeback was missed."""

import shutil

import chess
import pytest
from fake_boards import wait_until
from lichess_play import begin, exchange
from paths import SAMPLES

pytestmark = pytest.mark.slow

SAMPLE = SAMPLES / "lichess-moves-version-1.json"
OPENING = "e2e4 e7e5"


def position_after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_uci(move)
    return board.fen()


def play_three_plies(lichess, table):
    game = begin(lichess, table)
    exchange(table, game, "e2e4", "e7e5")
    table.carry("g1f3")
    game.wait_for(f"{OPENING} g1f3")
    game.play("b8c6")
    wait_until(lambda: "c6" in table.update.view.lit)
    return game


def expect_to_be_led_back(lichess, table, game):
    table.wait_for(OPENING, "matching")
    assert (game.moves, len(lichess.requests_to("/move/"))) == (OPENING, 2)
    table.carry("f3g1 g1f3")  # the same move, made afresh, is meant
    game.wait_for(f"{OPENING} g1f3")


def test_while_the_game_was_left(lichess, table):
    game = play_three_plies(lichess, table)
    table.type("lichess leave")
    game.take_back(2)
    table.type("lichess join")
    expect_to_be_led_back(lichess, table, game)


def test_when_neither_its_arrival_nor_the_takeback_was_seen(lichess, table):
    game = begin(lichess, table, ai=1)
    exchange(table, game, "e2e4", "e7e5")
    game.streams.clear()
    lichess.fail("/game/stream/", 502, times=10_000)
    lichess.fail("/move/", "unanswered")
    table.carry("g1f3")
    table.wait_for_message("may not have arrived")
    table.type("lichess takeback")
    lichess.stop_failing()
    expect_to_be_led_back(lichess, table, game)


@pytest.mark.parametrize("when", ["while stopped", "just before stopping", "stored by version 1"])
def test_across_a_restart(lichess, open_table, tmp_path, when):
    with open_table() as table:
        game = play_three_plies(lichess, table)
        if when == "just before stopping":
            game.take_back(2)
            table.wait_for(OPENING, "matching")
    if when != "just before stopping":
        game.take_back(2)
    if when == "stored by version 1":
        shutil.copy(SAMPLE, tmp_path / "lichess-moves.json")
    with open_table(standing=None) as table:
        table.wait_for_message("you play")
        table.scan(position_after(f"{OPENING} g1f3"))
        expect_to_be_led_back(lichess, table, game)


@pytest.mark.parametrize("damage", [None, "", '{"version": 1, "game": "game0001", "moves": 5}'])
def test_a_move_that_never_arrived_is_sent_after_a_restart(lichess, open_table, tmp_path, damage):
    with open_table() as table:
        game = begin(lichess, table)
        exchange(table, game, "e2e4", "e7e5")
        lichess.down = True
        table.carry("g1f3")
    lichess.down = False
    if damage is not None:
        (tmp_path / "lichess-moves.json").write_text(damage)
    with open_table(standing=position_after(f"{OPENING} g1f3")):
        game.wait_for(f"{OPENING} g1f3")
