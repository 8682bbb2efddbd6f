"""Games with no rules on the page: the two examples from set-up to restart, a picture, and a large board."""

import json
import re
import shutil
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser_page import address_of, expect_prompt, fetch
from playwright.sync_api import expect
from run_process import RunProcess, stored_games

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
PHONE = 360, 700
TURN_MS = 2000
"""On pads, a car that follows another to its cell at once looks like a hand that straightens the two."""


@pytest.fixture
def running(tmp_path):
    """Each run has the same address and data folder, so that a second one is a restart."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    @contextmanager
    def running(game_file, sensor):
        flags = "--listen", address, "--game", str(game_file), "--sensor", sensor
        with RunProcess("virtual", tmp_path / "data", *flags) as run:
            yield address_of(run)[0]
        assert not any("Traceback" in line for line in run.lines)

    return running


def piece(player, label, board="#board"):
    return player.page.locator(f'{board} .piece[data-label="{label}"]')


def carry(player, label, cell):
    """With two taps."""
    piece(player, label).click()
    player.page.locator("#board .piece.held").wait_for()
    player.page.locator(f'#board [data-cell="{cell}"]').click(force=True)
    expect(piece(player, label)).to_have_attribute("data-at", cell)


def expect_rows(players, *rows):
    """The list of moves ends so."""
    ending = re.compile(r"\s*".join(map(re.escape, rows)) + "$")
    for player in players:
        texts = player.page.locator("#moves :is(.text, .aside p)")
        expect(texts.last).to_have_text(rows[-1])
        assert ending.search(" ".join(texts.all_text_contents()))


def expect_standing(player, cells):
    """Both on the virtual board and in what piecetrack concludes."""
    for label, cell in cells.items():
        for board in "#board", "#concluded":
            expect(piece(player, label, board)).to_have_attribute("data-at", cell)


def expect_in_play(player):
    """Pads may leave a question about which piece left a shared cell, so the prompt can't tell."""
    expect(player.page.locator("#prompt-card")).to_have_attribute("data-mood", "play")


def set_up(player):
    player.press("Clear")
    player.press("New game")
    player.press("Guide me piece by piece")
    player.press("Do it for me")
    expect_prompt(player, "Red to move")


def review_and_return(player, move, then, now):
    player.page.locator("#moves button", has_text=move).click()
    player.press("Review on the board")
    player.press("Do it for me")
    expect_prompt(player, "The board shows")
    expect_standing(player, then)
    player.press("End review")
    player.press("Do it for me")
    expect_in_play(player)
    expect_standing(player, now)


@pytest.mark.parametrize("sensor", ["tag", "touch"])
def test_a_race(running, visit, tmp_path, sensor):
    with running(EXAMPLES / "race.toml", sensor) as url:
        both = phone, other = visit(url, *PHONE), visit(url)
        expect(other.page.locator("#board .picture.loaded")).to_be_visible()
        set_up(phone)
        phone.press("Zoom in")
        cells = {"red car": "straight-2", "blue car": "straight-2", "green car": "straight-1"}
        for label, cell in cells.items():
            phone.page.wait_for_timeout(TURN_MS)
            carry(phone, label, cell)
        expect_rows(
            both,
            "yellow car placed on start",
            "red car start-straight-2",
            "blue car start-straight-2",
            "green car start-straight-1",
        )

        phone.page.locator("#moves button", has_text="green car").click()
        phone.press("Correct this move")
        piece(phone, "green car", "#picker").click()
        phone.page.locator('#picker [data-cell="straight-3"]').click()
        expect(phone.page.get_by_label("Move", exact=True)).to_have_value("start-straight-3:green:car")
        phone.press("Save")
        expect_rows(both, "green car start-straight-3")
        other.press("Do it for me")
        cells["green car"] = "straight-3"
        expect_in_play(other)
        other.press("Flip")
        review_and_return(other, "red car", {"red car": "straight-2", "blue car": "start"}, cells)

    with running(EXAMPLES / "race.toml", sensor):
        for player in both:
            expect(player.page.locator("#alarm")).to_be_hidden()
            expect_standing(player, cells)
        carry(other, "yellow car", "straight-3")
        expect_rows(both, "green car start-straight-3", "yellow car start-straight-3")
        phone.press("Players and result")
        phone.page.get_by_label("Green", exact=True).fill("Ana")
        phone.page.get_by_label("Result").last.select_option(label="Green won")
        phone.press("Save")
        expect(other.page.locator("#result")).to_have_text("Ana (green) wins")
        other.press("Games")
        expect(other.page.locator("#games")).to_contain_text(re.compile("Red . Blue . Ana . Yellow"))
    (game,) = stored_games(tmp_path / "data")
    assert game["stacks"] == {
        "straight-2": ["red:car", "blue:car"],
        "straight-3": ["green:car", "yellow:car"],
    }


