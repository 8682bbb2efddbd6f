"""Keeps a guidance on the latest version of the game that it shows."""

from dataclasses import replace

from piecetrack.record.history import History
from piecetrack.record.variations import other_lines
from piecetrack.table.guidance import Guidance
from piecetrack.table.mode import Mode
from piecetrack.table.recorder import Recorder


def show_latest_version(guidance: Guidance, recorder: Recorder) -> None:
    """After an edit, a review stays on its variation if that still exists, or else shows the main line."""
    shown = guidance.stored_game
    latest = recorder.held_game(shown.number)
    if latest is None or latest is shown:
        return
    if latest.setup != shown.setup:  # it was played with other sensors, or has learned tags
        latest = replace(latest, setup=shown.setup)
    guidance.stored_game = latest
    if guidance.mode is not Mode.REVIEW or latest.game is shown.game:
        return
    moves = guidance.history.game.moves
    if moves != shown.game.moves and any(line.moves == moves for line in other_lines(latest.game)):
        return
    history = History(shown.setup, latest.game, guidance.history)
    guidance.guide_to(
        Mode.REVIEW, latest, history, min(guidance.plies, len(latest.game.moves)), same_game=True
    )
