"""The journal's lines, and a whole game in one, as docs/journal.md describes them."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from operator import attrgetter
from typing import Any
from zlib import crc32

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.games import FREE, GAMES
from piecetrack.record.clock_record import ClockAct, ClockRecord
from piecetrack.record.game import (
    Aside,
    Fault,
    Game,
    Move,
    Unexplained,
    UnexplainedKind,
    Variation,
    VariationCause,
)
from piecetrack.record.results import own_sides, winning_side
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.record.time_control import Period, TimeControl

VERSION = 4
"""It goes up whenever an earlier piecetrack would misread a file, or silently drop a part of a game."""
TITLE = b"piecetrack journal"

Record = dict[str, Any]

_SETUP_KEYS = ("sensor", "storage", "game", "start", "size", "pieces", "labels")
_FREE_SETUP_KEYS = ("cells", "turns", "tag_ids", "picture")


def to_line(record: Record) -> bytes:
    text = json.dumps(record, separators=(",", ":")).encode()
    return b"%08x %s\n" % (crc32(text), text)


def is_sound(line: bytes) -> bool:
    """Whether it is exactly what was written."""
    check, _, text = line.strip().partition(b" ")
    return bool(text) and check == b"%08x" % crc32(text)


def from_line(line: bytes) -> Record:
    """The record of a sound line."""
    record: Record = json.loads(line.strip().partition(b" ")[2].decode())
    return record


def whole_record(stored_game: StoredGame) -> Record:
    game = stored_game.game
    return {
        **single_fields(stored_game),
        **{key: [*map(LISTS[key], items)] for key, items in list_fields(stored_game).items()},
        "variations": [
            (
                each.ply,
                each.cause,
                [*map(move_record, each.moves + each.continuation)],
                *variation_asides(each),
            )
            for each in game.variations
        ],
        "keep": 0,
        "moves": [*map(move_record, game.moves)],
        "position": dict(game.position),
    }


def variation_asides(variation: Variation) -> list[object]:
    """The last item of a variation's record, which is left out if it is empty."""
    return [[*map(LISTS["asides"], variation.asides)]] if variation.asides else []


def with_kinds(record: Record) -> Record:
    """A revision of release 0.1, with the kinds of its unexplained readings. Later ones have them."""
    if "unexplained" not in record or "unexplained_kinds" in record:
        return record
    return record | {"unexplained_kinds": [_migrated_kind(entry[2]) for entry in record["unexplained"]]}


def to_stored_game(record: Record) -> StoredGame:
    setup = to_setup(record["setup"] | {"tag_ids": record.get("tag_ids", ())})
    implied_winner = winning_side(record["result"], setup.sides) if setup.game == FREE else None
    continuation = tuple(map(to_move, record.get("continuation", ())))
    game = Game(
        game=setup.game,
        moves=tuple(map(to_move, record["moves"])),
        position=dict(sorted(record["position"].items(), key=lambda item: setup.layout.numbers[item[0]])),
        off=tuple(record["off"]),
        result=record["result"],
        start=record["start"],
        began_ms=record["began_ms"],
        rotation=record["rotation"],
        withdrawn=record["withdrawn"],
        faults=tuple(Fault(cell, kind) for cell, kind in record["faults"]),
        unexplained=_to_unexplained(record, _texts_after_first(continuation)),
        placed=record["placed"],
        asides=tuple(Aside(*aside) for aside in record["asides"]),
        size=(setup.layout.columns, setup.layout.rows),
        variations=tuple(_to_variation(*each) for each in record.get("variations", ())),
        final=record.get("final", record["closed_ms"] is not None),
        continuation=continuation,
        missed=tuple(record.get("missed", ())),
        stacks=_with_tuples(record.get("stacks", {})),
        placed_stacks=_with_tuples(record.get("placed_stacks", {})),
        winner=record.get("winner", implied_winner),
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
        clock=_to_clock(record),
    )


def _to_clock(record: Record) -> ClockRecord | None:
    if not (clock := record.get("clock")):
        return None
    control = TimeControl(tuple(Period(*period) for period in clock["periods"]))
    acts = tuple(ClockAct(*act) for act in record.get("clock_acts", ()))
    return ClockRecord(control, tuple(clock["sides"]), clock["first"], acts)


def _to_variation(
    ply: int, cause: VariationCause, records: list[Record], asides: Sequence[Any] = ()
) -> Variation:
    played = tuple(map(to_move, records))
    legal = next((count for count, move in enumerate(played) if not move.legal), len(played))
    return Variation(ply, cause, played[:legal], played[legal:], tuple(Aside(*aside) for aside in asides))


def to_setup(record: Record) -> Setup:
    fields = _with_tuples({key: record[key] for key in (*_SETUP_KEYS, *_FREE_SETUP_KEYS) if key in record})
    try:
        return Setup(**fields)
    except SetupError:
        if record["game"] in GAMES:
            raise
    # A user's own rules may not be at hand, but their games can still be listed and exported.
    setup = object.__new__(Setup)
    vars(setup).update(fields, layout=Layout(record["grid"][0], record["grid"][1], record["beside"]))
    if "sides" in record:
        vars(setup)["sides"] = tuple(record["sides"])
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


