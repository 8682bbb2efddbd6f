"""A real `piecetrack run` with its page open in a real Chromium."""

import json
import re
import urllib.error
import urllib.request
from contextlib import contextmanager

from fake_boards import wait_until
from playwright.sync_api import expect, sync_playwright
from programs import need_program

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def address_of(run):
    """The link that it printed, which is always reached on loopback here."""
    run.wait_for("The page is at")
    port, secret = re.search(r"http://\S+:(\d+)/(?:#secret=(\w+))?", "\n".join(run.lines)).groups()
    return f"http://127.0.0.1:{port}", secret


def fetch(url, body=None, **headers):
    """The status, and the answer as text."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"} | {
        name.replace("_", "-"): text for name, text in headers.items()
    }
    try:
        with _DIRECT.open(urllib.request.Request(url, data, headers), timeout=20) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


@contextmanager
def chromium():
    path = need_program("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        yield browser
        browser.close()


def expect_moves(player, moves):
    expect(player.page.locator("#moves .text")).to_have_text(moves.split())


def expect_prompt(player, text):
    expect(player.page.locator("#prompt")).to_contain_text(text)


class PageUser:
    """Works the page as a user would."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.errors.append(line.text))

    def centre(self, cell):
        box = self.page.locator(f'#board [data-cell="{cell}"]').bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, origin, target):
        """With no target, to the table beside the board."""
        mouse = self.page.mouse
        self.page.wait_for_function("() => !document.getAnimations().length")
        mouse.move(*self.centre(origin))
        mouse.down()
        mouse.move(*(self.centre(target) if target else (2, 2)), steps=12)
        with self.page.expect_response(lambda response: "virtual_drop" in (response.request.post_data or "")):
            mouse.up()
        self.page.locator("#board .piece.held").wait_for(state="detached")

    def play(self, moves):
        for move in moves.split():
            self.drag(move[:2], move[2:4])

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait_for_taps()

    def press_move(self, move):
        """In the list of moves, where a button's name goes on with the time that the move took."""
        self.page.locator("#moves").get_by_role("button", name=re.compile(f"^{re.escape(move)}( |$)")).click()
        self.wait_for_taps()

    def press_twice(self, name, redrawn):
        """A double tap, whose second half lands on the same spot once the JavaScript `redrawn` is true.

        The page's clock stands still in between, so that a busy machine can't make it a slow one.
        """
        button = self.page.get_by_role("button", name=name, exact=True)
        self.wait_for_taps()
        button.click(trial=True)
        self.page.clock.pause_at(self.page.evaluate("Date.now() / 1000") + 5)
        box = button.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.click(*spot)
        wait_until(lambda: self.page.evaluate(f"({redrawn}) && !document.getAnimations().length"))
        self.page.mouse.click(*spot)
        self.page.clock.resume()
        self.wait_for_taps()

    def wait_for_taps(self):
        """Until the page would no longer take a tap for the second half of a double tap."""
        self.page.locator("body:not(.pausing)").wait_for()
