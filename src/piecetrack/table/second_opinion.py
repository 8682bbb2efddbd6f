"""What a stored game becomes when a second look has read it otherwise, and what the players are told."""

from dataclasses import replace

from piecetrack.games import FREE
from piecetrack.record.game import UNRATED, Game, Move
from piecetrack.record.history import move_number
from piecetrack.record.stored_game import StoredGame, has_same_moves, shared_plies
from piecetrack.record.variations import (
    READ_BY_SECOND_LOOK,
    all_moves,
    contains,
    main_line,
    other_lines,
    succeeding,
    with_lines,
)
from piecetrack.table.view import Notice

_LEAST_CONFIDENCE = 0.05


def read_anew(stored_game: StoredGame, game: Game) -> StoredGame:
    """A game that is still followed, with the look's moves. If those are fewer, the old line is kept."""
    old = stored_game.game
    if has_same_moves(old, game):
        return stored_game
    game = replace(game, withdrawn=old.withdrawn + _changed_plies(old, game))
    kept = shared_plies(old.moves, game.moves)
    game = replace(game, moves=old.moves[:kept] + game.moves[kept:])
    is_shorter = len(game.moves) < len(old.moves) or len(all_moves(game)) < len(all_moves(old))
    return replace(stored_game, game=succeeding(old, game, "correction" if is_shorter else None))


def with_doubts(stored_game: StoredGame, game: Game) -> Game:
    """A game that must stand, with the look's doubts, and its line as a variation if it is another."""
    old = stored_game.game
    kept, moves = shared_plies(old.moves, game.moves), list(old.moves)
    for ply, move in enumerate(game.moves[:kept]):
        if moves[ply].sure and not move.sure and ply not in stored_game.confirmed:
            moves[ply] = _doubted(moves[ply], move.confidence, move.alternatives)
    if kept < len(moves):
        rivals = game.moves[kept : kept + 1]
        confidence = max(1 - rivals[0].confidence, _LEAST_CONFIDENCE) if rivals else UNRATED
        moves[kept] = _doubted(moves[kept], min(confidence, UNRATED), tuple(each.move for each in rivals))
    elif 0 < kept < len(game.moves) and not old.continuation and kept - 1 not in stored_game.confirmed:
        moves[-1] = _doubted(moves[-1], UNRATED, ())  # it may not have been the last
    offered = list(game.moves)
    if kept < len(offered):
        offered[kept] = replace(offered[kept], reasons=(*offered[kept].reasons, READ_BY_SECOND_LOOK))
    line = main_line(replace(game, moves=tuple(offered)), "correction")
    return with_lines(replace(old, moves=tuple(moves)), [*other_lines(old), line])


def notice_of_change(before: StoredGame, game: Game, *, is_current: bool) -> Notice | None:
    ply, number, old, new = _first_difference(before, game)
    if old and new:
        others = _changed_plies(before.game, game) + max(len(game.moves) - len(before.game.moves), 0) - 1
        text = f"changed {number} {old.text} to {new.text}{_later(others)}"
    elif old:
        text = f"removed {number} {old.text}{_later(len(before.game.moves) - ply - 1)}"
    elif new:
        text = f"added {number} {new.text}{_later(len(game.moves) - ply - 1)}"
    elif game.result != before.game.result:
        text = f"changed the result from {before.game.result} to {game.result}"
    elif not (contains(game, before.game) and contains(before.game, game)):
        text = "changed the moves from an illegal one on"
    else:
        return None
    where = "" if is_current else f" at game {before.number}"
    return Notice(f"A second look{where} {text}", before.number, ply, new, old)


def notice_of_doubt(stored_game: StoredGame, game: Game) -> Notice | None:
    ply, number, old, new = _first_difference(stored_game, game)
    if new:
        text = f"reads {number} {new.text}" + (f", not {old.text}" if old else " after the last move")
        text += ". The game is unchanged, and that line is kept as a variation"
    elif old:
        text = f"finds no move from {number} {old.text} on. The game is unchanged"
    else:
        return None
    text, variation = f"A second look at game {stored_game.number} {text}", len(stored_game.game.variations)
    return Notice(text, stored_game.number, ply, old, new, variation if new else None)


def _doubted(move: Move, confidence: float, alternatives: tuple[str, ...]) -> Move:
    confidence = round(min(move.confidence, confidence), 3)
    names = tuple(dict.fromkeys((*alternatives, *move.alternatives)))
    return replace(move, sure=False, confidence=confidence, alternatives=names)


def _first_difference(stored_game: StoredGame, game: Game) -> tuple[int, str, Move | None, Move | None]:
    """Its ply and move number, the stored move, and the other."""
    ply = shared_plies(stored_game.game.moves, game.moves)
    old, new = (next(iter(each.moves[ply:]), None) for each in (stored_game.game, game))
    rules = None if stored_game.setup.game == FREE else stored_game.setup.rules
    return ply, move_number(rules, ply), old, new


def _changed_plies(old: Game, new: Game) -> int:
    """How many of the old moves are no longer at their ply."""
    same = (ours.move == theirs.move for ours, theirs in zip(old.moves, new.moves, strict=False))
    return len(old.moves) - sum(same)


def _later(count: int) -> str:
    return f", and {count} later move{'s' * (count > 1)}" if count > 0 else ""
