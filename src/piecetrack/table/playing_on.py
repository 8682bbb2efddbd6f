"""Finds moves that were played while the pieces were meant to be put right.

Putting pieces right brings the board nearer to its game, and play takes it away again. So the board is taken
to have returned from a disconnection when it was nearest, and the readings since then are decoded as play.
"""

from piecetrack.core.readings import Scan, Sensor
from piecetrack.record.stored_game import shared_plies
from piecetrack.table.follower_start import FollowerStart, replay
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.recorder import Recorder

_LEAST_PLIES = 2
"""One move proves nothing, since a misplaced piece looks the same."""
_MOST_ASTRAY = 3
"""With more pieces out of place, the board is still being set up."""
_MOST_DISAGREED = 2
"""The cells of one stray piece."""
_MOST_ROWS = 100
"""Each attempt decodes them all again, so the attempts end after some forty plies."""


class PlayingOn:
    """The readings since a guided board was last nearest to its game, with `astray` pieces out of place."""

    def __init__(self, ms: int, scan: Scan, astray: int) -> None:
        self.reading_log = ReadingLog(ms, scan)
        self.astray = astray

    def catch_up(self, recorder: Recorder, ms: int) -> bool:
        """If the readings show play, have the recorder follow it. Returns whether they do."""
        log, stored_game, history = self.reading_log, recorder.stored_game, recorder.history
        # Pads can't show where the pieces were left, so they can't show what was played from there.
        if not history.rules or history.setup.sensor == Sensor.TOUCH or stored_game.game.result != "*":
            return False
        if self.astray > _MOST_ASTRAY or len(log.rows) > _MOST_ROWS:
            return False
        plies, hints = len(stored_game.game.moves), recorder.profile.hints(history.setup)
        start = FollowerStart(
            history.setup, log.start_ms, log.start, log.start_ms, 0, history.game_until(plies), hints=hints
        )
        again = replay(start, history, log, ms)
        game, *others = again.follower.begun_games()
        if (
            others
            or shared_plies(game.moves, history.game.moves) < plies
            or len(again.disagreed) > _MOST_DISAGREED
        ):
            return False
        later = game.moves[plies:] + game.continuation
        if sum(move.legal and move.done_ms > log.start_ms for move in later) < _LEAST_PLIES:
            return False
        recorder.reading_log = log
        recorder.follow(stored_game, again, ms)
        return True
