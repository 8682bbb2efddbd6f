"""Playing from a live table against a stand-in for Lichess."""

import json
from contextlib import ExitStack
from dataclasses import replace

import chess
import pytest
from fake_boards import wait_until
from fake_lichess import TOKEN, FakeLichess
from live_table import QUICK, LiveTable

from piecetrack import Setup
from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.plugin import LichessPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def lichess():
    with FakeLichess() as lichess:
        yield lichess


@pytest.fixture
def sit(lichess, tmp_path, monkeypatch):
    def sit(pace=QUICK, token=TOKEN, **more):
        monkeypatch.setenv("LICHESS_TOKEN", token)
        return LiveTable(tmp_path, lambda session: LichessPlugin(session, lichess.url, pace), **more)

    return sit


@pytest.fixture
def table(sit):
    with sit() as table:
        yield table


@pytest.fixture
def game(lichess, table):
    return begin(lichess, table)


@pytest.fixture
def in_position(lichess, sit):
    with ExitStack() as stack:

        def in_position(fen, variant="fromPosition"):
            setup = Setup(game="chess960" if variant == "chess960" else "chess", start=fen)
            table = stack.enter_context(sit(setup=setup, standing=fen))
            return table, begin(lichess, table, variant=variant, fen=fen)

        yield in_position


def begin(lichess, table, **how):
    game = lichess.start(**how)
    table.heard(f"{game.id}: you play")
    return game


def lit(table, move):
    cells = {move[:2], move[2:]}
    wait_until(lambda: cells <= table.update.view.lit.keys(), lambda: f"{move} is unlit: {table.messages}")


def exchange(table, game, mine, theirs):
    before = game.moves
    table.carry(mine)
    game.wait_for(f"{before} {mine}".strip())
    game.play(theirs)
    lit(table, theirs)
    table.carry(theirs)


def status(table, key):
    return wait_until(
        lambda: table.plugin._seat.status()[key], lambda: f"no {key}: {table.plugin._seat.status()}"
    )


def finished(table):
    wait_until(
        lambda: not table.plugin._seat.playing, lambda: f"{table.plugin._seat.status()} {table.messages}"
    )
    return table.update.stored_game.game.result


def test_a_whole_game_to_mate(lichess, table, game):
    exchange(table, game, "f2f3", "e7e5")
    assert status(table, "clocks")["running"] == "white"
    exchange(table, game, "g2g4", "d8h4")
    assert finished(table) == "0-1"
    wanted = {"White": "Ann", "Black": "Bob", "GameId": game.id, "Site": f"{lichess.url}/{game.id}"}
    assert wanted.items() <= table.update.stored_game.tags.items()
    assert len(lichess.asked("/move/")) == 2


def test_a_running_game_is_joined_and_the_side_found_from_the_account(lichess, table):
    lichess.terse = True
    game = begin(lichess, table, side="black", moves="e2e4")
    assert status(table, "side") == "black"
    lit(table, "e2e4")
    table.carry("e2e4 c7c5")
    game.wait_for("e2e4 c7c5")


def test_a_restart_goes_on_with_the_same_game_among_several(lichess, sit):
    with sit() as table:
        game = begin(lichess, table)
        exchange(table, game, "e2e4", "e7e5")
        number = table.update.stored_game.number
    lichess.start()
    lichess.games = dict(reversed(lichess.games.items()))
    with sit(replace(QUICK, replay=0.3), standing=None) as table:
        table.heard(f"{game.id}: you play")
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
    lit(table, "e8c8")
    table.handle("-e8 +c8 -a8 +d8")
    table.rest()
    table.carry("a2a3")
    wait_until(lambda: game.moves.endswith("a2a3"))
    assert len(lichess.asked("/move/")) == 2


def test_a_promotion_is_asked_about_before_it_is_sent(lichess, in_position):
    table, game = in_position("8/P7/7k/7p/8/8/8/K7 w - - 0 1")
    table.carry("a7a8")
    table.heard("what did it become")
    table.execute("promote", kind="knight")
    game.wait_for("a7a8n")
    assert len(lichess.asked("/move/")) == 1


