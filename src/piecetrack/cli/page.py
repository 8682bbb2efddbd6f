"""The page of `run`: taking its address, serving it, and opening a browser on it."""

import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

import click

from piecetrack.cli.logs import hide_in_logs
from piecetrack.server.session import Session
from piecetrack.web.access import load_secret
from piecetrack.web.address import is_shared, open_listener, page_url, parse_address
from piecetrack.web.app import serve_page
from piecetrack.web.updates import LiveState

_log = logging.getLogger(__name__)


class Page:
    """The web page of `run`. Entering opens its socket, so that a busy address fails early."""

    def __init__(self, address: str | None, allowed_hosts: Sequence[str]) -> None:
        try:
            self._address = None if address is None else parse_address(address)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--listen") from None
        self._allowed_hosts = tuple(allowed_hosts)
        self._link = ""

    def __enter__(self) -> Self:
        self.listener = open_listener(self._address)
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.close()

    @asynccontextmanager
    async def serve(
        self, session: Session, folder: Path, slots: Mapping[str, tuple[float, float]], *, virtual: bool
    ) -> AsyncIterator[str]:
        """Serve the page within the block. Yields the sentence that gives the user its address."""
        secret, names = self.access(folder)
        live_state = LiveState(session, slots, show_handling=virtual, running=session.default_setup)
        async with serve_page(session, live_state, self.listener, secret, names):
            yield f"The page is at {self._link}" + (
                " (others can watch, without the secret)" if secret else ""
            )

    def access(self, folder: Path, *, guarded: bool = False) -> tuple[str | None, list[str]]:
        """The secret that commands need, if others can reach the page, and the names that they may use.

        A `guarded` page has a secret on loopback too.
        """
        # Another name means a proxy or a tunnel, which lets others reach even a loopback address.
        secret = load_secret(folder) if guarded or is_shared(self.listener) or self._allowed_hosts else None
        hide_in_logs(secret)
        url, names = (
            page_url(self.listener),
            filter(None, (*self._allowed_hosts, *(self._address or ())[:1])),
        )
        _log.info("serving the page at %s", url)
        self._link = f"{url}#secret={secret}" if secret else url
        return secret, list(names)

    def open_in_browser(self, path: str = "") -> None:
        """Not on Linux with no display, where a text browser would take over the terminal."""
        if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            import webbrowser

            url, mark, secret = self._link.partition("#")
            threading.Thread(target=webbrowser.open, args=[url + path + mark + secret], daemon=True).start()
