"""The answers of an unfinished calibration, kept beside the file that it is to write."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from piecetrack.core.errors import FileError
from piecetrack.formats.files import replace_file
from piecetrack.hardware.calibration.solver import MAX_CHANNELS


@dataclass(frozen=True)
class SavedAnswers:
    """The channel, and the LED, that each cell has answered with. The fields are the keys of the file."""

    channels: dict[str, int] = field(default_factory=dict)
    rests: dict[str, int] = field(default_factory=dict)
    """What each of those cells sends when empty."""
    leds: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.channels) + len(self.leds)


def save_answers(path: Path, answers: SavedAnswers) -> None:
    try:
        replace_file(path, json.dumps({"version": 1, **asdict(answers)}).encode())
    except OSError as error:
        raise FileError(str(path), None, f"can't be written: {error.strerror}") from None


def load_answers(path: Path) -> SavedAnswers:
    """No answers if there is no file. Raises `FileError` for a damaged one."""
    try:
        match json.loads(path.read_bytes()):
            case {"version": 1, "channels": dict(channels), "rests": dict(rests), "leds": dict(leds)}:
                numbers = [*channels.values(), *rests.values(), *leds.values()]
                if all(type(number) is int and 0 <= number < MAX_CHANNELS for number in numbers):
                    return SavedAnswers(channels, rests, leds)
    except FileNotFoundError:
        return SavedAnswers()
    except (ValueError, RecursionError):
        pass
    raise FileError(
        str(path), None, "not the answers of an unfinished calibration; delete it to start afresh"
    )
