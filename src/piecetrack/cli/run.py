"""`piecetrack run`: follow a live board."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import click

from piecetrack.cli.flags.game import GameFlags, game_flags, setup_from
from piecetrack.cli.flags.plugins import CompanyFlags, company_flags, invite
from piecetrack.cli.flags.port import PortFlags, board_from, port_flags
from piecetrack.core.errors import JournalError, PiecetrackError
from piecetrack.core.readings import Storage
from piecetrack.hardware.board import Board
from piecetrack.hardware.connection import Connection
from piecetrack.server.plugins import Company
from piecetrack.server.session import Session
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.journal import Journal
from piecetrack.storage.reader import default_folder
from piecetrack.terminal.console import HELP, Desk
from piecetrack.terminal.messages import warn
from piecetrack.terminal.output import Output, hear, write
from piecetrack.terminal.plain import PlainFace

if TYPE_CHECKING:
    from piecetrack.terminal.screen import ScreenFace


class _Flags(PortFlags, CompanyFlags):
    pass


@click.command()
@port_flags
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@game_flags
@click.option("--wait", is_flag=True, help="If the board is not there yet, wait for it.")
@click.option("--plain", is_flag=True, help="Print a line for each event, even on a terminal.")
@click.option(
    "--listen", metavar="HOST:PORT", help="Where to serve the page, or off. By default 127.0.0.1:8064."
)
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another name that browsers may reach it by."
)
@click.option("--open", "open_page", is_flag=True, help="Open the page in a browser.")
@company_flags
def run(
    data: str | None,
    game: str | None,
    start: str | None,
    pieces: str | None,
    wait: bool,
    plain: bool,
    listen: str | None,
    allow_host: tuple[str, ...],
    open_page: bool,
    **flags: Unpack[_Flags],
) -> None:
    """Follow a live board, and record its games. With --port virtual, the board is on the page.

    An unfinished game is resumed. While it runs, type help for its commands.
    """
    from piecetrack.cli.page import Page  # the web server is slow to import

    board = board_from(flags)
    virtual = flags["port"] == "virtual"
    if flags["gantry"] == "virtual":
        if not virtual or listen == "off":
            raise click.BadParameter(
                "a virtual gantry needs --port virtual, and the page", param_hint="--gantry"
            )
        board = replace(board, storage=Storage.SLOTS)
    size = board.size if flags["size"] or board.channels or board.size != Board().size else None
    what = GameFlags(game=game, start=start, pieces=pieces)
    setup = setup_from(what, sensor=board.sensor, storage=board.storage, size=size)
    board = replace(board, size=(setup.layout.columns, setup.layout.rows))
    page = None if listen == "off" else Page(listen, allow_host)
    # Trying things out must not go on with a real game.
    journal = Journal(default_folder() / "virtual" if virtual and data is None else data, setup)
    connection = None
    with ExitStack() as stack:
        stack.callback(_close, journal)
        for warning in journal.warnings:
            warn(warning)
        session, store = Session(journal), GameStore(journal.folder)
        _stop_on_signals(session.stop)
        if page:
            stack.enter_context(page)
        if not virtual:
            cells = {*setup.layout.names, *journal.table.setup.layout.names}
            connection = stack.enter_context(
                Connection(flags["port"], board, cells, session.deliver, patient=wait)
            )
            show = connection.show
            session.faces.append(lambda update: show(update.view.lights, update.view.display))
        face = stack.enter_context(closing(_face(plain)))
        session.faces.append(face)
        first = session.begin()
        company = stack.enter_context(closing(Company(session, first, flags["engine_path"])))
        company.hearers.append(lambda text: face.reply([text]))
        session.faces.append(company)
        invite(company, flags, board, session, store, journal.folder)
        if page:
            face.introduce(
                page.serve(session, first, store, company, journal.folder, board.slots, virtual=virtual)
            )
            if flags["gantry"] == "virtual":
                page.fit_virtual_magnet()
            if open_page:
                page.open()
        face.reply([_greeting(journal)])
        desk = Desk(session, store, company)
        hear(lambda line: _hear(line, session, desk, face))
        gc.freeze()  # or each full collection walks every imported module, while a move waits
        session.run()
    if connection and connection.skipped:
        lines = "1 line" if connection.skipped == 1 else f"{connection.skipped} lines"
        warn(f"skipped {lines} from the board that made no sense")


def _face(plain: bool) -> "PlainFace | ScreenFace":
    if plain or not (sys.stdout and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        return PlainFace(Output())
    from piecetrack.terminal.screen import ScreenFace

    screen = ScreenFace(Output())
    if hasattr(signal, "SIGWINCH"):
        signal.signal(signal.SIGWINCH, lambda *_: screen.redraw())
    return screen


def _greeting(journal: Journal) -> str:
    stored_game = journal.table.state.recorder.stored_game
    resumed = stored_game.game.moves and stored_game.game.result == "*"
    going_on = (
        f"Game {stored_game.number} goes on after {len(stored_game.game.moves)} plies. " if resumed else ""
    )
    return f"{going_on}Games are kept in {journal.folder}. Type help for the commands."


def _stop_on_signals(stop: Callable[[], None]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # as under nohup
            signal.signal(number, lambda *_: stop())
    if hasattr(signal, "SIGTTIN"):  # in the background of a shell, reading the terminal must not halt us
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)


def _hear(line: str, session: Session, desk: Desk, face: "PlainFace | ScreenFace") -> None:
    word = line.strip().lower()
    if word in ("quit", "exit", "q"):
        session.stop()
    elif word in ("help", "?"):
        face.reply(HELP)
    else:
        try:
            if word:
                desk.obey(line)
        except PiecetrackError as error:
            face.reply([str(error)], refused=True)
        else:
            face.reply([])


def _close(journal: Journal) -> None:
    try:
        journal.close()
    except JournalError as error:
        from piecetrack.formats.game_records import game_to_text

        stored_games = [stored_game for stored_game in journal.unstored if stored_game.game.moves]
        write(
            sys.stdout,
            "".join(game_to_text(stored_game.game, stored_game.tags) for stored_game in stored_games),
        )
        printed = ". What could not be stored has been printed: keep it" if stored_games else ""
        raise JournalError(f"{error}{printed}") from None
