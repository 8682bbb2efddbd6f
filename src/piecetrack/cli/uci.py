"""`piecetrack uci`: the board as an engine, on standard input and output."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, closing, suppress
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Unpack

import click

from piecetrack.cli.control import ControlSocket
from piecetrack.cli.flags.game import GameFlags
from piecetrack.cli.flags.page import page_flags
from piecetrack.cli.flags.plugins import SpeechFlags, speech_flags
from piecetrack.cli.flags.port import PortFlags, board_and_setup, port_flags
from piecetrack.cli.live_folder import live_folder
from piecetrack.cli.plugins import start_speech, start_uci_plugins
from piecetrack.cli.signals import on_stop_signals
from piecetrack.core.errors import PiecetrackError
from piecetrack.hardware.board import Board
from piecetrack.plugins.port.connector import BoardConnector
from piecetrack.plugins.uci.dialogue import UciDialogue
from piecetrack.plugins.uci.plugin import UciPlugin
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal
from piecetrack.terminal.output import Output, read_lines, write

if TYPE_CHECKING:
    from piecetrack.cli.page import Page


class _UciFlags(PortFlags, SpeechFlags):
    """The flags of `uci` that choose the board and the plug-ins."""

    gantry: str | None


@click.command()
@port_flags
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@page_flags
@click.option(
    "--gantry", metavar="PORT", help="A GRBL controller's port, or off. By default, the board file's."
)
@speech_flags
def uci(
    data: str | None,
    listen: str | None,
    allow_host: tuple[str, ...],
    open_page: bool,
    **flags: Unpack[_UciFlags],
) -> None:
    """Be a UCI engine for a chess program. Its best move is the one made on the board.

    The program's moves are shown for copying, and the games are stored.
    """
    from piecetrack.cli.page import Page  # the web server is slow to import

    virtual = flags["port"] == "virtual"
    if virtual and listen == "off":
        raise click.BadParameter("the virtual board is on the page", param_hint="--listen")
    with closing(Output()) as output:
        dialogue = UciDialogue(
            version("piecetrack"), lambda line: output.submit(partial(write, sys.stdout, f"{line}\n"))
        )
        try:
            board, setup = board_and_setup(flags, GameFlags(game="chess", start=None, pieces=None))
            page = None if listen == "off" else Page(listen, allow_host)
            with live_folder(data, setup, sys.stderr, virtual=virtual) as (journal, control):
                asyncio.run(_serve(dialogue, journal, control, board, flags, page, open_page=open_page))
        except (PiecetrackError, click.UsageError) as error:  # few programs show standard error
            dialogue.tell(f"error: {error}")
            dialogue.release_messages()
            raise
        finally:
            dialogue.answer_now()


async def _serve(
    dialogue: UciDialogue,
    journal: Journal,
    control: ControlSocket,
    board: Board,
    flags: _UciFlags,
    page: "Page | None",
    *,
    open_page: bool,
) -> None:
    port = flags["port"]
    session, virtual, connector = Session(journal), port == "virtual", None
    on_stop_signals(session.stop)
    dialogue.on_quit = session.stop
    read_lines(_on_loop(dialogue.hear), _on_loop(session.stop))
    async with AsyncExitStack() as stack:
        if page:
            stack.enter_context(page)
        if not virtual:  # a program starts an engine just to learn its name, perhaps with no board plugged in
            connector = await stack.enter_async_context(BoardConnector(session, port, board, wait=True))
        await stack.enter_async_context(session)
        await stack.enter_async_context(control.serve(session))
        await start_speech(session, flags)
        plugin = UciPlugin(session, dialogue)
        session.add_listener(plugin.messages)
        await start_uci_plugins(session, plugin, board, flags["gantry"], journal.folder, virtual=virtual)
        if page:
            serving = page.serve(session, journal.folder, board.slots, virtual=virtual)
            plugin.show_address(await stack.enter_async_context(serving))
            if open_page:
                page.open_in_browser()
        if connector:
            connector.release()
        dialogue.begin(plugin)
        await session.wait_until_stopped()


def _on_loop(call: Callable[..., None]) -> Callable[..., None]:
    """The same function, for another thread to call."""
    loop = asyncio.get_running_loop()

    def call_soon(*arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(call, *arguments)

    return call_soon
