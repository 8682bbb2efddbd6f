"""The ways in which a command changes the record, or what is on show. Each checks before it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.games import FREE
from piecetrack.games.positions import start_nodes
from piecetrack.record.edits import from_moves, parse_move, with_moves
from piecetrack.record.game import Game, Move, VariationCause
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_edits import (
    ENTERED_BY_USER,
    edited,
    line_history,
    undone,
    variation_moves,
    with_undo,
)
from piecetrack.record.stored_game import START, GameEdit, StoredGame, has_same_moves
from piecetrack.record.variations import all_moves, succeeding
from piecetrack.table.corrections import plan_correction
from piecetrack.table.expected import CopyStatus, Expected
from piecetrack.table.guidance import Guidance
from piecetrack.table.known_tags import tags_of, with_tags
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState


def check_ply(ply: int, game: Game) -> None:
    if not 0 <= ply <= len(game.moves):
        raise CommandError(f"there is no ply {ply}: the game has {len(game.moves)}")


def correct(
    state: TableState,
    ply: int,
    spelled: str,
    reason: str = ENTERED_BY_USER,
    *,
    cause: VariationCause | None = "correction",
) -> None:
    """Say what a ply really was. With no `cause`, the old line is kept only if later moves are dropped."""
    recorder, now = state.recorder, state.now
    plan = plan_correction(recorder, ply, spelled, now, reason, cause)
    if state.guidance or plan.needs_guidance:
        _replace_game(state, plan.stored_game)
    elif plan.replayed:
        recorder.follow(plan.stored_game, plan.replayed, now)
    else:
        recorder.restore(plan.stored_game, now, exactly=recorder.stored_game.closed)


def dropped_by_correction(state: TableState, ply: int, spelled: str) -> tuple[Move, ...]:
    """The later moves that `correct` would now take off the main line. It changes nothing."""
    return plan_correction(state.recorder, ply, spelled, state.now).dropped


def edit_game(state: TableState, edit: GameEdit) -> None:
    """Edit the game in progress, in any mode, so that it can be undone. It is done whole or not at all."""
    recorder = state.recorder
    corrected = edit.correction if edit.main_line is None else None
    rest = replace(edit, correction=None) if corrected else edit
    edited(recorder.stored_game, rest)  # only to check it
    ends_play = edit.result not in (None, "*") and edit.correction is None and edit.main_line is None
    if ends_play and recorder.follower and not recorder.stored_game.closed:
        recorder.finish_following(state.now)
        if recorder.stored_game.closed:  # by its last move, so that the edit will not replace the follower
            recorder.restore(recorder.stored_game, state.now)
    before = recorder.stored_game
    if corrected:
        correct(state, *corrected)
    _replace_game(state, with_undo(before, replace(edited(recorder.stored_game, rest), undo=before.undo)))


def undo_edit(state: TableState) -> None:
    """Reverse the latest edit of the game in progress."""
    _replace_game(state, undone(state.recorder.stored_game))


def _replace_game(state: TableState, new: StoredGame) -> None:
    """Make this the game in progress. If it is still to be played, the board is guided to match it."""
    recorder, guidance, now = state.recorder, state.guidance, state.now
    old = recorder.stored_game
    if all_moves(new.game) and not new.begun:
        new = replace(new, begun=True)
    stays_over = old.closed and new.closed and has_same_moves(old.game, new.game)
    if stays_over or (new.game, new.closed) == (old.game, old.closed):
        recorder.amend(new, now)
    elif guidance and guidance.mode is Mode.REVIEW:
        recorder.stop_following(new, now)
    elif not guidance and (new.closed or recorder.replayer.was_played(recorder.history, new.game, now)):
        recorder.restore(new, now)
    else:
        guidance = state.leave_play()
        recorder.stop_following(new, now)
        mode = guidance.mode if not new.begun else Mode.MATCHING
        state.guide_to_game(guidance, mode, same_game=guidance.stored_game.number == new.number)


def rewrite(
    state: TableState,
    plies: int,
    moves: Sequence[str] = (),
    why: str | None = None,
    *,
    cause: VariationCause | None = "takeback",
) -> None:
    """Keep so many plies, add these, and guide the board to the position that they make."""
    recorder = state.recorder
    played = len(recorder.stored_game.game.moves)
    game = with_moves(recorder.history, plies, moves, state.now).game
    guidance = state.leave_play()
    stored_game = recorder.stored_game
    done = game.moves[plies - 1].done_ms if plies else game.began_ms
    unexplained = tuple(entry for entry in game.unexplained if entry.at_ms < done)
    game = replace(game, withdrawn=game.withdrawn + played - plies, unexplained=unexplained)
    game = succeeding(stored_game.game, game, cause)
    confirmed = {ply for ply in stored_game.confirmed if ply < plies} | {*range(plies, len(game.moves))}
    if len(confirmed) < len(stored_game.confirmed) or not plies:
        confirmed.add(max(plies - 1, START))
    begun = stored_game.begun or bool(moves)
    recorder.stop_following(
        replace(stored_game, game=game, begun=begun, closed_ms=None, confirmed=frozenset(confirmed)),
        state.now,
    )
    guidance.why = why
    state.guide_to_game(guidance, same_game=guidance.stored_game.number == stored_game.number)


def join_game(state: TableState, setup: Setup, moves: Sequence[str], tags: Mapping[str, str]) -> None:
    """Begin a game that already has these moves, and guide the pieces to its position."""
    game = from_moves(setup, moves, state.now).game
    state.recorder.finish_following(state.now)
    guidance = state.leave_play()
    choose_rotation(state, guidance, setup)
    state.open(setup, replace(game, rotation=guidance.rotation.degrees), confirmed=True)
    state.recorder.amend(replace(state.recorder.stored_game, tags=dict(tags)), state.now)
    exactly = state.has_magnet and guidance.history.setup.start == setup.start
    guidance.reviewed = True  # the pieces may well stand at the start, and that begins no other game
    state.guide_to_game(guidance, same_game=exactly)


def expect(state: TableState, ply: int, spelled: str, player: str | None) -> None:
    stored_game = state.recorder.stored_game
    move = parse_move(state.recorder.history, ply, spelled, 0, 0)
    state.expected = Expected(stored_game.number, stored_game.game.moves[:ply], move, player)
    check_expected_move(state)


def check_expected_move(state: TableState) -> None:
    """See whether the move that is expected has been made, or another."""
    expected, stored_game = state.expected, state.recorder.stored_game
    if expected is None or state.guidance:
        return
    status, ply, move = (
        expected.status_in(stored_game.number, stored_game.game),
        len(expected.before),
        expected.move,
    )
    announcement = f"{expected.player} plays {move.text}"
    if status is CopyStatus.OBSOLETE or stored_game.closed:
        state.expected = None
    elif status is CopyStatus.AWAITED:
        if expected.player and state.has_magnet and state.is_settled and not state.is_in_doubt:
            rewrite(state, ply, [move.text], announcement)
    elif not state.is_still:  # it may be half of a longer move, and a copy may yet be read anew
        pass
    elif status is CopyStatus.WRONG:
        rewrite(
            state,
            ply,
            [move.text],
            f"{announcement}, not {stored_game.game.moves[ply].text}",
            cause="correction",
        )
    elif status is CopyStatus.POSSIBLE:
        correct(state, ply, move.text, announcement, cause=None)
    if status is CopyStatus.MADE and state.is_still:
        state.expected = None


def review(state: TableState, ply: int, stored_game: StoredGame, variation: int | None = None) -> None:
    """Guide the pieces to the position after so many plies of a game's main line, or of a variation."""
    current = state.recorder.stored_game
    shown = state.guidance.stored_game if state.guidance else current
    stored_game = current if stored_game.number == current.number else stored_game
    line = stored_game.game.moves if variation is None else variation_moves(stored_game.game, variation)
    check_ply(ply, replace(stored_game.game, moves=line))
    ours, theirs = current.setup, stored_game.setup
    check_same_board(ours.layout, theirs.layout)
    same_game = stored_game is shown or 0 < stored_game.number == shown.number
    if not same_game:  # it may have been played with other sensors
        if state.carrying:
            raise CommandError("the magnet is moving pieces: wait for it, or stop it")
        stored_game = replace(stored_game, setup=on_this_board(theirs, ours))
    history = History(stored_game.setup, stored_game.game, state.view.history if same_game else None)
    if variation is not None:
        history = line_history(history, line)
    guidance = state.leave_play()
    stored_game = state.recorder.stored_game if stored_game.number == current.number else stored_game
    choose_rotation(state, guidance, stored_game.setup)
    same_pieces = state.has_magnet and (stored_game.setup.game, stored_game.setup.start) == (
        shown.setup.game,
        shown.setup.start,
    )
    guidance.why = None
    guidance.guide_to(Mode.REVIEW, stored_game, history, ply, same_game=same_game or same_pieces)


