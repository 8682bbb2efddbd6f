"""What a delay keeps across a restart: when each game had which moves, but not the moves themselves.

The journals have those. A game is cut back to a mark only if its start and first moves are still the ones
that were marked, so nothing that was played later can be shown in their place.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame, unplayed_game
from piecetrack.server.hall.diagram import diagram_of
from piecetrack.server.hall.listing import Key, ListedGame

VERSION = 1
_OUTCOME_TAGS = {"Result", "Termination", "PlyCount"}

HistoryOf = Callable[[str | None, StoredGame], History]


class Progress(NamedTuple):
    """How far an entry's game had got. `players` and `moves` are checksums."""

    players: int
    moves: int
    plies: int
    later_plies: int
    result: str
    acts: int
    clock_ms: int
    connected: bool


class Mark(NamedTuple):
    """A change to a listing. With no `name`, `round` became current. With no `progress`, an entry went."""

    epoch_seconds: float
    round: int | None
    name: str | None
    progress: Progress | None

    @property
    def key(self) -> Key | None:
        return None if self.name is None else Key(self.round, self.name)


def marks_to_bytes(lines: Iterable[str]) -> bytes:
    """Each line is a mark as JSON."""
    return f'{{"version":{VERSION},"marks":[{",".join(lines)}]}}\n'.encode()


def marks_from_bytes(data: bytes) -> list[Mark]:
    """Raises `ValueError`."""
    stored = json.loads(data)
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        raise ValueError("it is not of a known version")
    return TypeAdapter(list[Mark]).validate_python(stored.get("marks"))


def players_of(entry: ListedGame) -> int:
    tags = entry.stored_game.tags
    return _checksum([str(entry.round), tags.get("White", ""), tags.get("Black", "")])


def progress_of(entry: ListedGame) -> Progress:
    game, record = entry.stored_game.game, entry.stored_game.clock
    return Progress(
        players_of(entry),
        _play_checksum(entry, game.moves + game.continuation),
        len(game.moves),
        len(game.continuation),
        game.result,
        len(record.acts) if record else 0,
        entry.clock.at_ms if entry.clock else 0,
        entry.connected,
    )


def before_play(entry: ListedGame, setup: Setup, *, with_tags: bool) -> ListedGame:
    """The entry with nothing that its game has brought. Its own setup may start from a position of play."""
    stored_game = entry.stored_game
    tags = _without_outcome(stored_game) if with_tags else {}
    blank = StoredGame(stored_game.number, setup, unplayed_game(setup, 0), tags)
    diagram = entry.diagram and diagram_of(History(setup, blank.game))
    return replace(entry, stored_game=blank, forfeit=None, diagram=diagram, clock=None)


def cut_back(entry: ListedGame, progress: Progress, history_of: HistoryOf) -> ListedGame | None:
    """The entry as it was at a mark, or None if its game no longer begins as it did then."""
    stored_game, game = entry.stored_game, entry.stored_game.game
    moves, later = game.moves[: progress.plies], game.continuation[: progress.later_plies]
    if (len(moves), _play_checksum(entry, moves + later)) != (progress.plies, progress.moves):
        return None
    has_result = progress.result == game.result != "*"
    if not (moves or later or has_result):  # with no rules, even the placing of pieces is play
        return replace(before_play(entry, stored_game.setup, with_tags=True), connected=progress.connected)
    history = history_of(entry.board, stored_game)
    game = replace(
        history.game_after_move(progress.plies),
        continuation=later,
        result=progress.result,
        winner=game.winner if has_result else None,
        withdrawn=0,
        faults=(),
        unexplained=(),
        missed=(),
    )
    record = stored_game.clock and replace(stored_game.clock, acts=stored_game.clock.acts[: progress.acts])
    tags = stored_game.tags if has_result else _without_outcome(stored_game)
    cut = StoredGame(stored_game.number, stored_game.setup, game, tags, clock=record)
    return replace(
        entry,
        stored_game=cut,
        forfeit=entry.forfeit if has_result else None,
        connected=progress.connected,
        diagram=entry.diagram and diagram_of(history.branch(game)),
        clock=cut.clock_at(progress.clock_ms) if entry.diagram else None,
    )


def _without_outcome(stored_game: StoredGame) -> dict[str, str]:
    return {name: value for name, value in stored_game.tags.items() if name not in _OUTCOME_TAGS}


def _play_checksum(entry: ListedGame, moves: Iterable[Move]) -> int:
    start = entry.stored_game.setup.start
    return _checksum([*([start] if start else []), *(move.move for move in moves)])


def _checksum(texts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(texts).encode(errors="replace"))
