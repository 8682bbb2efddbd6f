"""Reading and writing game records: PGN for chess, PDN for draughts, SGF for Go, and a list for the rest.

A format is imported only when it is used, since the chess library is slow to load.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath

from piecetrack.core.errors import CommandError, FileError
from piecetrack.formats.analysis_report import analysis_notes
from piecetrack.formats.annotations import MoveNote
from piecetrack.formats.parsed_game import FileGame
from piecetrack.formats.text import checked_encoding, decode
from piecetrack.games import CHESS, DRAUGHTS, GO
from piecetrack.record.analysis import Analysis
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.game import Game
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.time_control import TAG, parse_tag

_MAX_BYTES = 1 << 24
_SGF_CHARSET = re.compile(
    rb"(?<![A-Z])CA\s*\[\s*((?i:shift[-_ ]jis|sjis|cp932|euc-jp|euc-kr|gbk|gb2312|gb18030|big5|koi8-r"
    rb"|iso-8859-[1-9]|windows-125[0-8]))\s*\]"
)
# What files with these declarations really hold, as web browsers also assume.
_WIDER = {
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
}
_SUFFIXES = dict.fromkeys(CHESS, ".pgn") | dict.fromkeys(DRAUGHTS, ".pdn") | {GO: ".sgf"}
# The first named group to match gives the format. Comments and other tags may hold anything, and are skipped.
_FORMAT_MARKER = re.compile(
    r"""
    (?P<sgf> \(\s*;[\s;(]*[A-Za-z]{1,64}\s*\[ )
    | (?P<pdn> \[[ \t]*(?i:GameType[ \t]*"[2-9]\d | FEN[ \t]*"[WB]:)
      | (?<![\w.:-]) (?:\d{1,3}\.+)? [ ]? (?!1-1\b) 0?[1-9]\d?[ ]?[-x\u00d7\u2013][ ]?0?[1-9]\d?(?![\d/:-]) )
    | (?P<pgn> (?<!\w) (?:[KQRBN]?[a-h]?x?[a-h][1-8] | O-O)\b )
    | \{[^}]* | \[\w+[ ]"(?:\\.|[^"\\\n])*+"\] | \[.* | ^%.* | ;.*
    """,
    re.VERBOSE | re.MULTILINE,
)


def suffix_for(game_name: str) -> str:
    """The extension of a file that holds `game_to_text`, with its dot."""
    return _SUFFIXES.get(game_name, ".txt")


def stored_game_to_text(
    stored_game: StoredGame,
    tags: Mapping[str, str] | None = None,
    *,
    for_lichess: bool = False,
    analysis: Analysis | None = None,
) -> str:
    """As `game_to_text`, with the game's clock, and with `tags` in place of its own if they are given."""
    clock, tags = stored_game.clock, dict(stored_game.tags if tags is None else tags)
    control = clock.control if clock else None
    if for_lichess and control is None:  # a pairing has its tag before it has a game and a clock
        with suppress(CommandError):
            control = parse_tag(tags.get(TAG, ""))
    if control:
        if written := control.for_lichess if for_lichess else control.pgn:
            tags[TAG] = written
        else:
            tags.pop(TAG, None)
        if control.has_delay or written != control.pgn:
            tags["TimeControlText"] = str(control)
    notes = analysis_notes(stored_game, Analysis.of(stored_game.game, analysis)) if analysis else None
    return game_to_text(stored_game.game, tags, clock, notes)


def game_to_text(
    game: Game,
    tags: Mapping[str, str] | None = None,
    clock: ClockRecord | None = None,
    notes: Mapping[int, MoveNote] | None = None,
) -> str:
    """The game and the blank line that ends it. `tags` are named as in PGN, whichever the format."""
    if game.game in CHESS:
        from piecetrack.formats.pgn_writer import chess_to_pgn

        return chess_to_pgn(game, tags or {}, clock, notes)
    if game.game in DRAUGHTS:
        from piecetrack.formats.pdn_writer import game_to_pdn

        return game_to_pdn(game, tags or {}, clock)
    if game.game == GO:
        from piecetrack.formats.sgf_writer import game_to_sgf

        return game_to_sgf(game, tags or {})
    from piecetrack.formats.move_list import game_to_list

    return game_to_list(game, tags or {})


def read_games(path: str, encoding: str | None = None) -> Iterator[FileGame]:
    """Each game in a file. Raises `FileError` if the file can't be read, or has no game with a move.

    The `encoding` is guessed unless it is given. One that is unknown is a `SetupError`.
    """
    try:
        with open(path, "rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise FileError(path, None, f"can't be opened: {error.strerror}") from None
    return parse_games(path, data, encoding)


def parse_games(name: str, content: bytes | str, encoding: str | None = None) -> Iterator[FileGame]:
    """As `read_games`, from a file's bytes, or from text such as a user pasted.

    The extension of `name` gives the format or, failing that, the content does.
    """
    if len(content) > _MAX_BYTES:
        raise FileError(name, None, f"the file is larger than {_MAX_BYTES >> 20} MB")
    encoding = checked_encoding(encoding) if encoding else None
    if isinstance(content, bytes):
        text = decode(content, encoding, declared=_declared_encoding(content))
    else:
        text = _normalised(content)
    kind = PurePath(name).suffix.lower()
    if kind not in _SUFFIXES.values():
        markers = (marker.lastgroup for marker in _FORMAT_MARKER.finditer(text))
        kind = f".{next(filter(None, markers), 'pgn')}"
    return _with_a_move(name, kind, _games_in(name, kind, text))


def _with_a_move(name: str, kind: str, games: Iterator[FileGame]) -> Iterator[FileGame]:
    found = False
    for game in games:
        found |= game.has_moves
        yield game
    if not found:
        raise FileError(name, None, f"no moves found: expected a game in {kind[1:].upper()}")


def _games_in(name: str, kind: str, text: str) -> Iterator[FileGame]:
    if kind == ".sgf":
        from piecetrack.formats.sgf_reader import parse_sgf

        return parse_sgf(name, text)
    if kind == ".pdn":
        from piecetrack.formats.pdn_reader import parse_pdn

        return parse_pdn(name, text)
    from piecetrack.formats.pgn_reader import parse_pgn

    return parse_pgn(name, text)


def _declared_encoding(data: bytes) -> str | None:
    """What an SGF file's first `CA` names, if that is an encoding from before Unicode."""
    found = _SGF_CHARSET.search(data)
    declared = checked_encoding(found[1].decode()) if found else None
    return declared and _WIDER.get(declared, declared)


def _normalised(text: str) -> str:
    """With `\\n` for every line ending, and `?` for each lone surrogate, which could not be stored."""
    return re.sub("[\ud800-\udfff]", "?", re.sub("\r\n?", "\n", text))


def game_to_pgn(game: Game, tags: Mapping[str, str] | None = None) -> str:
    """The game and the blank line that ends it. `tags` fill in the usual ones, or come after them.

    PGN has no notation for any game but chess, so any other comes in its own format.
    """
    return game_to_text(game, tags)
