"""Windows and macOS, as their documentation describes them. None of this runs on either."""

import asyncio
import errno
import fcntl
import io
import os
import signal
import sys
import threading
from importlib import import_module

import click
import pytest

from piecetrack import Journal
from piecetrack.cli import main
from piecetrack.terminal import output

NAME = "Шаповалов ½"


class WindowsConsole(io.RawIOBase):
    """It takes UTF-8, a little at a time. Its descriptor would take a code page."""

    def __init__(self, typed=b""):
        self.shown, self.typed = b"", io.BytesIO(typed)

    def isatty(self):
        return True

    readable = writable = isatty

    def write(self, data):
        self.shown += data[:4]
        return len(data[:4])

    def readinto(self, buffer):
        return self.typed.readinto(buffer)


def test_a_windows_console_shows_and_takes_any_name(monkeypatch):
    console = WindowsConsole(f"{NAME}\r\n".encode())
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(console), "utf-8"))
    output.write(io.TextIOWrapper(io.BufferedWriter(shown := WindowsConsole()), "utf-8"), NAME)
    assert shown.shown.decode() == NAME
    assert [line.strip() for line in output._lines()] == [NAME]


@pytest.mark.parametrize(("platform", "written"), [("win32", NAME.encode()), ("linux", b"????????? \xbd")])
def test_output_that_goes_to_a_file_on_windows_is_utf8(monkeypatch, platform, written):
    monkeypatch.setattr(main, "get_command", lambda *_: click.Command("say", callback=lambda: print(NAME)))
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "platform", platform)
    main.invoke(main.make_context("piecetrack", ["say"]))
    assert file.getvalue() == written + b"\n"


def test_ctrl_c_and_ctrl_break_stop_a_run_on_windows_even_if_pressed_twice(monkeypatch):
    run, handlers = import_module("piecetrack.cli.signals"), {}

    async def press():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            patch.setattr(signal, "SIGBREAK", 21, raising=False)
            patch.setattr(signal, "signal", handlers.__setitem__)
            run.on_stop_signals((stopped := asyncio.Event()).set)
        handlers[21]()
        await stopped.wait()

    asyncio.run(press())
    assert handlers.keys() == {signal.SIGINT, signal.SIGTERM, 21}
    handlers[signal.SIGINT]()


@pytest.mark.parametrize(("refusal", "calls"), [(None, {51}), (errno.ENOTSUP, {51, "fsync"})])
def test_macos_is_asked_for_a_full_sync(tmp_path, monkeypatch, refusal, calls):
    made = set()

    def control(_, request):
        made.add(request)
        if refusal:
            raise OSError(refusal, "refused")

    with Journal(tmp_path) as journal, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", control)
        patch.setattr(os, "fsync", lambda _: made.add("fsync"))
        journal.table.new_game()
        journal.save()
    assert made == calls


def test_output_that_nobody_read_is_counted(capfd):
    lines, blocked, is_read = output.Output(), threading.Event(), threading.Event()
    lines.submit(lambda: (blocked.set(), is_read.wait()))
    blocked.wait()
    for _ in range(10_002):
        lines.submit(lambda: None)
    lines.submit(None)
    is_read.set()
    lines._thread.join()
    assert "so 3 messages were left out" in capfd.readouterr().err
