"""A user's edits of a stored game: pure functions from one version to the next, which can be undone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.edits import parse_move, with_move, with_moves
from piecetrack.record.free_correction import carried_over
from piecetrack.record.free_edits import extended
from piecetrack.record.game import Game, Move, Unexplained
from piecetrack.record.history import History
from piecetrack.record.results import own_sides, parse_outcome, player_tag
from piecetrack.record.stored_game import START, GameEdit, StoredGame, shared_plies
from piecetrack.record.variations import (
    PlayedLine,
    accepted,
    all_moves,
    asides_from,
    main_line,
    other_lines,
    succeeding,
)

TERMINATION = "Termination"
TIME_FORFEIT = "time forfeit"
ENTERED_BY_USER = "it was entered by the user"
_TAG_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
_DERIVED_TAGS = ("result", "fen", "setup", "variant")
_MOST_TAGS = 40
_LONGEST_TAG = 255
_MOST_UNDOS = 20


class Correction(NamedTuple):
    """What correcting one move would make of a game."""

    history: History
    """The new main line. It has no variations."""
    dropped: tuple[Move, ...]
    """The later moves that it leaves out. With rules: the first that is illegal and all after it."""


def correction(history: History, ply: int, spelled: str) -> Correction:
    """Replace a move, or add one after the last, and keep the later moves for as long as they are legal.

    That includes the continuation, whose first move may have been illegal only after a misread one.
    """
    game = history.game
    if not 0 <= ply <= len(game.moves):
        raise CommandError(f"there is no ply {ply}: the game has {len(game.moves)}")
    moves = all_moves(game)
    nearest = moves[min(ply, len(moves) - 1)] if moves else None
    times = (nearest.done_ms, nearest.at_ms) if nearest else (game.began_ms,) * 2
    move = parse_move(history, ply, spelled, *times)
    changed = with_move(history, ply, replace(move, reasons=(ENTERED_BY_USER,)))
    if not history.rules:
        return continued(changed, game)
    # A move that seemed out of turn is kept if the user has given the one that was missed before it.
    fills_gap = ply == len(game.moves) < len(moves) and same_move_in(changed, ply + 1, moves[ply])
    for later in range(ply if fills_gap else ply + 1, len(moves)):
        plies = len(changed.game.moves)
        if again := same_move_in(changed, plies, moves[later]):
            changed = with_move(changed, plies, again)
        elif later == len(game.moves):
            return Correction(changed.branch(replace(changed.game, continuation=game.continuation)), ())
        else:
            return Correction(changed, moves[later:])
    return Correction(changed, ())


def continued(line: History, old: Game | PlayedLine, since: int | None = None) -> Correction:
    """A corrected line, continued with what followed so many plies of `old`: by default, as many as it has.

    With rules, the moves are kept for as long as they are legal. With none, every move and aside is kept that
    can still be made, by the pieces that now stand on its cells.
    """
    since = len(line.game.moves) if since is None else since
    if since > len(old.moves):
        return Correction(line, ())
    if not line.rules:
        before = line.branch(old) if isinstance(old, Game) else extended(line, 0, old.moves, old.asides)
        return Correction(*carried_over(line, before, since))
    for ply in range(since, len(old.moves)):
        plies = len(line.game.moves)
        if not (again := same_move_in(line, plies, old.moves[ply])):
            return Correction(line, old.moves[ply:])
        line = with_move(line, plies, again)
    return Correction(line, ())


def same_move_in(history: History, ply: int, move: Move) -> Move | None:
    """The move between the same cells in another line, with its times and doubts. None if it is illegal."""
    # Cells come first, since Nf3 may now mean another knight. Only in draughts can they be ambiguous.
    for spelled in move.move, move.text:
        try:
            again = parse_move(history, ply, spelled, move.done_ms, move.at_ms)
        except CommandError:
            continue
        if again.move == move.move:
            legal = history.legal_moves(ply) if move.alternatives and history.rules else move.alternatives
            alternatives = tuple(name for name in move.alternatives if name in legal)
            return replace(
                move,
                text=again.text,
                piece=again.piece,
                captured=again.captured,
                alternatives=alternatives,
                legal=True,
            )
    return None


def line_history(history: History, moves: Sequence[Move]) -> History:
    """The history of another line of the same game, given from its start. It has no variations."""
    shared = shared_plies(history.game.moves, tuple(moves))
    if not history.rules and shared < len(moves):
        for other in other_lines(history.game):
            if other.asides and shared_plies(other.moves, tuple(moves)) == len(moves):
                asides = [aside for aside in asides_from(other, shared) if aside.plies <= len(moves)]
                return extended(history, shared, moves[shared:], asides)
    line = history.branch(history.game_until(shared))
    for ply in range(shared, len(moves)):
        line = with_move(line, ply, moves[ply])
    return line


def variation_moves(game: Game, variation: int) -> tuple[Move, ...]:
    """Every move from the start to the end of a variation, which is counted from 0."""
    if not 0 <= variation < len(game.variations):
        raise CommandError(f"the game has no variation {variation}")
    if not game.variations[variation].moves:
        raise CommandError("that variation begins with an illegal move, so it can only be read")
    return other_lines(game)[variation].moves


def merged_tags(
    old: Mapping[str, str], changes: Mapping[str, str], sides: Sequence[str] = ()
) -> dict[str, str]:
    """The name of one of the `sides`, in any letter case, is the tag of its player."""
    players = {side.casefold(): player_tag(side) for side in sides}
    changes = {players.get(name.casefold(), name): value for name, value in changes.items()}
    for name, value in changes.items():
        if name not in players.values() and (not _TAG_NAME.fullmatch(name) or name.lower() in _DERIVED_TAGS):
            raise CommandError(f"{excerpt(name)} is no tag that can be set")
        if len(value) > _LONGEST_TAG:
            raise CommandError(f"{name} is longer than {_LONGEST_TAG} characters")
    tags = {name: value.strip() for name, value in {**old, **changes}.items() if value.strip()}
    if len(tags) > _MOST_TAGS:
        raise CommandError(f"a game has at most {_MOST_TAGS} tags")
    return tags


def edited(stored_game: StoredGame, edit: GameEdit) -> StoredGame:
    """The game after an edit, all of it or none: `CommandError` says what is wrong with it."""
    return with_undo(stored_game, _applied(stored_game, edit))


def undone(stored_game: StoredGame) -> StoredGame:
    """The game before its latest edit. Whatever has been played since is kept, if need be as a variation."""
    if not stored_game.undo:
        raise CommandError(f"game {stored_game.number} has no edit to undo")
    return replace(_applied(stored_game, stored_game.undo[-1]), undo=stored_game.undo[:-1])


def with_undo(before: StoredGame, after: StoredGame) -> StoredGame:
    """`after`, remembering the edit that would make it `before` again."""
    old, new = before.game, after.game
    texts = tuple(move.text for move in all_moves(old))
    same_moves = len(texts) == len(all_moves(new)) == shared_plies(all_moves(old), all_moves(new))
    names = (name for name in {**before.tags, **after.tags} if before.tags.get(name) != after.tags.get(name))
    reverse = GameEdit(
        tags={name: before.tags.get(name, "") for name in names},
        result=None if (old.result, old.winner) == (new.result, new.winner) else old.winner or old.result,
        main_line=None if same_moves else texts,
        deleted=None if before.deleted == after.deleted else before.deleted,
        unexplained=None if same_moves else old.unexplained,
    )
    return after if reverse == GameEdit() else replace(after, undo=(*before.undo, reverse)[-_MOST_UNDOS:])


def _applied(stored_game: StoredGame, edit: GameEdit) -> StoredGame:
    deleted = stored_game.deleted if edit.deleted is None else edit.deleted
    tags = merged_tags(stored_game.tags, edit.tags, own_sides(stored_game.setup))
    stored_game = replace(stored_game, tags=tags, deleted=deleted)
    if edit.main_line is not None:
        stored_game = _with_main_line(stored_game, edit.main_line)
    if edit.unexplained is not None:
        stored_game = replace(stored_game, game=_with_unexplained_again(stored_game.game, edit.unexplained))
    if edit.correction:
        stored_game = _corrected(stored_game, *edit.correction)
    if edit.result is not None:
        result, winner = parse_outcome(edit.result, stored_game.setup)
        is_overturned = stored_game.game.result not in ("*", result) and TERMINATION not in edit.tags
        if is_overturned and tags.get(TERMINATION) == TIME_FORFEIT:
            stored_game = replace(stored_game, tags=merged_tags(tags, {TERMINATION: ""}))
        stored_game = replace(stored_game, game=replace(stored_game.game, result=result, winner=winner))
    return (
        _closed_if_decided(stored_game)
        if edit.result or edit.correction or edit.main_line is not None
        else stored_game
    )


def _corrected(stored_game: StoredGame, ply: int, spelled: str) -> StoredGame:
    old, history = stored_game.game, History(stored_game.setup, stored_game.game)
    line = correction(history, ply, spelled).history
    game = succeeding(old, _with_result_of(history, line), "correction")
    kept = (each for each in stored_game.confirmed if each < len(game.moves))
    return replace(stored_game, game=game, confirmed=frozenset({*kept, ply}))


def _with_main_line(stored_game: StoredGame, texts: Sequence[str]) -> StoredGame:
    """Promote the line with these moves. What it replaces becomes a variation with the same cause."""
    old, history = stored_game.game, History(stored_game.setup, stored_game.game)
    lines = [*other_lines(old), main_line(old, "correction")]
    chosen = next(
        (line for line in lines if [move.text for move in all_moves(line)[: len(texts)]] == list(texts)), None
    )
    if chosen:
        line = line_history(history, accepted(chosen.moves[: len(texts)]))
        continuation = chosen.continuation[: len(texts) - len(line.game.moves)]
        line = line.branch(replace(line.game, continuation=continuation))
    else:  # a misreading, which was not kept when it was corrected
        line = with_moves(history, 0, texts, old.began_ms)
    cause = chosen.cause if chosen and chosen.cause != "after the end" else "correction"
    game = succeeding(old, _with_result_of(history, line), cause)
    shared = shared_plies(old.moves, game.moves)
    confirmed = {each for each in stored_game.confirmed if each < shared} | {max(len(game.moves) - 1, START)}
    return replace(stored_game, game=game, confirmed=frozenset(confirmed))


def _with_unexplained_again(game: Game, earlier: tuple[Unexplained, ...]) -> Game:
    """Later entries stay too, except that the board differed from a line that is no longer the main one."""
    later = (entry for entry in game.unexplained if entry not in earlier and entry.kind != "board-differs")
    return replace(game, unexplained=tuple(sorted((*earlier, *later), key=lambda entry: entry.at_ms)))


def _with_result_of(old: History, new: History) -> Game:
    """A result that the players gave stays. One that came from the moves, such as a mate, goes with them."""
    was_given = old.game.result != old.game_until(len(old.game.moves)).result
    result = old.game.result if was_given and new.game.result == "*" else new.game.result
    is_answered = old.game.continuation and not new.game.continuation
    unexplained = (each for each in old.game.unexplained if not (is_answered and each.kind == "illegal-move"))
    return replace(new.game, result=result, winner=old.game.winner, unexplained=tuple(unexplained))


def _closed_if_decided(stored_game: StoredGame) -> StoredGame:
    game = stored_game.game
    if game.result == "*":
        return replace(stored_game, game=replace(game, final=False), closed_ms=None)
    ended_ms = played[-1].done_ms if (played := all_moves(game)) else game.began_ms
    closed_ms = ended_ms if stored_game.closed_ms is None else stored_game.closed_ms
    return replace(stored_game, game=replace(game, final=True), closed_ms=closed_ms)
