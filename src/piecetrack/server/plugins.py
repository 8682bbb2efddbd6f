"""Who and what is at the table besides its players: an engine, Lichess, a broadcast, a magnet."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from piecetrack.core.errors import CommandError
from piecetrack.planner.drags import Gantry, Point
from piecetrack.record.events import Event
from piecetrack.server.session import Session, Update
from piecetrack.table.table import Table

if TYPE_CHECKING:
    from piecetrack.plugins.engine.plugin import Engine
    from piecetrack.plugins.gantry.plugin import Operator
    from piecetrack.plugins.lichess import Broadcaster, Seat

SIDES = {"white": ("white",), "black": ("black",), "both": ("white", "black")}
USUAL_LEVEL = 3
_ENGINE_OFF = "The engine is off during a Lichess game"


class Company:
    """Its commands may block, so they are for any thread but the table's."""

    def __init__(self, session: Session, first: Update, engine_path: str | None) -> None:
        self.hearers: list[Callable[[str], None]] = []
        self.changed: Callable[[], None] = lambda: None
        self.seat: Seat | None = None
        self.broadcaster: Broadcaster | None = None
        self.operator: Operator | None = None
        self._session = session
        self._update = first
        self._engine_path = engine_path
        self._engine: Engine | None = None
        self._level = USUAL_LEVEL
        self._lock = threading.RLock()

    def __call__(self, update: Update) -> None:
        self._update = update
        if self._engine and self._is_online():
            # Lichess forbids an engine's help, and may start a game with no word from the table.
            engine, self._engine = self._engine, None
            threading.Thread(target=engine.close, daemon=True).start()
            self.say(_ENGINE_OFF)
        for member in self._engine, self.seat, self.broadcaster, self.operator:
            if member:
                member(update)

    def say(self, text: str) -> None:
        for hear in self.hearers:
            hear(text)
        self.changed()

    def engine(self, side: str, level: int | None = None) -> None:
        """Have the engine play a side or `both`, or switch it `off`."""
        from piecetrack.plugins.engine.plugin import Engine
        from piecetrack.plugins.engine.uci import LEVELS, Uci, find_engine

        level = self._level if level is None else level
        if side not in (*SIDES, "off") or level not in LEVELS:
            raise CommandError(
                f"the engine plays white, black or both, at a level from 1 to {len(LEVELS)}; or is off"
            )
        if side != "off" and self._is_online():
            raise CommandError("Lichess allows no engine during its games")
        if side != "off" and not self._update.stored_game.game.game.startswith("chess"):
            raise CommandError("an engine plays only chess and Chess960")
        with self._lock:
            uci = None if side == "off" else Uci(find_engine(self._engine_path), level)
            if self._engine:
                self._engine.close()
            self._engine, self._level = (
                Engine(uci, SIDES[side], self._session, self.say) if uci else None,
                level,
            )
        if not self._is_online():
            self._session.order(lambda table: table.show_move(None))

    def engine_unless_online(self, side: str, level: int) -> None:
        if self._is_online():
            self.say(_ENGINE_OFF)
        else:
            self.engine(side, level)

    def fit_magnet(
        self, gantry: Gantry | None, slots: Mapping[str, Point], marker: Path | None = None
    ) -> None:
        from piecetrack.plugins.gantry.plugin import Operator

        def fit(table: Table) -> list[Event]:
            table.state.has_magnet = gantry is not None
            return table.state.take_events(changed=True)

        with self._lock:
            if self.operator:
                self.operator.close()
            self.operator = Operator(gantry, slots, self._session, self.say, marker) if gantry else None
        self._session.order(fit)

    def magnet(self, action: str) -> None:
        if self.operator is None:
            raise CommandError("no gantry is fitted: see --gantry")
        if action == "stop":
            self.operator.stop("it was told to stop")
        elif action == "again":
            self.operator.try_again()
        else:
            raise CommandError("the magnet can stop, or try again")
        self.changed()

    def lichess(self) -> "Seat":
        if self.seat is None:
            raise CommandError("to play on Lichess, put a token in LICHESS_TOKEN and start with --lichess")
        return self.seat

    def plies_to_take_back(self) -> int:
        """A player who takes a move back takes the engine's reply with it."""
        view, engine = self._update.view, self._engine
        if not (engine and len(engine.sides) == 1 and view.plies > 1 and view.history.rules):
            return 1
        return 1 + (
            view.history.rules.sides[view.history.nodes[view.plies - 1].position.turn] in engine.sides
        )

    def status(self) -> dict[str, object]:
        engine, operator = self._engine, self.operator
        return {
            "engine": engine and {"name": engine.name, "sides": list(engine.sides), "level": self._level},
            "lichess": self.seat and self.seat.status(),
            "broadcast": self.broadcaster and self.broadcaster.status(),
            "magnet": operator and {"moving": self._update.view.carrying, "stopped": operator.stopped},
            "take_back": self.plies_to_take_back(),
        }

    def close(self) -> None:
        for member in self.operator, self._engine, self.seat, self.broadcaster:
            if member:
                member.close()

    def _is_online(self) -> bool:
        """A Lichess game that is on the table counts even while Lichess is out of reach."""
        stored_game = self._update.stored_game
        unfinished = "GameId" in stored_game.tags and stored_game.game.result == "*"
        return unfinished or (self.seat is not None and self.seat.playing)
