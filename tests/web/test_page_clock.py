"""The clock of a real `run`: on the page in two windows, on the board's display, and after a kill."""

import re
import socket

import pytest
from browser_page import address_of
from fake_boards import START, PtyBoard, wait_until
from playwright.sync_api import expect
from run_process import RunProcess, rows, stored_games

pytestmark = pytest.mark.slow


def face(user, side):
    return user.page.locator(f'.face[data-side="{side}"] span')


def tap_twice(page, selector):
    expect(page.locator("body.pausing")).to_have_count(0)
    page.locator(selector).dblclick()


def test_the_clock_on_a_phone_in_two_windows_and_after_a_kill(tmp_path, visit):
    with socket.create_server(("127.0.0.1", 0)) as free:
        flags = "--listen", f"127.0.0.1:{free.getsockname()[1]}", "--time-control", "5+2"
    with PtyBoard(tmp_path, START) as board:
        with RunProcess(board.port, tmp_path / "data", *flags, typing=True) as run:
            url, _ = address_of(run)
            phone, desk = visit(url, 360, 640), visit(url)
            page = phone.page
            expect(face(phone, "white")).to_have_text("5:00")
            page.locator("#open-clock").click()
            page.locator("[name=time]").fill("5")
            board.send(rows("e2e4"))
            board.scan = f"{START[:36]}1{START[37:52]}0{START[53:]}"
            expect(face(desk, "white")).to_have_text("5:02")
            expect(face(desk, "black")).to_have_text(re.compile("4:5"))
            assert not any(line.startswith("C,") for line in board.lines)
            board.send("lines=2\n")
            wait_until(lambda: len({line for line in board.lines if line.startswith("C,5:02")}) > 2)
            phone.press("Save")
            expect(page.locator("dialog[open] .refusal")).to_contain_text("is no time")
            page.locator("[name=time]").fill("+2min")
            tap_twice(page, "#clock-dialog .primary")
            expect(face(desk, "white")).to_have_text("7:02")
            tap_twice(page, "#clock-action")
            expect(desk.page.locator("#clock-note")).to_have_text("Paused.")
            run.type("clock set black 3:00")
            expect(face(phone, "black")).to_have_text("3:00")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            desk.press("Resume")
            board.send("clock=black\n")
            expect(page.locator(".face.running")).to_have_attribute("data-side", "white")
        expect(page.locator(".face.running")).to_have_count(0)
        with RunProcess(board.port, tmp_path / "data", *flags, typing=True) as run:
            expect(page.locator("#clock-note")).to_contain_text("unseen")
            expect(face(phone, "white")).to_have_text(re.compile("6:5"))
            run.type("clock set white 1s")
            run.wait_for("white has run out of time")
            expect(desk.page.locator(".face.flagged")).to_have_attribute("data-side", "white")
    (game,) = stored_games(tmp_path / "data")
    assert (game["result"], game["clock"]["flagged"]) == ("*", ["white"])
