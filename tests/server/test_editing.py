"""Edits of any game through a session, and commands that say what the user saw."""

import asyncio
import os

import pytest
from sessions import play, run_session, settle, start

from piecetrack import CommandError, JournalError
from piecetrack.hardware.signals import CellStates
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.command import GuardedCommand
from piecetrack.table.commands.registry import TABLE_COMMANDS

SPANISH = "e2e4 e7e5 g1f3 b8c6 f1b5 g8f6"


def send(session, command, **keys):
    return session.execute(session.commands.parse_json({"command": command, **keys}))


async def refused(session, cause, command, **keys):
    before = session.update.stored_game, session.store.games()
    with pytest.raises(CommandError, match=cause):
        await send(session, command, **keys)
    await settle(session)
    assert (session.update.stored_game, session.store.games()) == before


async def play_games(session, *games):
    """Afterwards, the pieces stand ready for another."""
    for moves in games:
        await play(session, moves)
        await send(session, "new_game")
        await start(session)


def full(*_):
    raise OSError(28, "No space left on device")


def texts(stored_game):
    return " ".join(move.text for move in stored_game.game.moves)


def results(session):
    return [(each.game.result, len(each.game.moves)) for each in session.store.games()]


def test_every_command_of_the_table_can_name_its_game_and_plies():
    assert all(issubclass(command, GuardedCommand) for command in TABLE_COMMANDS)


def test_a_move_entered_for_an_earlier_position_replaces_nothing(tmp_path):
    async def check(session):
        await play(session, "e2e4 e7e5 g1f3 b8c6 f1c4")
        await refused(session, "changed meanwhile", "correct", ply=1, move="Nf6", seen_plies=1)
        await refused(session, "is now e5", "correct", ply=1, move="Nf6", replaces="c7c5")
        await refused(session, "is now e5", "edit_game", game=1, ply=1, move="Nf6", replaces="")
        await refused(session, "meant for game 2", "new_game", seen_game=2)
        await refused(session, "meant for game 2", "import_game", text="1. d4 *", seen_game=2)
        await refused(session, "no question about", "answer", ply=1)
        await refused(session, "no question about", "promote", kind="knight", ply=1)
        await send(session, "correct", ply=5, move="Nf6", seen_game=1, seen_plies=5)
        assert texts(session.update.stored_game) == "e4 e5 Nf3 Nc6 Bc4 Nf6"

    run_session(tmp_path, check)


def test_a_double_tap_takes_back_and_skips_only_once(tmp_path):
    async def check(session):
        await play(session, SPANISH)
        await send(session, "take_back", plies=2, seen_plies=6)
        await refused(session, "changed meanwhile", "take_back", plies=2, seen_plies=6)
        piece = session.update.view.instructions[0].piece
        await send(session, "skip", piece=piece)
        await refused(session, "not the piece", "skip", piece=piece)

    run_session(tmp_path, check)


def test_two_windows_keep_each_others_names(tmp_path):
    async def check(session):
        await play(session, "e2e4")
        await send(session, "edit_game", game=1, tags={"White": "Ana"}, seen_tags={})
        await send(session, "edit_game", game=1, tags={"Black": "Ben"}, result="1-0", seen_tags={})
        await refused(session, "to 'Ana'", "edit_game", game=1, tags={"White": "Cy"}, seen_tags={"White": ""})
        await refused(session, "to 1-0", "edit_game", game=1, result="0-1", seen_result="*")
        await refused(session, "one of 1-0", "edit_game", game=1, tags={"White": "Cy"}, result="2-0")
        await send(session, "undo_edit", game=1, seen_edits=2)
        await refused(session, "edited meanwhile", "undo_edit", game=1, seen_edits=2)
        game = session.store.game(1)
        assert (game.tags.keys(), game.game.result) == ({"Date", "Time", "White"}, "*")
        await send(session, "undo_edit", game=1)
        await refused(session, "no edit to undo", "undo_edit", game=1)
        assert session.store.game(1).tags.keys() == {"Date", "Time"}

    run_session(tmp_path, check)


@pytest.mark.parametrize(
    ("earlier", "names", "keys", "expected"),
    [
        ("1-0", {}, {}, [("1-0", 2), ("0-1", 0)]),
        ("1-0", {"White": "Ana"}, {}, [("1-0", 2), ("0-1", 0)]),
        ("*", {"White": "Ana"}, {}, [("*", 2), ("0-1", 0)]),
        ("*", {}, {"seen_game": 2}, [("*", 2), ("0-1", 0)]),
        ("*", {}, {}, [("0-1", 2)]),
    ],
)
def test_a_result_before_the_first_move_overwrites_none(tmp_path, earlier, names, keys, expected):
    async def check(session):
        await play_games(session, "e2e4 e7e5")
        await send(session, "edit_game", game=1, result=earlier)
        await send(session, "set_tags", tags=names)
        await send(session, "set_result", result="0-1", **keys)
        assert results(session) == expected
        await refused(session, "no move", "set_result", result="*")
        await play(session, "d2d4")
        assert results(session) == [*expected, ("*", 1)]
        assert [each.tags.get("White") for each in session.store.games()[-2:]] == [names.get("White"), None]

    run_session(tmp_path, check)


