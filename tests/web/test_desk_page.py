"""A round at the arbiter's desk, in Chromium at a phone's size, against the real `piecetrack hall`."""

# The pages write scores with dashes and minus signs.
# ruff: noqa: RUF001

import io
import re
from contextlib import ExitStack
from pathlib import Path

import chess.pgn
import pytest
from browser_page import PageUser, fetch
from hall_process import HallProcess
from markdown_it import MarkdownIt
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PHONE = 360, 640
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


def give(desk, part, choice):
    """In a game's dialog."""
    row = desk.page.get_by_role("group", name=part)
    row.get_by_role("button", name=choice, exact=True).click()
    expect(row.locator("[aria-pressed=true]")).to_have_text(choice)
    desk.wait_for_taps()


def cut_off(desk, selector):
    """The texts that don't fit their boxes."""
    return desk.page.locator(selector).evaluate_all(
        """(all) => all.filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)
                       .map((e) => e.value ?? e.textContent)"""
    )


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
        expect(desk.page.get_by_role("link", name="Export round 1")).to_be_in_viewport(ratio=1)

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
        desk.page.get_by_label("Black's time").fill("1:28:30")
        assert cut_off(desk, "#clock-sides input") == []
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
        assert cut_off(desk, "#queue strong") == []

        wall = browser.new_page(viewport={"width": 1920, "height": 1080})
        stack.callback(wall.close)
        wall.goto(hall.url)
        expect(wall.locator(".tile").first).to_contain_text("Ana Müller")
        expect(wall.locator(".note")).to_have_text(["", "illegal move", "", "", "", "", "offline"])
        first, last = (wall.locator(".tile").nth(n).bounding_box() for n in (0, 3))
        assert first["x"] == pytest.approx(1920 - last["x"] - last["width"], abs=2)
        expect(wall.locator(".tile").last).to_be_in_viewport(ratio=0.99)

        # The second half of a double tap settles nothing else.
        card(desk, "Doubtful move").get_by_role("button", name="queen").dblclick(delay=100)
        expect(other.page.locator("#queue .item")).to_have_count(len(titles) - 1)
        desk.wait_for_taps()
        expect(card(other, "illegal move")).to_contain_text(
            "Cleo Park (White) played 3. Ng1-f3: it leaves the king in check"
        )
        settle(other, "illegal move", "Let it stand")
        settle(desk, "can be claimed", "½-½")
        settle(desk, "Wrong set-up", "Dismiss")

        hall.kill()
        expect(desk.page.locator("#link")).to_have_text("No connection")
        show(other, "round")
        other.page.get_by_role("link", name="Export round 1").click()
        expect(other.page.locator("#toast")).to_contain_text("can't be reached")
        show(other, "queue")
        hall = stack.enter_context(
            HallProcess(tmp_path / "hall", *SHARED, "--listen", hall.url.removeprefix("http://"))
        )
        for board in boards[:6]:
            board.dial(hall.boards_address)
        expect(desk.page.locator("#link")).to_have_text("Live")
        settle(desk, "Flag", "1-0")
        settle(desk, "Confirm 0-1", "0-1")
        for player, part, result in (
            ("Max Adler", "Result", "½-½"),  # played on a board that was off
            ("Kim Dahl", "Forfeit", "−/+"),
            ("Cleo Park", "Result", "0-1"),
            ("Gus Moreau", "Result", "1-0"),
        ):
            open_game(desk, player)
            give(desk, part, result)
            desk.press("Close")
        expect(wall.locator(".result")).to_have_text(["0–1", "0–1", "½–½", "1–0", "1–0", "−/+", "½–½"])
        expect(other.page.locator("#calm")).to_be_visible()

        show(desk, "round")
        with desk.page.expect_download() as download:
            desk.page.get_by_role("link", name="Export round 1").click()
        pgn = io.StringIO(download.value.path().read_text(encoding="utf-8"))
        games = list(iter(lambda: chess.pgn.read_game(pgn), None))
        assert " ".join(game.headers["Result"] for game in games) == "0-1 0-1 1/2-1/2 1-0 1-0 0-1 1/2-1/2"
        endings = {game.headers.get("Termination"): game.headers["White"] for game in games}
        assert (endings["forfeit"], endings["time forfeit"]) == ("Kim Dahl", "Ivo Petrov")
        assert sum("Termination" in game.headers for game in games) == 2
        assert games[1].headers["Black"] == "Dev <b>Rao</b>"
        show(other, "log")
        expect(other.page.locator("#log strong", has_text="+2min")).to_have_count(1)
        logged = reversed(("Doubtful", "illegal", "claimed", "set-up", "Flag", "Confirm 0-1", "Max Adler"))
        expect(other.page.locator("#log li")).to_contain_text([*logged])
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
        wall = desk.page.context.new_page()
        wall.goto(hall.url)
        expect(wall.locator(".number")).to_have_text(["1"])  # the idle spare takes no room
        wall.get_by_label("Find a player").fill("spare")
        expect(wall.locator(".number")).to_have_text(["spare"])
        wall.close()

        open_game(desk, "e5")
        desk.page.locator("#board-part summary").click()
        expect(desk.page.locator("#board-key")).to_have_text(re.compile(r"@board1 \w{20}"))
        desk.page.get_by_label("Move the game to").select_option("spare")
        desk.press("Move")
        expect(desk.page.locator("#game-state")).to_contain_text("spare")
        expect(desk.page.locator("#game-state")).to_contain_text("e4")
        assert cut_off(desk, "#game-state") == []
        spare.play("e4 e5")
        expect(desk.page.locator("#game-state")).to_contain_text("White to move")
        spare.play("Nf3")
        desk.page.locator("#pairing-part summary").click()
        desk.page.get_by_label("Number", exact=True).fill("4")
        desk.press("Renumber")
        expect(desk.page.locator("#game-heading")).to_contain_text("4. Ana")
        expect(desk.page.locator("#game-dialog .close")).to_be_in_viewport(ratio=1)
        desk.press("Close")

        body = {"command": "set_tags", "tags": {"Annotator": "Zoe"}}
        assert fetch(f"{hall.url}/boards/spare/api/command", body, Authorization=hall.secret)[0] == 200
        expect(desk.page.locator("#log")).to_contain_text("On the board's page: set_tags")

        show(desk, "round")
        desk.page.once("dialog", lambda question: question.accept())
        desk.press("Start round 2")
        show(desk, "boards")
        expect(desk.page.locator("#games .row")).to_contain_text(["BenAna", "round 1 · spare · 2. Nf3"])


