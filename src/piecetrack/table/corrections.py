"""Works out what correcting a move would make of the game in progress, without changing anything.

There are two candidates for the moves after it: those on the record, for as long as they are legal, and those
that the readings give when they are decoded again. The first is taken unless the second fits the readings.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.record.edits import parse_move, with_move
from piecetrack.record.game import Game, Move, VariationCause
from piecetrack.record.history import History
from piecetrack.record.stored_edits import ENTERED_BY_USER, same_move_in
from piecetrack.record.stored_game import StoredGame, shared_plies
from piecetrack.record.variations import other_lines, succeeding
from piecetrack.table.follower_start import Replay
from piecetrack.table.recorder import Recorder

_ABOUT_THE_NEXT_MOVE = ("illegal-move", "misplaced-piece", "board-differs")
"""The kinds of unexplained readings that a correction answers."""


class PlannedCorrection(NamedTuple):
    """The game after a correction, and how the table is to go on with it."""

    stored_game: StoredGame
    dropped: tuple[Move, ...] = ()
    """The later moves that are no longer on the main line."""
    replayed: Replay | None = None
    """A follower that has concluded this game from the readings."""
    needs_guidance: bool = False
    """Whether the pieces must be guided to match, since no decoder can say where they differ."""


def plan_correction(
    recorder: Recorder,
    ply: int,
    spelled: str,
    ms: int,
    reason: str = ENTERED_BY_USER,
    cause: VariationCause | None = "correction",
) -> PlannedCorrection:
    """Raises `CommandError` if the move can't be played at that ply."""
    stored_game, history = recorder.stored_game, recorder.history
    old = stored_game.game
    move = _meant_move(recorder, ply, spelled, ms)
    if shared_plies(old.moves[ply : ply + 1], (move,)):
        sure = replace(old.moves[ply], sure=True, alternatives=(), promotion_assumed=False)
        game = replace(old, moves=(*old.moves[:ply], sure, *old.moves[ply + 1 :]))
        return PlannedCorrection(replace(stored_game, game=game, confirmed=stored_game.confirmed | {ply}))

    start = with_move(history, ply, replace(move, reasons=(reason,)))
    earlier = _line_left_before(old, start.game.moves)
    kept = _kept_line(start, old, earlier)
    fixed = {each: move for each, move in enumerate(earlier) if ENTERED_BY_USER in move.reasons}
    fixed |= {each: old.moves[each] for each in recorder.fixed_plies(stored_game) if each > ply}
    replayed, game = None, kept.game
    if history.rules and recorder.follower:
        replayed = _decode_around(recorder, _with_unexplained(start, old), fixed, ms)
        if not _fits_better(replayed.follower.begun_games()[0], kept.game, old, ply):
            replayed = recorder.decode_after(kept, ms, overruled=True)
        game = replayed.follower.begun_games()[0]

    dropped = tuple(move for at, move in enumerate(old.moves) if at > ply and not _has(game, at, move))
    game = replace(game, withdrawn=old.withdrawn + len(old.moves) - shared_plies(old.moves, game.moves))
    game = succeeding(old, game, cause or ("correction" if dropped else None))
    confirmed = {each for each in stored_game.confirmed if each < ply} | {ply}
    confirmed |= {each for each, move in fixed.items() if _has(game, each, move)}
    changed = replace(stored_game, game=game, begun=True, confirmed=frozenset(confirmed))
    if not stored_game.closed:
        return PlannedCorrection(changed, dropped, replayed, needs_guidance=not history.rules)
    # A result that the players gave stays. One that came from the moves goes with them.
    was_given = old.result != history.game_until(len(old.moves)).result
    result = old.result if was_given else game.result
    game = replace(game, result=result, final=result != "*")
    closed_ms = stored_game.closed_ms if game.final else None
    return PlannedCorrection(replace(changed, game=game, closed_ms=closed_ms), dropped)