def test_an_unsure_move_is_asked_about_before_it_is_sent(lichess, in_position):
    table, game = in_position("7k/8/8/3p1p2/4P3/8/8/K7 w - - 0 1")
    table.handle("-e4")
    table.rest(60_000)
    table.heard("until you answer: Was it")
    assert not lichess.asked("/move/")
    table.execute("answer", move="exf5")
    game.wait_for("e4f5")


def test_a_move_that_is_changed_before_the_hands_rest_is_not_sent(lichess, table, game):
    table.handle("-e2 +e3 -e3 +e4")
    table.rest()
    game.wait_for("e2e4")
    assert len(lichess.asked("/move/")) == 1


def test_a_sent_move_that_is_taken_back_by_hand_is_put_back(lichess, table, game):
    table.carry("e2e4")
    game.wait_for("e2e4")
    table.carry("e4e2")
    table.wait_for("e2e4", "matching")
    assert len(lichess.asked("/move/")) == 1


def test_a_move_for_the_opponent_is_not_sent(lichess, table, game):
    table.carry("e2e4 e7e5")
    table.wait_for("e2e4", "matching")
    assert len(lichess.asked("/move/")) == 1


def test_a_refused_move_is_shown_and_led_back(lichess, table, game):
    lichess.fail("/move/", 400, text=f"Not now, {TOKEN}")
    table.carry("e2e4")
    table.heard("e4 was not played. Lichess refused (Not now, [token])")
    table.wait_for("", "matching")
    table.carry("e4e2 d2d4")
    game.wait_for("d2d4")
    assert len(lichess.asked("/move/")) == 2


@pytest.mark.parametrize(("how", "requests"), [("lost", 2), (502, 2), (429, 2), ("unanswered", 1)])
def test_a_move_is_sent_again_only_if_it_did_not_arrive(lichess, sit, how, requests):
    with sit(replace(QUICK, rate_limit=0.05)) as table:
        game = begin(lichess, table)
        lichess.fail("/move/", how)
        exchange(table, game, "e2e4", "e7e5")
    assert len(lichess.asked("/move/")) == requests


@pytest.mark.parametrize("outage", ["down", "frozen"])
def test_an_outage_stalls_nothing_and_is_caught_up(lichess, sit, outage):
    with sit(replace(QUICK, silence=0.4, request=0.4)) as table:
        game = begin(lichess, table)
        setattr(lichess, outage, True)
        table.heard("any clock there runs on")
        table.carry("e2e4")
        table.wait_for("e2e4")
        setattr(lichess, outage, False)
        game.wait_for("e2e4")
        setattr(lichess, outage, True)
        game.play("e7e5 g1f3 b8c6")
        setattr(lichess, outage, False)
        table.wait_for("e2e4 e7e5 g1f3 b8c6", "matching")


