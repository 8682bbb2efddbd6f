"""Typed commands that may take a while, and so are done off the table's thread."""

import os
from collections.abc import Callable

from piecetrack.core.errors import CommandError
from piecetrack.server.plugins import Company
from piecetrack.server.session import Session
from piecetrack.storage.game_store import GameStore, imported
from piecetrack.table.start_words import parse_number
from piecetrack.terminal import typed_commands

USAGES = {
    "open NUMBER | FILE [N]": "review a stored game, or one in a file",
    "engine SIDE [LEVEL]": "white, black, both or off; a level from 1 to 8",
    "magnet stop | again": "stop the gantry, or have it try again",
    "lichess ACTION": "join, accept, seek, ai, draw, takeback, resign...",
    "quit": "stop; the next run goes on with this game",
}
HELP = [
    f"{usage:30}{does}"
    for usage, does in ({each.usage: each.does for each in typed_commands.COMMANDS.values()} | USAGES).items()
]
_LICHESS = "join, accept, decline, seek MINUTES, ai LEVEL, draw, takeback, resign, claim or leave"


class Desk:
    def __init__(self, session: Session, store: GameStore, company: Company) -> None:
        self._session = session
        self._store = store
        self._company = company

    def obey(self, line: str) -> None:
        word, _, rest = line.strip().partition(" ")
        word, rest = word.lower(), rest.strip()
        own: dict[str, Callable[[str], None]] = {
            "open": self._open,
            "engine": self._engine,
            "magnet": self._company.magnet,
            "lichess": self._lichess,
        }
        if word not in own:
            line = f"back {self._company.plies_to_take_back()}" if (word, rest) == ("back", "") else line
            self._session.order(lambda table: typed_commands.obey(table, line)).result()
        elif rest:
            own[word](rest)
        else:
            raise CommandError(f"type it as: {next(usage for usage in USAGES if usage.startswith(word))}")

    def _open(self, words: str) -> None:
        if words.isdecimal():
            stored_game = self._store.game(parse_number(words, 1, 10**8))
        else:
            from piecetrack.formats.game_records import read_games

            path, _, which = words.rpartition(" ")
            path, which = (path, which) if which.isdecimal() else (words, "1")
            stored_game = imported(
                read_games(os.path.expanduser(path.strip(" \"'"))), parse_number(which, 1, 10**6)
            )
        self._session.order(lambda table: table.review_stored_game(0, stored_game)).result()

    def _engine(self, words: str) -> None:
        side, _, level = words.lower().partition(" ")
        self._company.engine(side, parse_number(level, 1, 8) if level else None)

    def _lichess(self, words: str) -> None:
        seat = self._company.lichess()
        action, *given = words.split()
        numbers = [
            parse_number(word, 0, 999) for word in given if word.isdecimal() and action in ("seek", "ai")
        ]
        colour = next((word for word in given if not word.isdecimal()), "white")
        first = given[0] if given else None
        actions: dict[str, Callable[[], None]] = {
            "join": lambda: seat.join(first),
            "accept": lambda: seat.accept(first),
            "decline": lambda: seat.decline(first),
            "seek": lambda: seat.seek(numbers[0] if numbers else 10, sum(numbers[1:2]), "rated" in given),
            "ai": lambda: seat.challenge_ai(numbers[0] if numbers else 3, colour),
            "draw": lambda: seat.draw(first != "no"),
            "takeback": lambda: seat.takeback(first != "no"),
            "resign": seat.resign,
            "claim": seat.claim,
            "leave": seat.leave,
        }
        if action.lower() not in actions:
            raise CommandError(f"after lichess comes {_LICHESS}")
        actions[action.lower()]()
