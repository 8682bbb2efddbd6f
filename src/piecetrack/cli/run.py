"""`piecetrack run`: follow a live board."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, closing
from typing import TYPE_CHECKING, Unpack

import click

from piecetrack.cli.control import ControlSocket
from piecetrack.cli.event_printer import printing_events
from piecetrack.cli.flags.capture import capture_file, capture_flag
from piecetrack.cli.flags.clock import time_control_flag
from piecetrack.cli.flags.game import GameFlags, game_flags
from piecetrack.cli.flags.page import page_flags
from piecetrack.cli.flags.plugins import PluginFlags, plugin_flags
from piecetrack.cli.flags.port import PortFlags, board_and_setup, port_flags
from piecetrack.cli.live_folder import live_folder
from piecetrack.cli.logs import is_logging_to_terminal
from piecetrack.cli.plugins import start_plugins, start_speech
from piecetrack.cli.signals import on_stop_signals
from piecetrack.core.readings import Storage
from piecetrack.hardware.board import Board
from piecetrack.plugins.port.connector import BoardConnector
from piecetrack.record.time_control import TimeControl
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal
from piecetrack.table.commands.clock import time_games
from piecetrack.terminal.console import Console
from piecetrack.terminal.messages import warn
from piecetrack.terminal.output import Output
from piecetrack.terminal.plain import PlainTerminal
from piecetrack.terminal.terminal import Terminal

if TYPE_CHECKING:
    from piecetrack.cli.page import Page


class _Flags(PortFlags, PluginFlags):
    """The flags of `run` that choose the board and the plug-ins."""


@click.command()
@port_flags
@capture_flag
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@game_flags
@time_control_flag
@click.option("--wait", is_flag=True, help="If the board is not there yet, wait for it.")
@click.option("--plain", is_flag=True, help="Print a line for each event, even on a terminal.")
@click.option(
    "--events", is_flag=True, help="Print each event as a line of JSON, and all else on standard error."
)
@page_flags
@plugin_flags
def run(
    data: str | None,
    game: str | None,
    start: str | None,
    pieces: str | None,
    time_control: TimeControl | None,
    wait: bool,
    plain: bool,
    events: bool,
    listen: str | None,
    allow_host: tuple[str, ...],
    open_page: bool,
    **flags: Unpack[_Flags],
) -> None:
    """Follow a live board, and record its games. With --port virtual, the board is on the page.

    An unfinished game is resumed. While it runs, type help for its commands.
    """
    from piecetrack.cli.page import Page  # the web server is slow to import

    virtual = flags["port"] == "virtual"
    if flags["gantry"] == "virtual":
        if not virtual or listen == "off":
            raise click.BadParameter(
                "a virtual gantry needs --port virtual, and the page", param_hint="--gantry"
            )
        flags["storage"] = Storage.SLOTS
    board, setup = board_and_setup(flags, GameFlags(game=game, start=start, pieces=pieces))
    page = None if listen == "off" else Page(listen, allow_host)
    unstored = sys.stderr if events else sys.stdout
    with live_folder(data, setup, unstored, virtual=virtual) as (journal, control):
        if time_control and not time_games(journal.table.state, time_control):
            warn("the game in progress keeps the clock that it had; --time-control holds from the next one")
        asyncio.run(
            _follow(
                journal,
                control,
                board,
                flags,
                page,
                wait=wait,
                plain=plain,
                events=events,
                open_page=open_page,
            )
        )


async def _follow(
    journal: Journal,
    control: ControlSocket,
    board: Board,
    flags: _Flags,
    page: "Page | None",
    *,
    wait: bool,
    plain: bool,
    events: bool,
    open_page: bool,
) -> None:
    session, virtual, connector = Session(journal), flags["port"] == "virtual", None
    on_stop_signals(session.stop)
    async with AsyncExitStack() as stack:
        if page:
            stack.enter_context(page)
        if not virtual:
            connector = await stack.enter_async_context(
                BoardConnector(session, flags["port"], board, wait=wait, capture=capture_file())
            )
        terminal = stack.enter_context(closing(_terminal(session, plain, events)))
        session.add_listener(terminal)
        if events:
            printing = printing_events(session.events, lambda text: terminal.reply([f"warning: {text}"]))
            await stack.enter_async_context(printing)
        await stack.enter_async_context(session)
        await stack.enter_async_context(control.serve(session))
        speech = await start_speech(session, flags)  # first, so that it says the others' messages
        starting = start_plugins(session, flags, board, journal.folder, virtual=virtual and page is not None)
        await _unless_stopped(session, starting)
        if session.is_stopping:
            return
        if page:
            serving = page.serve(session, journal.folder, board.slots, virtual=virtual)
            terminal.show_address(await stack.enter_async_context(serving))
            if open_page:
                page.open_in_browser()
        terminal.reply([_greeting(journal)])
        Console(session, terminal, speech.reply if speech else None).read_standard_input()
        gc.freeze()  # or each full collection walks every imported module, while a move waits
        sys.setswitchinterval(0.001)  # or the loop may wait 5 ms at a time while a worker thread reads games
        if connector:
            connector.release()
        await session.wait_until_stopped()
    if connector and connector.skipped:
        lines = "1 line" if connector.skipped == 1 else f"{connector.skipped} lines"
        warn(f"skipped {lines} from the board that made no sense")


async def _unless_stopped(session: Session, work: Coroutine[object, object, None]) -> None:
    """Await the work, but give it up on Ctrl-C: a program that is no engine takes 10 s to be refused."""
    tasks = asyncio.create_task(work), asyncio.create_task(session.wait_until_stopped())
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    outcome, _ = await asyncio.gather(*tasks, return_exceptions=True)
    if outcome and not session.is_stopping:
        raise outcome


def _terminal(session: Session, plain: bool, events: bool) -> Terminal:
    has_screen = sys.stdout and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if plain or events or not has_screen or is_logging_to_terminal():
        return PlainTerminal(Output(), beside_events=events)
    from piecetrack.terminal.screen import ScreenTerminal, obeys_escape_codes

    if not obeys_escape_codes():
        return PlainTerminal(Output())
    screen = ScreenTerminal(Output(), lambda: session.now)
    if sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGWINCH, screen.redraw)
    return screen


def _greeting(journal: Journal) -> str:
    stored_game = journal.table.state.recorder.stored_game
    resumed = stored_game.game.moves and stored_game.game.result == "*"
    going_on = (
        f"Game {stored_game.number} goes on after {len(stored_game.game.moves)} plies. " if resumed else ""
    )
    return f"{going_on}Games are kept in {journal.folder}. Type help for the commands."
