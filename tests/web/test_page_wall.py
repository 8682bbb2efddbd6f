"""The wall, and one board's page in a hall, in a real Chromium."""

from contextlib import ExitStack

import pytest
from browser_page import fetch
from hall_process import HallProcess
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def new_page(browser):
    errors = []

    def new_page(url, width=1920, height=1080):
        page = stack.enter_context(
            browser.new_context(viewport={"width": width, "height": height})
        ).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    with ExitStack() as stack:
        yield new_page
    assert not errors


def test_the_wall_follows_play_pages_by_itself_and_outlasts_a_restart(tmp_path, new_page):
    with HallProcess(tmp_path) as hall, ExitStack() as stack:
        boards = [stack.enter_context(hall.dial(f"b{number}")) for number in (1, 2, 3)]
        url = hall.url
        wall, phone = new_page(url), new_page(f"{url}/?boards=2-", 360, 700)
        expect(wall.locator(".number")).to_have_text(["1", "2", "3"])
        tags = {"White": "<i>Zoë</i>", "TimeControl": "600"}
        fetch(f"{url}/boards/b2/api/command", {"command": "set_tags", "tags": tags})
        boards[1].play("e4")
        tile = phone.locator(".tile").first
        expect(tile.locator(".player")).to_have_text(["black", "<i>Zoë</i>"])
        expect(tile.locator("[data-at=e4]")).to_have_count(1)
        expect(tile.locator(".time.running")).to_contain_text("9:5")
        assert phone.evaluate("document.documentElement.scrollWidth") == 360
        expect(new_page(f"{url}/?size=800&seconds=1").locator(".number")).to_have_text(["3"])
        tile.click()
        expect(phone.locator("#prompt")).to_have_text("Black to move")
    expect(wall.locator("#status")).to_contain_text("can't be reached")
    with HallProcess(tmp_path, "--listen", url.removeprefix("http://")):
        expect(wall.locator("#status")).to_have_text("Live")
        expect(wall.locator(".move")).to_have_text(["", "1. e4", ""])


def test_with_a_delay_only_the_arbiter_gets_a_board_s_own_page(tmp_path, new_page):
    with HallProcess(tmp_path, "--delay", "900") as hall, hall.dial("b1") as board:
        board.play("e4")
        arbiter = new_page(f"{hall.url}/boards/b1/#secret={hall.secret}")
        expect(arbiter.locator("#prompt")).to_have_text("Black to move")
        with arbiter.expect_download() as download:
            arbiter.click("#download")
        assert "1. e4" in download.value.path().read_text()
        spectator = new_page(f"{hall.url}/boards/b1/")
        arbiter.goto(hall.url)
        for page in spectator, arbiter:
            expect(page.locator("#status")).to_have_text("Delayed by 15 min")
            expect(page.locator("[data-at=e2]")).to_have_count(1)
