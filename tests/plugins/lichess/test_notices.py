"""What the player is told about offers, claims and the time for the first move."""

import pytest
from fake_boards import wait_until
from lichess_play import begin, exchange, status, wait_for_status

pytestmark = pytest.mark.slow


def test_the_first_move_is_said_to_be_due_on_the_players_turn_only(lichess, table):
    lichess.first_move_ms = 600_000
    game = begin(lichess, table, side="black")
    assert not any("first move" in message for message in table.messages)
    game.play("e2e4")
    table.wait_for_message("Make your first move within 59")
    assert "first move" in status(table)["text"]
    assert 500_000 < status(table)["clocks"]["first_move"]["black"] <= 600_000
    table.carry("e2e4 e7e5")
    wait_until(lambda: not status(table)["clocks"]["first_move"])
    assert sum("first move" in message for message in table.messages) == 1


def test_the_time_already_spent_counts_and_a_reminder_follows(lichess, open_table):
    lichess.first_move_ms = 600_000
    with open_table() as table:
        game = begin(lichess, table)
        table.wait_for_message("Make your first move within 59")
        game.moved_at -= 595
        game.send()
        table.wait_for_message("Make your first move within", 2)
        assert status(table)["clocks"]["first_move"]["white"] <= 5000


@pytest.mark.parametrize(
    ("kind", "made", "name"),
    [
        ("draw", "You have offered a draw", "draw offer"),
        ("takeback", "You have asked for a takeback", "request for a takeback"),
    ],
)
def test_an_offer_is_followed_from_start_to_end(table, game, kind, made, name):
    table.type(f"lichess {kind}")
    table.wait_for_message(f"Lichess has not passed on your {name}")
    assert not any(made in message for message in table.messages)
    exchange(table, game, "e2e4", "e7e5")
    table.type(f"lichess {kind}")
    table.wait_for_message(made)
    table.type(f"lichess {kind}")
    table.wait_for_message(f"Your {name} still stands")
    game.decline()
    table.wait_for_message(f"Your {name} no longer stands")
    table.type(f"lichess {kind} no")
    table.wait_for_message(f"There is no {name} to decline")
    game.offer(kind)
    wait_for_status(table, f"{kind}_offered")
    table.type(f"lichess {kind} no")
    table.wait_for_message(f"You have declined the {name}")
    wait_until(lambda: not status(table)[f"{kind}_offered"])
    assert sum("not passed on" in message for message in table.messages) == 1


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_ai_grants_a_takeback_at_once(lichess, table, is_lost):
    lichess.loses_takebacks = is_lost
    game = begin(lichess, table, ai=1)
    exchange(table, game, "e2e4", "e7e5")
    table.type("lichess takeback")
    table.wait_for_message("Lichess has taken back 2 moves")
    table.wait_for("", "matching")
    assert not any("not passed on" in message for message in table.messages)


def test_an_opponent_who_leaves_returns_and_leaves_for_good(table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.go_away(600)
    game.come_back()
    table.wait_for_message("The opponent is back")
    assert not any("can now claim" in message for message in table.messages)
    game.go_away()
    table.wait_for_message("You can now claim the win")
    table.type("lichess claim")
    table.wait_for_message("You have claimed the win")
