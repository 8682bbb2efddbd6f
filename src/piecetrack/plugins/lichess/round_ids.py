"""The file that says which of a folder's games are in a broadcast round, and the id of each there."""

import secrets
from pathlib import Path

from piecetrack.formats.disk import sync_to_disk
from piecetrack.plugins.lichess.validation import is_id


class RoundIdFile:
    """One line for each game: its number and its id. Lines are only added, so a power cut costs one at most.

    `load` and `save` wait for the disk, and raise `OSError`.
    """

    def __init__(self, folder: Path, round_id: str) -> None:
        self.path = folder / f"broadcast-{round_id}.txt"
        self.ids: dict[int, str] = {}
        self._unsaved = ""

    @property
    def is_saved(self) -> bool:
        return not self._unsaved

    def load(self) -> None:
        if self.path.exists():
            for line in self.path.read_text("ascii", "replace").splitlines():
                number, _, game_id = line.partition(" ")
                if number.isdecimal() and len(number) < 10 and is_id(game_id):
                    self.ids[int(number)] = game_id

    def add(self, number: int) -> None:
        """Give that game an id, unless it has one."""
        if number not in self.ids:
            self.ids[number] = secrets.token_hex(4)
            self._unsaved += f"\n{number} {self.ids[number]}"

    def save(self) -> None:
        with self.path.open("a", encoding="ascii") as file:
            file.write(self._unsaved)
            file.flush()
            sync_to_disk(file.fileno())
        self._unsaved = ""
