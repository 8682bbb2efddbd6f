"""The page and the record: variations, stored games, and commands that name what the user saw."""

import json
import socket

import pytest
from browser_page import address_of, expect_moves, expect_prompt, fetch
from fake_boards import START, PtyBoard
from playwright.sync_api import expect
from run_process import RunProcess, rows

pytestmark = pytest.mark.slow


def send(run, command, **arguments):
    assert fetch(f"{run.url}/api/command", {"command": command, **arguments}) == (200, "{}")


def game(run, number):
    return json.loads(fetch(f"{run.url}/api/games/{number}")[1])


def texts(line):
    return " ".join(move["text"] for move in line["moves"])


def expect_refusal(player, text):
    expect(player.page.locator("dialog[open] .refusal")).to_contain_text(text)


def test_one_tap_chooses_the_main_line_and_a_variation_is_reviewed(run, player):
    page = player.page
    player.play("e2e4 e7e5 g1f3 b8c6")
    expect_moves(player, "e4 e5 Nf3 Nc6")
    for back, left in ("c6b8", "e4 e5 Nf3"), ("f3g1", "e4 e5"):
        player.play(back)
        expect_moves(player, left)
    player.play("f2f4")
    expect(page.locator("#lines li")).to_contain_text(["Taken back"])
    player.press("Earlier: 2. Nf3 Nc6")
    expect_moves(player, "e4 e5 Nf3 Nc6")
    assert [texts(line) for line in game(run, 1)["variations"]] == ["f4"]

    player.press("2. f4, in a variation")
    expect_prompt(player, "Looking at 2. f4 in a variation")
    expect(page.locator('#board [data-key="white:P6"]')).to_have_attribute("data-at", "f4")
    player.press("Review on the board")
    expect_prompt(player, "The board shows 2. f4")
    player.press("Step back")
    expect_prompt(player, "Move the white pawn from f4 to f2")
    player.press("Step on")
    expect_prompt(player, "The board shows 2. f4")
    expect(page.locator("#lines [aria-current]")).to_have_text("2. f4")
    player.press_move("2. Nf3")
    expect(page.locator("#moves [aria-current] .text")).to_have_text("Nf3")


def test_a_stored_game_of_another_size_is_found_corrected_deleted_and_restored(run, player):
    page = player.page
    send(run, "virtual_refit", sensor="presence", storage="none", game="draughts")
    expect(page.locator("#board .square")).to_have_count(100)
    expect_prompt(player, "White to move")
    player.play("d4e5 g7f6 e5g7")
    player.drag("f6", None)
    expect_moves(player, "32-28 19-23 28x19")
    number = json.loads(fetch(f"{run.url}/api/game")[1])["number"]
    send(run, "set_tags", tags={"Site": "Zürich <b>", "Black": "Bo"})
    send(run, "virtual_refit", sensor="presence", storage="none", game="chess")
    expect(page.locator("#board .square")).to_have_count(64)
    player.press("Bo won")

    player.press("Games")
    page.locator("[name=find]").fill("nowhere")
    expect(page.locator("#games")).to_have_text("No game has that in a tag.")
    page.locator("[name=find]").fill("zÜrich <")
    page.get_by_text("Bo wins, 0-1").click()
    expect(page.locator("#board .square")).to_have_count(100)
    player.press_move("1... 19-23")
    player.press("Correct this move")
    player.press("20-25")
    expect(page.locator("#dropped")).to_contain_text("drops 1 later move from the main line: 2. 28x19")
    assert texts(game(run, number)) == "32-28 19-23 28x19"
    player.press("Drop it and save")
    expect_moves(player, "32-28 20-25")
    expect(page.locator("#lines li")).to_contain_text(["Before a correction"])
    page.once("dialog", lambda dialog: dialog.accept())
    player.press("Undo edit")
    expect_moves(player, "32-28 19-23 28x19")

    player.press("Delete")
    expect(page.locator("#title")).to_contain_text("deleted")
    player.press("Games")
    expect(page.locator("#games .open")).to_have_count(0)
    page.get_by_label("Deleted").check()
    player.press(f"Restore game {number}")
    assert [each["number"] for each in json.loads(fetch(f"{run.url}/api/games")[1])] == [number]


