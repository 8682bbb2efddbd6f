"""HTTP requests to Lichess: one at a time, with timeouts, and none for a minute after a 429."""

import asyncio
import json
import logging
import math
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from ipaddress import ip_address
from typing import Any, TypeVar

import httpx

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.core.text import printable
from piecetrack.plugins.lichess.name_lookup import look_up_names_on_daemon_threads
from piecetrack.plugins.lichess.timing import Timing
from piecetrack.plugins.lichess.validation import checked_token

_log = logging.getLogger(__name__)

JsonObject = Mapping[str, Any]
Form = Mapping[str, str]
_Result = TypeVar("_Result")

CLOSED = "the connection to Lichess has been closed"
NO_ANSWER = "Lichess does not answer"
_LONGEST_MESSAGE_BYTES = 1 << 20
_LONGEST_SHOWN_TEXT = 200
_MOST_REQUESTS = 8
"""Of those that are under way or wait their turn. A move is not counted, and so is never turned away."""
_STATUS_MESSAGES = {
    401: "Lichess does not accept the token in LICHESS_TOKEN",
    403: "Lichess forbids it: the token needs board:play to play, and study:write to broadcast",
    404: "Lichess knows no such id",
}


class LichessError(CommandError):
    """Lichess could not be reached, or failed. The request may or may not have taken effect."""


class RefusedError(LichessError):
    """Lichess refused the request, or its game can't be followed. Trying again would not help."""


class TokenError(RefusedError):
    """The token is unknown, or does not allow the request."""


class RateLimitError(LichessError):
    """The request had no effect, and may be made again later."""


class LichessClient:
    """Makes requests with one token, between `open` and `close`.

    Every failure is a `LichessError`, whose text and chain of causes are free of the token.
    """

    _http: httpx.AsyncClient

    def __init__(self, url: str, token: str, timing: Timing) -> None:
        self._base_url = checked_url(url)
        self.url = str(self._base_url).rstrip("/")
        self.timing = timing
        self.request_lock = asyncio.Lock()
        """Held during each request, since Lichess asks for one at a time. Streams don't take it."""
        self._token = checked_token(token)
        self._rate_limited_until = 0.0
        self._account_id = ""
        self._requests = 0

    async def open(self) -> None:
        look_up_names_on_daemon_threads()
        self._http = await asyncio.to_thread(  # loading the TLS certificates is slow
            httpx.AsyncClient,
            base_url=self._base_url,
            headers={"Authorization": f"Bearer {self._token}", "User-Agent": "piecetrack"},
            follow_redirects=False,
            trust_env=not _is_loopback(self._base_url),  # a proxy would be handed the token in the clear
        )

    async def close(self) -> None:
        await self._http.aclose()

    @property
    def rate_limit_remaining(self) -> float:
        """Seconds until a request may be made."""
        return max(self._rate_limited_until - time.monotonic(), 0)

    def retry_delay(self, earlier_failures: int) -> float:
        """Seconds to wait after a failure. They cover any rate limit."""
        return max(self.timing.retry_delay(earlier_failures), self.rate_limit_remaining)

    def sanitize(self, value: object) -> str:
        """Text from the server, made short, printable and free of the token."""
        text = printable(("" if value is None else str(value)).replace(self._token, "[token]"))
        return text if len(text) <= _LONGEST_SHOWN_TEXT else text[:_LONGEST_SHOWN_TEXT] + "..."

    async def account_id(self) -> str:
        """The id of the token's owner."""
        if not self._account_id:
            self._account_id = str((await self.request("GET", "/api/account")).get("id", ""))
        return self._account_id

    async def token_scopes(self) -> list[str] | None:
        """None if Lichess does not say. Raises `TokenError` if it does not know the token."""

        async def read(response: httpx.Response) -> list[str] | None:
            scopes = response.headers.get("X-OAuth-Scopes")
            return None if scopes is None else list(scopes.replace(",", " ").split())

        async with self.request_lock:
            return await self._send("GET", "/api/account", None, None, self.timing.request_timeout, read)

    async def request(
        self, method: str, path: str, form: Form | None = None, text: str | None = None
    ) -> JsonObject:
        if self._requests >= _MOST_REQUESTS:
            raise LichessError(f"{_MOST_REQUESTS} requests are waiting for Lichess already: try again soon")
        self._requests += 1
        try:
            async with self.request_lock:
                return await self.request_with_lock_held(method, path, form, text)
        finally:
            self._requests -= 1

    async def request_with_lock_held(
        self, method: str, path: str, form: Form | None = None, text: str | None = None
    ) -> JsonObject:
        """For a caller that takes `request_lock` itself, to check after the wait that it still wants to."""
        return await self._send(method, path, form, text, self.timing.request_timeout, self._read_object)

    async def read_stream(
        self,
        method: str,
        path: str,
        form: Form | None = None,
        *,
        read_timeout: float,
        on_open: Callable[[], None],
        on_message: Callable[[JsonObject], Awaitable[None]] | None = None,
    ) -> None:
        """Read a long response with a JSON object on each line, until the server ends it."""

        async def on_line(line: bytes) -> None:
            if on_message and (message := _parse_object(line)):
                await on_message(message)

        async def read(response: httpx.Response) -> None:
            _log.info("stream %s has opened", self.sanitize(path))
            try:
                on_open()
                rest = b""
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    if len(rest) > _LONGEST_MESSAGE_BYTES:
                        raise LichessError("a line from Lichess does not end")
                    for line in lines:
                        await on_line(line)
                await on_line(rest)
            finally:
                _log.info("stream %s has closed", self.sanitize(path))

        await self._send(method, path, form, None, read_timeout, read)

    async def _send(
        self,
        method: str,
        path: str,
        form: Form | None,
        text: str | None,
        read_timeout: float,
        read: Callable[[httpx.Response], Awaitable[_Result]],
    ) -> _Result:
        if self.rate_limit_remaining:
            raise self._rate_limit_error()
        if self._http.is_closed:
            raise LichessError(CLOSED)
        headers = {} if text is None else {"Content-Type": "text/plain; charset=utf-8"}
        timeout = httpx.Timeout(self.timing.request_timeout, read=read_timeout)
        try:
            async with self._http.stream(
                method, path, data=form, content=text, headers=headers, timeout=timeout
            ) as response:
                _log.info("%s %s: %d", method, self.sanitize(path), response.status_code)
                if not response.is_success:
                    raise await self._error_for(response)
                return await read(response)
        except httpx.TimeoutException:
            cause = NO_ANSWER
        except httpx.ConnectError as error:
            cause = f"Lichess can't be reached ({self.sanitize(_connect_failure(error))})"
        except (httpx.HTTPError, httpx.InvalidURL, httpx.StreamError, OSError):
            cause = "the connection to Lichess broke"
        _log.info("%s %s: %s", method, self.sanitize(path), cause)
        # Raised out here, so that it has no link to the error that was caught, which holds the token.
        raise LichessError(cause)

    async def _read_object(self, response: httpx.Response) -> JsonObject:
        body, deadline = b"", time.monotonic() + self.timing.request_timeout
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _LONGEST_MESSAGE_BYTES or time.monotonic() > deadline:
                raise LichessError("the answer from Lichess does not end")
        return _parse_object(body)

    async def _error_for(self, response: httpx.Response) -> LichessError:
        status = response.status_code
        if status == 429:
            header = response.headers.get("Retry-After", "")
            retry_after = int(header) if header.isdecimal() and len(header) <= 4 else 0
            self._rate_limited_until = time.monotonic() + max(self.timing.rate_limit_wait, retry_after)
            return self._rate_limit_error()
        if status < 400:
            return RefusedError(f"Lichess redirects elsewhere ({status}), and the token is not sent there")
        if status >= 500 or status == 408:
            return LichessError(f"Lichess is out of order ({status})")
        reason = self.sanitize(_flatten_error((await self._read_object(response)).get("error")))
        error_type = TokenError if status in (401, 403) else RefusedError
        return error_type(f"{_STATUS_MESSAGES.get(status, 'Lichess refused')} ({reason or status})")

    def _rate_limit_error(self) -> RateLimitError:
        seconds = math.ceil(self.rate_limit_remaining)
        return RateLimitError(f"Lichess has had too many requests: waiting {seconds} s")


