"""The page, in a real Chromium, on the virtual board and on a pty."""

import json
import socket

import pytest
from browser_page import address_of, expect_moves, expect_prompt, fetch
from fake_boards import START, PtyBoard, wait_until
from playwright.sync_api import expect
from programs import need_program
from run_process import RunProcess, rows, stored_games, stored_moves

pytestmark = pytest.mark.slow

HOSTILE = '<img src=x onerror="document.title=1">'


def test_play_answer_a_doubt_review_and_play_on(run, player):
    page = player.page
    player.play("e2e4 d7d5 g1f3 f7f5 f1e2 g8h6 e4d5 a7a6")
    expect_moves(player, "e4 d5 Nf3 f5 Be2 Nh6 exd5 a6")
    expect(page.locator(".question p")).to_have_text("Was it 4. exd5 or exf5?")
    player.press("exd5")
    player.play("e1g1 h1f1")
    expect_moves(player, "e4 d5 Nf3 f5 Be2 Nh6 exd5 a6 O-O")
    expect(page.locator("#spoken")).to_contain_text("White castles kingside: king e1 to g1, rook h1 to f1.")
    expect(page.locator(".question")).to_have_count(0)

    player.press_move("4... a6")
    player.press("Review on the board")
    expect_prompt(player, "Move the white king from g1 to e1 (white:K)")
    player.play("g1e1 f1h1")
    expect_prompt(player, "The board shows 4... a6")
    player.press_move("3... Nh6")
    expect_prompt(player, "Move the white pawn from d5 to e4 (white:P5)")
    player.play("d5e4 a6a7")
    expect_prompt(player, "Put the black pawn on d5 (black:P4)")
    player.press("black pawn, off the board")
    page.mouse.click(*player.centre("d5"))
    expect_prompt(player, "The board shows 3... Nh6")

    player.press("Play from here")
    expect(page.locator("#title")).to_have_text("Game 2 · from game 1")
    player.play("e4e5")
    expect_moves(player, "e4 d5 Nf3 f5 Be2 Nh6 e5")
    first, second = stored_games(run.folder)
    assert [move["text"] for move in first["moves"]][6:] == ["exd5", "a6", "O-O"] and first["sure"]
    assert (second["position"]["d5"], second["position"]["e5"], second["off"]) == ("black:P4", "white:P5", [])


def test_identities_journeys_sensors_and_a_board_that_disagrees(player):
    page = player.page
    page.get_by_label("Slide").check()
    player.play("e2e4 e7e5 d1h5 b8c6")
    # The victim goes first: on a busy machine, a slide is too slow to show which pawn was pushed off.
    page.get_by_label("Lift").check()
    player.drag("f7", None)
    player.play("h5f7")
    expect_moves(player, "e4 e5 Qh5 Nc6 Qxf7+")
    expect(page.locator("#board .check")).to_have_count(1)
    player.press("Identities")
    expect(page.locator('#board [data-at="c6"] .tag')).to_have_text("N1")
    page.locator('#concluded [data-key="white:Q"]').click()
    expect(page.locator("#journey-text")).to_have_text("d1 → h5 → f7")
    expect(page.locator("#board .arrow.journey")).to_have_count(2)
    player.press("Sensors")
    expect(page.locator("#board .lamp.on")).to_have_count(31)
    page.get_by_label("Break a sensor").check()
    page.mouse.click(*player.centre("a1"))
    expect(page.locator("#board .lamp.on")).to_have_count(30)
    expect_prompt(player, "the white rook belongs on a1")


def test_the_keyboard_alone(player):
    page, keyboard = player.page, player.page.keyboard
    page.locator('#board [data-cell="a1"]').focus()
    for key in ("ArrowRight", "Enter", "ArrowUp", "ArrowUp", "ArrowRight"):
        keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("aria-label", "c3, empty, possible move")
    keyboard.press("Enter")
    expect_moves(player, "Nc3")
    page.locator("#flip").focus()
    keyboard.press("ArrowLeft")
    expect_prompt(player, "Looking at the start")
    expect(page.locator('#board [data-key="white:N1"]')).to_have_attribute("data-at", "b1")
    keyboard.press("End")
    expect_prompt(player, "Black to move")


def test_a_promotion_and_a_correction(run, player):
    page = player.page
    player.press("New game")
    page.get_by_label("Start from").select_option("fen")
    page.locator("[name=start]").fill("8/8 w")
    player.press("Guide me piece by piece")
    expect(page.locator("#new-dialog .refusal")).to_contain_text("not a FEN")
    page.locator("[name=start]").fill("8/P6k/8/8/8/8/7P/K7 w - - 0 1")
    player.press("Guide me piece by piece")
    expect(page.locator("#progress")).to_be_visible()
    player.press("Do it for me")
    expect_prompt(player, "White to move")
    player.play("a7a8")
    player.press("knight")
    player.play("h7g7")
    expect_moves(player, "a8=N Kg7")
    player.press_move("1... Kg7")
    player.press("Correct this move")
    player.press("Kg6")
    expect_prompt(player, "the black king belongs on g6; g7 should be empty")
    assert stored_moves(run.folder) == ["a7a8n h7g6"]


