"""Puts a running table on the web."""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import click

from piecetrack.plugins.virtual.plugin import Helper
from piecetrack.server.plugins import Company
from piecetrack.server.session import Session, Update
from piecetrack.storage.game_store import GameStore
from piecetrack.web.access import kept_secret
from piecetrack.web.address import is_shared, link, listening, parse_address
from piecetrack.web.app import Server
from piecetrack.web.commands import Commands
from piecetrack.web.updates import Hub


class Page:
    """Entering takes the address, so that a busy one is an error before anything else has begun."""

    def __init__(self, address: str | None, names: Sequence[str]) -> None:
        try:
            self._address = None if address is None else parse_address(address)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--listen") from None
        self._allowed = tuple(names)
        self._server: Server | None = None
        self._helper: Helper | None = None
        self._link = ""

    def __enter__(self) -> Self:
        self._listener = listening(self._address)
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self._server.close()
        self._listener.close()

    def serve(
        self,
        session: Session,
        first: Update,
        store: GameStore,
        company: Company,
        folder: Path,
        slots: Mapping[str, tuple[float, float]],
        *,
        virtual: bool,
    ) -> str:
        """Returns what to tell the user."""
        helper = Helper(session, first.view, company, slots) if virtual else None
        hub = Hub(first, slots, helper, company)
        self._helper = helper
        session.faces += [helper, hub] if helper else [hub]
        # Another name means a proxy or a tunnel, which lets others reach even a loopback address.
        secret = kept_secret(folder) if is_shared(self._listener) or self._allowed else None
        names = (*self._allowed, *(self._address or ("",))[:1])
        self._server = Server(
            self._listener,
            hub,
            store,
            Commands(session, store, company, helper),
            secret,
            filter(None, names),
        )
        self._link = link(self._listener) + (f"#secret={secret}" if secret else "")
        watching = " (others can watch, without the secret)" if secret else ""
        return f"The page is at {self._link}{watching}"

    def fit_virtual_magnet(self) -> None:
        if self._helper:
            self._helper.magnet()

    def open(self) -> None:
        """Without a display, a text browser would take over the terminal."""
        if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[self._link], daemon=True).start()
