"""The line for a press of a clock's button, as a board sends it and as a trace has it."""

import re
from typing import NamedTuple

_PRESS = re.compile(r"(?:(?:#\s*)?([0-9]{1,18})\s*,\s*)?clock\s*=\s*([\w-]{1,40})", re.IGNORECASE)


class Press(NamedTuple):
    """A side, given by its name or by its number from 1, has pressed its button."""

    side: str
    ms: int | None = None


def parse_press(line: str) -> Press | None:
    match = _PRESS.fullmatch(line.strip())
    return match and Press(match[2], int(match[1]) if match[1] else None)


def press_line(press: Press) -> str:
    """In a trace it is a comment, which readers that know no clocks skip."""
    return f"# {press.ms},clock={press.side}"
