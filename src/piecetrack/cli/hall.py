"""`piecetrack hall`: follow every board of a club night or a tournament."""

import asyncio
import gc
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Unpack

import click

from piecetrack.cli.flags.capture import capture_flag
from piecetrack.cli.flags.game import game_flags
from piecetrack.cli.flags.hall_boards import HallBoardFlags, hall_board_flags
from piecetrack.cli.flags.spectators import SpectatorFlags, spectator_flags
from piecetrack.cli.hall_boards import HallBoards, HallOutput
from piecetrack.cli.hall_spectators import Spectators
from piecetrack.cli.page import Page
from piecetrack.cli.signals import on_stop_signals
from piecetrack.server.hall.desk.desk import Desk
from piecetrack.server.hall.rounds import Rounds, check_before_start
from piecetrack.storage.reader import default_folder
from piecetrack.web.address import page_url
from piecetrack.web.hall.app import serve_hall
from piecetrack.web.hall.desk_routes import DeskRoutes

_COLLECTION_THRESHOLDS = 2000, 10, 250
"""A full collection stops a large hall for seconds, and games leave no cycles. So one comes only after five
million more objects have been made than freed, which is more than a round of 1,000 boards needs."""
_MANY_BOARDS = 50
"""Fewer are resumed in about a second."""


class _HallFlags(HallBoardFlags, SpectatorFlags):
    """The flags of `hall`."""

    data: str | None
    listen: str | None
    pairings: Path | None
    allow_host: tuple[str, ...]


@click.command()
@click.option("--data", metavar="DIR", help="Where the hall is kept. By default, hall in your data folder.")
@click.option("--listen", metavar="HOST:PORT", help="Where to serve the pages. By default 127.0.0.1:8064.")
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another name that browsers may reach it by."
)
@click.option(
    "--pairings", metavar="FILE", type=Path, help="Pairings as PGN, TRF or lines such as 1 Ana - Ben."
)
@hall_board_flags
@capture_flag
@spectator_flags
@game_flags
def hall(**flags: Unpack[_HallFlags]) -> None:
    """Follow every board of a club night or a tournament, and record their games.

    It needs no terminal. Started again with the same flags, it resumes every board.
    """
    with closing(HallOutput()) as output:
        asyncio.run(serve(flags, output))


async def serve(
    flags: _HallFlags, output: HallOutput, on_ready: Callable[[Page, HallBoards], None] | None = None
) -> None:
    """Run a hall until a signal stops it."""
    stopped = asyncio.Event()
    on_stop_signals(stopped.set)
    folder = default_folder() / "hall" if flags["data"] is None else Path(flags["data"])
    check_before_start(folder, flags["pairings"])
    page = Page(flags["listen"], flags["allow_host"])
    boards = HallBoards(flags, output)
    spectators = Spectators(flags, output.say)
    sys.setswitchinterval(0.001)  # or the loop may wait 5 ms at a time while a worker thread opens a board
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    async with AsyncExitStack() as stack:
        stack.enter_context(page)
        hall = await stack.enter_async_context(boards.hall(folder))
        # What must see every move starts here, before the boards.
        await stack.enter_async_context(boards.connected(hall))
        if (waiting := len(hall.names) - len(hall.boards)) >= _MANY_BOARDS:
            output.say(f"Resuming {waiting:,} boards. They can play now, and the pages start afterwards.")
        waits = asyncio.create_task(hall.resumed()), asyncio.create_task(stopped.wait())
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        if stopped.is_set():
            return
        # What shows or exports games starts here, so that none is ever missing.
        rounds = await stack.enter_async_context(Rounds(hall, flags["pairings"]))
        for warning in rounds.warnings:
            output.say(warning)
        listings = await stack.enter_async_context(spectators.listed(hall, rounds))
        secret, names = page.access(folder, guarded=bool(flags["delay"]))
        desk = await stack.enter_async_context(Desk(hall, rounds))
        routes, on_command = DeskRoutes(desk).all(), desk.note_page_command
        await stack.enter_async_context(
            serve_hall(hall, listings, page.listener, secret, names, routes, on_command)
        )
        url = page_url(page.listener)
        output.say(f"Spectators watch at {url}")
        output.say(f"The arbiter's desk is at {url}desk" + (f"#secret={secret}" if secret else ""))
        output.say(f"The hall is ready. Games are kept in {folder}.")
        gc.freeze()  # or each full collection walks every imported module, while a move waits
        if on_ready:
            on_ready(page, boards)
        await stopped.wait()