def test_an_open_dialog_keeps_its_buttons_as_the_game_begins_and_black_forfeits(tmp_path, visit):
    (tmp_path / "round.txt").write_text("Ana - Ben")
    flags = *SHARED, "--pairings", str(tmp_path / "round.txt")
    with HallProcess(tmp_path / "hall", *flags) as hall, hall.dial("board1") as board:
        desk = open_desk(visit, hall)
        open_game(desk, "ready")
        forfeit = desk.page.get_by_role("button", name="+/−")
        place = forfeit.bounding_box()
        board.play("e4")
        expect(desk.page.locator("#game-state")).to_contain_text("1. e4")
        assert forfeit.bounding_box() == place
        give(desk, "Forfeit", "+/−")
        assert '[Termination "forfeit"]' in hall.get("/round.pgn")
        give(desk, "Forfeit", "None")
        board.play("e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7")
        expect(forfeit).to_be_disabled()


def test_an_unclear_time_control_a_game_with_no_board_and_a_record_that_is_behind(tmp_path, visit):
    with HallProcess(tmp_path, *SHARED) as hall, hall.dial("board1") as board:
        desk = open_desk(visit, hall)
        show(desk, "round")
        desk.press("Add pairings")
        pgn = '[White "{}"]\n[Black "{}"]\n[TimeControl "10+0"]\n\n*\n\n'
        desk.page.get_by_label("Or type them").fill(pgn.format("Ana", "Ben") + pgn.format("Cy", "Di"))
        import_pairings(desk, "Import and start", "may be minutes or seconds")
        board.play("e4 e5")
        for move in "a4", "a5", "b4", "b5", "c4", "c5", "d4", "d5", "f4", "f5":
            board.position.push_san(move)
        board.send_scan()
        open_game(desk, "Cy")
        give(desk, "Result", "0-1")
        assert '[Result "0-1"]' in hall.get("/round.pgn")
        desk.press("Close")
        show(desk, "round")
        expect(desk.page.locator("#control")).to_contain_text("no clock, since")
        show(desk, "queue")
        link = card(desk, "The board differs").get_by_role("link", name="Enter the missed moves")
        expect(link).to_be_visible(timeout=60_000)
        with desk.page.context.expect_page() as opened:
            link.click()
        opened.value.get_by_role("button", name="Enter a move").click()
        expect(opened.value.locator("#correct-title")).to_contain_text("went unseen")


def test_a_desk_whose_requests_hang_says_so_and_recovers(tmp_path, visit):
    with HallProcess(tmp_path, *SHARED) as hall:
        page, held = open_desk(visit, hall).page, []
        page.route("**/api/desk/state*", lambda route: route.continue_() if held else held.append(route))
        expect(page.locator("#link")).to_have_text("No connection", timeout=30_000)
        expect(page.locator("#link")).to_have_text("Live")
        held[0].abort()


def test_the_organiser_s_page_prints_on_one_sheet(browser):
    text = (Path(__file__).parents[2] / "docs" / "organiser.md").read_text(encoding="utf-8")
    style = "<style>body { font: 10pt sans-serif; margin: 0 } h1, h2, p, ol { margin: 0.4em 0 }</style>"
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(style + MarkdownIt().enable("table").render(text))
        for paper in "A4", "Letter":
            pdf = page.pdf(format=paper, margin=dict.fromkeys(("top", "right", "bottom", "left"), "12mm"))
            assert len(re.findall(rb"/Type /Page\b", pdf)) == 1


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
