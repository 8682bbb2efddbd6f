"""Version 1 of the journal's lines, as docs/journal.md describes them. Keys may be added, never changed."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from zlib import crc32

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.games import GAMES
from piecetrack.record.game import Aside, Fault, Game, Move, Unexplained, UnexplainedKind, Variation
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import GameEdit, StoredGame

VERSION = 1
TITLE = b"piecetrack journal"

Record = dict[str, Any]

_SETUP_KEYS = ("sensor", "storage", "game", "start", "size", "pieces", "labels")


def to_line(record: Record) -> bytes:
    text = json.dumps(record, separators=(",", ":")).encode()
    return b"%08x %s\n" % (crc32(text), text)


def from_line(line: bytes) -> Record | None:
    """None unless it is exactly what was written."""
    check, _, text = line.strip().partition(b" ")
    if not text or check != b"%08x" % crc32(text):
        return None
    record: Record = json.loads(text)
    return record


def stored_game_record(stored_game: StoredGame, revision: int, before: StoredGame | None) -> Record:
    """The record of a whole game or, given the revision before, of what has changed."""
    fields, moves, kept = _fields(stored_game), stored_game.game.moves, 0
    position: Mapping[str, str | None] = stored_game.game.position
    if before:
        old, standing = _fields(before), before.game.position
        fields = {key: value for key, value in fields.items() if value != old[key]}
        pairs = enumerate(zip(before.game.moves, moves, strict=False))
        kept = next(
            (n for n, (a, b) in pairs if a is not b and a != b), min(len(before.game.moves), len(moves))
        )
        cells = [cell for cell in {**standing, **position} if standing.get(cell) != position.get(cell)]
        position = {cell: position.get(cell) for cell in cells}
    changed = {
        "keep": kept,
        "moves": [_move_record(move) for move in moves[kept:]],
        "position": dict(position),
    }
    return {"number": stored_game.number, "revision": revision, "whole": before is None, **fields, **changed}


def revised(stored: Record | None, record: Record) -> Record | None:
    """A stored game after its next record. None if one in between was lost."""
    if record["whole"]:
        return record
    if stored is None or record["revision"] != stored["revision"] + 1:
        return None
    position = {cell: piece for cell, piece in (stored["position"] | record["position"]).items() if piece}
    return (
        stored | record | {"moves": stored["moves"][: record["keep"]] + record["moves"], "position": position}
    )


def to_stored_game(record: Record) -> StoredGame:
    setup = to_setup(record["setup"])
    game = Game(
        game=setup.game,
        moves=tuple(map(_to_move, record["moves"])),
        position=dict(sorted(record["position"].items(), key=lambda item: setup.layout.numbers[item[0]])),
        off=tuple(record["off"]),
        result=record["result"],
        start=record["start"],
        began_ms=record["began_ms"],
        rotation=record["rotation"],
        withdrawn=record["withdrawn"],
        faults=tuple(Fault(cell, kind) for cell, kind in record["faults"]),
        unexplained=_to_unexplained(record),
        placed=record["placed"],
        asides=tuple(Aside(*aside) for aside in record["asides"]),
        size=(setup.layout.columns, setup.layout.rows),
        variations=tuple(
            Variation(ply, cause, tuple(map(_to_move, moves)))
            for ply, cause, moves in record.get("variations", ())
        ),
        final=record.get("final", record["closed_ms"] is not None),
    )
    return StoredGame(
        record["number"],
        setup,
        game,
        record["tags"],
        begun=record["begun"],
        closed_ms=record["closed_ms"],
        confirmed=frozenset(record["vouched"]),
        follows=record["follows"],
        at_ms=record["at_ms"],
        deleted=record.get("deleted", False),
        undo=tuple(map(_to_edit, record.get("undo", ()))),
    )


def to_setup(record: Record) -> Setup:
    fields: Record = {
        key: tuple(record[key]) if isinstance(record[key], list) else record[key] for key in _SETUP_KEYS
    }
    try:
        return Setup(**fields)
    except SetupError:
        if record["game"] in GAMES:
            raise
    # A user's own rules may not be at hand, but their games can still be listed and exported.
    setup = object.__new__(Setup)
    vars(setup).update(fields, layout=Layout(record["grid"][0], record["grid"][1], record["beside"]))
    return setup


_FIRST_RELEASE_KINDS: dict[UnexplainedKind, str] = {
    "illegal-move": "an illegal move stands",
    "misplaced-piece": "an illegal move stands, unless .*",
    "board-differs": "the readings ended while a square disagreed",
    "stray-piece": "a piece was left where .*|.*(no piece was|none was|no piece) in hand",
    "lost-track": "no legal game fits these readings|the pieces are being set up or put away",
    "flicker": "a flicker may have been taken .*",
    "ambiguous": "these cells fired in one scan.*|.* but it may have captured .*",
}
"""Release 0.1 stored no kinds, so its journals are migrated by the fixed reasons that it wrote."""


def _to_unexplained(record: Record) -> tuple[Unexplained, ...]:
    unexplained = record["unexplained"]
    kinds = record.get("unexplained_kinds") or [_migrated_kind(reason) for _, _, reason, _ in unexplained]
    return tuple(
        Unexplained(at_ms, tuple(cells), reason, tuple(then), kind)
        for (at_ms, cells, reason, then), kind in zip(unexplained, kinds, strict=True)
    )


def _migrated_kind(reason: str) -> UnexplainedKind:
    return next(
        (kind for kind, words in _FIRST_RELEASE_KINDS.items() if re.fullmatch(words, reason)), "other"
    )


def setup_record(setup: Setup) -> Record:
    record, layout = {key: getattr(setup, key) for key in _SETUP_KEYS}, setup.layout
    if setup.game not in GAMES:
        record |= {"grid": (layout.columns, layout.rows), "beside": layout.names[layout.grid_size :]}
    return record


def _fields(stored_game: StoredGame) -> Record:
    game = stored_game.game
    return {
        "setup": setup_record(stored_game.setup),
        "tags": dict(stored_game.tags),
        "begun": stored_game.begun,
        "closed_ms": stored_game.closed_ms,
        "vouched": sorted(stored_game.confirmed),
        "follows": stored_game.follows,
        "at_ms": stored_game.at_ms,
        "off": game.off,
        "result": game.result,
        "start": game.start,
        "began_ms": game.began_ms,
        "rotation": game.rotation,
        "withdrawn": game.withdrawn,
        "faults": [(fault.cell, fault.kind) for fault in game.faults],
        "unexplained": [(entry.at_ms, entry.cells, entry.reason, entry.then) for entry in game.unexplained],
        "unexplained_kinds": [entry.kind for entry in game.unexplained],
        "placed": dict(game.placed),
        "asides": [(aside.plies, aside.piece, aside.cell) for aside in game.asides],
        "variations": [(each.ply, each.cause, [*map(_move_record, each.moves)]) for each in game.variations],
        "final": game.final,
        "deleted": stored_game.deleted,
        "undo": [*map(asdict, stored_game.undo)],
    }


def _to_edit(record: Record) -> GameEdit:
    fields: Record = {
        key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }
    return GameEdit(**fields)


_MOVE_KEYS = ("move", "text", "piece", "captured", "at_ms", "done_ms")
_USUAL = {"sure": True, "alternatives": (), "promotion_assumed": False, "reasons": ()}


def _move_record(move: Move) -> Record:
    unusual = [key for key, usual in _USUAL.items() if getattr(move, key) != usual]
    return {key: getattr(move, key) for key in (*_MOVE_KEYS, *unusual)}


def _to_move(record: Record) -> Move:
    known = {key: value for key, value in record.items() if key in _MOVE_KEYS or key in _USUAL}
    fields: Record = {key: tuple(value) if isinstance(value, list) else value for key, value in known.items()}
    return Move(**fields)
