"""Reaching Lichess by its host name, while lookups work, fail or hang."""

import socket
import threading
from dataclasses import replace

import pytest
from fake_boards import wait_until
from fake_lichess import TOKEN
from live_table import QUICK, LiveTable

from piecetrack.plugins.lichess.plugin import LichessPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def open_table(lichess, tmp_path, monkeypatch):
    def open_table(getaddrinfo, timing=QUICK):
        monkeypatch.setenv("LICHESS_TOKEN", TOKEN)
        monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
        url = lichess.url.replace("127.0.0.1", "localhost")
        return LiveTable(tmp_path, lambda session: LichessPlugin(session, url, timing))

    return open_table


def test_a_failed_lookup_is_reported_and_made_again(open_table):
    errors, real = [socket.gaierror(socket.EAI_AGAIN, "No name server")], socket.getaddrinfo

    def fail_once(_, *arguments, **options):
        if errors:
            raise errors.pop()
        return real("127.0.0.1", *arguments, **options)

    with open_table(fail_once) as table:
        table.wait_for_message("No name server")
        table.wait_for_message("Lichess is connected again")


def test_lookups_that_hang_hold_up_neither_storing_nor_stopping(open_table):
    hanging, release = [], threading.Event()

    def hang(*_, **__):
        hanging.append(threading.current_thread())
        release.wait(60)
        raise socket.gaierror

    try:
        with open_table(hang, replace(QUICK, request_timeout=0.01, longest_retry=0.001)) as table:
            wait_until(lambda: "8 lookups of its name" in table.plugin_status()["lichess"]["text"])
            assert len(hanging) <= 8
            table.carry("e2e4")
            table.wait_for("e2e4")
        assert all(thread.is_alive() and thread.daemon for thread in hanging)
    finally:
        release.set()
        for thread in hanging:
            thread.join()
