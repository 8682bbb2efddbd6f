"""Makes a table's resume point, and makes a table again from one."""

from math import inf

from piecetrack.core.readings import FAINT, NOT_FAINT
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.table import physical_position
from piecetrack.table.known_tags import KnownTags
from piecetrack.table.mode import Mode
from piecetrack.table.profile import BoardProfile
from piecetrack.table.recorder import Recorder
from piecetrack.table.resume_point import ResumePoint
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.state import TableState


def resume_point_version(state: TableState) -> object:
    """Changes whenever an earlier resume point, and the readings since, no longer suffice."""
    recorder, reviewed = state.recorder, state.guidance and state.guidance.reviewed
    return recorder.version, recorder.stored_game.number, state.ready_ms, _in_place(state), reviewed


def resume_point(state: TableState) -> ResumePoint:
    recorder = state.recorder
    return ResumePoint(
        recorder.stored_game.number,
        state.default_setup,
        recorder.reading_log,
        None if state.first_scan is not None else state.sensor_state.scan,
        _in_place(state),
        reviewed=bool(state.guidance and state.guidance.reviewed),
        follower_start=recorder.follower_start,
        earlier=tuple(recorder.stored_games[:-1]),
        previous=recorder.previous,
        strict=recorder.strict,
        ready_ms=None if state.ready_ms == inf else int(state.ready_ms),
    )


def resumed(
    default_setup: Setup,
    stored_game: StoredGame,
    point: ResumePoint,
    ms: int,
    profile: BoardProfile,
    known_tags: KnownTags | None = None,
) -> TableState:
    """A table that goes on with this game at `ms`, as if nothing had been read meanwhile. A review ends."""
    state = TableState(default_setup, stored_game.number, ms, known_tags=known_tags)
    state.sensor_state = SensorState(stored_game.setup.layout)
    if point.state is not None:
        for cell, reading in enumerate(point.state):
            state.sensor_state.read(0, cell, reading)
        for _, cell, reading in point.reading_log.rows:  # the follower will have had these
            state.sensor_state.read_faint(cell, reading if reading in FAINT else NOT_FAINT)
        state.first_scan = None
    state.may_have_missed_readings, state.unseen_since = True, ms
    state.recorder = recorder = Recorder(stored_game, point.reading_log, profile)
    recorder.stored_games[:0] = point.earlier
    recorder.previous, recorder.strict = point.previous, point.strict
    if point.in_place is None:
        recorder.resume(point.follower_start, ms)
    elif point.reviewed and not (stored_game.begun or stored_game.confirmed or stored_game.is_played):
        state.begin(stored_game.setup, asked_for=True)
    else:
        recorded = physical_position.as_recorded(recorder.history, state.sensor_state)
        known = {piece: cell for piece, cell in recorded.items() if cell in point.in_place}
        state.guide_from(known, Mode.MATCHING if stored_game.begun else Mode.SET_UP)
        if state.guidance:
            state.guidance.reviewed = point.reviewed
    state.ready_ms = inf if point.ready_ms is None else point.ready_ms
    state.advance(ms)
    return state


def _in_place(state: TableState) -> frozenset[int] | None:
    guidance, recorder = state.guidance, state.recorder
    if guidance is None:
        return None
    same_game = guidance.stored_game.number == recorder.stored_game.number
    return guidance.in_place(recorder.history) if same_game else frozenset()
