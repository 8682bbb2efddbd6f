"""`piecetrack demo --hall`: a real hall, with simulated boards that dial in to it."""

import asyncio
from contextlib import closing
from pathlib import Path
from typing import Any

from piecetrack.cli.hall import hall, serve
from piecetrack.cli.hall_boards import HallBoards, HallOutput
from piecetrack.cli.page import Page
from piecetrack.plugins.virtual.demo_round import STORIES, pairings, play_board

_HOST = "127.0.0.1"


def play_round(count: int, folder: Path, listen: str | None) -> None:
    path = folder / "pairings.pgn"
    path.write_text(pairings(count), encoding="utf-8")
    words = [f"--data={folder / 'hall'}", f"--pairings={path}", f"--boards={_HOST}:0"]
    flags: Any = hall.make_context("hall", words).params | {"listen": listen}
    players: list[asyncio.Task[None]] = []  # `asyncio.run` cancels them

    def begin(page: Page, boards: HallBoards) -> None:
        output.say("The boards are simulated, and the players are invented. Ctrl-C ends the round.")
        for number, story in enumerate(STORIES[:count], 1):
            output.say(f"Board {number} will have {story.trouble}.")
        output.say("It all reaches the desk within two minutes.")
        for number in range(1, count + 1):
            players.append(asyncio.create_task(play_board(number, _HOST, boards.dial_in_port)))
        page.open_in_browser()
        page.open_in_browser("desk")

    with closing(HallOutput()) as output:
        asyncio.run(serve(flags, output, begin))
