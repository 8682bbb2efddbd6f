"""Hands the latest state to every spectator. One who is slow misses the states between, and delays nobody."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from string import ascii_lowercase

from piecetrack.formats.narration import describe
from piecetrack.games import GO
from piecetrack.games.go import COLUMNS
from piecetrack.plugins.virtual.plugin import Helper
from piecetrack.record.events import Disagreed, Noted
from piecetrack.server.plugins import Company
from piecetrack.server.session import Update
from piecetrack.web import state_json
from piecetrack.web.board_layout import plan

_LOG_LINES = 12
_GATHER_SECONDS = 0.02
"""The least time between two states, which bounds what a flickering sensor can cost."""


class Hub:
    def __init__(
        self,
        first: Update,
        slots: Mapping[str, tuple[float, float]],
        helper: Helper | None,
        company: Company,
    ) -> None:
        self.update = first
        self.helper = helper
        self.spectators = 0
        self._slots = slots
        self._log: deque[dict[str, object]] = deque(maxlen=_LOG_LINES)
        self._logged = 0
        self._texts: dict[str, str] = {}
        self._sources: dict[str, object] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stale = asyncio.Event()
        self._fresh = asyncio.Event()
        self._company = company
        company.changed = self._wake
        company.hearers.append(lambda text: self._note("news", text))
        if helper:
            helper.board.changed = self._wake
            helper.say = lambda text: self._note("hand", text)

    def __call__(self, update: Update) -> None:
        """On the table's thread, so it does next to nothing."""
        view = update.view
        for event in update.events:
            if not isinstance(event, Disagreed) and (self.helper or not isinstance(event, Noted)):
                self._note(*describe(event, view.history.move_number, view.stored_game.game.moves)[1:])
        self.update = update
        self._wake()

    async def work(self) -> None:
        self._loop = asyncio.get_running_loop()
        while await self._stale.wait():
            self._stale.clear()
            self._render()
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
                if news := [f'"{name}":{text}' for name, text in texts.items() if sent.get(name) is not text]:
                    yield f"{{{','.join(news)}}}"
                sent = texts
                await fresh.wait()
        finally:
            self.spectators -= 1

    def state(self) -> str:
        self._render()  # what spectators were last sent may be older than a command that has been answered
        return "{" + ",".join(f'"{name}":{text}' for name, text in self._texts.items()) + "}"

    def _note(self, topic: str, text: str) -> None:
        self._logged += 1
        self._log.append({"id": self._logged, "topic": topic, "text": text})

    def _wake(self) -> None:
        if self._loop and self.spectators:
            with suppress(RuntimeError):  # the server has stopped
                self._loop.call_soon_threadsafe(self._stale.set)

    def _render(self) -> None:
        update = self.update
        view, layout = update.view, update.stored_game.setup.layout
        values: dict[str, object] = {}
        drawing = layout, view.history.rules.lines if view.history.rules else None
        if self._sources.get("plan") != drawing:
            letters = COLUMNS if view.stored_game.game.game == GO else ascii_lowercase
            values["plan"] = plan(*drawing, self._slots) | {"letters": letters}
        if self._sources.get("score") is not view.stored_game:
            values["score"] = state_json.score(view.stored_game, view.history)
        self._sources = {"plan": drawing, "score": view.stored_game}
        values |= {
            "scene": state_json.scene(view),
            "sensors": state_json.sensors(update),
            "company": self._company.status(),
            "log": list(self._log.copy()),
        }
        values["virtual"] = self._virtual(self.helper) if self.helper else None
        texts = {name: json.dumps(value, separators=(",", ":")) for name, value in values.items()}
        self._texts = self._texts | {
            name: text for name, text in texts.items() if text != self._texts.get(name)
        }

    @staticmethod
    def _virtual(helper: Helper) -> dict[str, object]:
        pieces, dead = helper.board.snapshot()
        figures = [
            {
                "side": each.make.side,
                "label": each.make.label,
                "cell": each.cell,
                "held": each.held,
                "left": each.left,
                "point": each.point,
            }
            for each in pieces
        ]
        return {"pieces": figures, "dead": dead, "busy": helper.busy}
