"""Making room for a reading that comes late, when the table's time has moved past it.

That time can't go back, so a pause that never was has to stand somewhere among the readings. In the middle
of a slide it would make a move of the square that was being crossed. So it goes at the hands' last rest.
"""

from dataclasses import replace

from piecetrack.record.history import History
from piecetrack.record.stored_game import unplayed_game
from piecetrack.table.follower_start import replay
from piecetrack.table.state import TableState

_LEAST_MS = 50
_LEAST_UNCHARGED_MS = 1000
"""Less is not worth marking a clock's times as estimated."""
_REST_MS = 2500
"""A pause of this length means the same as any longer one."""
_MOST_ROWS = 24


def postpone(state: TableState, true_ms: int, ms: int) -> None:
    """The next reading was made at `true_ms`, but will be fed at `ms`. Call it before waiting for that."""
    if (delay := ms - true_ms) < _LEAST_MS:
        return
    since = _postpone_last_rows(state, true_ms, ms)
    if delay >= _LEAST_UNCHARGED_MS:
        state.charge_nobody(since, since + delay)


def _postpone_last_rows(state: TableState, true_ms: int, ms: int) -> int:
    """Delay those since the last rest by as much, and decode again. Returns where the pause now begins."""
    recorder = state.recorder
    start, rows = recorder.follower_start, recorder.reading_log.rows
    if not (start and recorder.following(ms)) or recorder.stored_game.closed:
        return true_ms
    times = [start.ms, *(row[0] for row in rows[start.first_row :]), true_ms][-_MOST_ROWS:]
    count = max(range(len(times) - 1), key=lambda n: min(times[-1 - n] - times[-2 - n], _REST_MS))
    if not count or true_ms < times[-2]:
        return true_ms
    since, delay, current = times[-1 - count], ms - true_ms, recorder.stored_game
    rows[-count:] = [(at + delay, cell, reading) for at, cell, reading in rows[-count:]]
    # Or a move that is now withdrawn would seem to have stood all this while, and be kept as a variation.
    moves = tuple(
        replace(move, at_ms=min(move.at_ms + delay, ms)) if move.done_ms >= since else move
        for move in current.game.moves
    )
    stored_games = [*recorder.stored_games[:-1], replace(current, game=replace(current.game, moves=moves))]
    setup = stored_games[0].setup
    history = History(setup, start.game or unplayed_game(setup, ms))
    # With a start of its own, it makes any second look at the earlier times stale.
    recorder.swap(stored_games, replay(replace(start), history, recorder.reading_log, ms), ms)
    return since - 1
