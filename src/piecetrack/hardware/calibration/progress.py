"""The answers of an unfinished calibration, kept beside the file that it is to write."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from piecetrack.core.errors import FileError
from piecetrack.hardware.board_text import replace_file
from piecetrack.hardware.calibration.survey import MAX_CHANNELS


@dataclass(frozen=True)
class Progress:
    channels: dict[str, int] = field(default_factory=dict)
    rests: dict[str, int] = field(default_factory=dict)
    """What each of those cells sends when empty."""
    leds: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.channels) + len(self.leds)


def save_progress(path: Path, progress: Progress) -> None:
    try:
        replace_file(path, json.dumps({"version": 1, **asdict(progress)}).encode())
    except OSError as error:
        raise FileError(str(path), None, f"can't be written: {error.strerror}") from None


def load_progress(path: Path) -> Progress:
    try:
        match json.loads(path.read_bytes()):
            case {"version": 1, "channels": dict(channels), "rests": dict(rests), "leds": dict(leds)}:
                numbers = [*channels.values(), *rests.values(), *leds.values()]
                if all(type(number) is int and 0 <= number < MAX_CHANNELS for number in numbers):
                    return Progress(channels, rests, leds)
    except FileNotFoundError:
        return Progress()
    except (ValueError, RecursionError):
        pass
    raise FileError(
        str(path), None, "not the answers of an unfinished calibration; delete it to start afresh"
    )
