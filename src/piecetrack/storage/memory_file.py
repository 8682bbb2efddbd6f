"""The file in a data folder that keeps what a protocol has learned. docs/bought-boards.md describes it."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from piecetrack.formats.files import replace_file

NAME = "board-memory.json"


class _MemoryKeys(BaseModel):
    """The keys of the file."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    wires: dict[str, dict[str, Any]]


class MemoryFile:
    """One wire format's part of the file. Both methods block, and return a warning instead of raising."""

    def __init__(self, folder: Path, wire: str) -> None:
        self._path = folder / NAME
        self._wire = wire
        self._wires: dict[str, dict[str, Any]] = {}
        self._is_unusable = False

    def read_into(self, learned: dict[str, Any]) -> str | None:
        try:
            self._wires = _MemoryKeys.model_validate_json(self._path.read_text("utf-8-sig")).wires
        except FileNotFoundError:
            pass
        except (OSError, ValueError):
            self._is_unusable = True
            return f"{self._path} can't be used, so the board must show the starting position again"
        learned.update(self._wires.get(self._wire, {}))
        return None

    def write(self, learned: dict[str, Any]) -> str | None:
        """A file that could not be used is kept under another name."""
        text = json.dumps({"version": 1, "wires": self._wires | {self._wire: learned}}, indent=1)
        try:
            if self._is_unusable and self._path.exists():
                self._path.replace(self._path.with_suffix(".damaged"))
            self._is_unusable = False
            replace_file(self._path, f"{text}\n".encode())
        except OSError as error:
            cause = f"{self._path} can't be written ({error.strerror})"
            return f"{cause}, so after a restart the board must show the starting position again"
        return None
