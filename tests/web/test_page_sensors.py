"""The page and a board that misreads: a piece to centre, a second look's notice, and the heat map."""

import socket
from contextlib import AsyncExitStack, contextmanager

import pytest
from browser_page import expect_prompt
from fake_boards import wait_until
from live_table import LiveTable
from misreading import AFTER, BEFORE, TELLING, narrow_the_live_search, other_victim
from playwright.sync_api import expect

from piecetrack.cli.page import Page
from piecetrack.server.plugin import Plugin

pytestmark = pytest.mark.slow

PHONE = 360, 700


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setattr("piecetrack.cli.page.hide_in_logs", lambda _: None)  # no command line is running
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@contextmanager
def served(folder, address, **options):
    with LiveTable(folder, lambda _: Plugin(), **options) as table, Page(address, ()) as page:
        stack = AsyncExitStack()
        table.call(stack.enter_async_context, page.serve(table.session, folder, {}, virtual=False))
        try:
            yield table
        finally:
            table.call(stack.aclose)


def test_a_piece_is_centred_and_its_cell_is_forgotten(tmp_path, address, visit):
    with served(tmp_path, address) as table:
        phone, other = visit(f"http://{address}", *PHONE), visit(f"http://{address}")
        phone.page.clock.install()
        table.carry("e2e4 e7e5")
        table.handle("-g1 +f3")
        table.send_reading({"f3": "0"}, 100)
        table.rest()
        table.carry("b8c6")
        expect_prompt(phone, "Centre the knight on f3")
        for player in phone, other:
            player.press("Sensor health")
        table.handle("+f3")
        table.rest()
        expect_prompt(phone, "White to move")
        phone.press("f3 100%: missed 1 of 1 landing")
        table.carry("d2d3")
        expect(phone.page.get_by_role("button", name="d3 0%: missed 0 of 1 landing")).to_be_visible()
        assert phone.page.evaluate(
            "(map => map.scrollWidth <= map.clientWidth)(document.getElementById('heat-map'))"
        )
    with served(tmp_path, address, standing=None):
        expect(phone.page.locator("#alarm")).to_be_hidden()
        phone.press_twice("Forget f3: it is repaired", "document.getElementById('forget').hidden")
        for player in phone, other:
            expect(player.page.get_by_role("button", name="f3: no landing yet")).to_be_visible()


def test_a_second_look_is_shown_and_can_be_overruled(tmp_path, address, visit, monkeypatch):
    narrow_the_live_search(monkeypatch)
    with served(tmp_path, address) as table:
        phone, other = visit(f"http://{address}", *PHONE), visit(f"http://{address}")
        phone.page.clock.install()
        table.carry(BEFORE)
        table.handle("-e4")
        table.rest()
        table.carry(AFTER)
        guess, victim = table.update.stored_game.game.moves[4], other_victim(table.moves)
        table.carry(TELLING[victim])
        for player in phone, other:
            expect(player.page.locator("#notices")).to_contain_text(f"changed 3. {guess.text} to ex{victim}")
        other.press("OK")
        other.page.reload()
        expect_prompt(other, "to move")
        expect(other.page.locator("#notices")).to_be_hidden()
        phone.press_twice(f"It was {guess.text}", "!document.getElementById('notices').children.length")
        wait_until(lambda: table.moves.split()[4] == guess.move)
        assert len(table.update.stored_game.undo) == 1
