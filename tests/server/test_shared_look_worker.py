"""Many tables' second looks take turns."""

import asyncio

from piecetrack.server import second_look_runner
from piecetrack.server.second_look_runner import SharedLookWorker


class Look:
    def __init__(self, name, parts, log):
        self.name, self.parts, self.log = name, parts, log

    def work(self, rows):
        self.log.append(self.name)
        self.parts -= 1
        return not self.parts


def test_one_look_is_finished_before_the_next_begins_and_a_stale_one_costs_nothing(monkeypatch):
    monkeypatch.setattr(second_look_runner, "_TURN_SECONDS", 60)

    async def check():
        worker, log = SharedLookWorker(), []
        turns = (worker.take_turn(Look(name, 3, log), lambda look: look.name != "b") for name in "abc")
        assert await asyncio.gather(*turns) == [True, False, True]
        assert "".join(log) == "aaaccc"

    asyncio.run(check())


def test_an_endless_look_gives_way(monkeypatch):
    monkeypatch.setattr(second_look_runner, "_TURN_SECONDS", 0.05)

    async def check():
        worker, log = SharedLookWorker(), []
        turns = (worker.take_turn(look, bool) for look in (Look("a", -1, log), Look("b", 1, log)))
        assert await asyncio.gather(*turns) == [False, True]

    asyncio.run(check())
