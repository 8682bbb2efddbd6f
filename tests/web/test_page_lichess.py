"""Playing on a fake Lichess from two phones, in a real Chromium."""

import re

import pytest
from browser_page import address_of
from fake_lichess import TOKEN, FakeLichess
from playwright.sync_api import expect
from run_process import RunProcess

pytestmark = pytest.mark.slow

COUNTDOWN = re.compile(r"^\d{3} s to move$")


def test_challenges_the_first_move_and_offers(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", TOKEN)
    with FakeLichess() as lichess:
        lichess.first_move_ms = 600_000
        lichess.challenge(minutes=1)
        rapid = lichess.challenge()
        flags = "--listen", "127.0.0.1:0", "--lichess", "--lichess-url", lichess.url
        with RunProcess("virtual", tmp_path, *flags) as run:
            url, _ = address_of(run)
            one, other = (visit(url, 390, 800).page for _ in range(2))
            one.get_by_role("button", name="Decline: Bob challenges you (1+0").dblclick()
            expect(other.get_by_role("button", name="Decline: Bob")).to_have_count(0)
            assert list(lichess.challenges) == [rapid]
            other.get_by_role("button", name="Opponent").click()
            one.get_by_role("button", name="Accept: Bob challenges you (10+0").click()
            for page in one, other:
                expect(page.locator("#white-clock")).to_have_text(COUNTDOWN)
                expect(page.locator("#black-clock")).to_have_text("10:00")
                expect(page.locator("#plugins")).to_contain_text("unless you make your first move")
            expect(other.locator("#opponent-dialog")).to_be_visible()
        with RunProcess("virtual", tmp_path, *flags) as run:
            page = visit(address_of(run)[0], 390, 800).page
            expect(page.locator("#white-clock")).to_have_text(COUNTDOWN)
            lichess.games[rapid].play("e2e4 e7e5")
            expect(page.locator("#white-clock")).to_have_text(re.compile(r"^\d+:\d\d$"))
            page.get_by_role("button", name="Offer a draw").click()
            expect(page.locator("#toast")).to_contain_text("You have offered a draw")
