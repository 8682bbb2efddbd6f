"""Which games and challenges come to the board, and when."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from fake_boards import wait_until
from lichess_play import begin, exchange, status
from live_table import QUICK

from piecetrack.core.errors import CommandError

pytestmark = pytest.mark.slow


def test_a_rematch_is_joined_only_once_it_has_begun(lichess, open_table):
    with open_table(replace(QUICK, grace_period=60)) as table, ThreadPoolExecutor() as pool:
        wait_until(lambda: status(table)["text"] == "Connected to Lichess.")
        rematch = lichess.challenge(rematch=True)
        table.wait_for_message("challenges you")
        accepting = pool.submit(table.type, "lichess accept")
        wait_until(lambda: not lichess.rematches)
        table.carry("e2e4")
        assert not lichess.requests_to("/game/stream/")
        begin(lichess, table, id=rematch, side="black")
        accepting.result()
        assert status(table)["side"] == "black"


def test_a_game_that_begins_after_it_was_asked_for_is_still_joined(lichess, table):
    rematch = lichess.challenge(rematch=True)
    with pytest.raises(CommandError, match="no such id"):
        table.type(f"lichess accept {rematch}")
    begin(lichess, table, id=rematch)
    assert status(table)["playing"]


@pytest.mark.parametrize("is_replayed", [False, True])
def test_a_bullet_challenge_is_not_accepted_but_a_blitz_one_is(lichess, open_table, is_replayed):
    def challenge():
        return lichess.challenge(minutes=1), lichess.challenge(minutes=3)

    ids = is_replayed and challenge()
    with open_table() as table:
        wait_until(lambda: status(table)["text"] == "Connected to Lichess.")
        bullet, blitz = ids or challenge()
        table.wait_for_message(f"`lichess accept {blitz}`")
        assert not any(f"accept {bullet}" in message for message in table.messages)
        with pytest.raises(CommandError, match="its speed"):
            table.type(f"lichess accept {bullet}")
        table.type(f"lichess decline {bullet}")
        table.wait_for_message("You have declined the challenge")
        table.type(f"lichess accept {blitz}")
    assert lichess.requests_to("/accept") == [f"/api/challenge/{blitz}/accept"]


@pytest.mark.parametrize(
    ("kind", "inside", "beside", "is_playable"),
    [
        ("challenge", {"speed": "rapid"}, {"compat": {"board": False}}, False),
        ("challenge", {"speed": "bullet"}, {"compat": {"board": True}}, True),
        ("challenge", {"speed": "ultraBullet"}, {}, False),
        ("game", {"speed": "bullet"}, {}, False),
        ("game", {"speed": "blitz", "source": "pool"}, {}, False),
        ("game", {"speed": "blitz", "source": "friend"}, {}, True),
    ],
)
def test_compat_counts_and_then_the_speed(lichess, table, kind, inside, beside, is_playable):
    begin(lichess, table)
    listed = {"id": "another1", "gameId": "another1", **inside}
    lichess.send({"type": "gameStart" if kind == "game" else kind, kind: listed, **beside})
    [listing] = wait_until(lambda: [each for each in status(table)[f"{kind}s"] if each["id"] == "another1"])
    assert listing["playable"] is is_playable


def test_a_correspondence_game_comes_to_the_board_only_when_asked(lichess, open_table):
    game = lichess.start(minutes=0)
    with open_table() as table:
        table.carry("d2d4")
        table.wait_for_message(f"`lichess join {game.id}` takes it up")
        table.type("lichess seek")
        table.wait_for_message(f"`lichess join {lichess.start(minutes=0).id}` takes it up")
        assert (table.moves, lichess.requests_to("/game/")) == ("d2d4", [])
        table.type(f"lichess join {game.id}")
        table.carry("d4d2")
        exchange(table, game, "e2e4", "e7e5")
    with open_table(replace(QUICK, event_replay=0.3), standing=None) as table:
        table.wait_for_message(f"{game.id}: you play")


def test_the_lists_are_bounded_and_keep_what_is_urgent(lichess, open_table):
    live = lichess.start()
    for _ in range(110):
        lichess.start(minutes=0)
        latest = lichess.challenge()
    with open_table(replace(QUICK, event_replay=0.5)) as table:
        table.wait_for_message(f"accept {latest}")
        table.wait_for_message(f"{live.id}: you play")
        assert [len(status(table)[kind]) for kind in ("games", "challenges")] == [100, 100]
        assert live.id in [each["id"] for each in status(table)["games"]]
        assert sum("Only 100" in message for message in table.messages) == 2
        assert sum("running on Lichess" in message for message in table.messages) < 10
