"""A board's backlog that reaches the hall only after the next round has been paired."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from fake_radio import until
from run_process import rows

from piecetrack.hardware.board import Board
from piecetrack.plugins.port.dial_in import DialIn
from piecetrack.plugins.port.hall_ports import HallPorts
from piecetrack.record.setup import Setup
from piecetrack.server.hall.desk.commands import Settle
from piecetrack.server.hall.desk.desk import Desk
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.hall.rounds_commands import ImportPairings

START = "1" * 16 + "0" * 32 + "1" * 16
FIRST, SECOND = "f2f3 e7e5 g2g4 d8h4", "d2d4 d7d5 g1f3"
BOTH_GAMES = f"0,{START}\n{rows(FIRST)}90000,{'0' * 64}\n150000,{START}\n{rows(SECOND, 200_000)}"
QUESTION = "Which round was this game in?"


class Event:
    def __init__(self, desk, address):
        self.desk, self._address, self._writer = desk, address, None

    async def dial(self, now, lines):
        reader, self._writer = await asyncio.open_connection(*self._address)
        self._writer.write(f"@board1\n{now},backlog=a1\n{lines}{now},sent\n".encode())
        await reader.readuntil(f"A,a1,{now}\n".encode())

    async def hang_up(self):
        self._writer.close()
        await until(lambda: not self.desk.hall.boards["board1"].session.update.connection.connected)

    async def has_games(self, *moves):
        def found():
            games = (self.desk.rounds.games(number)[0].shown.game for number in (1, 2))
            return tuple(" ".join(move.move for move in game.moves) for game in games)

        await until(lambda: found() == moves, found)

    @property
    def titles(self):
        return [entry.item.title for entry in self.desk.open_entries()]


@asynccontextmanager
async def first_round(folder):
    async with asyncio.timeout(60), AsyncExitStack() as stack:
        enter, listener = (
            stack.enter_async_context,
            stack.enter_context(socket.create_server(("127.0.0.1", 0))),
        )
        hall = await enter(Hall(folder, Setup()))
        desk = await enter(Desk(hall, await enter(Rounds(hall))))
        await enter(DialIn(await enter(HallPorts(hall, Board(), print)), listener, None))
        await desk.execute(ImportPairings(text="Ana - Ben"))
        event = Event(desk, listener.getsockname())
        yield event
        await event.hang_up()


def test_a_game_that_had_begun_is_finished_under_its_own_round(tmp_path):
    async def check():
        async with first_round(tmp_path) as event:
            await event.dial(12_000, f"0,{START}\n{rows('f2f3 e7e5')}")
            await event.hang_up()
            await event.desk.execute(ImportPairings(text="Cleo - Dev", round=2))
            await event.dial(300_000, BOTH_GAMES)
            await event.has_games(FIRST, SECOND)
            assert QUESTION not in event.titles

    asyncio.run(check())


@pytest.mark.parametrize("has_connected", [False, True])
def test_the_arbiter_is_asked_about_a_game_that_was_missed_whole(tmp_path, has_connected):
    async def check():
        async with first_round(tmp_path) as event:
            if has_connected:
                await event.dial(1000, f"0,{START}\n")
                await event.hang_up()
            await event.desk.execute(ImportPairings(text="Cleo - Dev", round=2))
            await event.dial(300_000, BOTH_GAMES)
            await until(lambda: QUESTION in event.titles, lambda: event.titles)
            await event.desk.execute(Settle(board="board1", topic="round", key="late 1", choice="Round 1"))
            assert QUESTION not in event.titles
            await event.has_games(FIRST, SECOND)
            assert [event.desk.rounds.games(each)[0].tags["White"] for each in (1, 2)] == ["Ana", "Cleo"]

    asyncio.run(check())
