"""The file in a hall's folder that keeps its schedule. docs/rounds.md describes it."""

from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from piecetrack.core.errors import JournalError
from piecetrack.formats.files import replace_file
from piecetrack.server.hall.rounds_schedule import Schedule

NAME = "rounds.json"


@cache
def _adapter() -> TypeAdapter[Schedule]:
    return TypeAdapter(Schedule)


def read_schedule(folder: Path) -> Schedule:
    """Raises `JournalError` for a file that can't be used, since going on would overwrite it."""
    path = folder / NAME
    try:
        return _adapter().validate_json(path.read_bytes())
    except FileNotFoundError:
        return Schedule(version=1)
    except OSError as error:
        raise JournalError(f"{path} can't be read: {error.strerror}") from None
    except ValidationError as error:
        if any(each["loc"] == ("version",) and each["type"] == "literal_error" for each in error.errors()):
            raise JournalError(f"{path} was written by a later piecetrack: upgrade piecetrack") from None
        raise JournalError(
            f"{path} is damaged: move it away and import the pairings again. No game is lost"
        ) from None


def schedule_bytes(schedule: Schedule) -> bytes:
    return _adapter().dump_json(schedule, exclude_defaults=True) + b"\n"


def write_schedule(folder: Path, data: bytes) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / NAME, data)
    except OSError as error:
        raise JournalError(f"{folder / NAME} can't be written: {error.strerror}") from None
