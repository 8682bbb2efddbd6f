"""A game as one JSON object."""

from dataclasses import fields

from piecetrack.games import CHESS, FREE
from piecetrack.record.clock import Clock
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.events import Event
from piecetrack.record.game import Aside, Fault, Game, Move
from piecetrack.record.stored_game import StoredGame


def game_to_json(game: Game) -> dict[str, object]:
    """Plain data, ready for `json.dumps`. Programs rely on these keys: add to them, never change one."""
    return {
        "game": game.game,
        "result": game.result,
        "winner": game.winner,
        "sure": game.sure,
        "confidence": round(game.confidence, 4),
        "withdrawn": game.withdrawn,
        "moves": [_move_to_json(move, game.game) for move in game.moves],
        "continuation": _continuation_to_json(game.continuation, game.game),
        "variations": [
            {
                "ply": each.ply,
                "cause": each.cause,
                "moves": [_move_to_json(move, game.game) for move in each.moves],
                "continuation": _continuation_to_json(each.continuation, game.game),
            }
            | ({"asides": _asides_to_json(each.asides)} if game.game == FREE else {})
            for each in game.variations
        ],
        "final": game.final,
        "position": dict(game.position),
        "stacks": {cell: list(pieces) for cell, pieces in game.stacks.items()},
        "off": list(game.off),
        "fen": _fen(game),
        "placed": dict(game.placed),
        "placed_stacks": {cell: list(pieces) for cell, pieces in game.placed_stacks.items()},
        "asides": _asides_to_json(game.asides),
        "missed": list(game.missed),
        "faults": [{"cell": fault.cell, "kind": fault.kind} for fault in game.faults],
        "start": game.start,
        "size": list(game.size),
        "rotation": game.rotation,
        "unexplained": [
            {
                "at_ms": unexplained.at_ms,
                "cells": list(unexplained.cells),
                "reason": unexplained.reason,
                "then": list(unexplained.then),
                "kind": unexplained.kind,
            }
            for unexplained in game.unexplained
        ],
    }


def _asides_to_json(asides: tuple[Aside, ...]) -> list[dict[str, object]]:
    return [{"plies": each.plies, "piece": each.piece, "cell": each.cell} for each in asides]


def _fen(game: Game) -> str | None:
    if game.game not in CHESS:
        return None
    import chess  # it is slow to load

    board = chess.Board(game.start or chess.STARTING_FEN, chess960=game.game == "chess960")
    for move in game.moves:
        board.push(chess.Move.from_uci(move.move))
    return board.fen()


def _continuation_to_json(moves: tuple[Move, ...], game: str) -> list[dict[str, object]]:
    return [_move_to_json(move, game) | {"legal": move.legal} for move in moves]


def _move_to_json(move: Move, game: str) -> dict[str, object]:
    takes_one = game in (*CHESS, FREE)
    return {
        "move": move.move,
        "text": move.text,
        "piece": move.piece or None,
        "captured": next(iter(move.captured), None) if takes_one else list(move.captured),
        "at_ms": move.at_ms,
        "done_ms": move.done_ms,
        "sure": move.sure,
        "confidence": move.confidence,
        "alternatives": list(move.alternatives),
        "promotion_assumed": move.promotion_assumed,
        "reasons": list(move.reasons),
    }


def stored_game_to_json(stored_game: StoredGame) -> dict[str, object]:
    """As `game_to_json`, with the number and tags that the game is stored under."""
    return {
        **game_to_json(stored_game.game),
        "number": stored_game.number,
        "tags": dict(stored_game.tags),
        "follows": stored_game.follows,
        **clock_fields(stored_game),
    }


def clock_fields(stored_game: StoredGame) -> dict[str, object]:
    """The key `clock`, or for a game with no clock nothing."""
    return {"clock": _record_to_json(stored_game.clock, stored_game.game)} if stored_game.clock else {}


def clock_to_json(clock: Clock) -> dict[str, object]:
    """A clock as it stands at its `at_ms`, with all that is needed to let it tick from there."""
    return {
        "control": clock.control.tag,
        "text": str(clock.control),
        "at_ms": clock.at_ms,
        "left_ms": dict(zip(clock.sides, clock.left, strict=True)),
        "running": None if clock.running is None else clock.sides[clock.running],
        "delay_ms": clock.delay_left,
        "started": clock.turn is not None,
        "paused": "paused" in clock.holds,
        "over": "over" in clock.holds,
        "flagged": list(clock.flagged),
        "estimated": [clock.sides[side] for side in sorted(clock.estimated)],
    }


def _record_to_json(record: ClockRecord, game: Game) -> dict[str, object]:
    clock, times = record.timing(game)
    return clock_to_json(clock) | {
        "moves": [{"left_ms": left, "spent_ms": spent} for left, spent in times],
        "acts": [
            {"at_ms": act.at_ms, "kind": act.kind}
            | (
                {"side": record.sides[act.side]}
                if act.kind in ("start", "set", "add", "press", "flag")
                else {}
            )
            | ({"ms": act.ms} if act.kind in ("set", "add") else {})
            for act in record.acts
        ],
    }


def event_to_json(event: Event, game: str = "chess") -> dict[str, object]:
    """`event` is its name in lower case, and the other keys its fields. `game` decides a move's shape."""

    def plain(value: object) -> object:
        if isinstance(value, Move):
            return _move_to_json(value, game)
        if isinstance(value, Fault):
            return {"cell": value.cell, "kind": value.kind}
        return list(value) if isinstance(value, tuple) else value

    values = {field.name: plain(getattr(event, field.name)) for field in fields(event)}
    return {"event": type(event).__name__.lower(), **values}
