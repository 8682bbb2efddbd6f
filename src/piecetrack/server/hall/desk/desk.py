"""Carries out the arbiter's commands, and logs them."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, Self

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.results import own_sides, parse_outcome, winning_side
from piecetrack.record.stored_edits import TERMINATION
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.time_control import parse_typed
from piecetrack.server.hall.desk import findings, rulings
from piecetrack.server.hall.desk.commands import AdjustClock, GiveResult, PauseAll, Settle
from piecetrack.server.hall.desk.log import DeskLog, LogEntry
from piecetrack.server.hall.desk.queue import DISMISS, Place, Queue, QueueEntry
from piecetrack.server.hall.desk.watcher import Watcher, game_place, is_under_way
from piecetrack.server.hall.desk.wording import describe_command
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.hall.rounds_commands import (
    ChooseGame,
    ImportPairings,
    MoveGame,
    PairingCommand,
    RoundsCommand,
    SetTimeControl,
    SetUnrecordedResult,
    StartRound,
)
from piecetrack.server.hall.rounds_games import has_begun
from piecetrack.server.hall.rounds_view import RoundGame
from piecetrack.server.session import Session, UnstoredError
from piecetrack.table.commands.clock import SetClock, parse_time
from piecetrack.table.commands.command import Command
from piecetrack.table.commands.editing import EditGame


class Desk:
    """Use it in an `async with` block inside those of the hall and its rounds. `clock` gives seconds."""

    def __init__(self, hall: Hall, rounds: Rounds, clock: Callable[[], float] = time.monotonic) -> None:
        self.hall, self.rounds = hall, rounds
        self.log = DeskLog(hall.folder)
        self._clock = clock
        self._queue = Queue()
        self._offences: Counter[tuple[object, str]] = Counter()
        self._one_at_a_time = asyncio.Lock()
        self._writes: set[asyncio.Task[None]] = set()
        self.watcher = Watcher(hall, rounds, self._queue, clock, self._count_offences, self._log_release)
        for entry in self.log.entries:
            self._apply(entry)

    async def __aenter__(self) -> Self:
        self.rounds.add_listener(self.watcher)
        self.hall.add_listener(self.watcher)
        self.watcher.on_rounds_changed()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.log.write()

    def open_entries(self) -> list[QueueEntry]:
        self.watcher.recheck_silence()
        return self._queue.open_entries(self._clock())

    def is_confirmed(self, game: RoundGame) -> bool:
        """Whether the game's result no longer waits for the arbiter."""
        if not (game.board and game.stored_game):
            return True
        key = findings.result_key(rulings.result_of(game.stored_game))
        return self._queue.is_settled(game_place(game.board, game.stored_game.number), key)

    async def execute(self, command: Command) -> None:
        """Returns once it is stored and logged. Raises `PiecetrackError` if it is refused."""
        async with self._one_at_a_time:
            match command:
                case Settle():
                    await self._settle(command)
                case GiveResult():
                    await self._give_result(command)
                case AdjustClock():
                    await self._adjust_clock(command)
                case PauseAll():
                    await self._pause_all("pause" if command.paused else "resume")
                case RoundsCommand():
                    await self._change_rounds(command)
            await self.log.write()

    def note_page_command(self, board: str, command: Command) -> None:
        """Log what was done on a board's own page."""
        self.note(f"On the board's page: {command}", board=board)

    def note(
        self, decision: str, game: RoundGame | None = None, board: str | None = None, **fields: Any
    ) -> None:
        """Add an entry to the log. It reaches the disk soon after."""
        board = board or (game.board if game else None)
        if game and game.stored_game:
            fields.setdefault("board_game", game.stored_game.number)
        if game and game.pairing:
            players = f"{game.pairing.white} - {game.pairing.black}"
            about = ". ".join(filter(None, (players, fields.get("about"))))
            fields |= {"about": about, "round_game": game.key}
        number = game.number if game else self.rounds.number_of(board) if board else None
        entry = LogEntry(
            time=datetime.now().astimezone(), board=board, number=number, decision=decision, **fields
        )
        self.log.entries.append(entry)
        self._apply(entry)
        if game:
            self.watcher.note_game(game)
        self._writes.add(writing := asyncio.create_task(self.log.write()))
        writing.add_done_callback(self._writes.discard)

    def _apply(self, entry: LogEntry) -> None:
        if entry.board and entry.topic and entry.key:
            self._queue.settle(Place(entry.board, entry.topic), entry.key)
        elif entry.board and entry.topic:
            self._queue.release(Place(entry.board, entry.topic))
        if entry.board and entry.board_game and entry.result:
            place = game_place(entry.board, entry.board_game)
            if entry.result == "*":  # a game that is opened again starts afresh
                self._queue.release(place)
            else:  # the arbiter's own result needs no confirming
                self._queue.settle(place, findings.result_key(entry.result))
        if entry.offender:
            self._offences[entry.round_game or (entry.board, entry.board_game), entry.offender] += 1

    def _count_offences(self, game: RoundGame, side: str) -> int:
        if game.pairing or not game.board:
            return self._offences[game.key, side]
        return self._offences[
            (game.board, self.hall.boards[game.board].session.update.stored_game.number), side
        ]

    def _log_release(self, place: Place) -> None:
        self.note(f"The board's {place.topic} is in order again", board=place.board, topic=place.topic)

    async def _settle(self, command: Settle) -> None:
        place = Place(command.board, command.topic)
        item = self._queue.find(place, command.key, self._clock())
        choice = item and next((each for each in item.choices if each.label == command.choice), None)
        if not (item and choice):
            raise CommandError("that has been settled, or has changed meanwhile")
        game = self.watcher.game_of(place)
        if isinstance(choice.command, ChooseGame):
            await self._give_to_earlier_round(place.board, choice.command)
        elif choice.command:
            await _execute(self.hall.boards[place.board].session, choice.command)
        elif choice.result and item.game:
            stored_game = game.stored_game if game else None
            seen = stored_game.game.result if stored_game and stored_game.number == item.game else "*"
            tags = {TERMINATION: choice.termination} if choice.termination else None
            edit = EditGame(game=item.game, result=choice.result, tags=tags, seen_result=seen)
            await _execute(self.hall.boards[place.board].session, edit)
        decision = "Dismissed" if choice is DISMISS else choice.label
        if choice.result:
            is_confirmation = item.key == findings.result_key(choice.result)
            decision = f"{'Confirmed' if is_confirmation else 'Gave the result'} {choice.label}"
        self.note(
            decision,
            game,
            place.board,
            board_game=item.game,
            about=f"{item.title}. {item.detail}",
            topic=place.topic,
            key=findings.RESTORING if isinstance(choice.command, findings.RestorePosition) else item.key,
            result=choice.result,
            offender=None if choice is DISMISS else item.offender,
        )

    async def _give_to_earlier_round(self, board: str, command: ChooseGame) -> None:
        """The pairing that loses the game takes the board's latest, if a later one has begun."""
        number, latest = command.game or 0, self.hall.boards[board].session.update.last_played
        holder = self.watcher.game_of(game_place(board, number))
        if holder and holder.id not in (None, command.pairing) and latest and latest.number > number:
            later = command.model_copy(update={"pairing": holder.id, "game": latest.number})
            await self._change_rounds(later)
        await self._change_rounds(command)

    async def _give_result(self, command: GiveResult) -> None:
        game = self._game(command.game)
        if game.id is not None and not (game.stored_game or self.session_recording(game)):
            shown = rulings.result_of(game.shown)
            if shown not in (command.seen_result, command.result):
                raise CommandError(f"the result has been changed meanwhile, to {shown}")
            if shown != command.result:
                await self._change_rounds(SetUnrecordedResult(pairing=game.id, result=command.result))
            return
        session, stored_game = self._on_its_board(game)
        if command.seen_game not in (None, stored_game.number):
            raise CommandError("that board has gone on to another game meanwhile")
        outcome = parse_outcome(command.result, stored_game.setup)
        result = (
            outcome.winner or winning_side(outcome.result, own_sides(stored_game.setup)) or outcome.result
        )
        if result == rulings.result_of(stored_game) and (result == "*" or self.is_confirmed(game)):
            return
        await _execute(
            session, EditGame(game=stored_game.number, result=result, seen_result=command.seen_result)
        )
        decision = (
            "Took the result back" if result == "*" else f"Gave the result {rulings.result_label(result)}"
        )
        self.note(decision, game, board_game=stored_game.number, result=result)

    async def _adjust_clock(self, command: AdjustClock) -> None:
        game = self._game(command.game)
        session = self.session_recording(game)
        if session is None:
            raise CommandError("that game is not in progress on any board")
        stored_game = session.update.stored_game
        if command.seen_adjustments not in (None, findings.adjustments(stored_game)):
            raise CommandError("that clock has been set meanwhile: look at it again")
        typed = None if command.time is None else command.time.strip()
        seconds, is_added = None if typed is None else parse_time(typed), (typed or "").startswith(("+", "-"))
        change = SetClock(
            side=command.side,
            seconds=None if is_added else seconds,
            add_seconds=seconds if is_added else None,
            action=command.action,
            seen_game=stored_game.number,
        )
        await _execute(session, change)
        self.note("Clock: " + " ".join(filter(None, (command.action, command.side, typed))), game)

    async def _pause_all(self, action: Literal["pause", "resume"]) -> None:
        sessions = []
        for board in self.hall.boards.values():
            clock = board.session.update.view.clock
            if clock and (clock.running is not None if action == "pause" else clock.holds == {"paused"}):
                sessions.append(board.session)
        changes = (_execute(session, SetClock(action=action)) for session in sessions)
        errors = [each for each in await asyncio.gather(*changes, return_exceptions=True) if each]
        if sessions:
            self.note(f"Clocks: {action} all, on {len(sessions) - len(errors)} of the boards")
        if errors:
            raise CommandError(f"{len(errors)} of the clocks could not be changed: {errors[0]}")

    async def _change_rounds(self, command: RoundsCommand) -> None:
        if isinstance(command, SetTimeControl) and command.time_control.strip():  # as a person types it
            command = command.model_copy(update={"time_control": parse_typed(command.time_control).tag})
        pairing = command.pairing if isinstance(command, PairingCommand) else None
        game = next(
            (each for each in self.watcher.games.values() if pairing is not None and each.id == pairing), None
        )
        board, before = getattr(command, "board", None), self.rounds.current
        if isinstance(command, MoveGame) and board in self.hall.boards:
            game = self.rounds.game_at(command.board)

        def note() -> None:
            self.note(describe_command(command), game, board)
            if isinstance(command, ImportPairings) and (current := self.rounds.current) and current != before:
                self.note(describe_command(StartRound(round=current)))

        try:
            await self.rounds.execute(command)
        except UnstoredError:  # it has taken effect all the same
            note()
            raise
        note()

    def session_playing(self, game: RoundGame) -> Session | None:
        """That of the board on which the game is in progress, or is about to begin."""
        board = self.hall.boards.get(game.board or "")
        at_board = board and self.rounds.game_at(board.name)
        is_playing = (
            board and at_board and at_board.key == game.key and is_under_way(game, board.session.update)
        )
        return board.session if board and is_playing else None

    def session_recording(self, game: RoundGame) -> Session | None:
        """The same, unless the board still has the game before, whose clock and result are not this one's."""
        session = self.session_playing(game)
        return (
            session if session and (game.stored_game or not has_begun(session.update.stored_game)) else None
        )

    def _game(self, key: str) -> RoundGame:
        if key not in self.watcher.games:
            raise CommandError(f"there is no game {excerpt(key)}")
        return self.watcher.games[key]

    def _on_its_board(self, game: RoundGame) -> tuple[Session, StoredGame]:
        """One with no moves may have been played all the same, on a board that was off."""
        if game.board and game.stored_game:
            return self.hall.boards[game.board].session, game.stored_game
        if not (session := self.session_recording(game)):
            raise CommandError("no board is set up for that game")
        return session, session.update.stored_game


async def _execute(session: Session, command: Command) -> None:
    """A command that the disk refuses has still taken effect, so it is logged. The queue shows why."""
    with suppress(UnstoredError):
        await session.execute(command)
