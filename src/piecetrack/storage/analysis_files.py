"""The engine's analyses in a data folder. docs/analysis.md gives the format.

They lie beside the journal, since they can be made again, and `piecetrack analyse` writes them while `run`
holds the journal. Every method waits for the disk.
"""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from piecetrack.core.errors import JournalError
from piecetrack.formats.files import replace_file
from piecetrack.record.analysis import DEPTHS, Analysis, Evaluation
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.data_folder import cannot_write

_log = logging.getLogger(__name__)

FOLDER = "analysis"
_WAITING = "waiting.json"

_Depth = Annotated[int, Field(ge=DEPTHS[0], le=DEPTHS[-1])]
_MoveText = Annotated[str, Field(pattern=r"^[a-h1-8KQRBNOx=+#-]{2,8}$")]
_Keys = TypeVar("_Keys", bound=BaseModel)


class _EvaluationKeys(BaseModel):
    """The keys of an evaluation in a game's file."""

    model_config = ConfigDict(defer_build=True)

    engine: str
    depth: _Depth
    centipawns: Annotated[int, Field(gt=-(10**9), lt=10**9)]
    mate: Annotated[int, Field(ge=0)] | None
    best: str | None
    line: tuple[_MoveText, ...]
    cut_short: bool

    @model_validator(mode="after")
    def _says_who_mates(self) -> Self:
        if self.mate is not None and abs(self.centipawns) != 1:
            raise ValueError("with a mate, centipawns is 1 or -1")
        return self


class _AnalysisKeys(BaseModel):
    """The keys of a game's file."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    game: str
    start: str | None
    moves: tuple[str, ...]
    evaluations: tuple[_EvaluationKeys, ...]


class _WaitingKeys(BaseModel):
    """The keys of the file of games that `run` has yet to analyse."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    depths: dict[int, _Depth]


class AnalysisFiles:
    """A file that can't be used counts as empty. One that can't be written raises `JournalError`."""

    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / FOLDER

    def read(self, stored_game: StoredGame) -> Analysis:
        """With only those evaluations that hold for the game as it is given."""
        keys = self._read(f"{stored_game.number}.json", _AnalysisKeys)
        if keys is None:
            return Analysis.of(stored_game.game)
        evaluations = tuple(Evaluation(**dict(each)) for each in keys.evaluations)
        return Analysis.of(stored_game.game, Analysis(keys.game, keys.start, keys.moves, evaluations))

    def write(self, number: int, analysis: Analysis) -> None:
        self._write(f"{number}.json", asdict(analysis))

    def read_waiting(self) -> dict[int, int]:
        """The depth that was asked for, by the game's number, in the order of asking."""
        keys = self._read(_WAITING, _WaitingKeys)
        return keys.depths if keys else {}

    def write_waiting(self, depths: Mapping[int, int]) -> None:
        self._write(_WAITING, {"depths": depths})

    def _read(self, name: str, keys: type[_Keys]) -> _Keys | None:
        try:
            return keys.model_validate_json((self._folder / name).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            _log.warning("%s can't be used: %r", self._folder / name, str(error))
            return None

    def _write(self, name: str, keys: Mapping[str, object]) -> None:
        try:
            self._folder.mkdir(exist_ok=True)
            replace_file(self._folder / name, json.dumps({"version": 1, **keys}).encode() + b"\n")
        except OSError as error:
            raise JournalError(cannot_write(self._folder, error)) from None
