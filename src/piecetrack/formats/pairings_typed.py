"""Reading pairings that a person has typed, such as `1 Ana - Ben`."""

import re

from piecetrack.core.errors import CommandError, FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.movetext_reader import DASHES
from piecetrack.formats.pairings import FilePairing, Pairing, forfeit_of, plain_score, player_tags
from piecetrack.record.results import RESULTS
from piecetrack.record.time_control import NO_CLOCK, TAG, parse_typed

_LONGEST_LINE = 600
_ROUND = re.compile(r"(?i)round\W{0,3}(\d{1,9})\W{0,3}")
_HEADER = re.compile(r"(?i)(event|site|time ?control) ?:(.*)")
_HEADER_TAGS = {"e": "Event", "s": "Site", "t": TAG}
_BOARD = re.compile(r"(?i)(?:board )?(\d{1,9})(?:[.:)]\s?|\s)")
_BYE = re.compile(r"(?i)bye ?:\s?(.+)|(.+?):?\s\(?bye\)?")
_BETWEEN = re.compile(rf"\s(?:[{DASHES}]{{1,2}}|vs?\.?|VS|Vs\.?)\s"), re.compile("[\t\u2013\u2014]")
_PLAYER = re.compile(r"(?:(W?[GIFCN]M) )?(.*?) ?(?:\((\d{1,4})?(?:,? ?(?i:id) ?(\d{1,12}))?\))?")
_SCORE_WORDS = 3


def typed_pairings(path: str, text: str) -> list[FilePairing]:
    found: list[FilePairing] = []
    tags: dict[str, str] = {}
    current = None
    for number, raw in enumerate(text.split("\n"), 1):
        line = re.sub(r"\s+", lambda gap: "\t" if "\t" in gap[0] else " ", raw.strip("\ufeff\x1a")).strip()
        if not line or line.startswith("#"):
            continue
        if match := _ROUND.fullmatch(line):
            current = int(match[1])
        elif match := _HEADER.fullmatch(line):
            name, value = _HEADER_TAGS[match[1][0].lower()], match[2].strip()
            tags[name] = _control_tag(path, number, value) if name == TAG else value
        elif len(line) <= _LONGEST_LINE and (pairing := _pairing(line, tags)):
            found.append(FilePairing(number, current, pairing))
        else:
            cause = (
                f"{excerpt(line)} is not a pairing such as '1 Ana - Ben', with a space each side of the dash"
            )
            raise FileError(path, number, f"{cause}. A remark begins with #")
    return found


def _control_tag(path: str, line: int, typed: str) -> str:
    """A person means minutes, as in `--time-control`, and the tag has seconds."""
    if typed.lower() in (NO_CLOCK, "off", "none"):
        return NO_CLOCK
    try:
        return parse_typed(typed).tag if typed.strip("?") else ""
    except CommandError as error:
        raise FileError(path, line, str(error)) from None


def _pairing(line: str, tags: dict[str, str]) -> Pairing | None:
    board = _BOARD.match(line)
    players, score = _without_score(line[board.end() :] if board else line)
    names = next((parts for each in _BETWEEN if len(parts := each.split(players)) > 1), [])
    if not names and (bye := _BYE.fullmatch(players)):
        names = [bye[1] or bye[2], ""]
    if len(names) != 2 or not any(map(str.isalnum, names[0])):
        return None
    for side, name in zip(("White", "Black"), names, strict=True):
        player = _PLAYER.fullmatch(" ".join(name.split()))
        assert player
        title, name, rating, fide_id = player.groups("")
        tags = tags | player_tags(side, name, title, rating, fide_id)
    return Pairing(
        int(board[1]) if board else None, tags, forfeit_of(score), score if score in RESULTS else "*"
    )


def _without_score(text: str) -> tuple[str, str]:
    for count in range(_SCORE_WORDS, 0, -1):
        players, *words = text.rsplit(None, count) or [""]
        score = plain_score("".join(words))
        if score in RESULTS or forfeit_of(score):
            return players, score
    return text, "*"
