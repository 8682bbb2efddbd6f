"""The token, the address and the ids that go into a request. None is quoted: any may be a pasted token."""

import os
import re
from ipaddress import ip_address

import httpx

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


def checked_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        plain = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 1 << 16
    except (httpx.InvalidURL, ValueError):
        plain = False
    if not plain or url.userinfo or url.query or url.fragment:
        raise PiecetrackError("the Lichess address must look like https://HOST or http://127.0.0.1:PORT")
    if url.scheme == "http" and not is_loopback(url):
        raise PiecetrackError("plain http would expose the Lichess token: use https, or a loopback address")
    return url


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def checked_id(text: str, of: str) -> str:
    if not is_id(text):
        raise CommandError(f"a Lichess {of} id is the 8 letters and digits in its address, such as abcd1234")
    return text