def check_same_board(ours: Layout, theirs: Layout) -> None:
    """Raises `CommandError` unless a game that was played on `theirs` can be laid out on `ours`."""
    if ours.is_rectangle and theirs.is_rectangle:
        if (ours.columns, ours.rows) != (theirs.columns, theirs.rows):
            raise CommandError("that game needs a board of another size")
        return
    if ours.is_rectangle != theirs.is_rectangle:
        kind = "a rectangular grid" if theirs.is_rectangle else "named cells"
        raise CommandError(f"that game needs another board, with {kind}")
    holds = {cell.name: cell.holds for cell in ours.cells}
    for cell in theirs.cells:
        if holds.get(cell.name, 0) < cell.holds:
            room = f" that holds {cell.holds}" if cell.name in holds else ""
            raise CommandError(f"that game needs another board, with a cell {cell.name}{room}")


def on_this_board(theirs: Setup, ours: Setup) -> Setup:
    """Another game's setup, with this board's sensors and cells, and the tags that its pieces have now."""
    setup = replace(theirs, sensor=ours.sensor, storage=ours.storage)
    if ours.cells:
        setup = replace(setup, cells=ours.cells, picture=ours.picture)
    if ours.sensor == Sensor.TAG:
        setup = with_tags(with_tags(replace(setup, tag_ids=()), tags_of(ours)), tags_of(theirs))
    return setup


