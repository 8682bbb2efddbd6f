"""Works out what correcting a move would make of the game in progress, without changing anything.

There are two candidates for the moves after it: those on the record, for as long as they are legal, and those
that the readings give when they are decoded again. The first is taken unless the second fits the readings.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.games.free_notation import alternative_name
from piecetrack.record.edits import parse_move, with_move
from piecetrack.record.game import Game, Move, Unexplained, VariationCause
from piecetrack.record.history import History
from piecetrack.record.stored_edits import ENTERED_BY_USER, continued, same_move_in
from piecetrack.record.stored_game import StoredGame, has_same_moves, shared_plies
from piecetrack.record.variations import all_moves, other_lines, succeeding
from piecetrack.table.follower_start import Replay
from piecetrack.table.recorder import Recorder

_ABOUT_A_MOVE = ("illegal-move", "misplaced-piece", "board-differs")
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
        sure = replace(old.moves[ply], sure=True, confidence=1.0, alternatives=(), promotion_assumed=False)
        game = replace(old, moves=(*old.moves[:ply], sure, *old.moves[ply + 1 :]))
        game = replace(game, unexplained=_unanswered(old, ply, sure.done_ms))
        return PlannedCorrection(replace(stored_game, game=game, confirmed=stored_game.confirmed | {ply}))

    start = with_move(history, ply, replace(move, reasons=(reason,)))
    earlier = _line_left_before(old, start.game.moves)
    kept = _kept_line(start, old, earlier)
    fixed = {each: move for each, move in enumerate(earlier) if ENTERED_BY_USER in move.reasons}
    fixed |= {each: old.moves[each] for each in recorder.replayer.fixed_plies(stored_game) if each > ply}
    replayed, game = None, kept.game
    if not history.rules and recorder.follower and _was_offered(history, ply, move):
        replayed = _decode_around(recorder, start, fixed, ms)
        game = replayed.follower.begun_games()[0]
        if len(game.moves) < len(kept.game.moves) or len(replayed.follower.begun_games()) > 1:
            replayed, game = None, kept.game
    elif history.rules and recorder.follower:
        replayed = _decode_around(recorder, _with_unexplained(start, old), fixed, ms)
        if not _fits_better(replayed.follower.begun_games()[0], kept.game, old, ply):
            # The readings of dropped moves would be taken for other moves, which nobody made.
            drops_moves = len(kept.game.moves) < len(old.moves)
            replayed = (
                recorder.replayer.follow_from_now(kept, ms)
                if drops_moves
                else recorder.replayer.decode_after(kept, ms, overruled=True)
            )
        game = replayed.follower.begun_games()[0]

    made = {(move.move, move.done_ms) for move in all_moves(game)}  # a move may now be at another ply
    later = enumerate(all_moves(old)[ply + 1 :], ply + 1)
    dropped = tuple(
        move for at, move in later if not (_has(game, at, move) or (move.move, move.done_ms) in made)
    )
    game = replace(game, withdrawn=old.withdrawn + len(old.moves) - shared_plies(old.moves, game.moves))
    game = succeeding(old, game, cause or ("correction" if dropped else None))
    confirmed = {each for each in stored_game.confirmed if each < ply} | {ply}
    confirmed |= {each for each, move in fixed.items() if each < len(game.moves) and _has(game, each, move)}
    changed = replace(stored_game, game=game, begun=True, confirmed=frozenset(confirmed))
    if not stored_game.closed:
        return PlannedCorrection(changed, dropped, replayed, needs_guidance=not (history.rules or replayed))
    # A result that the players gave stays. One that came from the moves goes with them.
    was_given = old.result != history.game_until(len(old.moves)).result
    result = old.result if was_given else game.result
    game = replace(game, result=result, winner=old.winner, final=result != "*")
    closed_ms = stored_game.closed_ms if game.final else None
    return PlannedCorrection(replace(changed, game=game, closed_ms=closed_ms), dropped)


def _was_offered(history: History, ply: int, move: Move) -> bool:
    """Whether the decoder had this move as a rival, so that the board needs no change to match it."""
    offered = (name for each in history.game.moves[ply : ply + 1] for name in each.alternatives)
    return any(name in (move.move, alternative_name(move.move, move.piece)) for name in offered)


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
    line, since = start, len(start.game.moves)
    if left := next((each for each in other_lines(old) if earlier and each.moves == earlier), None):
        line = continued(start, left).history
        last, plies = line.game.moves[-1], len(line.game.moves)
        # With no rules, `old` may lack some of those moves, and so have the last at an earlier ply.
        same = (
            at
            for at, move in enumerate(old.moves[:plies], 1)
            if at >= since and (move.move, move.done_ms) == (last.move, last.done_ms)
        )
        since = plies if line.rules else max(same, default=plies)
    line = continued(line, old, since).history
    return _with_unexplained(line, old)


def _with_unexplained(line: History, old: Game) -> History:
    """The line, with what went unexplained before its last move, unless the correction answers that."""
    moves = line.game.moves
    unanswered = _unanswered(old, shared_plies(old.moves, moves), moves[-1].done_ms)
    unexplained = tuple(entry for entry in unanswered if entry.at_ms < moves[-1].done_ms)
    return line.branch(replace(line.game, unexplained=unexplained)) if line.rules else line


def _unanswered(game: Game, ply: int, until_ms: int) -> tuple[Unexplained, ...]:
    """What stays unexplained, once the user has said what was played from this ply until that time."""
    since = game.moves[ply - 1].done_ms if ply else game.began_ms
    return tuple(
        entry
        for entry in game.unexplained
        if not (since < entry.at_ms <= until_ms and entry.kind in _ABOUT_A_MOVE)
    )


def _decode_around(recorder: Recorder, line: History, fixed: dict[int, Move], ms: int) -> Replay:
    """Decode the readings after a line again. The `fixed` moves stand wherever they are still legal."""
    decoded = None
    for ply, move in sorted(fixed.items()):
        if ply < len(line.game.moves):
            continue
        if ply > len(line.game.moves) and decoded is None:
            decoded = History(
                line.setup, recorder.replayer.decode_after(line, ms).follower.begun_games()[0], line
            )
        before = decoded or line
        if ply <= len(before.game.moves) and (again := same_move_in(before, ply, move)):
            line, decoded = with_move(before, ply, again), None
    return recorder.replayer.decode_after(line, ms)


def _fits_better(decoded: Game, kept: Game, old: Game, ply: int) -> bool:
    """Whether the moves that were decoded again explain the readings better than those that were kept."""
    later, old_later = decoded.moves[ply + 1 :], old.moves[ply + 1 :]
    keeps_all = len(kept.moves) >= len(old.moves)
    if not old_later or (keeps_all and has_same_moves(decoded, kept)):
        return True
    allowed = kept.unexplained if keeps_all else old.unexplained
    if len(decoded.unexplained) > len(allowed) or not set(decoded.faults) <= set(old.faults):
        return False
    # A decoder can make nearly any line fit, by passing over moves or by assuming unseen ones.
    seen_plainly = sum(move.sure and not move.reasons for move in old_later)
    if len(later) < seen_plainly or len(decoded.moves) < len(kept.moves):
        return False
    return len(later) == len(old_later) or _assumptions(later) <= _assumptions(old_later)


def _assumptions(moves: Sequence[Move]) -> int:
    return sum(len(move.reasons) for move in moves)


def _has(game: Game, ply: int, move: Move) -> bool:
    return any(each.move == move.move for each in all_moves(game)[ply : ply + 1])
