"""The flags of `run` that bring an engine, a magnet or Lichess to the table."""

from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import click

from piecetrack.hardware.board import Board
from piecetrack.server.plugins import SIDES, USUAL_LEVEL, Company
from piecetrack.server.session import Session
from piecetrack.storage.game_store import GameStore


class CompanyFlags(TypedDict):
    engine: str | None
    level: int
    engine_path: str | None
    gantry: str | None
    lichess: bool
    broadcast: str | None
    lichess_url: str


def company_flags(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--engine", type=click.Choice(list(SIDES), case_sensitive=False), help="What an engine plays."
        ),
        click.option(
            "--level", type=click.IntRange(1, 8), default=USUAL_LEVEL, help="The engine's strength."
        ),
        click.option("--engine-path", metavar="FILE", help="A UCI engine. By default, Stockfish."),
        click.option(
            "--gantry",
            metavar="PORT",
            help="A GRBL controller's port, virtual, or off. By default, the board file's.",
        ),
        click.option("--lichess", is_flag=True, help="Play on Lichess, with the token in LICHESS_TOKEN."),
        click.option(
            "--broadcast", metavar="ROUND", help="Push the games to this round of a Lichess broadcast."
        ),
        click.option("--lichess-url", metavar="URL", default="https://lichess.org", help="Another server."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def invite(
    company: Company, flags: CompanyFlags, board: Board, session: Session, store: GameStore, folder: Path
) -> None:
    """All but a virtual gantry, which is the page's."""
    port = flags["gantry"] or (board.gantry and board.gantry.port)
    if port and port not in ("off", "virtual"):
        from piecetrack.hardware.grbl.gantry import Grbl

        if board.gantry is None:
            cause = "it won't move without a [gantry] table in the board file"
            raise click.BadParameter(cause, param_hint="--gantry")
        company.fit_magnet(Grbl(port, board.gantry), board.slots, folder / "magnet-at-work")
    if flags["lichess"] or flags["broadcast"]:
        from piecetrack.plugins.lichess import Broadcaster, Seat, token_from_environment

        url, token = flags["lichess_url"], token_from_environment()
        if flags["broadcast"]:
            company.broadcaster = Broadcaster(
                url, token, flags["broadcast"], store.games, folder, company.say
            )
        if flags["lichess"]:
            company.seat = Seat(url, token, session, company.say, lambda: company.changed())
    if flags["engine"]:
        company.engine_unless_online(flags["engine"], flags["level"])
