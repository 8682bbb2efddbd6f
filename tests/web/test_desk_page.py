"""A round at the arbiter's desk, in Chromium at a phone's size, against the real `piecetrack hall`."""

import io
import re
from contextlib import ExitStack

import chess.pgn
import pytest
from browser_page import PageUser, fetch
from hall_process import HallProcess
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PHONE = 390, 844
SHARED = "--allow-host", "hall.example"
"""With another name, the hall has a secret even on loopback."""
PAIRINGS = """Ana Müller - Ben Okafor
Cleo Park - Dev <b>Rao</b>
Eli Novak - Fay Lindqvist
Gus Moreau - Hana Sato
Ivo Petrov - Jo Walsh
Kim Dahl - Lou Ferrand
Max Adler - Nia Costa
Oli Berg - bye
"""


def open_desk(visit, hall):
    return visit(f"{hall.url}/desk#secret={hall.secret}", *PHONE)


def card(desk, title):
    return desk.page.locator("#queue .item:not([inert])", has_text=title)


def settle(desk, title, choice):
    card(desk, title).get_by_role("button", name=choice, exact=True).click()
    expect(card(desk, title)).to_have_count(0)
    desk.wait_for_taps()


def show(desk, tab):
    desk.page.locator(f"[data-tab={tab}]").click()


def open_game(desk, player):
    show(desk, "boards")
    desk.page.locator("#games .row", has_text=player).click()
    desk.wait_for_taps()


def import_pairings(desk, button, preview):
    expect(desk.page.locator("#preview")).to_contain_text(preview)
    desk.press(button)
    expect(desk.page.locator("#import-dialog")).to_be_hidden()


def test_a_round_from_import_to_export(tmp_path, visit, browser):
    with ExitStack() as stack:
        hall = stack.enter_context(HallProcess(tmp_path / "hall", *SHARED))
        desk, other = open_desk(visit, hall), open_desk(visit, hall)
        show(desk, "round")
        desk.press("Add pairings")
        (tmp_path / "round.txt").write_bytes(PAIRINGS.encode("windows-1252"))
        desk.page.get_by_label("A PGN or TRF file").set_input_files(tmp_path / "round.txt")
        import_pairings(desk, "Import and start", "Ana Müller")
        desk.page.get_by_label("Time control").fill("90+30")
        desk.press("Set")

        boards = [stack.enter_context(hall.dial(f"board{number}")) for number in range(1, 8)]
        boards[5].position.remove_piece_at(chess.B8)
        boards[5].send_scan()
        boards[0].play("f3 e5 g4 Qh4#")
        boards[1].play("e4 e5 d4 Bb4+")
        boards[1].position.push(chess.Move.from_uci("g1f3"))
        boards[1].send_scan()
        boards[2].play("e4 e5" + " Nf3 Nf6 Ng1 Ng8" * 2)
        boards[3].play("a4 b5 axb5 h6 b6 h5 bxc7 h4 cxb8=Q")
        boards[4].play("d4 d5")
        boards[6].hang_up()

        # What is typed in a dialog stays while that game goes on.
        open_game(desk, "Ivo Petrov")
        desk.page.get_by_label("Black's time").fill("0:00")
        boards[4].play("c4")
        expect(desk.page.locator("#game-state")).to_contain_text("c4")
        desk.page.get_by_role("button", name="Give white 2 min").dblclick()
        desk.wait_for_taps()
        desk.page.get_by_label("Black's time").press("Enter")
        expect(desk.page.locator("#clock-sides .fallen")).to_have_count(1)
        desk.wait_for_taps()
        desk.press("Close")
        show(desk, "queue")
        titles = [
            "Doubtful move",
            "illegal move",
            "Flag",
            "can be claimed",
            "Wrong set-up",
            "not connected",
            "Confirm 0-1",
        ]
        expect(desk.page.locator("#queue strong")).to_contain_text(titles, timeout=60_000)
        assert desk.page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]

        wall = browser.new_page(viewport={"width": 1920, "height": 1080})
        stack.callback(wall.close)
        wall.goto(hall.url)
        expect(wall.locator("body")).to_contain_text("Ana Müller")

        # The second half of a double tap settles nothing else.
        card(desk, "Doubtful move").get_by_role("button", name="queen").dblclick(delay=100)
        expect(other.page.locator("#queue .item")).to_have_count(len(titles) - 1)
        desk.wait_for_taps()
        expect(card(other, "illegal move")).to_contain_text(
            "Cleo Park (White) played 3. g1f3: it leaves the king in check"
        )
        settle(other, "illegal move", "Let it stand")
        settle(desk, "can be claimed", "½-½")
        settle(desk, "Wrong set-up", "Dismiss")

        hall.kill()
        expect(desk.page.locator("#link")).to_have_text("No connection")
        hall = stack.enter_context(
            HallProcess(tmp_path / "hall", *SHARED, "--listen", hall.url.removeprefix("http://"))
        )
        for board in boards[:6]:
            board.dial(hall.boards_address)
        expect(desk.page.locator("#link")).to_have_text("Live")
        settle(desk, "Flag", "1-0")
        settle(desk, "Confirm 0-1", "0-1")
        for player, result in ("Max Adler", "1-0"), ("Cleo Park", "0-1"), ("Gus Moreau", "1-0"):
            open_game(desk, player)
            desk.press(result)
            expect(desk.page.locator("#results [aria-pressed=true]")).to_have_text(result)
            desk.press("Close")
        expect(other.page.locator("#calm")).to_be_visible()

        show(desk, "round")
        with desk.page.expect_download() as download:
            desk.page.get_by_role("link", name="Export round 1").click()
        pgn = io.StringIO(download.value.path().read_text(encoding="utf-8"))
        games = list(iter(lambda: chess.pgn.read_game(pgn), None))
        assert [game.headers["Result"] for game in games] == [
            "0-1",
            "0-1",
            "1/2-1/2",
            "1-0",
            "1-0",
            "*",
            "1-0",
        ]
        assert games[1].headers["Black"] == "Dev <b>Rao</b>"
        show(other, "log")
        expect(other.page.locator("#log strong", has_text="+2min")).to_have_count(1)
        expect(other.page.locator("#log")).to_contain_text("Let it stand")
    assert not any("Traceback" in line for line in hall.lines)