def _to_unexplained(record: Record, went_on: tuple[str, ...]) -> tuple[Unexplained, ...]:
    unexplained, kinds = record["unexplained"], record["unexplained_kinds"]
    return tuple(
        Unexplained(at_ms, tuple(cells), reason, went_on if then is None else tuple(then), kind)
        for (at_ms, cells, reason, then), kind in zip(unexplained, kinds, strict=True)
    )


def _texts_after_first(continuation: tuple[Move, ...]) -> tuple[str, ...]:
    return tuple(move.text for move in continuation[1:])


def _unexplained_records(game: Game) -> list[tuple[object, ...]]:
    """A `then` that only repeats the continuation is left out, or each ply would write all of it again."""
    went_on = _texts_after_first(game.continuation)
    return [
        (each.at_ms, each.cells, each.reason, None if went_on and each.then == went_on else each.then)
        for each in game.unexplained
    ]


def _migrated_kind(reason: str) -> UnexplainedKind:
    return next(
        (kind for kind, words in _FIRST_RELEASE_KINDS.items() if re.fullmatch(words, reason)), "other"
    )


def setup_record(setup: Setup) -> Record:
    record, layout = {key: getattr(setup, key) for key in _SETUP_KEYS}, setup.layout
    if setup.game == FREE:
        record |= {key: getattr(setup, key) for key in _FREE_SETUP_KEYS}
    elif setup.game not in GAMES:
        record |= {"grid": (layout.columns, layout.rows), "beside": layout.names[layout.grid_size :]}
        record |= {"sides": sides} if (sides := own_sides(setup)) else {}
    return record


def single_fields(stored_game: StoredGame) -> Record:
    """The fields whose size does not grow as a game goes on."""
    game, setup = stored_game.game, setup_record(stored_game.setup)
    clock = stored_game.clock
    tag_ids = setup.pop("tag_ids", ())  # apart, so that learning one does not write the cells again
    return {
        "setup": setup,
        "tag_ids": tag_ids,
        "tags": dict(stored_game.tags),
        "begun": stored_game.begun,
        "closed_ms": stored_game.closed_ms,
        "follows": stored_game.follows,
        "at_ms": stored_game.at_ms,
        "result": game.result,
        "start": game.start,
        "began_ms": game.began_ms,
        "rotation": game.rotation,
        "withdrawn": game.withdrawn,
        "placed": dict(game.placed),
        "placed_stacks": dict(game.placed_stacks),
        "stacks": dict(game.stacks),
        "winner": game.winner,
        "final": game.final,
        "deleted": stored_game.deleted,
        "clock": clock and {"periods": clock.control.periods, "sides": clock.sides, "first": clock.first},
    }


def list_fields(stored_game: StoredGame) -> dict[str, Sequence[object]]:
    """The fields that may grow, other than moves and variations. `LISTS` says how their items are written."""
    game = stored_game.game
    return {
        "vouched": sorted(stored_game.confirmed),
        "off": game.off,
        "faults": game.faults,
        "unexplained": _unexplained_records(game),
        "unexplained_kinds": [each.kind for each in game.unexplained],
        "continuation": game.continuation,
        "missed": game.missed,
        "asides": game.asides,
        "undo": stored_game.undo,
        "clock_acts": stored_game.clock.acts if stored_game.clock else (),
    }


def _to_edit(record: Record) -> GameEdit:
    fields = _with_tuples(record)
    if fields.get("unexplained"):
        fields["unexplained"] = tuple(Unexplained(**_with_tuples(each)) for each in fields["unexplained"])
    return GameEdit(**fields)


def _with_tuples(record: Record) -> Record:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in record.items()}


_MOVE_KEYS = ("move", "text", "piece", "captured", "at_ms", "done_ms")
_USUAL = {
    "sure": True,
    "alternatives": (),
    "promotion_assumed": False,
    "reasons": (),
    "confidence": 1.0,
    "legal": True,
}


def move_record(move: Move) -> Record:
    unusual = [key for key, usual in _USUAL.items() if getattr(move, key) != usual]
    return {key: getattr(move, key) for key in (*_MOVE_KEYS, *unusual)}


def to_move(record: Record) -> Move:
    known = {key: value for key, value in record.items() if key in _MOVE_KEYS or key in _USUAL}
    fields: Record = {key: tuple(value) if isinstance(value, list) else value for key, value in known.items()}
    return Move(**fields)


LISTS: dict[str, Callable[[Any], object]] = {
    "vouched": int,
    "off": str,
    "faults": attrgetter("cell", "kind"),
    "unexplained": tuple,
    "unexplained_kinds": str,
    "continuation": move_record,
    "missed": str,
    "asides": attrgetter("plies", "piece", "cell"),
    "undo": asdict,
    "clock_acts": tuple,
}
