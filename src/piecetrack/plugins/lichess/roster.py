"""Which of a folder's games belong to a broadcast round, and the id by which Lichess knows each."""

import os
import secrets
from pathlib import Path

from piecetrack.plugins.lichess.access import is_id


class Roster:
    """One line a game: its number and its id. Lines are only added, so a power cut costs one at most."""

    def __init__(self, folder: Path, round_id: str) -> None:
        self.path = folder / f"broadcast-{round_id}.txt"
        self.ids: dict[int, str] = {}
        self._unsaved = ""

    def load(self) -> None:
        if self.path.exists():
            for line in self.path.read_text("ascii", "replace").splitlines():
                number, _, name = line.partition(" ")
                if number.isdecimal() and len(number) < 10 and is_id(name):
                    self.ids[int(number)] = name

    def add(self, number: int) -> None:
        if number not in self.ids:
            self.ids[number] = secrets.token_hex(4)
            self._unsaved += f"\n{number} {self.ids[number]}"

    def save(self) -> None:
        if self._unsaved:
            with self.path.open("a", encoding="ascii") as file:
                file.write(self._unsaved)
                file.flush()
                os.fsync(file.fileno())
            self._unsaved = ""