def checked_url(text: str) -> httpx.URL:
    """The server's address, if the token can safely be sent there. No error quotes it."""
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 1 << 16
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or url.userinfo or url.query or url.fragment:
        raise PiecetrackError("the Lichess address must look like https://HOST or http://127.0.0.1:PORT")
    if url.scheme == "http" and not _is_loopback(url):
        raise PiecetrackError("plain http would expose the Lichess token: use https, or a loopback address")
    return url


def as_object(value: object) -> JsonObject:
    """The value if it is a JSON object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def _parse_object(data: bytes) -> JsonObject:
    try:
        return as_object(json.loads(data))
    except (ValueError, RecursionError):
        return {}


def _is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def _connect_failure(error: BaseException) -> BaseException:
    """The system's reason, which httpx wraps in an error that says only that every attempt failed."""
    cause: BaseException | None = error
    while cause:
        # Errors of TLS and of name lookup have numbers of their own, and their text needs no help.
        if isinstance(cause, OSError) and cause.errno and type(cause).__module__ == "builtins":
            return OSError(cause.errno, os.strerror(cause.errno))
        cause = (
            cause.exceptions[-1]
            if isinstance(cause, ExceptionGroup)
            else cause.__cause__ or cause.__context__
        )
    return error


def _flatten_error(error: object) -> object:
    """A refused form has a list of errors for each field, and one for the whole form under `global`."""
    if not isinstance(error, dict):
        return error
    return "; ".join(
        str(message) if field == "global" else f"{field}: {message}"
        for field, messages in error.items()
        for message in (messages if isinstance(messages, list) else [messages])
    )
