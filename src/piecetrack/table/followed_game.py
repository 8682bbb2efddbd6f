"""What a stored game becomes, given what its follower has concluded."""

from collections.abc import Iterable
from dataclasses import replace

from piecetrack.record.game import Game, Move
from piecetrack.record.history import History
from piecetrack.record.stored_game import START, StoredGame, has_same_moves, shared_plies
from piecetrack.record.time_control import TAG
from piecetrack.record.variations import PlayedLine, main_line, other_lines, succeeding, with_lines

_ESTABLISHED_MS = 30_000
_LASTING_TAGS = ("Event", "Site")


def lasting_tags(stored_game: StoredGame) -> dict[str, str]:
    """The tags that hold for the next game too. The players may well have changed."""
    lasting: tuple[str, ...] = (
        () if "GameId" in stored_game.tags else _LASTING_TAGS
    )  # an online game's site is its own
    lasting += (TAG,) if stored_game.clock else ()
    return {name: value for name, value in stored_game.tags.items() if name in lasting}


def followed(
    stored_game: StoredGame, game: Game, last_seen: Game | None, ms: int, *, begun: bool
) -> StoredGame:
    """The stored game with the follower's `game`, and the variations of both. A closed one gains only those.

    `last_seen` is the follower's version that was taken in before this one.
    """
    old = stored_game.game
    main = old if stored_game.closed else game
    kept = shared_plies(old.moves, main.moves)
    # Merging lines is slow, and is needed only if the follower has others, or the main line left one's fork.
    same_lines = game.variations == (last_seen.variations if last_seen else ())
    if same_lines and all(each.ply < kept or main is old for each in old.variations):
        new = main if main.variations is old.variations else replace(main, variations=old.variations)
    else:
        new = with_lines(main, [*other_lines(old), *other_lines(game)])
    if kept == len(main.moves) < len(old.moves) and _has_stood(old.moves[kept], ms):
        new = with_lines(new, [*other_lines(new), PlayedLine(old.moves, "takeback", asides=old.asides)])
    if old.continuation and not (last_seen and last_seen.continuation == old.continuation):
        new = _keeping_continuation(old, new)
    if (new, begun) == (old, stored_game.begun):
        return stored_game
    confirmed = stored_game.confirmed
    if kept < len(old.moves) and any(ply >= kept for ply in confirmed):
        # A confirmed move was taken back by hand, which decoding the log again would not repeat.
        confirmed = frozenset({*(ply for ply in confirmed if ply < kept), max(kept - 1, START)})
    return replace(stored_game, game=new, begun=begun, confirmed=confirmed)


def _keeping_continuation(old: Game, new: Game) -> Game:
    """For a follower that never had this continuation, and so can't have seen it taken back.

    It stays where it is until the game goes on another way, and then as a variation.
    """
    if new.continuation or not has_same_moves(old, new):
        return with_lines(new, [*other_lines(new), main_line(old, "takeback")])
    illegal = [each for each in old.unexplained if each.kind == "illegal-move"]
    others = [each for each in new.unexplained if each.kind != "illegal-move"]
    unexplained = tuple(sorted(illegal + others, key=lambda each: each.at_ms))
    return replace(new, continuation=old.continuation, unexplained=unexplained)


def _has_stood(move: Move, ms: int) -> bool:
    """Whether a move is too well established to be forgotten, should the follower drop it with no other."""
    return move.sure and ms - move.at_ms > _ESTABLISHED_MS


def with_variations_of(stored_game: StoredGame, false_starts: Iterable[StoredGame]) -> StoredGame:
    """The game that goes on after all, with the variations of those that had seemed to follow it."""
    lines = [line for each in false_starts for line in other_lines(each.game)]
    if not lines:
        return stored_game
    return replace(stored_game, game=with_lines(stored_game.game, [*other_lines(stored_game.game), *lines]))


def never_begun(stored_game: StoredGame) -> StoredGame:
    """A game whose pieces were never ready after all. It keeps its variations."""
    old = stored_game.game
    game = succeeding(old, History(stored_game.setup, old).game_until(0), None)
    confirmed = frozenset({START} if stored_game.confirmed else ())
    return replace(stored_game, game=game, begun=False, confirmed=confirmed)


def _keeps_moves(stored_game: StoredGame, game: Game) -> bool:
    """Whether a game that was decoded again has every stored move."""
    old = stored_game.game
    return not old.moves or (
        shared_plies(old.moves, game.moves) == len(old.moves) and game.rotation == old.rotation
    )


def is_concluded_again(stored_game: StoredGame, game: Game, *, result: bool = True) -> bool:
    """Whether a follower that was made again has come to this game. With no result, it may go further."""
    old = stored_game.game
    if stored_game.closed:
        return True
    if result and old.result != "*" and (game.result, len(game.moves)) != (old.result, len(old.moves)):
        return False
    same_asides = game.asides[: len(old.asides)] == old.asides and (
        game.placed == old.placed or not old.moves
    )
    return _keeps_moves(stored_game, game) and same_asides
