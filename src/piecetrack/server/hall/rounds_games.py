"""Decides which of a board's games is its pairing's, and which tags each game should have. It does no I/O.

A board's first game since it was given its pairing is the pairing's. Until that game is established, by a
result or by its length, it may have been a warm-up, and the board's next game takes its place.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from piecetrack.record.results import own_sides, parse_outcome, player_tag
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame, unplayed_game
from piecetrack.server.hall.rounds_schedule import Link, Schedule, ScheduledPairing, SeatMark
from piecetrack.server.hall.rounds_view import RoundGame

ESTABLISHED_PLIES = 10


def plies_of(stored_game: StoredGame) -> int:
    return len(stored_game.game.moves) + len(stored_game.game.continuation)


def has_result(stored_game: StoredGame) -> bool:
    return stored_game.game.result != "*"


def has_begun(stored_game: StoredGame) -> bool:
    return not stored_game.deleted and (plies_of(stored_game) > 0 or has_result(stored_game))


class PairedGames:
    """A schedule, with the latest versions of the games that it names."""

    def __init__(self, schedule: Schedule, setup: Setup) -> None:
        self.schedule = schedule
        self.on_board: dict[str, StoredGame] = {}
        """Each board's game in progress."""
        self._last_played: dict[str, StoredGame | None] = {}
        self._held: dict[str, dict[int, StoredGame]] = {}
        """For each board: its games that a pairing has, or that still have a pairing's tags."""
        self.setup = setup
        self._unplayed = StoredGame(0, setup, unplayed_game(setup, 0))
        self._players = dict(zip(("White", "Black"), map(player_tag, own_sides(setup)), strict=False))
        self.version = 0
        """Goes up when play changes the schedule."""

    def hold(self, board: str, stored_game: StoredGame) -> None:
        self._held.setdefault(board, {})[stored_game.number] = stored_game

    def game_of(self, link: Link | None) -> StoredGame | None:
        return self._held.get(link.board, {}).get(link.game) if link else None

    def is_live(self, link: Link) -> bool:
        """Whether its game is still on its board, with no result."""
        game = self.on_board.get(link.board)
        return game is not None and game.number == link.game and not has_result(game)

    def is_established(self, link: Link) -> bool:
        game = self.game_of(link)
        if link.chosen or game is None:
            return True
        return has_result(game) or plies_of(game) - link.plies_before >= ESTABLISHED_PLIES

    def mark(self, board: str, *, at_once: bool = False, after: bool = False) -> None:
        """The board is given its pairing now. With `after`, the game that it has can't be the one."""
        if game := self.on_board.get(board):
            is_past = has_result(game) or (after and has_begun(game))
            mark = SeatMark(game.number + 1) if is_past else SeatMark(game.number, plies_of(game), at_once)
            self.schedule.marks[board] = mark

    def observe(
        self,
        board: str,
        current: StoredGame,
        last_played: StoredGame | None,
        earlier: Iterable[StoredGame] = (),
    ) -> list[ScheduledPairing]:
        """Take a board's games as they are now. Returns the pairings whose games may have changed."""
        schedule, held = self.schedule, self._held.setdefault(board, {})
        self.on_board[board], self._last_played[board] = current, last_played
        seen = {each.number: each for each in (*earlier, last_played, current) if each}
        changed = []
        for number, entry in list(schedule.linked(board).items()):
            if number > current.number or (number in seen and not has_begun(seen[number])):
                self._link(entry, None)  # it was deleted, taken back, or a false start
                changed.append(entry)
            elif number in seen and held.get(number) is not seen[number]:
                changed.append(entry)
        held |= seen
        for number in sorted(seen):
            is_free = number not in schedule.linked(board) and has_begun(seen[number])
            if is_free and (taker := self._offer(board, seen[number])):
                changed.append(taker)
        for number in held.keys() - schedule.linked(board).keys() - schedule.written.get(board, {}).keys():
            del held[number]
        return list({entry.id: entry for entry in changed}.values())

    def entry_of(self, board: str) -> ScheduledPairing | None:
        """The pairing whose game a board is playing, has finished, or waits for."""
        schedule, game = self.schedule, self.on_board.get(board)
        playing = schedule.linked(board).get(game.number) if game else None
        seated = schedule.entry_at(schedule.current, schedule.seats.get(board))
        return playing if playing and game and not (seated and has_result(game)) else seated

    def listed(self, entry: ScheduledPairing) -> RoundGame:
        schedule, link, pairing = self.schedule, entry.link, entry.pairing
        tags, game = self._tags(entry), self.game_of(link)
        if link and game:
            board: str | None = link.board
            changes = self._changes(link.board, game, tags)
            shown = (
                replace(game, tags={k: v for k, v in {**game.tags, **changes}.items() if v})
                if changes
                else game
            )
        else:
            board = schedule.board_at(pairing.board) if entry.round == schedule.current else None
            shown = replace(self._unplayed, tags=tags)
            if pairing.forfeit == "0-0":  # PGN has no such result
                shown = replace(shown, tags=tags | {"Termination": "double forfeit"})
            elif pairing.forfeit:
                forfeited = replace(shown.game, result=pairing.forfeit, final=True)
                shown = replace(shown, game=forfeited, tags=tags | {"Termination": "forfeit"}, closed_ms=0)
            elif entry.result:
                result, winner = parse_outcome(entry.result, self.setup)
                played = replace(shown.game, result=result, winner=winner, final=True)
                shown = replace(shown, game=played, closed_ms=0)
        return RoundGame(entry.round, entry.id, pairing.board, pairing, board, game, shown)

    def listed_at(self, board: str) -> RoundGame | None:
        schedule, handover = self.schedule, self.schedule.handover
        if board not in self.on_board or (
            handover and board == (handover.board if handover.arrived else handover.to)
        ):
            return None
        if schedule.current is not None:
            return self.listed(entry) if (entry := self.entry_of(board)) else None
        last, number = self._last_played[board], schedule.seats.get(board)
        game = last if last and not last.deleted else None
        shown = game or self.on_board[board]
        if number is not None:
            shown = replace(shown, tags={"Board": str(number), **shown.tags})
        return RoundGame(None, None, number, None, board, game, shown)

    def tags_due(self, board: str) -> tuple[int, dict[str, str], dict[str, str]] | None:
        """A game of the board whose tags are behind: its number, all its pairing's tags, and the changes."""
        schedule, current = self.schedule, self.on_board[board]
        if schedule.handover and board in (schedule.handover.board, schedule.handover.to):
            return None
        written, held = schedule.written.get(board, {}), self._held[board]
        entries = dict(schedule.linked(board))
        waiting = schedule.entry_at(schedule.current, schedule.seats.get(board))
        if waiting and not (waiting.link or waiting.needs_no_board or has_begun(current)):
            entries[current.number] = waiting
        for number in sorted(entries.keys() | written.keys(), reverse=True):
            tags = self._tags(entries[number]) if number in entries else {}
            game = current if number == current.number else held.get(number)
            is_there = game and (game is current or (number < current.number and has_begun(game)))
            changes = self._changes(board, game, tags) if game and is_there else {}
            if changes or written.get(number, {}) != tags:
                return number, tags, changes
        return None

    def note_written(self, board: str, number: int, tags: dict[str, str]) -> None:
        written = self.schedule.written.setdefault(board, {})
        written[number] = tags
        if not tags:
            del written[number]
        self.version += 1

    def _tags(self, entry: ScheduledPairing) -> dict[str, str]:
        return {self._players.get(name, name): value for name, value in self.schedule.tags(entry).items()}

    def _changes(self, board: str, game: StoredGame, tags: Mapping[str, str]) -> dict[str, str]:
        """An empty value removes a tag. A game with no `Round` has lost what was written, as by a restart."""
        written = self.schedule.written.get(board, {}).get(game.number, {}) if "Round" in game.tags else {}
        gone = {name: "" for name in written.keys() - tags.keys() if game.tags.get(name) == written[name]}
        new = {
            name: value
            for name, value in tags.items()
            if value not in (written.get(name), game.tags.get(name))
        }
        return gone | new

    def _offer(self, board: str, game: StoredGame) -> ScheduledPairing | None:
        """Link a game that no pairing has, if it is one's. Returns that pairing."""
        schedule = self.schedule
        if schedule.handover and board in (schedule.handover.board, schedule.handover.to):
            return None
        origin = schedule.linked(board).get(game.follows or 0)
        if origin and origin.link and (before := self.game_of(origin.link)) and not has_result(before):
            # The same players go on from another position. Both parts keep their names.
            chosen, written = self.is_established(origin.link), schedule.written.setdefault(board, {})
            if before.number in written:
                written[game.number] = written.pop(before.number)
            self._link(origin, Link(board, game.number, chosen=chosen))
            return origin
        entry = schedule.entry_at(schedule.current, schedule.seats.get(board))
        mark = schedule.marks.get(board, SeatMark())
        plies_before = mark.plies if game.number == mark.game else 0
        has_gone_on = mark.at_once or plies_of(game) > plies_before or has_result(game)
        if entry is None or entry.needs_no_board or game.number < mark.game or not has_gone_on:
            return None
        if entry.link and not self._replaces(board, game, entry.link):
            return None
        self._link(entry, Link(board, game.number, plies_before))
        return entry

    def _replaces(self, board: str, game: StoredGame, link: Link) -> bool:
        if board != link.board or game.number > link.game:
            return not self.is_established(link)
        # A short game was taken for a warm-up, and has now been given its result.
        later = self.game_of(link)
        return has_result(game) and not link.chosen and later is not None and not has_result(later)

    def _link(self, entry: ScheduledPairing, link: Link | None) -> None:
        self.schedule.link(entry, link)
        self.version += 1
