"""Reading the rounds of a pairings file, in whichever format it is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from piecetrack.core.errors import CommandError, FileError
from piecetrack.formats.pairings import MOST_BOARDS, MOST_ROUNDS, FilePairing, Pairing
from piecetrack.formats.pairings_pgn import pgn_pairings
from piecetrack.formats.pairings_trf import trf_pairings
from piecetrack.formats.pairings_typed import typed_pairings
from piecetrack.formats.text import decode
from piecetrack.record.stored_edits import merged_tags

_LARGEST_FILE = 32 << 20
_PGN = re.compile(r'^[^\S\n]*\[ *\w+[^\S\n]*["\u201c\u201d\u201e]', re.MULTILINE)
# A typed line may begin with 001 too, but has no second number after it.
_TRF = re.compile(r"^[^\S\n]*001[^\S\n]+\d+\s", re.MULTILINE)

FileRounds = dict[int | None, list[Pairing]]
"""Each round's pairings in board order, with the byes last. A text that names no round has only None."""


def read_pairings(path: Path) -> FileRounds:
    """Raises `FileError`."""
    try:
        with path.open("rb") as stream:
            data = stream.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise FileError(str(path), None, f"can't be read: {error.strerror}") from None
    if len(data) > _LARGEST_FILE:
        raise FileError(str(path), None, f"is larger than {_LARGEST_FILE >> 20} MB")
    return parse_pairings(str(path), decode(data))


def parse_pairings(path: str, text: str) -> FileRounds:
    """`path` names the text in a `FileError`."""
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff")).rstrip("\0\x1a")
    if "\0" in text:
        raise FileError(path, None, "is not text: export the pairings as PGN or TRF")
    reader = pgn_pairings if _PGN.search(text) else trf_pairings if _TRF.search(text) else typed_pairings
    rounds: dict[int | None, list[FilePairing]] = defaultdict(list)
    for each in reader(path, text):
        _check(path, each)
        rounds[each.round].append(each)
    if None in rounds and len(rounds) > 1:
        raise FileError(path, rounds[None][0].line, "this pairing has no round, though others have")
    if not rounds:
        raise FileError(path, None, "has no pairings: export it again once a round is paired")
    return {number: _in_board_order(path, rounds[number]) for number in sorted(rounds, key=lambda n: n or 0)}


def round_to_play(rounds: Mapping[int, Sequence[Pairing]]) -> int:
    """The round after the last one in which a played game has a result, or else the last of all."""
    played = (number for number, each in rounds.items() if any(pairing.result != "*" for pairing in each))
    last = max(played, default=0)
    return min((number for number in rounds if number > last), default=last)


def _check(path: str, found: FilePairing) -> None:
    line, number, pairing = found
    if number is not None and not 1 <= number <= MOST_ROUNDS:
        raise FileError(path, line, f"round {number} is outside 1 to {MOST_ROUNDS}")
    if (
        pairing.white
        and pairing.black
        and pairing.board is not None
        and not 1 <= pairing.board <= MOST_BOARDS
    ):
        raise FileError(path, line, f"board {pairing.board} is outside 1 to {MOST_BOARDS}")
    try:
        merged_tags({}, pairing.tags)
    except CommandError as error:
        raise FileError(path, line, str(error)) from None


def _in_board_order(path: str, found: Sequence[FilePairing]) -> list[Pairing]:
    """A pairing with no board takes the first free one after that of the pairing before it."""
    games = [each for each in found if each.pairing.white and each.pairing.black]
    boards: dict[int, FilePairing] = {}
    for each in games:
        if (board := each.pairing.board) and (
            first := boards.setdefault(board, each)
        ).pairing != each.pairing:
            raise FileError(path, each.line, f"board {board} has another pairing on line {first.line}")
    board = 0
    for each in games:
        board = each.pairing.board or board + 1
        if not each.pairing.board:
            while board in boards:
                board += 1
            boards[board] = each._replace(pairing=replace(each.pairing, is_board_guessed=True))
    byes = [
        Pairing(None, each.pairing.tags)
        for each in found
        if bool(each.pairing.white) != bool(each.pairing.black)
    ]
    return [replace(boards[board].pairing, board=board) for board in sorted(boards)] + byes