def branch(state: TableState, guidance: Guidance) -> None:
    """Play on from the ply under review."""
    stored_game, game = state.recorder.stored_game, guidance.history.game_until(guidance.plies)
    at_the_end = guidance.stored_game.number == stored_game.number and has_same_moves(game, stored_game.game)
    if not (at_the_end and stored_game.begun and not stored_game.closed):
        # Its moves keep their lengths, and the last of them ends now.
        late = state.now - 1 - (game.moves[-1].done_ms if game.moves else game.began_ms)
        game = replace(
            game,
            moves=tuple(replace(m, at_ms=m.at_ms + late, done_ms=m.done_ms + late) for m in game.moves),
            began_ms=game.began_ms + late,
            rotation=guidance.rotation.degrees,
            withdrawn=0,
            faults=stored_game.game.faults,
            unexplained=(),
            missed=(),
        )
        state.open(guidance.stored_game.setup, game, confirmed=True, follows=guidance.stored_game)
    state.guide_to_game(guidance)


def choose_rotation(state: TableState, guidance: Guidance, setup: Setup) -> None:
    """Keep the board's rotation, unless this game's start looks the same that way as upright."""
    degrees = state.recorder.stored_game.game.rotation
    guidance.rotation = state.sensor_state.rotation(degrees if degrees in rotations_of(setup) else 0)


def rotations_of(setup: Setup) -> list[int]:
    """In degrees: the ways in which this game can lie on the board."""
    return (
        []
        if setup.game == FREE
        else [root.rotation.degrees for root in start_nodes(setup.rules, setup.layout)]
    )
