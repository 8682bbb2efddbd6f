"""Checks on the token and on ids. No error quotes the text at fault, since any may be a pasted token."""

import os
import re

from piecetrack.core.errors import CommandError, PiecetrackError

_TOKEN = re.compile(r"[A-Za-z0-9_]{1,4096}")
_ID = re.compile(r"[A-Za-z0-9]{1,16}")


def token_from_environment() -> str:
    token = os.environ.get("LICHESS_TOKEN", "").strip()
    if not token:
        raise PiecetrackError(
            "LICHESS_TOKEN is not set: make a token at lichess.org/account/oauth/token,"
            " with board:play to play or study:write to broadcast"
        )
    return checked_token(token)


def checked_token(token: str) -> str:
    if not _TOKEN.fullmatch(token):
        raise PiecetrackError("LICHESS_TOKEN is malformed: a token has only letters, digits and underscores")
    return token


def is_id(text: str) -> bool:
    """Whether it could be the id of a game, a challenge or a round, and so is safe in a path."""
    return bool(_ID.fullmatch(text))


def checked_id(text: str, kind: str) -> str:
    if not is_id(text):
        raise CommandError(
            f"a Lichess {kind} id is the 8 letters and digits in its address, such as abcd1234"
        )
    return text
