"""Sends the latest state to every spectator. A slow one skips states, and delays nobody."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncGenerator, Mapping
from string import ascii_lowercase

from piecetrack.formats.narration import describe
from piecetrack.games import GO
from piecetrack.games.go import COLUMNS
from piecetrack.record.events import Disagreed, Noted
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.web import state_json
from piecetrack.web.board_layout import board_layout

_log = logging.getLogger(__name__)

_LOG_LINES = 12
_GATHER_SECONDS = 0.02
"""The least time between two states, which bounds what a flickering sensor can cost."""


class LiveState(Listener):
    """The page's state, as JSON in named parts. `show_handling` adds handling that was no move to its log."""

    def __init__(
        self, session: Session, slots: Mapping[str, tuple[float, float]], *, show_handling: bool
    ) -> None:
        self.spectators = 0
        self._session = session
        self._slots = slots
        self._unlogged = (Disagreed,) if show_handling else (Disagreed, Noted)
        self._log: deque[dict[str, object]] = deque(maxlen=_LOG_LINES)
        self._logged = 0
        self._texts: dict[str, str] = {}
        self._sources: dict[str, object] = {}
        """What the costly parts were last made from."""
        self._stale = asyncio.Event()
        self._fresh = asyncio.Event()

    def on_update(self, update: Update) -> None:
        view = update.view
        for event in update.events:
            if not isinstance(event, self._unlogged):
                _, topic, text = describe(event, view.history.move_number, view.stored_game.game.moves)
                self.on_message(text, topic)
        self.on_plugin_status()

    def on_message(self, text: str, topic: str) -> None:
        self._logged += 1
        self._log.append({"id": self._logged, "topic": topic, "text": text})

    def on_plugin_status(self) -> None:
        if self.spectators:
            self._stale.set()

    async def run(self) -> None:
        """Render each change for the spectators, until it is cancelled."""
        while await self._stale.wait():
            self._stale.clear()
            try:
                self._render()
            except Exception:
                _log.exception("the page's state could not be made")
            self._fresh.set()
            self._fresh = asyncio.Event()
            await asyncio.sleep(_GATHER_SECONDS)

    async def states(self) -> AsyncGenerator[str]:
        """The whole state, and from then on the parts that have changed."""
        sent: dict[str, str] = {}
        if not self.spectators:
            self._render()
        self.spectators += 1
        try:
            while True:
                fresh, texts = self._fresh, self._texts
                if changed := [
                    f'"{name}":{text}' for name, text in texts.items() if sent.get(name) is not text
                ]:
                    yield f"{{{','.join(changed)}}}"
                sent = texts
                await fresh.wait()
        finally:
            self.spectators -= 1

    def state(self) -> str:
        self._render()  # what spectators were last sent may be older than a command that has been answered
        return "{" + ",".join(f'"{name}":{text}' for name, text in self._texts.items()) + "}"

    def _render(self) -> None:
        update = self._session.update
        view, layout = update.view, update.stored_game.setup.layout
        values: dict[str, object] = {}
        drawing = layout, view.history.rules.lines if view.history.rules else None
        if self._sources.get("plan") != drawing:
            letters = COLUMNS if view.stored_game.game.game == GO else ascii_lowercase
            values["plan"] = board_layout(*drawing, self._slots) | {"letters": letters}
        if self._sources.get("score") is not view.stored_game:
            values["score"] = state_json.score(view.stored_game, view.history)
        self._sources = {"plan": drawing, "score": view.stored_game}
        values |= {
            "scene": state_json.scene(view),
            "sensors": state_json.sensors(update),
            **self._session.plugin_status(),
            "log": list(self._log),
        }
        texts = {name: json.dumps(value, separators=(",", ":")) for name, value in values.items()}
        self._texts = self._texts | {
            name: text for name, text in texts.items() if text != self._texts.get(name)
        }