def test_a_first_game_is_forfeited_only_with_names_and_stays_so_after_a_restart(tmp_path):
    async def forfeit(session):
        await refused(session, "name the players", "set_result", result="1-0")
        await send(session, "set_tags", tags={"Black": "Ben"})
        await send(session, "set_result", result="1-0")

    async def play_on(session):
        await play(session, "d2d4")
        assert results(session) == [("1-0", 0), ("*", 1)]

    run_session(tmp_path, forfeit)
    run_session(tmp_path, play_on)


def test_tags_and_a_result_go_to_the_game_under_review(tmp_path):
    async def check(session):
        await play_games(session, "e2e4", "c2c4", "g1f3")
        await play(session, "d2d4")
        live = session.update.stored_game
        await send(session, "review", game=1, ply=1)
        await send(session, "set_tags", tags={"White": "Ana"})
        await send(session, "set_result", result="1-0")
        for game in session.store.game(1), session.update.view.stored_game:
            assert (game.number, game.tags["White"], game.game.result) == (1, "Ana", "1-0")
        await send(session, "import_game", text="1. b3 *")
        await refused(session, "imported", "set_tags", tags={"White": "Ben"})
        await refused(session, "imported", "set_result", result="0-1")
        assert session.store.game(4) == live

    run_session(tmp_path, check)


@pytest.mark.parametrize("number", [1, 3, 4])
def test_edits_at_once_are_all_on_disk_when_they_are_acknowledged(tmp_path, number):
    async def tag(session, name):
        await send(session, "edit_game", game=number, tags={name: "x"})
        assert name in GameStore(tmp_path).game(number).tags

    async def check(session):
        await play_games(session, "e2e4", "c2c4", "g1f3")
        await asyncio.gather(play(session, SPANISH), *(tag(session, name) for name in "ABCDEF"))

    run_session(tmp_path, check)
    assert {*"ABCDEF"} <= GameStore(tmp_path).game(number).tags.keys()


@pytest.mark.parametrize("number", [1, 3])
def test_a_correction_says_what_it_drops_and_a_variation_can_be_the_main_line(tmp_path, number):
    async def check(session):
        await play_games(session, SPANISH, "c2c4")
        await play(session, SPANISH)
        assert [move.text for move in await session.dropped_by_correction(number, 3, "Nf6")] == ["Nf6"]
        await send(session, "edit_game", game=number, ply=3, move="Nf6", replaces="b8c6")
        assert texts(await session.stored_game(number)) == "e4 e5 Nf3 Nf6 Bb5"
        await send(session, "review", game=number, variation=0, ply=4)
        assert session.update.view.history.game.moves[3].text == "Nc6"
        await send(session, "edit_game", game=number, variation=0, replaces="b8c6")
        await refused(session, "have changed", "edit_game", game=number, variation=0, replaces="b8c6")
        assert texts(session.store.game(number)) == "e4 e5 Nf3 Nc6 Bb5 Nf6"

    run_session(tmp_path, check)


def test_deleting_the_game_in_progress_begins_another(tmp_path):
    async def check(session):
        await refused(session, "nothing to delete", "edit_game", game=1, deleted=True)
        await play(session, SPANISH)
        await send(session, "edit_game", game=1, deleted=True)
        assert (session.update.stored_game.number, session.store.games()) == (2, [])
        await start(session)
        await play(session, "d2d4")
        await send(session, "undo_edit", game=1)
        assert results(session) == [("*", 6), ("*", 1)]

    run_session(tmp_path, check)


def test_the_first_command_that_the_disk_refuses_fails_and_is_stored_later(tmp_path, monkeypatch):
    async def check(session):
        await play(session, "e2e4")
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            with pytest.raises(JournalError, match=r"is full.*has taken effect, but is not stored"):
                await send(session, "set_tags", tags={"White": "Ana"})
            with pytest.raises(CommandError, match="is full"):
                await send(session, "set_tags", tags={"White": "Ben"})
            assert await session.change(lambda _: "done", urgent=True) == "done"
        await settle(session)
        assert session.store.game(1).tags["White"] == "Ana"

    run_session(tmp_path, check)


def test_a_plug_in_learns_of_its_own_change_though_the_disk_refuses_it(tmp_path, monkeypatch):
    """The gantry must get to end a carry that it has begun."""

    async def check(session):
        await play(session, "e2e4")
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            command = session.commands.parse_json({"command": "take_back"})
            assert await session.change(lambda state: command.execute(state) or "begun") == "begun"
            assert session.update.storage_error

    run_session(tmp_path, check)


def test_a_typed_line_means_what_was_shown(tmp_path):
    async def check(session):
        await play(session, "e2e4")
        for ms, states in enumerate([{"e7": "0"}, {"e5": "1"}, *[{}] * 6]):
            session.receive([CellStates(states, 0, 10**9 + 500 * ms)])
        lines = [session.parse_line(line) for line in ("back", "move c5", "correct 1... c5", "white Ana")]
        for command in lines[:-1]:
            with pytest.raises(CommandError, match="changed meanwhile"):
                await session.execute(command)
        await session.execute(lines[-1])
        assert (texts(session.store.game(1)), session.store.game(1).tags["White"]) == ("e4 e5", "Ana")

    run_session(tmp_path, check)
