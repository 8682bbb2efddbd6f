"""A real `piecetrack run` with its page open in a real Chromium."""

import json
import re
import urllib.error
import urllib.request
from contextlib import contextmanager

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
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        yield browser
        browser.close()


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
