"""The live levels of an analogue board, in the Sensors view."""

import pytest
from analogue_boards import LevelBoard, as_lines
from browser_page import address_of, expect_prompt
from fake_boards import SocketBoard
from playwright.sync_api import expect
from run_process import RunProcess

pytestmark = pytest.mark.slow


def test_levels_are_shown_live_and_only_on_request(tmp_path, visit):
    levels = LevelBoard("4k3/pp6/8/8/8/8/PPP5/4K3 w - - 0 1", noise=0, spread=0)
    flags = "--wire", "analogue", "--listen", "127.0.0.1:0"
    with SocketBoard() as board, RunProcess(board.port, tmp_path, *flags) as run:
        phone = visit(address_of(run)[0], 360, 700)
        board.send(as_lines(levels.scans(400)))
        gauges, h3 = phone.page.locator("[data-level]"), phone.page.locator("[data-level=h3]")
        expect(gauges).to_have_count(0)
        phone.press("Sensors")
        expect(h3).to_have_text("2048")  # they show even before they have been learned
        levels.set_up()
        board.send(as_lines([*levels.scans(2000), *levels.play("e2e4 e7e5 g1h3*0.15")]))
        expect_prompt(phone, "Centre the knight on h3")
        expect(h3).to_have_text("2078")
        expect(h3).to_have_class("level reads-faint")
        expect(phone.page.locator(".level.reads-piece")).to_have_count(31)
        phone.press("Sensors")
        expect(gauges).to_have_count(0)
