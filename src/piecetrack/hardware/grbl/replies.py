"""Parses GRBL 1.1's replies, and explains its alarms and errors to the user."""

import re
from enum import Enum
from typing import NamedTuple

from piecetrack.planner.drags import Point

_LONGEST_LINE = 512
_NUMBER = r"(-?[0-9]{1,9}(?:\.[0-9]*)?)"


class ReplyKind(Enum):
    """The kinds of reply. Each value is a pattern for a whole line, whose group is the reply's `detail`."""

    OK = r"ok()"
    ERROR = r"error: ?(.*)"
    ALARM = r"ALARM: ?(.*)"
    WELCOME = r".*?Grbl\w* ([0-9]\S*).*for help\]"  # a reset may cut into another line
    STATUS = r"<(\w.*)>"
    SETTING = r"\$([0-9]{1,3}=-?[0-9]+(?:\.[0-9]*)?).*"


class GrblReply(NamedTuple):
    """One line from the controller."""

    kind: ReplyKind
    detail: str


class Status(NamedTuple):
    """A status report. Its lengths are in the controller's unit for reports."""

    state: str
    shown: Point | None
    """The position as it was reported, in machine or work coordinates."""
    position: Point | None
    """In machine coordinates. None if it is in work coordinates, and this report lacks their offset."""


def parse_status(detail: str) -> Status:
    def pair(name: str) -> Point | None:
        found = re.search(f"{name}:{_NUMBER},{_NUMBER}", detail)
        return (float(found[1]), float(found[2])) if found else None

    machine, work, offset = pair("MPos"), pair("WPos"), pair("WCO")
    converted = (work[0] + offset[0], work[1] + offset[1]) if work and offset else None
    return Status(re.split("[|,]", detail)[0], machine or work, machine or converted)


def parse(data: bytes) -> tuple[list[GrblReply], bytes]:
    """The replies, and the start of the next line. Messages, echoes and noise are left out."""
    *lines, rest = data.split(b"\n")
    texts = (line[-_LONGEST_LINE:].decode("ascii", "replace").strip() for line in lines)
    return [reply for text in texts if (reply := _parse_line(text))], rest[-_LONGEST_LINE:]


def _parse_line(text: str) -> GrblReply | None:
    for kind in ReplyKind:
        if found := re.fullmatch(kind.value, text):
            return GrblReply(kind, found[1])
    return None


_ALARMS = {
    "1": "hit a limit switch: clear its way, and check the limits in the board file",
    "2": "was sent beyond its soft limits: make the limits in the board file agree with $130 and $131",
    "3": "was reset while moving: check its power",
    "6": "was reset while homing: check its power",
    "7": "had its door opened while homing: close it",
    "8": "could not back off a homing switch: check the switch, or raise $27",
    "9": "found no homing switch: check the switches and $23, and that GRBL was built to home without Z",
    "11": "started with a control switch pressed: release it",
    "12": "is on a limit switch, and can't tell at which end: push it clear",
    "14": "has not been homed: check that both axes have a homing cycle",
}
_ERRORS = {
    "5": "homing is disabled, so set $22=1",
    "9": "it is locked by an alarm, so check the limit switches",
    "20": "this build lacks that code, so check the magnet codes in the board file",
}


def explain_alarm(code: str) -> str:
    return f"the gantry {_ALARMS.get(code, 'raised an alarm: look it up for your controller')} (ALARM:{code})"


def explain_state(state: str) -> str:
    """For a state in which a move can't go on."""
    switch = {"Hold": "its hold switch", "Door": "its door switch"}.get(
        state.partition(":")[0], "its switches"
    )
    return f"the gantry stopped by itself ({state}): check {switch}"


def explain_error(code: str, line: str) -> str:
    cause = _ERRORS.get(code, "check its cable for interference, and that it runs GRBL 1.1")
    return f"the gantry refused `{line}` (error:{code}): {cause}"