def test_a_game_moves_to_a_spare_and_the_next_round_starts(tmp_path, visit):
    with HallProcess(tmp_path, *SHARED) as hall, hall.dial("board1") as board, hall.dial("spare") as spare:
        desk = open_desk(visit, hall)
        show(desk, "round")
        desk.press("Add pairings")
        typed = desk.page.get_by_label("Or type them")
        typed.fill("Ana")
        expect(desk.page.locator("#import-form .refusal")).to_contain_text("line 1")
        typed.fill("Ana - Ben")
        import_pairings(desk, "Import and start", "Round 1")
        desk.press("Add pairings")
        typed.fill("Ben - Ana")
        import_pairings(desk, "Keep for later", "Round 2")
        board.play("e4 e5")

        open_game(desk, "e5")
        desk.page.locator("#board-part summary").click()
        expect(desk.page.locator("#board-key")).to_have_text(re.compile(r"@board1 \w{20}"))
        desk.page.get_by_label("Move the game to").select_option("spare")
        desk.press("Move")
        expect(desk.page.locator("#game-state")).to_contain_text("spare")
        spare.play("e4 e5")
        expect(desk.page.locator("#game-state")).to_contain_text("White to move")
        spare.play("Nf3")
        desk.page.locator("#pairing-part summary").click()
        desk.page.get_by_label("Number", exact=True).fill("4")
        desk.press("Renumber")
        expect(desk.page.locator("#game-heading")).to_contain_text("4. Ana")
        desk.press("Close")

        body = {"command": "set_tags", "tags": {"Annotator": "Zoe"}}
        assert fetch(f"{hall.url}/boards/spare/api/command", body, Authorization=hall.secret)[0] == 200
        expect(desk.page.locator("#log")).to_contain_text("On the board's page: set_tags")

        show(desk, "round")
        desk.page.once("dialog", lambda question: question.accept())
        desk.press("Start round 2")
        show(desk, "boards")
        expect(desk.page.locator("#games .row")).to_contain_text(["BenAna", "round 1 · spare · 2. Nf3"])


def test_a_spectator_gets_nothing_of_the_desk(tmp_path, browser):
    with HallProcess(tmp_path, *SHARED) as hall, browser.new_context() as context:
        for path in "state", "key?board=board1", "round.pgn":
            assert fetch(f"{hall.url}/api/desk/{path}")[0] == 403
        for path in "command", "preview":
            assert fetch(f"{hall.url}/api/desk/{path}", {"command": "pause_all", "paused": True})[0] == 403
        page = PageUser(context.new_page()).page
        page.goto(f"{hall.url}/desk#secret=wrong")
        expect(page.locator("#locked")).to_be_visible()
        expect(page.locator("#desk")).to_be_hidden()
        page.goto(f"{hall.url}/desk#secret={hall.secret}")
        expect(page.locator("#calm")).to_be_visible()
