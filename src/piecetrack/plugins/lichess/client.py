"""Requests to Lichess: one at a time, with timeouts, and none for a minute after a 429."""

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from piecetrack.core.errors import CommandError
from piecetrack.core.text import printable
from piecetrack.plugins.lichess.access import checked_token, checked_url, is_loopback

Json = Mapping[str, Any]

LONGEST_MESSAGE = 1 << 20
_LONGEST_TEXT = 200
_CURES = {
    401: "Lichess does not accept the token in LICHESS_TOKEN",
    403: "Lichess forbids it: the token needs board:play to play, and study:write to broadcast",
    404: "Lichess knows no such id",
}


@dataclass(frozen=True)
class Pace:
    """Every wait, in seconds."""

    request: float = 10
    silence: float = 20
    """A stream that has missed about three keep-alive lines is dead."""
    first_retry: float = 1
    longest_retry: float = 15
    rate_limit: float = 60
    between_pushes: float = 0.5
    catch_up: float = 3
    """For what is on its way to arrive: a board's first scan, a move's echo, a seek's game."""
    replay: float = 0.3
    """For the event stream to list the games that are running."""

    def retry(self, failures: int) -> float:
        return min(self.first_retry * (1 << min(failures, 20)), self.longest_retry)


class LichessError(CommandError):
    """Lichess could not be reached, or failed. The request may or may not have taken effect."""


class RefusedError(LichessError):
    """Lichess understood, and said no."""


class RateLimitError(LichessError):
    """The request had no effect, and may be made again later."""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def parsed(data: bytes) -> Json:
    """Empty unless it is a JSON object."""
    try:
        return mapping(json.loads(data))
    except (ValueError, RecursionError):
        return {}


class Client:
    def __init__(self, url: str, token: str, pace: Pace) -> None:
        base = checked_url(url)
        self.url = str(base).rstrip("/")
        self.pace = pace
        self.turn = threading.RLock()
        """Held for the length of a request. Streams don't take it."""
        self._token = checked_token(token)
        self._quiet_until = 0.0
        self._account = ""
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}", "User-Agent": "piecetrack"},
            follow_redirects=False,
            trust_env=not is_loopback(base),  # a proxy would be handed the token in the clear
        )

    @property
    def embargo(self) -> float:
        """Seconds until a request may be made."""
        return max(self._quiet_until - time.monotonic(), 0)

    def text(self, value: object) -> str:
        """Words from the server, made fit to show and to store."""
        text = printable(("" if value is None else str(value)).replace(self._token, "[token]"))
        return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."

    def account(self) -> str:
        """The id of the token's owner."""
        self._account = self._account or str(self.request("GET", "/api/account").get("id", ""))
        return self._account

    def request(
        self, method: str, path: str, form: Mapping[str, str] | None = None, text: str | None = None
    ) -> Json:
        with self.turn, self.opened(method, path, self.pace.request, form, text) as response:
            return parsed(self._body(response))

    @contextmanager
    def opened(
        self,
        method: str,
        path: str,
        silence: float,
        form: Mapping[str, str] | None = None,
        text: str | None = None,
    ) -> Iterator[httpx.Response]:
        """A successful response, still to be read. Any failure, then or later, is a `LichessError`."""
        if self.embargo:
            raise self._rate_limit()
        if self._http.is_closed:
            raise LichessError("the connection to Lichess has been closed")
        headers = {} if text is None else {"Content-Type": "text/plain; charset=utf-8"}
        timeout = httpx.Timeout(self.pace.request, read=silence)
        try:
            with self._http.stream(
                method, path, data=form, content=text, headers=headers, timeout=timeout
            ) as response:
                if not response.is_success:
                    raise self._failure(response)
                yield response
                return
        except httpx.TimeoutException:
            cause = "Lichess does not answer"
        except httpx.ConnectError as error:
            cause = f"Lichess can't be reached ({self.text(error)})"
        except (httpx.HTTPError, httpx.InvalidURL, httpx.StreamError, OSError):
            cause = "the connection to Lichess broke"
        raise LichessError(cause)  # out here, since the error that was caught holds the request's headers

    def close(self) -> None:
        self._http.close()

    def _body(self, response: httpx.Response) -> bytes:
        body, deadline = b"", time.monotonic() + self.pace.request
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > LONGEST_MESSAGE or time.monotonic() > deadline:
                raise LichessError("the answer from Lichess does not end")
        return body

    def _failure(self, response: httpx.Response) -> LichessError:
        status = response.status_code
        if status == 429:
            asked = response.headers.get("Retry-After", "")
            longer = int(asked) if asked.isdecimal() and len(asked) <= 4 else 0
            self._quiet_until = time.monotonic() + max(self.pace.rate_limit, longer)
            return self._rate_limit()
        if status < 400:
            return RefusedError(f"Lichess redirects elsewhere ({status}), and the token is not sent there")
        if status >= 500 or status == 408:
            return LichessError(f"Lichess is out of order ({status})")
        said = self.text(_flat(parsed(self._body(response)).get("error")))
        return RefusedError(f"{_CURES.get(status, 'Lichess refused')} ({said or status})")

    def _rate_limit(self) -> RateLimitError:
        return RateLimitError(f"Lichess has had too many requests: waiting {math.ceil(self.embargo)} s")


def _flat(error: object) -> object:
    """A refused form has a list of complaints for each field, and for the whole under `global`."""
    if not isinstance(error, dict):
        return error
    return "; ".join(
        str(complaint) if field == "global" else f"{field}: {complaint}"
        for field, complaints in error.items()
        for complaint in (complaints if isinstance(complaints, list) else [complaints])
    )
