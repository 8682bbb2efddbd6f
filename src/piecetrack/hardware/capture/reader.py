"""Reading a capture."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from piecetrack.core.errors import FileError
from piecetrack.formats.text import LineReader
from piecetrack.hardware.capture.writer import VERSION

_MOST_WARNINGS = 5
_LATEST_MS = 1e11

_Hex = Annotated[bytes, BeforeValidator(lambda text: bytes.fromhex(str(text)))]


class CaptureOpening(BaseModel):
    """What the bytes of a connection mean. `board` is the text of a board file."""

    port: str
    board: str
    has_packets: bool = False
    is_reconnecting: bool = False
    is_resuming: bool = False
    noted: set[str] = set()
    learned: dict[str, Any] = {}
    game: str | None = None
    start: str | None = None


class CaptureEntry(BaseModel):
    """One line. With `capture`, which is the format's version, it begins a run, whose times start from 0."""

    capture: int | None = None
    ms: float = Field(0, ge=0, le=_LATEST_MS)
    name: str = ""
    opened: CaptureOpening | None = None
    received: _Hex | None = None
    lost: str | None = None


def read_capture(path: str, warn: Callable[[str], None]) -> Iterator[CaptureEntry]:
    """Skips damaged lines with a warning, since a crash leaves one. Raises `FileError` for another file."""
    has_begun, damaged = False, 0
    try:
        with open(path, "rb") as stream:
            for number, line in LineReader(path, stream):
                if not line.strip():
                    continue
                try:
                    entry = CaptureEntry.model_validate_json(line)
                except ValueError:
                    entry = None
                if not (has_begun := has_begun or bool(entry and entry.capture)):
                    break
                if entry and entry.capture not in (None, VERSION):
                    cause = f"this capture is of version {entry.capture}, which needs a newer piecetrack"
                    raise FileError(path, number, cause)
                if entry:
                    yield entry
                elif (damaged := damaged + 1) <= _MOST_WARNINGS:
                    warn(f"{path}, line {number}: the line is damaged, and was skipped")
    except OSError as error:
        raise FileError(path, None, f"can't be read: {error.strerror}") from None
    if not has_begun:
        raise FileError(path, None, "this is no capture: `piecetrack run --capture FILE` makes one")
    if damaged > _MOST_WARNINGS:
        warn(f"{path}: {damaged} damaged lines were skipped in all")
