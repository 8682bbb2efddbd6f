"""Pushing a live table's games to a fake Lichess."""

from dataclasses import replace

import chess
import pytest
from fake_boards import wait_until
from fake_lichess import ROUND, TOKEN
from live_table import QUICK, LiveTable

from piecetrack import Setup
from piecetrack.plugins.lichess.broadcast import BroadcastPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def broadcast(lichess, tmp_path, monkeypatch):
    def broadcast(round_id=ROUND, token=TOKEN, timing=QUICK, **more):
        monkeypatch.setenv("LICHESS_TOKEN", token)
        return LiveTable(
            tmp_path,
            lambda session: BroadcastPlugin(session, lichess.url, round_id, tmp_path, timing),
            **more,
        )

    return broadcast


def tags(lichess, name):
    return [game.headers[name] for game in lichess.round]


def start_again(table):
    table.execute("new_game")
    table.scan(chess.STARTING_FEN)


def test_a_game_grows_with_its_takebacks_corrections_names_and_result(lichess, broadcast):
    with broadcast() as table:
        table.carry("e2e4 e7e5")
        lichess.wait_for_round("e4 e5")
        assert "1. e4" in lichess.pushes[0], "nothing goes before the first move"
        assert tags(lichess, "White") + tags(lichess, "Black") == ["White", "Black"]
        table.carry("e5e7")
        lichess.wait_for_round("e4")
        table.execute("set_tags", tags={"White": "Zoë", "Black": "X", "Event": "A", "Site": "B"})
        table.carry("c7c5")
        lichess.wait_for_round("e4 c5")
        table.execute("correct", ply=1, move="c7c6")
        table.execute("set_result", result="1-0")
        wait_until(lambda: tags(lichess, "Result") == ["1-0"])
        assert lichess.round_moves() == ["e4 c6"]
        assert tags(lichess, "White") + tags(lichess, "Black") == ["Zoë", "Black X"]
    assert table.messages == []


def test_taking_back_the_only_move_empties_the_game(lichess, broadcast):
    with broadcast() as table:
        table.carry("e2e4")
        lichess.wait_for_round("e4")
        table.execute("take_back")
        lichess.wait_for_round("")


def test_games_stay_apart_across_a_restart_and_a_late_result_is_pushed(lichess, broadcast):
    with broadcast() as table:
        table.carry("e2e4 e7e5")
        start_again(table)
        table.execute("set_result", result="0-1")
        wait_until(lambda: tags(lichess, "Result") == ["0-1"])
        table.carry("e2e4")
        lichess.wait_for_round("e4 e5", "e4")
    with broadcast(standing=None) as table:
        table.rest()
        table.carry("c7c5")
        lichess.wait_for_round("e4 e5", "e4 c5")
    assert lichess.pushes[-1].count("[GameId") == 2
    assert tags(lichess, "Result") == ["0-1", "*"]


def test_edits_are_pushed_without_variations_and_a_deleted_game_keeps_its_place(lichess, broadcast):
    with broadcast() as table:
        for moves in "e2e4 e7e5", "d2d4":
            table.carry(moves)
            start_again(table)
        table.carry("c2c4")
        lichess.wait_for_round("e4 e5", "d4", "c4")
        table.execute("edit_game", game=1, ply=1, move="c5")
        lichess.wait_for_round("e4 c5", "d4", "c4")
        table.execute("edit_game", game=1, deleted=True)
        lichess.wait_for_round("", "d4", "c4")
    with broadcast(standing=None) as table:
        table.rest()
        table.carry("c7c5")
        lichess.wait_for_round("", "d4", "c4 c5")
        table.execute("edit_game", game=1, deleted=False)
        lichess.wait_for_round("e4 c5", "d4", "c4 c5")
    assert not any("(" in push for push in lichess.pushes) and table.messages == []


@pytest.mark.parametrize("result", ["1-0", "*"])
def test_games_from_before_the_round_are_not_pushed(lichess, broadcast, result):
    with broadcast("elsewher") as table:
        table.carry("d2d4 d7d5 c2c4 e7e6")
        table.execute("set_result", result=result)
    with broadcast(timing=replace(QUICK, grace_period=60)) as table:
        table.carry("e2e4")
    assert lichess.round_moves() == ["e4"]


def test_a_game_under_way_is_pushed_without_waiting_for_a_move(lichess, broadcast):
    with broadcast("elsewher") as table:
        table.carry("d2d4")
        table.wait_for_message("no such id")
    with broadcast(standing=None):
        lichess.wait_for_round("d4")


def test_another_game_than_chess_is_not_pushed(lichess, broadcast):
    with broadcast(setup=Setup(game="go", size=(9, 9)), standing=None) as table:
        table.scan("8/8/8/8/8/8/8/8 w - - 0 1")
        table.handle("+c3")
        table.rest()
        table.wait_for("c3")
    assert not lichess.requests_to("/push")


def test_a_silent_server_stalls_nothing_and_gets_one_request_at_a_time(lichess, broadcast):
    with broadcast(timing=replace(QUICK, request_timeout=60)) as table:
        wait_until(lambda: "waiting for a move" in table.plugin_status()["broadcast"])
        lichess.frozen = True
        table.carry("e2e4")
        wait_until(lambda: lichess.requests_to("/push"))
        table.carry("e7e5 g1f3 b8c6")
        table.wait_for("e2e4 e7e5 g1f3 b8c6")
        assert len(lichess.requests_to("/push")) == 1
        lichess.frozen = False
        lichess.wait_for_round("e4 e5 Nf3 Nc6")
    assert len(lichess.pushes) == 2


