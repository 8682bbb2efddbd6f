"""The journal's `mark`: what a table needs, besides its game, to go on after a restart."""

from dataclasses import asdict

from piecetrack.core.readings import Scan
from piecetrack.decoder.hints import Hints
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.records import Record, setup_record, to_setup, to_stored_game
from piecetrack.storage.revisions import stored_game_record
from piecetrack.table.follower_start import FollowerStart
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.resume_point import ResumePoint

_PLAIN_START_KEYS = ("ms", "log_ms", "first_row", "strict", "over", "still")
_AS_HOME = "home"
"""In a mark's other setups, this stands for the cells of `home`, which may be thousands."""


def resume_point_record(point: ResumePoint, before: Record | None) -> Record:
    """The whole mark. `before` is the last one in the same file."""
    reading_log = point.reading_log
    follower = point.follower_start and _start_record(point.follower_start)
    if before and point.in_place is not None:
        # Guidance needs no follower. The old one stays, so that the next patch need not repeat its game.
        follower = before["follower"]
    mark = {
        "number": point.number,
        "home": setup_record(point.default_setup),
        "tape": {
            "ms": reading_log.start_ms,
            "state": _scan_record(reading_log.start),
            "rows": reading_log.rows,
        },
        "state": None if point.state is None else _scan_record(point.state),
        "in_place": None if point.in_place is None else sorted(point.in_place),
        "reviewed": point.reviewed,
        "follower": follower,
        "earlier": [*map(_game_record, point.earlier)],
        "previous": point.previous and _game_record(point.previous),
        "strict": point.strict,
        "ready_ms": point.ready_ms,
        "profile": point.has_profile,
    }
    return _with_cells(mark, point.default_setup.cells, _AS_HOME) if point.default_setup.cells else mark


def to_resume_point(record: Record) -> ResumePoint:
    record = _with_cells(record, _AS_HOME, record["home"].get("cells"))
    reading_log, state, in_place = record["tape"], record["state"], record["in_place"]
    return ResumePoint(
        record["number"],
        to_setup(record["home"]),
        ReadingLog(
            reading_log["ms"],
            tuple(reading_log["state"]),
            ((ms, cell, value) for ms, cell, value in reading_log["rows"]),
        ),
        None if state is None else tuple(state),
        None if in_place is None else frozenset(in_place),
        reviewed=record.get("reviewed", False),
        follower_start=_to_start(record["follower"]) if record.get("follower") else None,
        earlier=tuple(map(to_stored_game, record.get("earlier", ()))),
        previous=to_stored_game(record["previous"]) if record.get("previous") else None,
        strict=record.get("strict", False),
        ready_ms=record.get("ready_ms"),
        has_profile=record.get("profile", False),
    )


def _with_cells(record: Record, old: object, new: object) -> Record:
    """A mark, or a part of one, with `new` in each setup whose cells are `old`."""
    changed = {
        key: _with_cells(record[key], old, new) for key in ("follower", "game", "previous") if record.get(key)
    }
    if "earlier" in record:
        changed_games = [_with_cells(each, old, new) for each in record["earlier"]]
        record = record | {"earlier": changed_games}
    if record.get("setup", {}).get("cells") == old:
        changed["setup"] = record["setup"] | {"cells": new}
    return record | changed


def _scan_record(scan: Scan) -> str | list[str]:
    """One character a cell, unless a cell reads tags."""
    text = "".join(scan)
    return text if len(text) == len(scan) else list(scan)


def _game_record(stored_game: StoredGame) -> Record:
    return stored_game_record(stored_game, 0, None)


def _start_record(start: FollowerStart) -> Record:
    game = start.game and _game_record(StoredGame(0, start.setup, start.game))
    plain = {key: getattr(start, key) for key in _PLAIN_START_KEYS}
    hints = asdict(start.hints) | {"miss_rates": [[*each] for each in start.hints.miss_rates.items()]}
    setup, state = setup_record(start.setup), _scan_record(start.state)
    return plain | {"setup": setup, "state": state, "game": game, "hints": hints}


def _to_start(record: Record) -> FollowerStart:
    game = to_stored_game(record["game"]).game if record["game"] else None
    plain = {key: record[key] for key in _PLAIN_START_KEYS}
    stored = record.get("hints", {})
    hints = Hints(**stored | {"miss_rates": dict(stored.get("miss_rates", ()))})
    setup, state = to_setup(record["setup"]), tuple(record["state"])
    return FollowerStart(setup, state=state, game=game, hints=hints, **plain)