def test_names_stay_text_and_games_can_be_listed_and_imported(run, player):
    page = player.page
    player.play("d2d4")
    expect_moves(player, "d4")
    player.press("Players and result")
    page.locator("[name=White]").fill(HOSTILE)
    page.locator("[name=result]").select_option("1-0")
    player.press("Save")
    expect(page.locator("#white")).to_have_text(HOSTILE)
    expect(page.locator("#result")).to_have_text(f"{HOSTILE} wins, 1-0")
    with page.expect_download() as download:
        page.locator("#download").click()
    assert '[White "<img src=x onerror=\\"document.title=1\\">"]' in download.value.path().read_text()

    player.press("Games")
    expect(page.locator("#games li")).to_contain_text([HOSTILE])
    page.get_by_text("Review a game from PGN").click()
    pgn = '[White "Zoë"]\n1. e4 e5 *'.encode("utf-16")
    page.locator("[name=file]").set_input_files({"name": "a.pgn", "mimeType": "text/plain", "buffer": pgn})
    player.press("Review it on the board")
    expect(page.locator("#white")).to_have_text("Zoë")
    expect_prompt(player, "Move the white pawn from d4 to d2")
    assert page.title() == "piecetrack" and page.locator("main img").count() == 0


def test_the_demo_plays_by_itself_with_captions(run, player):
    player.page.locator("#storage").select_option("offboard")
    player.press("Begin a new game with these")
    expect(player.page.locator("#board .pad")).to_have_count(1)
    player.press("Play a game for me")
    expect(player.page.locator("#white")).to_have_text("Morphy, Paul")
    expect(player.page.locator('#log [data-topic="hand"]').first).to_be_visible()
    player.press("Stop")
    expect(player.page.locator("#autoplay")).to_have_text("Play a game for me")


def test_a_phone_watches_a_real_board_through_a_restart(tmp_path, visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        flags = "--listen", f"0.0.0.0:{probe.getsockname()[1]}", "--storage", "slots"
    with PtyBoard(tmp_path, START) as board:
        with RunProcess(board.port, tmp_path / "data", *flags) as run:
            url, secret = address_of(run)
            spectator, owner = visit(url, 360, 740), visit(f"{url}/#secret={secret}", 360, 740)
            board.send(rows("e2e4"))
            expect_moves(spectator, "e4")
            expect(owner.page.get_by_role("button", name="Take back")).to_be_visible()
            expect(spectator.page.get_by_role("button", name="Take back")).to_have_count(0)
            assert secret not in owner.page.url
            assert owner.page.evaluate("document.documentElement.scrollWidth") == 360
            expect(owner.page.locator("#board .slot")).to_have_count(32)
        expect(owner.page.locator("#alarm")).to_contain_text("can't be reached")
        board.scan = None
        with RunProcess(board.port, tmp_path / "data", *flags):
            expect(owner.page.locator("#alarm")).to_be_hidden()
            owner.press("Take back")
            expect_prompt(spectator, "Move the white pawn from e4 to e2")
            wait_until(lambda: json.loads(fetch(f"{url}/api/game")[1])["moves"] == [])


def test_a_second_click_puts_a_piece_back_even_after_a_reload(player):
    page = player.page
    page.mouse.click(*player.centre("e2"))
    expect_prompt(player, "In hand: the white pawn")
    page.reload()
    expect(page.locator("#board .piece.held")).to_have_count(1)
    expect(page.locator("#link")).to_have_text("Live")
    page.mouse.click(*player.centre("e2"))
    expect_prompt(player, "White to move")
    expect(page.locator('#board [data-at="e2"]')).to_have_count(1)


def test_go_and_draughts(player):
    page = player.page
    page.locator("#game").select_option("go 9")
    player.press("Begin a new game with these")
    for played, cell in enumerate(("c3", "i9")):
        expect_prompt(player, ("Black to move", "White to move")[played])
        page.mouse.click(*player.centre(cell))
    expect_moves(player, "C3 J9")
    player.press("Pass")
    expect_moves(player, "C3 J9 pass")
    page.locator("#game").select_option("draughts")
    player.press("Begin a new game with these")
    expect(page.locator("#download")).to_have_text("PDN")
    expect(page.locator("#board .coordinate")).to_have_count(50)
    expect(page.locator('#board [data-cell="d4"]')).to_have_attribute("aria-label", "32, white man")
    player.play("d4e5 g7f6 e5g7")
    player.drag("f6", None)
    expect_moves(player, "32-28 19-23 28x19")
    player.press("Opponent")
    expect(page.locator('#opponent-dialog [value="engine"]')).to_be_disabled()


def test_the_magnet_ends_no_game_unasked(player):
    page = player.page
    player.play("e2e4")
    expect_moves(player, "e4")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_label("A magnet moves the pieces").click()
    expect(page.get_by_label("A magnet moves the pieces")).not_to_be_checked()
    player.play("e7e5")
    expect_moves(player, "e4 e5")


def test_the_magnet_plays_the_engines_moves_and_resets_the_board(player):
    need_program("stockfish", "stockfish")
    page = player.page
    page.get_by_label("A magnet moves the pieces").check()
    expect(page.locator("#board .slot")).to_have_count(32)
    player.press("Opponent")
    player.press("Use the engine")
    expect(page.locator("#plugins")).to_contain_text("plays black, at level 3")
    player.play("e2e4")
    expect(page.locator("#moves .text")).to_have_count(2)
    expect_prompt(player, "White to move")
    player.press("Reset the board")
    expect(page.locator("#title")).to_have_text("Game 2")
    expect_prompt(player, "White to move")
    expect(page.locator('#board [data-at="e2"]')).to_have_count(1)
