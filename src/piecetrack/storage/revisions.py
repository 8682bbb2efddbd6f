"""Revisions of games and marks. Each holds only what has changed, so a ply costs as much early as late."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from piecetrack.record.game import Game, Variation
from piecetrack.record.stored_game import StoredGame, replaced_plies, shared_plies
from piecetrack.storage.records import (
    LISTS,
    Record,
    list_fields,
    move_record,
    single_fields,
    variation_asides,
    whole_record,
    with_kinds,
)


def stored_game_record(stored_game: StoredGame, revision: int, before: StoredGame | None) -> Record:
    """The record of a whole game or, given the revision before, of what has changed."""
    fields = _changes(before, stored_game) if before else whole_record(stored_game)
    return {"number": stored_game.number, "revision": revision, "whole": before is None, **fields}


def revised(stored: Record, record: Record) -> Record:
    """A whole game after its next revision. If one in between was lost, each move that is unknown is None."""
    record = with_kinds(record)
    if record["whole"]:
        return record
    game = stored | record
    game["moves"] = _first(stored["moves"], record["keep"]) + record["moves"]
    for ply, move in game.pop("amended", ()):
        game["moves"][ply] = move
    game["position"] = position = stored["position"] | record["position"]
    for cell, piece in record["position"].items():
        if not piece:
            del position[cell]
    for key, (start, stop, items) in game.pop("spliced", {}).items():
        if key == "variations":
            items = [_whole_variation(stored, *item) for item in items]
        game[key] = [*stored.get(key, ())[:start], *items, *stored.get(key, ())[stop:]]
    return game


def mark_revision(mark: Record, revision: int, before: Record | None) -> Record:
    """A whole mark or, given the one before, what has changed."""
    fields = {"number": mark["number"], "patch": _patch(before, mark)} if before else mark
    return {**fields, "revision": revision}


def revised_mark(stored: Record | None, mark: Record) -> Record | None:
    """The whole of a mark, given the one before. None if that one was lost."""
    if "patch" not in mark:
        return mark
    if stored is None or stored.get("revision") != mark["revision"] - 1:
        return None
    return {**_patched(stored, mark["patch"]), "revision": mark["revision"]}


def _patch(old: Any, new: Any) -> Record:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return {"keys": {key: _patch(old[key], new[key]) for key in new if old[key] != new[key]}}
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return {"splice": _splice(old, new)}
    return {"value": new}


def _patched(old: Any, patch: Record) -> Any:
    if "keys" in patch:
        return old | {key: _patched(old[key], each) for key, each in patch["keys"].items()}
    if "splice" in patch:
        start, stop, items = patch["splice"]
        return [*old[:start], *items, *old[stop:]]
    return patch["value"]


def _changes(before: StoredGame, after: StoredGame) -> Record:
    old, new, old_fields, old_lists = before.game, after.game, single_fields(before), list_fields(before)
    record = {key: value for key, value in single_fields(after).items() if value != old_fields[key]}
    spliced = {}
    for key, items in list_fields(after).items():
        if items != old_lists[key]:
            start, stop, added = _splice(old_lists[key], items)
            spliced[key] = start, stop, [*map(LISTS[key], added)]
    if new.variations != old.variations:
        start, stop, added = _splice(old.variations, new.variations)
        spliced["variations"] = start, stop, [_variation(each, old, start, stop) for each in added]
    if spliced:
        record["spliced"] = spliced
    kept = shared_plies(old.moves, new.moves)
    plies = (ply for ply in replaced_plies(old.moves[:kept], new.moves) if old.moves[ply] != new.moves[ply])
    if amended := [(ply, move_record(new.moves[ply])) for ply in plies]:
        record["amended"] = amended
    cells = sorted({cell for cell, _ in old.position.items() ^ new.position.items()})
    return record | {
        "keep": kept,
        "moves": [*map(move_record, new.moves[kept:])],
        "position": {cell: new.position.get(cell) for cell in cells},
    }


def _variation(variation: Variation, old: Game, start: int, stop: int) -> tuple[object, ...]:
    """A variation as a part of the old main line or of a variation that it replaces, and more moves."""
    lines = {None: old.moves} | {
        index: old.moves[: each.ply] + each.moves + each.continuation
        for index, each in enumerate(old.variations[start:stop], start)
    }
    played = variation.moves + variation.continuation
    shared = {index: _shared_start(line[variation.ply :], played) for index, line in lines.items()}
    source, kept = max(shared.items(), key=itemgetter(1))
    return (
        variation.ply,
        variation.cause,
        source,
        kept,
        [*map(move_record, played[kept:])],
        *variation_asides(variation),
    )


def _whole_variation(
    stored: Record, ply: int, cause: str, source: int | None, kept: int, moves: list[Record], *asides: object
) -> tuple[object, ...]:
    line = stored["moves"]
    if source is not None:
        branch, _, own, *_ = (
            stored["variations"][source] if source < len(stored["variations"]) else (0, "", [])
        )
        line = _first(line, branch) + own
    return ply, cause, _first(line[ply:], kept) + moves, *asides


def _first(moves: list[Record | None], count: int) -> list[Record | None]:
    return moves[:count] + [None] * (count - len(moves))


def _splice(old: Sequence[Any], new: Sequence[Any]) -> tuple[int, int, Sequence[Any]]:
    """Where the items of `old` that have changed start and stop, and what takes their place."""
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    return start, len(old) - end, new[start : len(new) - end]


def _shared_start(old: Sequence[Any], new: Sequence[Any]) -> int:
    """How many first items are equal. Comparing slices is far quicker than a loop over the items."""
    most = min(len(old), len(new))
    if old[:most] == new[:most]:
        return most
    return bisect_left(range(most), True, key=lambda last: old[: last + 1] != new[: last + 1])