def _meant_move(recorder: Recorder, ply: int, spelled: str, ms: int) -> Move:
    """The move that the user spelled, at the time of whatever it replaces."""
    game = recorder.stored_game.game
    if not 0 <= ply <= len(game.moves):
        raise CommandError(f"there is no ply {ply}: the game has {len(game.moves)}")
    if ply < len(game.moves):
        old = game.moves[ply]
        same = spelled in (old.move, old.text)
        return old if same else parse_move(recorder.history, ply, spelled, old.done_ms, ms)
    if recorder.stored_game.closed:
        raise CommandError("the game is over: open it again with the result * first")
    illegal = (entry.at_ms for entry in game.unexplained if entry.kind == "illegal-move")
    return parse_move(recorder.history, ply, spelled, next(illegal, ms), ms)


def _line_left_before(game: Game, moves: tuple[Move, ...]) -> tuple[Move, ...]:
    """The latest line that begins with these moves and was left by a correction, which is now reversed."""
    lines = [line.moves for line in other_lines(game) if line.cause == "correction"]
    return next((line for line in reversed(lines) if shared_plies(line, moves) == len(moves)), ())


def _kept_line(start: History, old: Game, earlier: tuple[Move, ...]) -> History:
    """The corrected line, continued as it was `earlier`, and then with the later moves that are legal."""
    line = start
    if not start.rules and len(start.game.moves) < len(old.moves):
        raise CommandError("in a game with no rules, only the last move can be corrected")
    for moves in earlier, old.moves:
        for ply in range(len(line.game.moves), len(moves)):
            again = same_move_in(line, ply, moves[ply])
            if again is None:
                break
            line = with_move(line, ply, again)
    return _with_unexplained(line, old)


def _with_unexplained(line: History, old: Game) -> History:
    """The line, with what went unexplained before its last move, unless the correction answers that."""
    moves = line.game.moves
    shared = shared_plies(old.moves, moves)
    since = moves[shared - 1].done_ms if shared else old.began_ms
    unexplained = tuple(
        entry
        for entry in old.unexplained
        if entry.at_ms < moves[-1].done_ms
        and (entry.at_ms <= since or entry.kind not in _ABOUT_THE_NEXT_MOVE)
    )
    return line.branch(replace(line.game, unexplained=unexplained)) if line.rules else line


def _decode_around(recorder: Recorder, line: History, fixed: dict[int, Move], ms: int) -> Replay:
    """Decode the readings after a line again. The `fixed` moves stand wherever they are still legal."""
    decoded = None
    for ply, move in sorted(fixed.items()):
        if ply < len(line.game.moves):
            continue
        if ply > len(line.game.moves) and decoded is None:
            decoded = History(line.setup, recorder.decode_after(line, ms).follower.begun_games()[0], line)
        before = decoded or line
        if ply <= len(before.game.moves) and (again := same_move_in(before, ply, move)):
            line, decoded = with_move(before, ply, again), None
    return recorder.decode_after(line, ms)


def _fits_better(decoded: Game, kept: Game, old: Game, ply: int) -> bool:
    """Whether the moves that were decoded again explain the readings better than those that were kept."""
    if len(kept.moves) == ply + 1 or shared_plies(decoded.moves, kept.moves) == len(decoded.moves) == len(
        kept.moves
    ):
        return True
    explains_all = len(decoded.unexplained) <= len(kept.unexplained) and set(decoded.faults) <= set(
        old.faults
    )
    invents = len(decoded.moves) > len(old.moves) and _assumptions(decoded.moves[ply + 1 :]) > _assumptions(
        old.moves[ply + 1 :]
    )
    return explains_all and len(decoded.moves) >= len(kept.moves) and not invents


def _assumptions(moves: Sequence[Move]) -> int:
    return sum(len(move.reasons) for move in moves)


def _has(game: Game, ply: int, move: Move) -> bool:
    return ply < len(game.moves) and game.moves[ply].move == move.move
