"""The fake server that these tests share, and a table that plays on it."""

import pytest
from fake_lichess import TOKEN, FakeLichess
from lichess_play import begin
from live_table import QUICK, LiveTable

from piecetrack.plugins.lichess.plugin import LichessPlugin


@pytest.fixture
def lichess():
    with FakeLichess() as lichess:
        yield lichess


@pytest.fixture
def open_table(lichess, tmp_path, monkeypatch):
    def open_table(timing=QUICK, token=TOKEN, **more):
        monkeypatch.setenv("LICHESS_TOKEN", token)
        return LiveTable(tmp_path, lambda session: LichessPlugin(session, lichess.url, timing), **more)

    return open_table


@pytest.fixture
def table(open_table):
    with open_table() as table:
        yield table


@pytest.fixture
def game(lichess, table):
    return begin(lichess, table)
