"""The page's move list shows how likely an unsure move is, and what was played after an illegal one."""

import re

import pytest
from browser_page import address_of, expect_moves
from fake_boards import PtyBoard
from playwright.sync_api import expect
from run_process import RunProcess
from scripted_table import ScriptedTable

pytestmark = pytest.mark.slow


def test_a_continuation_is_listed_until_it_is_taken_back(run, player, visit):
    phone = visit(run.url, 390, 800)
    player.play("e2e4 d7d5 f1b5 g8f6 b1c3")
    for each in player, phone:
        expect_moves(each, "e4 d5 Bb5+ g8f6 Nc3+")
        expect(each.page.locator("#moves .continuation small")).to_have_text(
            ["not legal", "after an illegal move"]
        )
    expect(phone.page.locator("#remarks")).to_contain_text("it leaves the king in check")
    phone.page.reload()
    expect_moves(phone, "e4 d5 Bb5+ g8f6 Nc3+")
    phone.press("Games")
    expect(phone.page.locator("dialog[open] .open")).to_contain_text("5 plies, 2 from an illegal move on")
    player.play("c3b1 f6g8 c7c6")
    for each in player, phone:
        expect_moves(each, "e4 d5 Bb5+ c6")


def test_an_unsure_move_shows_its_confidence_and_alternatives(tmp_path, visit):
    board = ScriptedTable("presence", folder=tmp_path / "data")
    board.play("e2e4 d7d5 a2a3 f7f5")
    board.push_off("e4f5")
    board.play("h7h6 c1f4 h6h5 h2h3")
    board.settled()
    board.switch_off()
    flags = "--listen", "127.0.0.1:0"
    with PtyBoard(tmp_path) as silent, RunProcess(silent.port, tmp_path / "data", *flags) as run:
        phone = visit(address_of(run)[0], 390, 800)
        expect(phone.page.locator("#moves .doubt")).to_have_text(re.compile(r"\d\d% likely, or ex[df]5"))
        expect(phone.page.locator("#moves .unsure").first).to_have_css("flex-wrap", "wrap")
        expect(phone.page.locator("#moves [style]")).to_have_count(0)
        expect(phone.page.locator("#moves .continuation .text")).to_have_text(["c1f4", "h5", "h3"])