def test_an_accepted_takeback_is_found_though_it_is_not_pushed(lichess, table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.offer("takeback")
    status(table, "takeback_offered")
    table.plugin._seat.takeback()
    table.wait_for("e2e4", "matching")


def test_a_move_taken_back_on_the_server_is_not_sent_again(lichess, table, game):
    table.carry("e2e4")
    game.wait_for("e2e4")
    table.plugin._seat.takeback()
    wait_until(lambda: len(game.streams) > 1)
    game.take_back(1, quietly=True)
    table.wait_for("", "matching")
    assert len(lichess.asked("/move/")) == 1


def test_a_draw_is_declined_and_then_accepted(table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.offer("draw")
    status(table, "draw_offered")
    table.plugin._seat.draw(False)
    wait_until(lambda: not table.plugin._seat.status()["draw_offered"])
    game.offer("draw")
    table.heard("Bob offers a draw", 2)
    table.plugin._seat.draw()
    assert finished(table) == "1/2-1/2"


def test_resigning(table, game):
    exchange(table, game, "e2e4", "e7e5")
    table.plugin._seat.resign()
    assert finished(table) == "0-1"
    with pytest.raises(CommandError, match="no Lichess game"):
        table.plugin._seat.resign()


def test_claiming_when_the_opponent_has_gone(table, game):
    exchange(table, game, "e2e4", "e7e5")
    game.go_away(600)
    table.heard("has left")
    assert not table.plugin._seat.status()["can_claim"]
    with pytest.raises(CommandError, match="refused"):
        table.plugin._seat.claim()
    game.go_away()
    status(table, "can_claim")
    table.plugin._seat.claim()
    assert finished(table) == "1-0"


@pytest.mark.parametrize("left", [False, True])
def test_the_result_is_kept_if_the_last_move_is_never_copied(table, game, left):
    table.carry("e2e4")
    game.wait_for("e2e4")
    game.play("e7e5")
    game.end("outoftime", "black")
    table.heard("is over")
    if left:
        table.plugin._seat.leave()
    else:
        table.execute("new_game")
    wait_until(lambda: table.update.last_played.game.result == "0-1")


def test_an_aborted_game_leaves_no_names(table, game):
    game.end("aborted")
    assert finished(table) == "*"
    wait_until(lambda: not table.update.stored_game.tags)


def test_another_game_on_the_table_ends_the_following(lichess, table, game):
    exchange(table, game, "e2e4", "e7e5")
    table.execute("new_game")
    table.heard("gone on to another game")
    table.scan(chess.STARTING_FEN)
    table.carry("d2d4")
    assert not table.plugin._seat.playing
    table.plugin._seat.join()
    table.wait_for("e2e4 e7e5", "matching")
    assert len(lichess.asked("/move/")) == 1


@pytest.mark.parametrize("left", [False, True])
def test_a_reply_is_put_out_on_leaving_or_if_it_is_taken_back(table, game, left):
    table.carry("e2e4")
    game.wait_for("e2e4")
    game.play("e7e5")
    lit(table, "e7e5")
    if left:
        table.plugin._seat.leave()
    else:
        game.take_back(1)
    wait_until(lambda: "e7" not in table.update.view.lit)
    assert game.status == "started"


def test_challenges(lichess, table):
    lichess.opponent = f"B\x1bob{TOKEN}"
    lichess.challenge(challenger="ann")
    atomic, fine = lichess.challenge("atomic"), lichess.challenge()
    table.heard(f"accept {fine}")
    assert [each["id"] for each in table.plugin._seat.status()["challenges"]] == [atomic, fine]
    with pytest.raises(CommandError, match="say which"):
        table.plugin._seat.accept()
    with pytest.raises(CommandError, match="variant"):
        table.plugin._seat.accept(atomic)
    table.plugin._seat.decline(atomic)
    wait_until(lambda: len(table.plugin._seat.status()["challenges"]) == 1)
    table.plugin._seat.accept()
    assert table.update.stored_game.tags["Black"] == "B?ob[token]"
    assert TOKEN not in json.dumps([table.plugin._seat.status(), table.messages])


def test_a_seek_is_refused_cancelled_or_answered(lichess, table):
    with pytest.raises(CommandError, match=r"refused \(Invalid time control\)"):
        table.plugin._seat.seek(1)
    assert not table.plugin._seat.playing
    table.plugin._seat.seek(15, 10, rated=True)
    assert lichess.seeks == [{"time": "15", "increment": "10", "rated": "true"}]
    assert table.plugin._seat.playing
    table.plugin._seat.leave()
    wait_until(lambda: not lichess.seeks)
    table.plugin._seat.seek()
    begin(lichess, table)
    assert not table.plugin._seat.status()["seeking"]


def test_the_ai(lichess, table):
    table.plugin._seat.challenge_ai(5, "black")
    assert table.update.stored_game.tags["White"] == "Lichess AI level 5"
    assert table.plugin._seat.status()["clocks"] is None
    with pytest.raises(CommandError, match="finish or leave"):
        table.plugin._seat.challenge_ai()


def test_games_that_cannot_be_joined(lichess, table):
    with pytest.raises(CommandError, match="no running game"):
        table.plugin._seat.join()
    with pytest.raises(CommandError, match="no such id"):
        table.plugin._seat.join("nosuchid")
    with pytest.raises(CommandError, match="only chess and Chess960"):
        table.plugin._seat.join(lichess.start(variant="atomic").id)
    assert not table.plugin._seat.playing


def test_a_wrong_token_is_reported_once_and_not_tried_again(lichess, sit):
    with sit(token="lip_wrong") as table, pytest.raises(CommandError, match="does not accept the token"):
        table.plugin._seat.seek()
    assert len(lichess.requests) == 1
    assert "lip_wrong" not in json.dumps([table.plugin._seat.status(), table.messages])
