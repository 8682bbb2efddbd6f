"""The rounds of a hall: which board sits where, and which of its games belongs to which pairing.

The journals hold the games, and the schedule names them. A command is on disk when it returns. What play does
to the schedule is stored a little later, since a restart can work it out again from the journals.
"""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Coroutine
from operator import methodcaller
from pathlib import Path
from typing import Self

from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.formats.pairings import Pairing
from piecetrack.formats.pairings_reader import parse_pairings, read_pairings
from piecetrack.record.stored_game import StoredGame, shared_plies
from piecetrack.server.hall import rounds_edits
from piecetrack.server.hall.hall import Hall, HallBoard, HallListener
from piecetrack.server.hall.rounds_commands import ChooseGame, ImportPairings, MoveGame, RoundsCommand
from piecetrack.server.hall.rounds_file import read_schedule, schedule_bytes, write_schedule
from piecetrack.server.hall.rounds_games import PairedGames
from piecetrack.server.hall.rounds_schedule import Handover
from piecetrack.server.hall.rounds_view import RoundGame, RoundsListener
from piecetrack.server.session import Session, UnstoredError
from piecetrack.server.update import Update
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.commands.for_plugins import SetAutomaticTags
from piecetrack.table.commands.take_over import TakeOver

_log = logging.getLogger(__name__)

_SAVE_SECONDS = 2.0


def check_before_start(folder: Path, pairings: Path | None) -> None:
    """Raise now for a file that `Rounds` would refuse only once every board has resumed."""
    if read_schedule(folder).current is None and pairings:
        read_pairings(pairings)


