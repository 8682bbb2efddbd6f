"""Sends the latest state to every spectator. A slow one skips states, and delays nobody."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Mapping

from piecetrack.formats.jsonl import clock_to_json
from piecetrack.formats.narration import describe
from piecetrack.record.events import Disagreed, Lifted, Noted
from piecetrack.record.results import own_sides
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.table.speech.commentary import Commentary
from piecetrack.web import state_json
from piecetrack.web.board_layout import board_layout
from piecetrack.web.board_picture import picture_behind
from piecetrack.web.parts import Part, Snapshot, encode, encode_values
from piecetrack.web.score_json import ScoreRenderer

_log = logging.getLogger(__name__)

_LOG_LINES = 12
_GATHER_SECONDS = 0.02
"""The least time between two states, which bounds what a flickering sensor can cost."""


class LiveState(Listener):
    """The page's state, as JSON in named parts. `show_handling` adds handling that was no move to its log.

    `running` is the setup that the table was started with. Only its picture is ever drawn.
    """

    def __init__(
        self,
        session: Session,
        slots: Mapping[str, tuple[float, float]],
        *,
        show_handling: bool,
        running: Setup | None = None,
    ) -> None:
        self.spectators = 0
        self._session = session
        self.slots = slots
        self.running = running
        self._unlogged = (Disagreed, Lifted) if show_handling else (Disagreed, Lifted, Noted)
        self._log: deque[dict[str, object]] = deque(maxlen=_LOG_LINES)
        self._logged = 0
        self._earlier_changes = 0
        """How often an earlier game has changed. It tells a page that shows one to fetch it again."""
        self._commentary = Commentary()
        """It follows the table only while someone is there to hear it."""
        self._snapshot = Snapshot({})
        self._score = ScoreRenderer()
        self._sources: dict[str, object] = {}
        """What the costly parts were last made from."""
        self._stale = asyncio.Event()
        self._fresh = asyncio.Event()

    def on_update(self, update: Update) -> None:
        view = update.view
        self._earlier_changes += len(update.earlier_games)
        if self.spectators:
            self._commentary.follow(view, update.trouble, update.board_remarks)
        for event in update.events:
            if not isinstance(event, self._unlogged):
                moves, sides = view.stored_game.game.moves, own_sides(view.stored_game.setup)
                _, topic, text = describe(event, view.history.move_number, moves, sides)
                self.on_message(text, topic)
        self.on_plugin_status()

    def on_message(self, text: str, topic: str) -> None:
        self._logged += 1
        self._log.append({"id": self._logged, "topic": topic, "text": text})
        if self.spectators and topic == "news":
            self._commentary.tell(text)

    def on_plugin_status(self) -> None:
        if self.spectators:
            self._stale.set()

    async def run(self) -> None:
        """Render each change for the spectators, until it is cancelled."""
        while await self._stale.wait():
            self._stale.clear()
            try:
                self.render()
            except Exception:
                _log.exception("the page's state could not be made")
            self._fresh.set()
            self._fresh = asyncio.Event()
            await asyncio.sleep(_GATHER_SECONDS)

    async def states(self, *, increments: bool = False) -> AsyncGenerator[str]:
        """The whole state, and from then on the parts that have changed: whole, or as `increments`."""
        sent = None
        if not self.spectators:
            self._commentary = Commentary()
            self._commentary.follow(self._session.update.view, self._session.update.trouble)
        if not self.spectators or self._session.update.view.clock:  # its times are those of the last render
            self.render()
        self.spectators += 1
        try:
            while True:
                fresh, snapshot = self._fresh, self._snapshot
                if text := snapshot.message(sent, increments=increments):
                    yield text
                sent = snapshot
                await fresh.wait()
        finally:
            self.spectators -= 1

    def state(self) -> str:
        # What spectators were last sent may be older than a command that has been answered.
        return self.render().message() or "{}"

    def render(self) -> Snapshot:
        """Bring the state up to the session's latest update."""
        update = self._session.update
        view, history = update.view, update.view.history
        parts: dict[str, Part] = {}
        drawing = history.setup.layout, history.game.game, history.rules and history.rules.lines
        if self._sources.get("plan") != drawing:
            parts["plan"] = encode(
                board_layout(history, self.slots, picture_behind(history.setup, self.running))
            )
        if self._sources.get("score") is not view.stored_game:
            parts["score"] = self._score.render(view.stored_game, history)
        parts["earlier_changes"] = encode(self._earlier_changes)
        parts["profile_changes"] = encode(self._session.profile_version)
        parts["clock"] = encode(view.clock and clock_to_json(view.clock.at(self._session.now)))
        parts["speech"] = encode([{"id": each.id, "text": each.text} for each in self._commentary.utterances])
        parts["scene"] = state_json.scene(update)
        sensors = state_json.sensors(update) | ({"levels": True} if self._session.levels else {})
        parts |= encode_values({"sensors": sensors, **self._session.plugin_status(), "log": list(self._log)})
        self._sources = {"plan": drawing, "score": view.stored_game}
        self._snapshot = Snapshot(parts, self._snapshot)
        return self._snapshot
