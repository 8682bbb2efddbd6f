"""What may go into a request, and what comes out of a failed one."""

import asyncio
import errno
import os
import socket
import traceback
from contextlib import asynccontextmanager

import pytest
from fake_lichess import TOKEN, FakeLichess
from live_table import QUICK

from piecetrack.core.errors import PiecetrackError
from piecetrack.plugins.lichess.client import LichessClient, LichessError, checked_url
from piecetrack.plugins.lichess.validation import checked_id, token_from_environment


@asynccontextmanager
async def open_client(url):
    client = LichessClient(url, TOKEN, QUICK)
    await client.open()
    try:
        yield client
    finally:
        await client.close()


def error_from(url):
    async def request():
        async with open_client(url) as client:
            with pytest.raises(LichessError) as caught:
                await client.account_id()
        return caught.value

    return asyncio.run(request())


def test_the_token_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", f"{TOKEN}\n")
    assert token_from_environment() == TOKEN
    monkeypatch.setenv("LICHESS_TOKEN", f"Bearer {TOKEN}")
    with pytest.raises(PiecetrackError, match="malformed") as caught:
        token_from_environment()
    assert TOKEN not in str(caught.value)
    monkeypatch.delenv("LICHESS_TOKEN")
    with pytest.raises(PiecetrackError, match="not set"):
        token_from_environment()


@pytest.mark.parametrize(
    "url", ["http://board.invalid", "http://127.0.0.1.invalid", "ftp://127.0.0.1", "", "http://a:b@127.0.0.1"]
)
def test_an_unfit_address_is_refused(url):
    with pytest.raises(PiecetrackError):
        checked_url(url)


@pytest.mark.parametrize("text", ["", "../x", "abcd123?", "abcd1234\n", TOKEN])
def test_an_unfit_id_is_refused(text):
    with pytest.raises(PiecetrackError, match="8 letters"):
        checked_id(text, "game")


def test_neither_a_redirect_nor_a_proxy_gets_the_token(monkeypatch):
    async def request_twice(url):
        async with open_client(url) as client:
            with pytest.raises(LichessError, match="redirects"):
                await client.account_id()
            assert await client.account_id() == "ann"

    with FakeLichess() as lichess, FakeLichess() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        lichess.fail("/account", 307, headers={"Location": f"{other.url}/api/account"})
        asyncio.run(request_twice(lichess.url))
        assert other.requests == []


@pytest.mark.parametrize("how", [400, "lost", "truncated"])
def test_an_error_holds_no_token(how):
    with FakeLichess() as lichess:
        lichess.fail("/account", how, text="x" * 190 + TOKEN)
        error = error_from(lichess.url)
    assert TOKEN[:8] not in "".join(traceback.format_exception(error))
    assert error.__context__ is None


def test_only_so_many_requests_wait_their_turn(lichess):
    async def request_many():
        async with open_client(lichess.url) as client:
            requests = [client.request("GET", "/api/account") for _ in range(9)]
            *answers, error = await asyncio.gather(*requests, return_exceptions=True)
            assert [answer["id"] for answer in answers] == ["ann"] * 8
            assert "8 requests are waiting" in str(error)
            assert await client.account_id() == "ann"

    asyncio.run(request_many())


def test_a_failure_to_connect_gives_the_reason():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        error = error_from(f"http://127.0.0.1:{not_listening.getsockname()[1]}")
    reason = f"[Errno {errno.ECONNREFUSED}] {os.strerror(errno.ECONNREFUSED)}"
    assert str(error) == f"Lichess can't be reached ({reason})"