class Rounds(HallListener):
    """Use it in an `async with` block, once the hall has resumed. It adds itself to its listeners."""

    def __init__(self, hall: Hall, pairings: Path | None = None) -> None:
        """Entering imports the file `pairings`, unless it is as it was last time."""
        self._hall = hall
        self._pairings = pairings
        self._schedule = read_schedule(hall.folder)
        self._games = PairedGames(self._schedule, hall.setup)
        self.warnings: list[str] = []
        """What went wrong on entering."""
        self._listeners: list[RoundsListener] = []
        self._commanding = asyncio.Lock()
        self._saving = asyncio.Lock()
        self._saved_version = 0
        self._save_timer: asyncio.TimerHandle | None = None
        self._tagging: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_open = False

    async def __aenter__(self) -> Self:
        for board in list(self._hall.boards.values()):
            await self._resume(board)
        if self._schedule.handover:
            await self._resume_handover(self._schedule.handover)
        if self._pairings:
            await self._import_file(self._pairings)
        self._is_open = True
        self._hall.add_listener(self)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        if self._save_timer:
            self._save_timer.cancel()
        await self.settle()
        await self._save_if_behind()

    @property
    def current(self) -> int | None:
        """The round being played. None until there are pairings."""
        return self._schedule.current

    @property
    def rounds(self) -> list[int]:
        return sorted(self._schedule.rounds)

    def add_listener(self, listener: RoundsListener) -> None:
        self._listeners.append(listener)

    def number_of(self, name: str) -> int | None:
        """Where a board sits. None for a spare."""
        if name not in self._schedule.seats and name in self._hall.boards:
            self._schedule.seat_by_name(name)
            self._games.version += 1
        return self._schedule.seats.get(name)

    def time_controls(self) -> list[str]:
        """The different tags that the current round gives its games, whether set, imported or inherited."""
        entries = (entry for entry in self._schedule.entries(self.current) if entry.pairing.board)
        return list(dict.fromkeys(map(self._schedule.time_control, entries)))

    def byes(self, round: int | None = None) -> list[Pairing]:
        entries = self._schedule.entries(round or self.current)
        return [entry.pairing for entry in entries if entry.pairing.board is None]

    def games(self, round: int | None = None) -> list[RoundGame]:
        """A round's games in board order, by default the current one's. With no pairings, each board's."""
        if self.current is None:
            games = filter(None, map(self.game_at, self._hall.boards))
            return sorted(games, key=lambda game: (game.number is None, game.number, game.board))
        entries = self._schedule.entries(round or self.current)
        return [self._games.listed(entry) for entry in entries if entry.pairing.board]

    def game_at(self, name: str) -> RoundGame | None:
        """The game that a board is playing, has finished or waits for. It may be of an earlier round."""
        return self._games.listed_at(name)

    async def execute(self, command: RoundsCommand) -> None:
        """Returns once its effects are on disk. Raises `PiecetrackError` if it is refused."""
        await asyncio.shield(self._start(self._execute(command)))  # a caller that leaves must not halve it

    async def settle(self) -> None:
        """Wait until commands are done, and the boards have been given their tags."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        name, games = board.name, self._games
        is_new = name not in games.on_board
        self.number_of(name)
        if is_new and self._schedule.linked(name):  # it could not be opened at the start
            self._start(self._resume_late(board))
        is_same = games.on_board.get(name) is update.stored_game and not update.earlier_games
        changed = games.observe(name, update.stored_game, update.last_played, update.earlier_games)
        listed = [games.listed(entry) for entry in changed]
        if (is_new or (self.current is None and not is_same)) and not listed:
            listed = list(filter(None, [games.listed_at(name)]))
        for game in listed:
            self._tell(methodcaller("on_round_game", game))
        self._tags_and_save(name)

    def _tags_and_save(self, name: str) -> None:
        if self._is_open and name not in self._tagging and self._games.tags_due(name):
            self._tagging.add(name)
            self._start(self._give_tags(name))
        self._save_soon()

    def _tell(self, call: Callable[[RoundsListener], None]) -> None:
        for listener in self._listeners:
            try:
                call(listener)
            except Exception:
                _log.exception("%s failed", type(listener).__name__)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _session(self, name: str) -> Session:
        if name not in self._hall.boards:
            raise CommandError(f"the board {name} is not open")
        return self._hall.boards[name].session

    async def _resume(self, board: HallBoard) -> None:
        """Read the games that the schedule names, and any that were played since it was stored."""
        name, schedule, session = board.name, self._schedule, board.session
        self.number_of(name)
        numbers = {*schedule.linked(name), *schedule.written.get(name, ())}
        if schedule.current is not None:
            first = schedule.marks[name].game if name in schedule.marks else 1
            numbers.update(range(first, session.update.stored_game.number))
        numbers -= {each.number for each in (session.update.stored_game, session.update.last_played) if each}
        earlier: list[StoredGame] = []
        try:
            if numbers:
                earlier = await asyncio.to_thread(lambda: list(session.store.each_game(sorted(numbers))))
        except PiecetrackError as error:
            self.warnings.append(f"the earlier games of {name} can't be listed: {error}")
        self._games.observe(name, session.update.stored_game, session.update.last_played, earlier)

    async def _resume_late(self, board: HallBoard) -> None:
        await self._resume(board)
        self._refresh()

    async def _import_file(self, path: Path) -> None:
        """A hall that has pairings must come up again, even if its file is gone or half written."""
        schedule = self._schedule
        try:
            rounds = await asyncio.to_thread(read_pairings, path)
            digest = hashlib.sha256(repr(rounds).encode()).hexdigest()
            if digest == schedule.file_digest:
                return
            schedule.file_round = rounds_edits.import_rounds(self._games, rounds, unless=schedule.file_round)
        except PiecetrackError as error:
            if schedule.current is None:
                raise
            self.warnings.append(f"{error}. The hall goes on with the pairings that it has")
            return
        schedule.file_digest = digest
        self._refresh()
        await self._save()

    async def _execute(self, command: RoundsCommand) -> None:
        async with self._commanding:
            if not self._is_open:
                raise CommandError("the hall has stopped")
            _log.info("command: %s", command)
            if isinstance(command, ImportPairings):
                rounds = await asyncio.to_thread(parse_pairings, "the pairings", command.text)
                rounds_edits.import_rounds(self._games, rounds, command.round, start=command.start)
            elif isinstance(command, ChooseGame):
                await self._choose_game(command)
            elif isinstance(command, MoveGame):
                await self._move_game(command)
            else:
                rounds_edits.apply(self._games, command)
            self._refresh()
            try:
                await self._save()
            except JournalError as error:
                raise UnstoredError(str(error)) from None

    def _refresh(self) -> None:
        """The schedule has changed, so any board's game may now be a pairing's, or need other tags."""
        for name in self._games.on_board:
            update = self._session(name).update
            self._games.observe(name, update.stored_game, update.last_played)
            self._tags_and_save(name)
        self._games.version += 1
        self._tell(lambda listener: listener.on_rounds_changed())

    async def _choose_game(self, command: ChooseGame) -> None:
        schedule = self._schedule
        entry = rounds_edits.game_entry(schedule, command.pairing)
        if command.game is None:
            rounds_edits.let_game_go(self._games, entry)
            return
        name = command.board or (entry.link.board if entry.link else schedule.board_at(entry.pairing.board))
        if name is None:
            raise CommandError(f"no board sits at {entry.pairing.board}: say which board has the game")
        board = rounds_edits.known_board(schedule, name)
        rounds_edits.choose_game(
            self._games, entry, board, await self._session(board).stored_game(command.game)
        )

    async def _move_game(self, command: MoveGame) -> None:
        """The plan is stored first, and the old board lets go last, so that a restart can always go on."""
        schedule = self._schedule
        board, to = (rounds_edits.known_board(schedule, name) for name in (command.board, command.to))
        old, spare = self._session(board), self._session(to)
        handover = schedule.handover = rounds_edits.planned_handover(self._games, board, to)
        try:
            await self._save()
            await old.current_view()
            if old.update.stored_game.number != handover.game:
                raise CommandError(f"{board} has begun another game meanwhile")
            await spare.execute(TakeOver(game=old.update.stored_game, at_ms=old.update.now))
            await self._finish_handover(handover, spare.update.stored_game)
        finally:
            schedule.handover = None
            self._games.version += 1
            self._save_soon()

    async def _finish_handover(self, handover: Handover, copy: StoredGame) -> None:
        if not handover.arrived:
            rounds_edits.note_arrival(self._games, handover, copy)
            self._refresh()
            await self._save()
        old = self._session(handover.board)
        if not (await old.stored_game(handover.game)).deleted:
            await old.execute(EditGame(game=handover.game, deleted=True))

    async def _resume_handover(self, handover: Handover) -> None:
        """If the spare has the game, the rest is done. Otherwise the game has never left its board."""
        try:
            copy = self._session(handover.to).update.stored_game
            moves = (await self._session(handover.board).stored_game(handover.game)).game.moves
            is_copy = copy.is_played and shared_plies(moves, copy.game.moves) == len(copy.game.moves)
            if handover.arrived or (copy.number >= handover.to_game and is_copy):
                await self._finish_handover(handover, copy)
        except PiecetrackError as error:
            self.warnings.append(f"the game of {handover.board} was on its way to {handover.to}: {error}")
        self._schedule.handover = None
        self._refresh()

    async def _give_tags(self, name: str) -> None:
        """After a refusal, the board's next update tries again."""
        session, games = self._session(name), self._games
        try:
            while due := games.tags_due(name):
                number, tags, changes = due
                if changes and number == games.on_board[name].number:
                    await session.execute(SetAutomaticTags(tags=changes, seen_game=number))
                elif changes:
                    await session.execute(EditGame(game=number, tags=changes))
                games.note_written(name, number, tags)
                if games.tags_due(name) == due:
                    break
        except PiecetrackError as error:
            _log.info("%s could not be given its tags: %s", name, error)
        finally:
            self._tagging.discard(name)
            self._save_soon()

    def _save_soon(self) -> None:
        if self._is_open and self._save_timer is None and self._games.version != self._saved_version:
            self._save_timer = asyncio.get_running_loop().call_later(
                _SAVE_SECONDS, lambda: self._start(self._save_if_behind())
            )

    async def _save_if_behind(self) -> None:
        self._save_timer = None
        try:
            if self._games.version != self._saved_version:
                await self._save()
        except JournalError as error:
            _log.warning("%s", error)

    async def _save(self) -> None:
        async with self._saving:
            version = self._games.version
            await asyncio.to_thread(write_schedule, self._hall.folder, schedule_bytes(self._schedule))
            self._saved_version = version