def test_two_windows_keep_each_others_names_and_a_forfeit_is_a_game_of_its_own(run, player, visit):
    other = visit(run.url)
    for window, side, name in (player, "White", "Ana"), (other, "Black", "Bo"):
        window.press("Players and result")
        window.page.locator(f"[name={side}]").fill(name)
        window.page.locator("[name=Event]").fill(f"{name}'s cup")
    player.press("Save")
    other.press("Save")
    expect_refusal(other, "changed meanwhile")
    expect(other.page.locator("[name=Event]")).to_have_value("Bo's cup")
    expect(other.page.locator("[name=White]")).to_have_value("Ana")
    other.press("Save")
    expect(player.page.locator("#black")).to_have_text("Bo")
    player.press("Players and result")
    player.page.locator("[name=result]").select_option(label="Bo won, 0-1")
    player.press("Save")
    expect(player.page.locator("#title")).to_contain_text("Game 2")
    forfeit = game(run, 1)
    assert (forfeit["result"], forfeit["moves"]) == ("0-1", [])
    assert {"White": "Ana", "Black": "Bo", "Event": "Bo's cup"}.items() <= forfeit["tags"].items()

    send(run, "review", ply=0, game=1)
    expect(player.page.locator("#title")).to_contain_text("Game 1")
    player.press("Players and result")
    send(run, "end_review")
    player.page.locator("[name=White]").fill("Cy")
    player.press("Save")
    assert game(run, 1)["tags"]["White"] == "Cy" != game(run, 2)["tags"].get("White")


def test_a_dialog_left_open_replaces_no_move_and_a_correction_shows_what_it_drops(run, player, visit):
    phone = visit(run.url, 360, 640)
    player.play("e2e4")
    expect_moves(phone, "e4")
    phone.press("Enter a move")
    phone.page.locator("[name=move]").fill("Nf6")
    player.play("e7e5 g1f3 b8c6 f1c4")
    expect_moves(phone, "e4 e5 Nf3 Nc6 Bc4")
    phone.press("Save")
    expect_refusal(phone, "has changed meanwhile")
    assert texts(game(run, 1)) == "e4 e5 Nf3 Nc6 Bc4"
    expect(phone.page.locator("#correct-title")).to_contain_text("3...")
    phone.press("Save")
    expect_moves(phone, "e4 e5 Nf3 Nc6 Bc4 Nf6")

    phone.press_move("1. e4")
    phone.press("Correct this move")
    phone.press("d4")
    expect(phone.page.locator("#dropped")).to_contain_text("3. Bc4 Nf6")
    phone.press("Drop them and save")
    expect_moves(player, "d4 e5 Nf3 Nc6")


def test_a_double_tap_counts_once_even_after_a_redraw(run, player):
    page = player.page
    page.clock.install()
    player.play("e2e4 d7d5 g1f3 f7f5 f1e2 g8h6 e4d5 a7a6 b2b4 a6a5 h2h3 c7c5 b4c5 h6g8")
    expect(page.locator("#moves button")).to_have_count(14)
    expect(page.locator(".question")).to_have_count(2)
    player.press_twice("exd5", "document.querySelectorAll('.question').length == 1")
    expect(page.locator(".question")).to_have_count(1)
    player.press_twice("Take back", "document.querySelectorAll('#moves button').length == 13")
    assert len(game(run, 1)["moves"]) == 13

    send(run, "virtual_refit", sensor="presence", storage="none", game="go 9")
    expect_prompt(player, "Black to move")
    page.mouse.click(*player.centre("c3"))
    expect_moves(player, "C3")
    player.press_twice("Pass", "document.querySelectorAll('#moves button').length == 2")
    assert texts(game(run, 2)) == "C3 pass"


def test_a_phone_shows_board_prompt_and_actions_and_keeps_its_secret(tmp_path, visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        flags = "--listen", f"127.0.0.1:{probe.getsockname()[1]}", "--allow-host", "board.example"
    with PtyBoard(tmp_path, START) as board, RunProcess(board.port, tmp_path / "data", *flags) as run:
        url, secret = address_of(run)
        phone = visit(f"{url}/#secret={secret}", 360, 640)
        page = phone.page
        board.send(rows("e2e4 d7d5 g1f3 f7f5") + "30000,e4,0\n40000,a7,0\n40500,a6,1\n")
        expect(page.locator(".question")).to_have_count(1)
        for width, height in (360, 640), (390, 844):
            page.set_viewport_size({"width": width, "height": height})
            for part in "#board", "#prompt", ".question", "#actions":
                expect(page.locator(part)).to_be_in_viewport(ratio=1)
            assert page.evaluate("document.documentElement.scrollWidth") == width
        expect(page.locator("#actions button").first).to_have_text("Take back")

        page.goto(f"{url}/#secret=wr%C3%B6ng")
        expect(page.locator("#toast")).to_contain_text("secret in that link is wrong")
        page.reload()
        phone.press("Take back")
        expect_prompt(phone, "from a6 to a7")
