"""Plug-ins: what they can add to a session, and that no failure of theirs stops the record."""

import asyncio

import pytest
from sessions import RecordingListener, play, run_session

from piecetrack import CommandError, PiecetrackError
from piecetrack.server.plugin import Plugin
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.command import Command, Syntax


class Ring(Command):
    """Ring the bell."""

    name = "ring"
    syntax = (Syntax("ring [TIMES]", "ring the bell", lambda words, _: Ring(times=words or 1)),)

    times: int = 1


class Bell(Plugin):
    """Fails in the method that is named."""

    name = "bell"

    def __init__(self, failing=None):
        self.failing, self.rings, self.plies, self.stops = failing, 0, 0, 0

    def reach(self, method):
        if method == self.failing:
            raise RuntimeError(f"broken in {method}")

    def commands(self):
        return {Ring: self.ring}

    async def start(self):
        self.reach("start")

    async def run(self):
        self.reach("run")
        await asyncio.Event().wait()

    def on_update(self, update):
        self.plies = len(update.stored_game.game.moves)
        self.reach("on_update" if self.plies else "the first update")

    def status(self):
        self.reach("status" if self.plies else "the first status")
        return {"bell": self.rings}

    async def stop(self):
        self.stops += 1
        self.reach("stop")

    async def ring(self, command):
        self.reach("ring")
        self.rings += command.times


def test_a_plugin_gets_updates_and_adds_a_command_and_a_status(tmp_path):
    bell = Bell()

    async def check(session):
        await session.add_plugin(bell)
        await play(session, "e2e4")
        await session.execute(session.commands.parse_json({"command": "ring"}))
        await session.execute(session.commands.parse_line("Ring 2", session.update.view))
        assert (bell.plies, session.plugin_status(), bell.stops) == (1, {"bell": 3}, 0)
        assert session.commands.help()["ring [TIMES]"] == "ring the bell"
        assert session.commands.schema()["oneOf"][-1]["description"] == "Ring the bell."

    run_session(tmp_path, check)
    assert bell.stops == 1


@pytest.mark.parametrize("failing", ["start", "run", "the first update", "on_update", "status", "stop"])
def test_a_plugin_that_fails_does_not_stop_the_record_or_another_plugin(tmp_path, caplog, failing):
    broken, sound, recording = Bell(failing), Bell(), RecordingListener()

    async def check(session):
        session.add_listener(recording)
        await session.add_plugin(broken)
        await session.add_plugin(sound)
        for move in "e2e4", "e7e5", "g1f3":
            await play(session, move)
            session.plugin_status()

    run_session(tmp_path, check)
    assert len(GameStore(tmp_path).game(1).game.moves) == len(recording.moves()) == sound.plies == 3
    assert (broken.stops, sound.stops) == (failing != "start", 1)
    assert sum("The bell failed" in message for message in recording.messages) == (failing != "stop")
    assert "Traceback" in caplog.text and f"RuntimeError: broken in {failing}" in caplog.text


def test_a_failed_plugin_leaves_the_page_and_refuses_its_commands(tmp_path):
    async def check(session):
        await session.add_plugin(Bell("on_update"))
        assert session.plugin_status() == {"bell": 0}
        await play(session, "e2e4")
        assert session.plugin_status() == {"bell": None}
        with pytest.raises(CommandError, match="the bell has stopped"):
            await session.execute(Ring())

    run_session(tmp_path, check)


def test_a_command_that_fails_is_reported_and_its_plugin_goes_on(tmp_path, caplog):
    bell = Bell("ring")

    async def check(session):
        await session.add_plugin(bell)
        with pytest.raises(PiecetrackError, match=r"ring failed \(RuntimeError\)"):
            await session.execute(Ring())
        await play(session, "e2e4")

    run_session(tmp_path, check)
    assert bell.plies == 1 and "RuntimeError: broken in ring" in caplog.text
