"""A chess session on the test's own loop, whose time passes only with the board's clock."""

import asyncio
import threading
from itertools import count

from scripted_board import replay

from piecetrack import Began, Journal
from piecetrack.hardware.signals import CellStates
from piecetrack.server.session import Session
from piecetrack.server.update import Listener

_board_clock = count(0, 400)


class RecordingListener(Listener):
    """Keeps all that a session sends out."""

    def __init__(self):
        self.events, self.messages, self.threads = [], [], set()

    def on_update(self, update):
        self.events += update.events
        self.threads.add(threading.current_thread())

    def on_message(self, text, topic):
        self.messages.append(text)

    def moves(self):
        """Those of the last game that stand announced."""
        return " ".join(replay([Began(0), *self.events])[-1:]).split()


def run_session(folder, check):
    """Await `check(session)`, with the pieces standing at the start."""

    async def run():
        with Journal(folder) as journal:
            async with Session(journal, lambda: 0) as session:
                await start(session)
                await check(session)

    asyncio.run(run())


async def start(session):
    standing = {f"{file}{rank}": "1" for file in "abcdefgh" for rank in "1278"}
    session.receive([CellStates(standing, 0, next(_board_clock), whole=True)])
    await settle(session)


async def play(session, moves):
    """Moves that take nothing."""
    for move in moves.split():
        for cell, state in (move[:2], "0"), (move[2:], "1"):
            session.receive([CellStates({cell: state}, 0, next(_board_clock))])
        await settle(session)


async def lift(session, cell):
    session.receive([CellStates({cell: "0"}, 0, next(_board_clock))])
    await settle(session)


async def settle(session):
    for _ in range(10):
        session.receive([CellStates({}, 0, next(_board_clock))])
    await session.current_view()
