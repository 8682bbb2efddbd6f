"""The engine's plug-in: switching an opponent on and off."""

import asyncio
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from piecetrack.core.errors import CommandError
from piecetrack.games import CHESS
from piecetrack.plugins.engine.fair_play import is_unfinished_online
from piecetrack.plugins.engine.settings import NO_CHESS960, EngineSettings
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table.commands.command import Command, GuardedCommand, Syntax, parse_number
from piecetrack.table.commands.moves import ShowMove, TakeBack, parse_plies
from piecetrack.table.state import TableState

if TYPE_CHECKING:
    from piecetrack.plugins.engine.opponent import EngineOpponent

SIDES = {"white": ("white",), "black": ("black",), "both": ("white", "black")}
LEVELS = range(1, 9)
USUAL_LEVEL = 3
_OFF_WHILE_ONLINE = "The engine is off during a Lichess game"


def _typed_engine(words: str, _: object) -> Command:
    side, _, level = words.lower().partition(" ")
    return SetEngine(side=side, level=parse_number(level, LEVELS[0], LEVELS[-1]) if level else None)


class SetEngine(Command):
    """Have the engine play `white`, `black` or `both`, or switch it `off`."""

    name = "engine"
    syntax = (Syntax("engine SIDE [LEVEL]", "white, black, both or off; a level from 1 to 8", _typed_engine),)

    side: str
    level: int | None = None


class TakeBackTurn(GuardedCommand):
    """Take back the player's last move, and the engine's reply with it."""

    name = "take_back_turn"
    public = False
    depends_on_plies = True
    syntax = (
        Syntax(
            "back [PLIES]",
            "take back",
            lambda words, _: TakeBack(plies=parse_plies(words)) if words else TakeBackTurn(),
        ),
    )


class EnginePlugin(Plugin):
    """`is_playing_online` says whether another plug-in has or seeks a game where engines are barred."""

    name = "engine"

    def __init__(
        self,
        session: Session,
        path: str | None,
        is_playing_online: Callable[[], bool],
        settings: EngineSettings | None = None,
    ) -> None:
        self._session = session
        self._path, self._settings = path, settings
        self._is_playing_online = is_playing_online
        self._level = USUAL_LEVEL
        self._opponent: EngineOpponent | None = None
        self._opponents: asyncio.Queue[EngineOpponent] = asyncio.Queue(maxsize=1)
        self._refused_game: int | None = None
        self._switching = asyncio.Lock()

    def commands(self) -> Handlers:
        return {SetEngine: self._set_engine, TakeBackTurn: self._take_back_turn}

    async def run(self) -> None:
        while True:
            await (await self._opponents.get()).run()

    def on_update(self, update: Update) -> None:
        if self._opponent and self._is_online():  # Lichess may start a game with no word from the table
            self._dismiss()
            self._session.notify(_OFF_WHILE_ONLINE)
        if self._opponent:
            self._opponent.on_update(update)
            game = update.stored_game
            if game.game.game in CHESS and not self._playing() and self._refused_game != game.number:
                self._refused_game = game.number
                self._session.notify(NO_CHESS960.format(self._opponent.engine.name))

    def status(self) -> Mapping[str, object]:
        opponent = self._playing()
        return {
            "engine": opponent
            and {"name": opponent.engine.name, "sides": list(opponent.sides), "level": self._level}
        }

    async def play_unless_online(self, side: str, level: int) -> None:
        """For the flag `--engine`, which must not keep an unfinished Lichess game from being resumed."""
        if self._is_online():
            self._session.notify(_OFF_WHILE_ONLINE)
        else:
            await self._session.execute(SetEngine(side=side, level=level))

    async def _set_engine(self, command: SetEngine) -> None:
        side, level = command.side, self._level if command.level is None else command.level
        if side not in (*SIDES, "off") or level not in LEVELS:
            raise CommandError(
                f"the engine plays white, black or both, at a level from 1 to {LEVELS[-1]}; or is off"
            )
        if side != "off" and self._is_online():
            raise CommandError("Lichess allows no engine during its games")
        if side != "off" and self._session.update.stored_game.game.game not in CHESS:
            raise CommandError("an engine plays only chess and Chess960")
        async with self._switching:
            opponent = None if side == "off" else await self._new_opponent(side, level)
            self._dismiss()
            self._opponent, self._level = opponent, level
            unstarted = self._opponents.get_nowait() if self._opponents.full() else None
            if opponent:
                self._opponents.put_nowait(opponent)
            if unstarted:
                await unstarted.engine.close()
        if not self._is_online():  # it only puts lights out, so it needs no disk
            await self._session.change(ShowMove(move=None).execute, urgent=True)
        self._session.plugin_status_changed()

    async def _new_opponent(self, side: str, level: int) -> "EngineOpponent":
        # These are slow to import, and most tables never have an engine.
        from piecetrack.plugins.engine.opponent import EngineOpponent
        from piecetrack.plugins.engine.uci import UciEngine, find_engine

        engine = UciEngine(find_engine(self._path), level, self._settings)
        await engine.open()
        if self._session.update.stored_game.game.game == "chess960" and not engine.plays_chess960:
            await engine.close()
            raise CommandError(NO_CHESS960.format(engine.name))
        return EngineOpponent(engine, SIDES[side], self._session)

    def _playing(self) -> "EngineOpponent | None":
        """The opponent, unless it is sitting out a game that it can't play."""
        opponent = self._opponent
        return opponent if opponent and opponent.plays(self._session.update.stored_game.game.game) else None

    def _dismiss(self) -> None:
        if self._opponent:
            self._opponent.dismiss()
        self._opponent = None

    async def _take_back_turn(self, command: TakeBackTurn) -> None:
        def take_back(state: TableState) -> None:
            command.check_seen(state.recorder.stored_game)
            opponent = self._playing()
            view, sides = state.view, opponent.sides if opponent else ()
            has_replied = (
                len(sides) == 1 and view.plies > 1 and view.history.side_to_move(view.plies - 1) in sides
            )
            TakeBack(plies=1 + has_replied).execute(state)

        await self._session.change(take_back)

    def _is_online(self) -> bool:
        return is_unfinished_online(self._session.update.stored_game) or self._is_playing_online()
