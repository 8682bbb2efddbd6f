"""A session's second looks, on worker threads."""

import asyncio
import threading

import pytest
from misreading import AFTER, BEFORE, TELLING, narrow_the_live_search, other_victim
from sessions import RecordingListener, lift, play, run_session, settle

from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.moves import TakeBack
from piecetrack.table.second_looks import SecondLookJob
from piecetrack.terminal.output import Output
from piecetrack.terminal.plain import PlainTerminal


@pytest.fixture
def gate(monkeypatch):
    """No look does any work until it is set."""
    narrow_the_live_search(monkeypatch)
    gate, work = threading.Event(), SecondLookJob.work

    def held_up(look):
        assert threading.current_thread() is not threading.main_thread() and gate.wait(20)
        return work(look)

    monkeypatch.setattr(SecondLookJob, "work", held_up)
    return gate


def moves(session):
    return " ".join(move.move for move in session.update.stored_game.game.moves)


async def misread(session):
    """Returns what was played."""
    await play(session, BEFORE)
    await lift(session, "e4")
    await play(session, AFTER)
    victim = other_victim(moves(session))
    await play(session, TELLING[victim])
    assert session.second_looks.is_busy
    return f"{BEFORE} e4{victim} {AFTER} {TELLING[victim]}"


async def looked(session):
    while session.second_looks.is_busy:
        await session.second_looks.wait(20)
        await settle(session)


def test_play_goes_on_during_a_look_and_the_change_is_told_and_stored(tmp_path, gate, capfd):
    async def check(session):
        session.add_listener(listener := RecordingListener())
        session.add_listener(terminal := PlainTerminal(Output()))
        played = await misread(session) + " h7h6"
        await play(session, "h7h6")
        gate.set()
        await looked(session)
        assert moves(session) == played and listener.moves() == played.split()
        (stored,) = await asyncio.to_thread(GameStore(tmp_path).games)
        assert stored.game == session.update.stored_game.game
        terminal.close()

    run_session(tmp_path, check)
    assert capfd.readouterr().out.count("notice     A second look changed 3. ex") == 1


def test_a_command_makes_the_look_stale(tmp_path, gate):
    async def check(session):
        await misread(session)
        await session.execute(TakeBack())
        before = moves(session)
        gate.set()
        await looked(session)
        assert moves(session) == before and not session.update.view.notices

    run_session(tmp_path, check)


def test_a_look_that_fails_stops_nothing(tmp_path, gate, monkeypatch):
    async def check(session):
        session.add_listener(listener := RecordingListener())
        await misread(session)
        monkeypatch.setattr(SecondLookJob, "work", lambda _: 1 / 0)
        gate.set()
        await looked(session)
        assert listener.messages[0].startswith("A second look failed (ZeroDivisionError)")
        await session.execute(TakeBack())

    run_session(tmp_path, check)
