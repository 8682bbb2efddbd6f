"""What may go into a request, and what comes out of a failed one."""

import traceback

import pytest
from fake_lichess import TOKEN, FakeLichess
from live_table import QUICK

from piecetrack.core.errors import PiecetrackError
from piecetrack.plugins.lichess.access import checked_id, checked_url, token_from_environment
from piecetrack.plugins.lichess.client import Client, LichessError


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
    with FakeLichess() as lichess, FakeLichess() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        lichess.fail("/account", 307, headers={"Location": f"{other.url}/api/account"})
        client = Client(lichess.url, TOKEN, QUICK)
        with pytest.raises(LichessError, match="redirects"):
            client.account()
        assert client.account() == "ann"
        client.close()
        assert other.requests == []


@pytest.mark.parametrize("how", [400, "lost"])
def test_an_error_holds_no_token(how):
    with FakeLichess() as lichess:
        lichess.fail("/account", how, text="x" * 190 + TOKEN)
        client = Client(lichess.url, TOKEN, QUICK)
        with pytest.raises(LichessError) as caught:
            client.account()
        client.close()
    assert TOKEN[:8] not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