@pytest.mark.parametrize("how", [503, "lost", "unanswered", 429, "frozen"])
def test_a_failed_push_is_shown_and_made_again(lichess, broadcast, how):
    lichess.frozen = how == "frozen"
    lichess.fail("/push", how, times=3)
    with broadcast(timing=replace(QUICK, rate_limit_wait=0.01, request_timeout=0.2)) as table:
        table.carry("e2e4")
        table.wait_for_message("tried again")
        lichess.frozen = False
        table.wait_for_message("up to date again")
        assert lichess.round_moves() == ["e4"]


def test_nothing_is_sent_after_a_429_even_on_closing(lichess, broadcast):
    lichess.fail("/push", 429)
    with broadcast() as table:
        table.carry("e2e4")
        table.wait_for_message("waiting 60 s")
        table.carry("e7e5")
    assert len(lichess.requests_to("/push")) == 1
    assert "is behind" in table.messages[-1]


def test_closing_pushes_what_is_pending(lichess, broadcast):
    with broadcast(timing=replace(QUICK, push_interval=60)) as table:
        table.carry("e2e4")
        lichess.wait_for_round("e4")
        table.carry("e7e5")
    assert lichess.round_moves() == ["e4 e5"]


def test_an_error_inside_a_200_is_shown_as_text_without_the_token(lichess, broadcast):
    lichess.reject = f"bad\x1b[2J {TOKEN}"
    with broadcast() as table:
        table.carry("e2e4")
        table.wait_for_message("rejected game 1: bad?[2J [token]")
        assert "rejected game 1" in table.plugin_status()["broadcast"]


def test_a_full_round_keeps_its_first_games_and_says_which_is_left_out(lichess, broadcast, tmp_path):
    (tmp_path / f"broadcast-{ROUND}.txt").write_text("".join(f"\n{1000 + n} id{n}" for n in range(99)))
    with broadcast() as table:
        table.carry("e2e4 e7e5")
        table.wait_for_message("the round is full")
        start_again(table)
        table.carry("d2d4")
        table.wait_for_message("game 2 is not broadcast")
        table.execute("edit_game", game=1, result="1-0")
        wait_until(lambda: tags(lichess, "Result") == ["1-0"])
        assert "game 2 is not broadcast" in table.plugin_status()["broadcast"]
    assert not any("d4" in push.partition("\n\n")[2] for push in lichess.pushes)
    assert len(table.messages) == 2


def test_a_token_without_the_scope_is_reported_before_a_move_and_tried_once(lichess, broadcast):
    lichess.scopes = ["board:play", "study:read"]
    with broadcast() as table:
        table.wait_for_message("lacks the scope study:write")
        table.carry("e2e4")
        table.wait_for_message("Nothing more is pushed")
        table.carry("e7e5")
    assert len(lichess.requests_to("/push")) == 1


def test_a_revoked_token_ends_the_pushes_and_a_new_one_catches_up(lichess, broadcast):
    with broadcast() as table:
        table.carry("e2e4")
        lichess.wait_for_round("e4")
        lichess.token = "lip_new"
        table.carry("e7e5")
        table.wait_for_message("Nothing more is pushed")
        count = len(lichess.requests)
        start_again(table)
        table.carry("d2d4")
        start_again(table)
    assert len(lichess.requests) == count
    with broadcast(token="lip_new"):
        lichess.wait_for_round("e4 e5", "d4")


def test_a_refused_push_is_made_again_only_when_a_game_changes(lichess, broadcast):
    lichess.fail("/push", 404)
    with broadcast() as table:
        table.carry("e2e4")
        table.wait_for_message("no such id")
        for _ in range(10):
            table.rest()
        assert len(lichess.requests_to("/push")) == 1
        table.carry("e7e5")
        lichess.wait_for_round("e4 e5")


def test_a_wrong_token_is_reported_before_a_move_and_kept_out_of_everything(lichess, broadcast, tmp_path):
    with broadcast(token="lip_wrong") as table:
        table.wait_for_message("does not accept the token")
        table.carry("e2e4")
        status = table.plugin_status()["broadcast"]
    assert lichess.requests == ["/api/account"] and "does not accept the token" in status
    stored = [path.read_text() for path in tmp_path.iterdir()]
    assert "lip_wrong" not in "".join([*table.messages, status, *stored])


def test_stopping_gives_up_on_a_silent_server(lichess, broadcast, tmp_path):
    lichess.frozen = True
    with broadcast(timing=replace(QUICK, request_timeout=3600)) as table:
        table.carry("e2e4")
    assert "is behind" in table.messages[-1]
    assert (tmp_path / f"broadcast-{ROUND}.txt").read_text().startswith("\n1 ")


def test_a_bug_in_a_push_is_logged_and_play_is_still_recorded(broadcast, monkeypatch, caplog):
    monkeypatch.setattr("piecetrack.plugins.lichess.round_games.stored_game_to_text", lambda *_, **__: 1 / 0)
    with broadcast() as table:
        table.carry("e2e4")
        table.wait_for_message("The broadcast failed (ZeroDivisionError) and is off")
        table.carry("e7e5")
        table.wait_for("e2e4 e7e5")
    assert "Traceback" in caplog.text and "1 / 0" in caplog.text
