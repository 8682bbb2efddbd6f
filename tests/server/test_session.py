"""Sessions on one loop: readings, commands and time come in, and updates go out."""

import asyncio
import os
import threading
from contextlib import AsyncExitStack
from heapq import merge
from itertools import groupby

import pytest
from sessions import RecordingListener, play, run_session, settle, start

from piecetrack import CommandError, Journal, Moved, Setup, decode
from piecetrack.hardware.signals import CellStates
from piecetrack.server.session import Session
from piecetrack.server.update import Listener
from piecetrack.simulator import random_script, simulate
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.games import SetTags
from piecetrack.table.commands.moves import TakeBack

BOARDS = [
    Setup(),
    Setup(),
    Setup(sensor="touch"),
    Setup(sensor="piece", storage="slots"),
    Setup(game="draughts", sensor="colour"),
    Setup(game="go", size=(9, 9), sensor="colour"),
    Setup(game="free", size=(5, 5), sensor="colour", pieces=("red:fox", "blue:hen", "blue:hen")),
]


def moves_of(game):
    return [(move.move, move.piece) for move in game.moves]


def test_one_loop_plays_a_different_game_on_each_of_several_sessions(tmp_path):
    played = [
        simulate([random_script(setup, seed, 14)], setup, style="tidy", seed=seed)
        for seed, setup in enumerate(BOARDS)
    ]
    recordings, seconds = [RecordingListener() for _ in BOARDS], 0.0

    def scans(number):
        for ms, readings in groupby(played[number].readings, key=lambda reading: reading.ms):
            yield ms, number, {cell: state for _, cell, state in readings}

    async def play_all():
        nonlocal seconds
        async with AsyncExitStack() as stack:
            sessions = []
            for number, simulation in enumerate(played):
                journal = stack.enter_context(Journal(tmp_path / str(number), simulation.setup))
                sessions.append(await stack.enter_async_context(Session(journal, lambda: seconds)))
                sessions[-1].add_listener(recordings[number])
            await asyncio.gather(
                *(each.execute(SetTags(tags={"Event": f"Board {n}"})) for n, each in enumerate(sessions))
            )
            for ms, number, states in merge(*map(scans, range(len(played))), key=lambda scan: scan[0]):
                seconds = ms / 1000
                sessions[number].receive([CellStates(states, seconds, ms)])
                await asyncio.sleep(0)
            seconds += 10

    asyncio.run(play_all())
    assert len({tuple(moves_of(simulation.games[0])) for simulation in played}) == len(BOARDS)
    for number, (simulation, recording) in enumerate(zip(played, recordings, strict=True)):
        (stored,) = GameStore(tmp_path / str(number)).games()
        (alone,) = decode(simulation.readings, simulation.setup)
        assert moves_of(stored.game) == moves_of(alone) == moves_of(simulation.games[0])
        assert stored.tags["Event"] == f"Board {number}"
        assert recording.moves() == [move.move for move in stored.game.moves]
        assert recording.threads == {threading.current_thread()}


def test_a_move_is_on_disk_before_it_is_announced(tmp_path):
    stored_when_announced = []

    class Checker(Listener):
        def on_update(self, update):
            if any(isinstance(event, Moved) for event in update.events):
                stored = GameStore(tmp_path).game(1).game
                stored_when_announced.append(stored.moves == update.stored_game.game.moves)

    async def check(session):
        session.add_listener(Checker())
        await play(session, "e2e4 e7e5 g1f3")

    run_session(tmp_path, check)
    assert stored_when_announced == [True] * 3


def test_a_stalled_disk_holds_up_only_its_own_session(tmp_path, monkeypatch):
    stalled, disk_is_back, fsync = threading.Event(), threading.Event(), os.fsync

    def stall_once(descriptor):
        if not stalled.is_set():
            stalled.set()
            assert disk_is_back.wait(20)
        fsync(descriptor)

    async def check():
        with Journal(tmp_path / "a") as first, Journal(tmp_path / "b") as second:
            async with Session(first, lambda: 0) as slow, Session(second, lambda: 0) as quick:
                await start(slow)
                await start(quick)
                monkeypatch.setattr(os, "fsync", stall_once)
                naming = asyncio.create_task(slow.execute(SetTags(tags={"White": "Ana"})))
                await asyncio.to_thread(stalled.wait, 20)
                playing = asyncio.create_task(play(slow, "d2d4"))
                await play(quick, "e2e4")
                assert len(quick.update.stored_game.game.moves) == 1
                assert not (
                    naming.done() or slow.update.stored_game.tags or slow.update.stored_game.game.moves
                )
                disk_is_back.set()
                await asyncio.gather(naming, playing)
                assert slow.update.stored_game.tags["White"] == "Ana"
                assert slow.update.stored_game.game.moves[0].text == "d4"

    asyncio.run(check())


def test_moves_are_held_back_while_the_disk_is_full(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    async def check(session):
        session.add_listener(recording := RecordingListener())
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            await play(session, "e2e4 e7e5")
            assert "is full" in session.update.storage_error and recording.moves() == []
            with pytest.raises(CommandError, match="is full"):
                await session.execute(TakeBack())
        await settle(session)
        assert session.update.storage_error is None and recording.moves() == ["e2e4", "e7e5"]

    run_session(tmp_path, check)


def test_a_listener_that_fails_keeps_nothing_from_the_others(tmp_path, caplog):
    class Broken(Listener):
        def on_update(self, update):
            if update.events:
                raise RuntimeError("broken listener")

    async def check(session):
        session.add_listener(Broken())
        session.add_listener(recording := RecordingListener())
        await play(session, "e2e4")
        assert recording.moves() == ["e2e4"]

    run_session(tmp_path, check)
    assert "RuntimeError: broken listener" in caplog.text


def test_a_stopped_session_refuses_commands(tmp_path):
    async def check(session):
        session.stop()
        with pytest.raises(CommandError, match="has stopped"):
            await session.execute(SetTags(tags={"White": "Ana"}))

    run_session(tmp_path, check)


def test_a_fault_of_the_table_itself_ends_the_session_rather_than_go_unnoticed(tmp_path, monkeypatch):
    async def check(session):
        await play(session, "e2e4")
        monkeypatch.setattr("piecetrack.table.table.Table.feed", lambda *_: 1 / 0)
        session.receive([CellStates({"e7": "0"}, 0)])
        await session.wait_until_stopped()

    with pytest.raises(ZeroDivisionError):
        run_session(tmp_path, check)
    assert moves_of(GameStore(tmp_path).game(1).game) == [("e2e4", "white:P5")]