@pytest.mark.parametrize("sensor", ["tag", "touch"])
def test_a_skirmish(running, visit, sensor):
    with running(EXAMPLES / "hex-skirmish.toml", sensor) as url:
        both = phone, other = visit(url, *PHONE), visit(url)
        set_up(other)
        cells = {"red Scout": "d3", "blue Hound": "f3", "green Wolf": "d5"}
        for label, cell in cells.items():
            carry(phone, label, cell)
        expect_rows(both, "red Scout b2-d3", "blue Hound g2-f3", "green Wolf d6-d5")

        phone.page.locator("#moves button", has_text="blue Hound").click()
        phone.press("Correct this move")
        phone.page.get_by_label("Move", exact=True).fill("g2-f4")
        phone.press("Save")
        expect_rows(both, "blue Hound g2-f4", "green Wolf d6-d5")
        other.press("Do it for me")
        cells["blue Hound"] = "f4"
        expect_prompt(other, "Red to move")
        review_and_return(phone, "red Scout", {"red Scout": "d3", "blue Hound": "g2"}, cells)

        other.drag("e6", None)
        phone.press("Take off or bring back…")
        phone.press("green Owl on e6")
        expect_rows(both, "green Wolf d6-d5", "green Owl off")
        phone.press("Take off or bring back…")
        phone.press("green Owl")
        expect_prompt(other, "Owl")
        carry(other, "green Owl", "a7")
        cells["green Owl"] = "a7"
        expect_rows(both, "green Owl off", "green Owl back on a7")

    with running(EXAMPLES / "hex-skirmish.toml", sensor):
        for player in both:
            expect(player.page.locator("#alarm")).to_be_hidden()
            expect_standing(player, cells)
        carry(phone, "red Scout", "e4")
        expect_rows(both, "green Wolf d6-d5", "green Owl off", "green Owl back on a7", "red Scout d3-e4")


def test_a_question_about_a_shared_cell_is_in_words(running, visit, tmp_path):
    game_file = tmp_path / "race.toml"
    game_file.write_text((EXAMPLES / "race.toml").read_text().replace("turns = true", ""))
    shutil.copy(EXAMPLES / "race.svg", tmp_path)
    with running(game_file, "touch") as url:
        phone = visit(url, *PHONE)
        phone.page.clock.install()
        carry(phone, "green car", "hill-1")
        phone.press_twice("start-hill-1 (green car)", "!document.getElementById('questions').children.length")
        expect_rows([phone], "green car start-hill-1")
        expect_standing(phone, {"green car": "hill-1", "red car": "start"})


def test_a_picture_runs_no_script_and_may_go(running, visit, tmp_path):
    game_file, picture = tmp_path / "race.toml", tmp_path / "race.svg"
    game_file.write_text((EXAMPLES / "race.toml").read_text())
    picture.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.setItem("ran", 1)</script></svg>'
    )
    with running(game_file, "tag") as url:
        player = visit(url)
        player.page.goto(f"{url}/picture")
        assert player.page.evaluate("origin") == "null"
        picture.unlink()
        assert fetch(f"{url}/picture")[0] == 404
        player.page.goto(url)
        carry(player, "red car", "hill-1")
        expect_rows([player], "red car start-hill-1")
        expect(player.page.locator(".picture.loaded")).to_have_count(0)
        assert player.page.evaluate("localStorage.getItem('ran')") is None


def test_a_large_board_with_many_sides(running, visit, tmp_path):
    sides = ["Teal", "red", *(f"clan{n}" for n in range(10))]
    tables = (f'[sides.{side}]\nscout = {{ start = "a{row}" }}\n' for row, side in enumerate(sides, 1))
    game_file = tmp_path / "large.toml"
    game_file.write_text('version = 2\nhex = "25x80"\n' + "".join(tables))
    with running(game_file, "tag") as url:
        phone, messages = visit(url, *PHONE), []
        phone.page.on("websocket", lambda live: live.on("framereceived", lambda text: messages.append(text)))
        phone.page.reload()
        phone.press("Sensors")
        expect(phone.page.locator("#board .lamp")).to_have_count(2000)
        colours = phone.page.locator("#board .disc").evaluate_all(
            "all => all.map(e => e.getAttribute('fill'))"
        )
        assert colours[0] == "#008080"
        assert len(set(colours)) == len(sides)
        for _ in range(2):
            phone.press("Zoom in")
        carry(phone, "red scout", "c4")
        expect_rows([phone], "red scout a2-c4")
        expect(phone.page.locator('#board [data-lamp="c4"]')).to_have_class("lamp on")
        assert ["plan" in json.loads(text) for text in messages].count(True) == 1
        assert max(map(len, messages[1:])) < 10_000
