"""Fixtures for the tests that open the page in a browser."""

import pytest
from browser_page import PageUser, address_of, chromium
from playwright.sync_api import expect
from run_process import RunProcess

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    players = []

    def visit(url, width=1400, height=900):
        players.append(PageUser(browser.new_context(viewport={"width": width, "height": height}).new_page()))
        players[-1].page.goto(url)
        expect(players[-1].page.locator("#link")).to_contain_text("ive")
        return players[-1]

    yield visit
    for player in players:
        player.page.context.close()
        assert not player.errors


@pytest.fixture
def run(tmp_path):
    with RunProcess("virtual", tmp_path, "--listen", "127.0.0.1:0") as run:
        run.url, _ = address_of(run)
        yield run
    assert not any("Traceback" in line for line in run.lines)


@pytest.fixture
def player(run, visit):
    player = visit(run.url)
    expect(player.page.locator("#prompt")).to_have_text("White to move")
    return player
