"""Choosing a game of a file on the page."""

import pytest
from browser_page import expect_moves, fetch
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

CLUB = (
    '[White "Radosław"] 1. e4 e5 1-0\n[White "Bo"] +/-\n[White "<img src=x>"] 1. Ke3 *\n'
    + '[White "Di"] 1. d4 *\n' * 40
    + '[White "Ed"] 1. c4 c5 *\n'
)


def test_a_files_games_are_listed_and_one_is_reviewed(run, visit):
    player = visit(run.url, 390, 800)
    page, rows = player.page, player.page.locator("#file-games button")
    page.locator("#open-games").click()
    page.get_by_text("Review a game from PGN").click()
    file = {"name": "club.pgn", "mimeType": "text/plain", "buffer": CLUB.encode("cp1250")}
    page.locator("[name=file]").set_input_files(file)
    expect(rows).to_have_count(30)
    expect(rows.nth(1)).to_contain_text("No moves")
    expect(rows.nth(2)).to_contain_text("2. <img src=x>")
    expect(rows.nth(2)).to_contain_text("'Ke3', is not legal")
    expect(rows.nth(2)).to_be_disabled()
    page.locator("[name=encoding]").select_option("windows-1250")
    expect(rows.first).to_contain_text("1. Radosław")
    page.get_by_role("button", name="More games").dblclick()
    expect(rows).to_have_count(44)
    page.locator("[name=findInFile]").fill("ed")
    expect(rows).to_have_count(1)
    player.wait_for_taps()
    rows.click()
    expect(page.locator("#white")).to_have_text("Ed")
    expect_moves(player, "c4 c5")

    player.wait_for_taps()
    page.locator("#open-games").click()
    expect(rows).to_have_count(0)
    page.locator("[name=text]").fill("1. a3 *\n1. b3 *")
    expect(rows).to_have_count(2)
    page.locator("[name=which]").fill("2")
    page.locator("[name=which]").press("Enter")
    expect_moves(player, "b3")


def test_a_bad_request_for_a_list_says_why(run):
    for body, cause in [
        ({"text": "Dear Ann"}, "no moves found"),
        ({"path": "club.pgn"}, "wrong type"),
        ({"text": "1. e4", "skip": -1}, "wrong type"),
        ({"base64": "", "encoding": "klingon"}, "not an encoding"),
        ([], "send an object"),
    ]:
        status, text = fetch(f"{run.url}/api/file-games", body)
        assert status == 400 and cause in text
