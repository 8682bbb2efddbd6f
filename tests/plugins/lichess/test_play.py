"""Playing from a live table against a fake Lichess."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import chess
import pytest
from fake_boards import wait_until
from fake_lichess import TOKEN
from lichess_play import begin, exchange, status, wait_for_result, wait_for_status, wait_until_lit
from live_table import QUICK, LiveTable

from piecetrack import Setup
from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.commands import COMMANDS
from piecetrack.plugins.lichess.disabled import DisabledLichessPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def in_position(lichess, open_table):
    with ExitStack() as stack:

        def in_position(fen, variant="fromPosition"):
            setup = Setup(game="chess960" if variant == "chess960" else "chess", start=fen)
            table = stack.enter_context(open_table(setup=setup, standing=fen))
            return table, begin(lichess, table, variant=variant, fen=fen)

        yield in_position


def test_a_whole_game_to_mate(lichess, table, game):
    exchange(table, game, "f2f3", "e7e5")
    assert wait_for_status(table, "clocks")["running"] == "white"
    exchange(table, game, "g2g4", "d8h4")
    assert wait_for_result(table) == "0-1"
    wanted = {"White": "Ann", "Black": "Bob", "GameId": game.id, "Site": f"{lichess.url}/{game.id}"}
    assert wanted.items() <= table.update.stored_game.tags.items()
    assert len(lichess.requests_to("/move/")) == 2


def test_a_running_game_is_joined_and_the_side_found_from_the_account(lichess, table):
    lichess.terse = True
    game = begin(lichess, table, side="black", moves="e2e4")
    assert wait_for_status(table, "side") == "black"
    wait_until_lit(table, "e2e4")
    table.carry("e2e4 c7c5")
    game.wait_for("e2e4 c7c5")


def test_a_restart_goes_on_with_the_same_game_among_several(lichess, open_table):
    with open_table() as table:
        game = begin(lichess, table)
        exchange(table, game, "e2e4", "e7e5")
        number = table.update.stored_game.number
    lichess.start()
    lichess.games = dict(reversed(lichess.games.items()))
    with open_table(replace(QUICK, event_replay=0.3), standing=None) as table:
        table.wait_for_message(f"{game.id}: you play")
        table.rest()
        exchange(table, game, "g1f3", "b8c6")
        assert table.update.stored_game.number == number


@pytest.mark.parametrize(("variant", "sent"), [("fromPosition", "e1g1"), ("chess960", "e1h1")])
def test_castling(lichess, in_position, variant, sent):
    table, game = in_position("r3k3/pppppppp/8/8/8/8/PPPPPPPP/4K2R w Kq - 0 1", variant)
    table.handle("-e1 +g1 -h1 +f1")
    table.rest()
    game.wait_for(sent)
    game.play("e8a8")
    wait_until_lit(table, "e8c8")
    table.handle("-e8 +c8 -a8 +d8")
    table.rest()
    table.carry("a2a3")
    wait_until(lambda: game.moves.endswith("a2a3"))
    assert len(lichess.requests_to("/move/")) == 2


def test_a_promotion_is_asked_about_before_it_is_sent(lichess, in_position):
    table, game = in_position("8/P7/7k/7p/8/8/8/K7 w - - 0 1")
    table.carry("a7a8")
    table.wait_for_message("what did it become")
    table.execute("promote", kind="knight")
    game.wait_for("a7a8n")
    assert len(lichess.requests_to("/move/")) == 1


def test_an_unsure_move_is_asked_about_before_it_is_sent(lichess, in_position):
    table, game = in_position("7k/8/8/3p1p2/4P3/8/8/K7 w - - 0 1")
    table.handle("-e4")
    table.rest(60_000)
    table.wait_for_message("until you answer: Was it")
    assert not lichess.requests_to("/move/")
    table.execute("answer", move="exf5")
    game.wait_for("e4f5")


def test_a_move_that_is_changed_before_the_hands_rest_is_not_sent(lichess, table, game):
    table.handle("-e2 +e3 -e3 +e4")
    table.rest()
    game.wait_for("e2e4")
    assert len(lichess.requests_to("/move/")) == 1


def test_a_sent_move_that_is_taken_back_by_hand_is_put_back(lichess, table, game):
    table.carry("e2e4")
    game.wait_for("e2e4")
    table.carry("e4e2")
    table.wait_for("e2e4", "matching")
    assert len(lichess.requests_to("/move/")) == 1


def test_a_move_for_the_opponent_is_not_sent(lichess, table, game):
    table.carry("e2e4 e7e5")
    table.wait_for("e2e4", "matching")
    assert len(lichess.requests_to("/move/")) == 1


def test_a_refused_move_is_shown_and_led_back(lichess, table, game):
    lichess.fail("/move/", 400, text=f"Not now, {TOKEN}")
    table.carry("e2e4")
    table.wait_for_message("e4 was not played. Lichess refused (Not now, [token])")
    table.wait_for("", "matching")
    table.carry("e4e2 d2d4")
    game.wait_for("d2d4")
    assert len(lichess.requests_to("/move/")) == 2


@pytest.mark.parametrize(
    ("how", "requests"), [("lost", 2), (502, 2), (429, 2), ("unanswered", 1), ("truncated", 1)]
)
def test_a_move_is_sent_again_only_if_it_did_not_arrive(lichess, open_table, how, requests):
    with open_table(replace(QUICK, rate_limit_wait=0.05)) as table:
        game = begin(lichess, table)
        lichess.fail("/move/", how)
        exchange(table, game, "e2e4", "e7e5")
    assert len(lichess.requests_to("/move/")) == requests


@pytest.mark.parametrize("outage", ["down", "frozen"])
def test_an_outage_stalls_nothing_and_is_caught_up(lichess, open_table, outage):
    with open_table(replace(QUICK, stream_timeout=0.4, request_timeout=0.4)) as table:
        game = begin(lichess, table)
        setattr(lichess, outage, True)
        table.wait_for_message("any clock there runs on")
        table.carry("e2e4")
        table.wait_for("e2e4")
        setattr(lichess, outage, False)
        game.wait_for("e2e4")
        setattr(lichess, outage, True)
        game.play("e7e5 g1f3 b8c6")
        setattr(lichess, outage, False)
        table.wait_for("e2e4 e7e5 g1f3 b8c6", "matching")


def test_an_accepted_takeback_is_found_though_it_is_not_pushed(lichess, table, game):
    lichess.loses_takebacks = True
    exchange(table, game, "e2e4", "e7e5")
    game.offer("takeback")
    wait_for_status(table, "takeback_offered")
    table.type("lichess takeback")
    table.wait_for("e2e4", "matching")


def test_a_move_taken_back_on_the_server_is_not_sent_again(lichess, table, game):
    exchange(table, game, "e2e4", "e7e5")
    table.type("lichess takeback")
    wait_until(lambda: len(game.streams) > 1)
    game.take_back(2, quietly=True)
    table.wait_for("", "matching")
    assert len(lichess.requests_to("/move/")) == 1


def test_a_draw_is_declined_and_then_accepted(table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.offer("draw")
    wait_for_status(table, "draw_offered")
    table.type("lichess draw no")
    wait_until(lambda: not status(table)["draw_offered"])
    game.offer("draw")
    table.wait_for_message("Bob offers a draw", 2)
    table.type("lichess draw")
    assert wait_for_result(table) == "1/2-1/2"


def test_resigning(table, game):
    exchange(table, game, "e2e4", "e7e5")
    table.type("lichess resign")
    assert wait_for_result(table) == "0-1"
    with pytest.raises(CommandError, match="no Lichess game"):
        table.type("lichess resign")


def test_claiming_when_the_opponent_has_gone(table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.go_away(600)
    table.wait_for_message("has left")
    assert not status(table)["can_claim"]
    with pytest.raises(CommandError, match="refused"):
        table.type("lichess claim")
    game.go_away()
    wait_for_status(table, "can_claim")
    table.type("lichess claim")
    assert wait_for_result(table) == "1-0"


@pytest.mark.parametrize("left", [False, True])
def test_the_result_is_kept_if_the_last_move_is_never_copied(table, game, left):
    table.carry("e2e4")
    game.wait_for("e2e4")
    game.play("e7e5")
    game.end("outoftime", "black")
    table.wait_for_message("is over")
    if left:
        table.type("lichess leave")
    else:
        table.execute("new_game")
    wait_until(lambda: table.update.last_played.game.result == "0-1")


def test_an_aborted_game_leaves_no_names(table, game):
    game.end("aborted")
    assert wait_for_result(table) == "*"
    wait_until(lambda: not table.update.stored_game.tags)


def test_another_game_on_the_table_ends_the_following(lichess, table, game):
    exchange(table, game, "e2e4", "e7e5")
    table.execute("new_game")
    table.wait_for_message("gone on to another game")
    table.scan(chess.STARTING_FEN)
    table.carry("d2d4")
    assert not status(table)["playing"]
    table.type("lichess join")
    table.wait_for("e2e4 e7e5", "matching")
    assert len(lichess.requests_to("/move/")) == 1


@pytest.mark.parametrize("left", [False, True])
def test_a_reply_is_put_out_on_leaving_or_if_it_is_taken_back(table, game, left):
    table.carry("e2e4")
    game.wait_for("e2e4")
    game.play("e7e5")
    wait_until_lit(table, "e7e5")
    if left:
        table.type("lichess leave")
    else:
        game.take_back(1)
    wait_until(lambda: "e7" not in table.update.view.lit)
    assert game.status == "started"


def test_challenges(lichess, table):
    lichess.opponent = f"B\x1bob{TOKEN}"
    lichess.challenge(challenger="ann")
    atomic, fine = lichess.challenge("atomic"), lichess.challenge()
    table.wait_for_message(f"accept {fine}")
    assert [each["id"] for each in status(table)["challenges"]] == [atomic, fine]
    with pytest.raises(CommandError, match="say which"):
        table.type("lichess accept")
    with pytest.raises(CommandError, match="variant"):
        table.type(f"lichess accept {atomic}")
    table.type(f"lichess decline {atomic}")
    wait_until(lambda: len(status(table)["challenges"]) == 1)
    table.type("lichess accept")
    assert table.update.stored_game.tags["Black"] == "B?ob[token]"
    assert TOKEN not in json.dumps([status(table), table.messages])


def test_a_seek_is_refused_cancelled_or_answered(lichess, table):
    with pytest.raises(CommandError, match=r"refused \(Invalid time control\)"):
        table.type("lichess seek 1")
    assert not status(table)["playing"]
    table.type("lichess seek 15 10 rated")
    assert lichess.seeks == [{"time": "15", "increment": "10", "rated": "true"}]
    assert status(table)["playing"]
    table.type("lichess leave")
    wait_until(lambda: not lichess.seeks)
    table.type("lichess seek")
    begin(lichess, table)
    assert not status(table)["seeking"]


def test_the_ai(lichess, table):
    table.type("lichess ai 5 black")
    assert table.update.stored_game.tags["White"] == "Lichess AI level 5"
    assert status(table)["clocks"] is None
    with pytest.raises(CommandError, match="finish or leave"):
        table.type("lichess ai")


def test_games_that_cannot_be_joined(lichess, table):
    with pytest.raises(CommandError, match="no running game"):
        table.type("lichess join")
    with pytest.raises(CommandError, match="no such id"):
        table.type("lichess join nosuchid")
    with pytest.raises(CommandError, match="only chess and Chess960"):
        table.type(f"lichess join {lichess.start(variant='atomic').id}")
    assert not status(table)["playing"]


def test_a_wrong_token_is_reported_once_and_not_tried_again(lichess, open_table):
    with open_table(token="lip_wrong") as table:
        with pytest.raises(CommandError, match="does not accept the token"):
            table.type("lichess seek")
        last_status = status(table)
    assert len(lichess.requests) == 1
    assert "lip_wrong" not in json.dumps([last_status, table.messages])


def test_a_move_that_is_changed_while_it_waits_for_another_request_is_not_sent(lichess, table, game):
    lichess.frozen = True
    with ThreadPoolExecutor() as pool:
        offer = pool.submit(table.type, "lichess draw")
        wait_until(lambda: lichess.requests_to("/draw/"))
        table.carry("e2e4")
        table.execute("take_back")
        table.carry("e4e2 d2d4")
        assert not lichess.requests_to("/move/")
        lichess.frozen = False
        offer.result()
    game.wait_for("d2d4")
    assert len(lichess.requests_to("/move/")) == 1


def test_stopping_does_not_wait_for_a_silent_server(lichess, open_table):
    with open_table(replace(QUICK, request_timeout=3600, stream_timeout=3600)) as table:
        game = begin(lichess, table)
        lichess.frozen = True
        table.carry("e2e4")
        wait_until(lambda: lichess.requests_to("/move/"))
    assert (table.moves, game.moves) == ("e2e4", "")


def test_a_seek_that_lichess_ends_is_reported(lichess, table):
    table.type("lichess seek")
    lichess.seeks.clear()
    table.wait_for_message("The seek has ended with no game: Lichess closed it")
    assert not status(table)["playing"]


@pytest.mark.parametrize(
    "function", ["lobby.player_name", "game_stream.apply_game_state", "game_sync.reconcile"]
)
def test_a_bug_in_any_task_is_logged_and_play_is_still_recorded(
    lichess, table, game, function, monkeypatch, caplog
):
    assert status(table)["playing"]
    monkeypatch.setattr(f"piecetrack.plugins.lichess.{function}", lambda *_, **__: 1 / 0)
    lichess.challenge()
    game.offer("draw")
    table.wait_for_message("The Lichess connection failed (ZeroDivisionError) and is off")
    assert "Traceback" in caplog.text and "1 / 0" in caplog.text
    wait_until(lambda: not table.update.stored_game.tags)
    table.carry("e2e4 e7e5")
    table.wait_for("e2e4 e7e5")
    assert status(table) is None and not lichess.requests_to("/move/")


@pytest.mark.parametrize("action", ["join", "accept", "decline", "ai"])
def test_any_pasted_token_is_kept_out_of_the_log(table, action, caplog):
    caplog.set_level(logging.DEBUG, "piecetrack")
    with pytest.raises(CommandError):
        table.type(f"lichess {action} lip_AnotherToken01234567")
    assert "[hidden]" in caplog.text and "AnotherToken" not in caplog.text


def test_without_the_flag_the_same_commands_say_how_to_switch_lichess_on(table, tmp_path):
    with LiveTable(tmp_path / "offline", lambda _: DisabledLichessPlugin()) as offline:
        assert list(offline.session.commands) == list(table.session.commands)
        assert status(offline) is None
        for command in COMMANDS:
            with pytest.raises(CommandError, match="start with --lichess"):
                offline.execute(command())
