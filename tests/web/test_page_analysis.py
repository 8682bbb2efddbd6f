"""The analysis panel, in a real browser."""

import json
import re

import pytest
from browser_page import address_of, expect_moves, expect_prompt, fetch
from journals import make_game, write_file, write_played
from playwright.sync_api import expect
from programs import need_program
from run_process import RunProcess
from scripted_analyst import BLUNDER, ScriptedAnalyst

pytestmark = pytest.mark.slow

MATE = "e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#"


@pytest.fixture
def engine(tmp_path):
    return ScriptedAnalyst(tmp_path)


@pytest.fixture
def start(tmp_path, engine):
    write_played(tmp_path / "data", make_game(1, BLUNDER, "0-1"), make_game(2, MATE, "1-0"))

    def start(path=engine.path, port=0):
        flags = "--listen", f"127.0.0.1:{port}", "--analysis-engine", path, "--analysis-depth", "4"
        run = RunProcess("virtual", tmp_path / "data", *flags)
        run.url, _ = address_of(run)
        return run

    return start


def open_analysis(player, number):
    player.press("Games")
    player.page.locator("#games .open", has_text=f"{number}. White").click()
    player.wait_for_taps()
    player.press("Analysis")


def expect_status(player, text):
    expect(player.page.locator("#analysis-status")).to_contain_text(text)


def send(run, command, **arguments):
    assert fetch(f"{run.url}/api/command", {"command": command, **arguments}) == (200, "{}")


def test_stockfish_finds_a_turning_point_and_it_is_played_again(start, visit):
    with start(need_program("stockfish", "stockfish")) as run:
        player = visit(run.url, 390, 800)
        page = player.page
        page.clock.install()
        open_analysis(player, 2)
        expect_status(player, "at depth 4")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert "$4 {[%eval #1]" in fetch(f"{run.url}/games/2.pgn")[1]
        page.locator("#turning-points .point", has_text="3... Nf6?? blunder").click()
        expect_prompt(player, "Looking at 3. Bc4")
        expect(page.locator("#board .arrow")).to_have_count(1)

        player.press_twice("Play from here, before 3... Nf6??", "document.getElementById('analysis').hidden")
        expect_moves(player, "e4 e5 Qh5 Nc6 Bc4")
        player.press("Do it for me")
        expect(page.locator("#prompt")).to_have_text("Black to move")
        player.play("g7g6")
        expect_moves(player, "e4 e5 Qh5 Nc6 Bc4 g6")
        stored = json.loads(fetch(f"{run.url}/api/games")[1])
        assert [(game["plies"], game["follows"]) for game in stored] == [(8, None), (7, None), (6, 2)]


def test_the_graph_works_by_keyboard_and_as_text(start, visit):
    with start() as run:
        player = visit(run.url)
        page = player.page
        open_analysis(player, 1)
        expect_status(player, "Analysed by Counter at depth 4")
        graph = page.get_by_role("slider", name="Evaluation after each move")
        graph.focus()
        for key, plies, words in [
            ("Home", 0, "The start: 0.00"),
            ("ArrowRight", 1, "1. e4: 0.00"),
            ("PageDown", 4, re.compile(r"2\.\.\. Nc6: \+1\.00\. Inaccuracy: better was")),
            ("PageDown", 5, re.compile(r"3\. Qg5: -9\.00\. Blunder: better was 3\. Qx")),
            ("End", 8, "4... d6: 0.00. Blunder: better was 4... Qxc1+"),
            ("ArrowLeft", 7, "4. d3: -12.00"),
        ]:
            page.keyboard.press(key)
            expect(graph).to_have_attribute("aria-valuenow", str(plies))
            expect(graph).to_have_attribute("aria-valuetext", words)
        expect_prompt(player, "Looking at 4. d3")
        box = graph.bounding_box()
        page.mouse.click(box["x"] + box["width"] * 6 / 8, box["y"] + 20)
        expect_prompt(player, "Looking at 3... Qxg5")
        page.get_by_text("Every evaluation").click()
        expect(page.locator("#analysis tbody tr")).to_have_count(9)
        expect(page.locator("#analysis tbody tr").nth(6)).to_contain_text("3... Qxg5-9.00")


def test_progress_a_stop_a_kill_and_an_edit_reach_a_second_window(start, visit, engine):
    engine.set("hold-3")
    engine.set("hold-6")
    with start() as run:
        one, two = visit(run.url), visit(run.url, 900, 700)
        two.page.clock.install()
        open_analysis(one, 1)
        open_analysis(two, 1)
        expect(two.page.locator("#analysis progress")).to_have_attribute("value", "3")
        two.press_twice("Stop", "document.getElementById('analysis-action').textContent != 'Stop'")
        expect_status(one, "Analysed for 2 of 8 plies")
        engine.release(3)
        one.press("Analyse the rest")
        engine.wait_until_held(6)
    engine.release(6)
    with start(port=run.url.rpartition(":")[2]) as run:
        expect_status(two, "Analysed by Counter")
        expect(two.page.locator("#turning-points")).to_contain_text("3. Qg5?? blunder")
        send(run, "edit_game", game=1, ply=4, move="Qf3")
        expect_status(two, "Analysed for 4 of 8 plies")
        expect(two.page.locator("#turning-points")).not_to_contain_text("3. Qg5")

        send(run, "set_tags", tags={"GameId": "abcd1234"})
        expect_status(two, "Analysis is off during a Lichess game")
        expect(two.page.locator("#analysis-graph")).to_be_hidden()
        assert fetch(f"{run.url}/api/games/1/analysis")[0] == 403
        assert "%eval" not in fetch(f"{run.url}/games/1.pgn")[1]


def test_the_list_of_moves_follows_the_position_on_show(tmp_path, visit):
    moves = "a3 a6 b3 b6 c3 c6 d3 d6 e3 e6 f3 f6 g3 g6 h3 h6 a4 a5 b4 b5 c4 c5 d4 d5 e4 e5 f4 f5 g4 g5 h4 h5"
    write_file(tmp_path, 1, make_game(1, moves))
    with RunProcess("virtual", tmp_path, "--listen", "127.0.0.1:0") as run:
        page = visit(address_of(run)[0], 1400, 730).page
        expect(page.locator("#moves button")).to_have_count(32)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#moves [aria-current] .text")).to_have_text("h4")
        expect(page.locator("#moves [aria-current]")).to_be_in_viewport()
        page.set_viewport_size({"width": 1400, "height": 1000})
        page.wait_for_function("() => document.getElementById('moves').clientHeight > 350")
        page.set_viewport_size({"width": 1400, "height": 730})
        expect(page.locator("#moves [aria-current]")).to_be_in_viewport()
