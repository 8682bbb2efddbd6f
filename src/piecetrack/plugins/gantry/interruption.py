"""A rearrangement that was stopped part of the way: where its pieces lie, and whether it can go on."""

from collections.abc import Iterator, Mapping
from math import dist

from piecetrack.core.readings import Sensor
from piecetrack.planner.drags import Drag, Point
from piecetrack.planner.geometry import distance_to_segment
from piecetrack.plugins.gantry.rearrangement import Rearrangement
from piecetrack.table.state import TableState
from piecetrack.table.view import View


class StoppedRearrangement:
    """What the magnet knows and the sensors can't show: the points of pieces that were left on their way."""

    def __init__(
        self,
        wanted: Rearrangement,
        points: Mapping[str, Point],
        goal: object,
        state: TableState,
        before_hand: Mapping[str, str | None],
    ) -> None:
        """`before_hand` is what cells read before a hand changed them while the magnet was at work."""
        self.wanted, self.points, self.goal = wanted, dict(points), goal
        # A piece that was only moved out of the way goes back.
        self.targets = wanted.targets | {
            piece: wanted.points[piece] for piece in wanted.strays(points) if piece not in wanted.after
        }
        self._guidance = state.guidance
        self._number = state.guidance.stored_game.number if state.guidance else None
        self._last_change_ms = state.sensor_state.last_change_ms
        self._readings = _readings(state) | {cell: was or "0" for cell, was in before_hand.items()}

    def still_holds(self, state: TableState) -> bool:
        """Whether the same game is wanted, and the pieces are as the magnet left them."""
        guidance = state.guidance
        if not guidance or guidance is not self._guidance or guidance.stored_game.number != self._number:
            return False
        if guidance.guide.hands.sensor is Sensor.TOUCH:
            return state.sensor_state.last_change_ms == self._last_change_ms
        return _readings(state) == self._readings


def _readings(state: TableState) -> dict[str, str]:
    return dict(zip(state.sensor_state.layout.names, state.sensor_state.state.decode(), strict=True))


def cells_of(wanted: Rearrangement, points: Mapping[str, Point]) -> dict[str, str]:
    """The cell of each piece. One that lies between cells counts as lifted from the cell where it began."""
    cells = {piece: cell for piece, point in points.items() if (cell := wanted.cell_at(point))}
    taken = set(cells.values())
    return {piece: cell for piece, cell in wanted.before.items() if cell not in taken} | cells


def _by_distance(places: Mapping[str, Point], point: Point) -> list[str]:
    return sorted(places, key=lambda cell: dist(places[cell], point))


def _cells_either_side(places: Mapping[str, Point], point: Point) -> tuple[str, str]:
    """The nearest cell, and the one of the next three towards which the point lies."""
    first, *others = _by_distance(places, point)[:4]
    return first, min(others, key=lambda cell: distance_to_segment(point, places[first], places[cell]))


def whereabouts(
    wanted: Rearrangement, points: Mapping[str, Point], lost: Drag | None, view: View
) -> Iterator[str]:
    """A sentence for each piece that was left on its way. `lost` is a drag that ended at an unknown point."""
    labels = {figure.name: figure.label for figure in view.figures}
    squares = {sensor: square for square, sensor in view.sensors.items()}

    def name(cell: str) -> str:
        return f"slot {cell}" if ":" in cell else squares.get(cell, cell)

    def subject(piece: str) -> str:
        return f"The {labels.get(piece, 'piece')} from {name(wanted.before[piece])}"

    if lost:
        start, end = (name(_by_distance(wanted.places, point)[0]) for point in (lost.path[0], lost.path[-1]))
        yield f"{subject(lost.piece)} lies somewhere on the way from {start} to {end}"
    for piece in wanted.strays(points):
        if not lost or piece != lost.piece:
            first, second = sorted(map(name, _cells_either_side(wanted.places, points[piece])))
            cell = wanted.cell_at(points[piece])
            yield f"{subject(piece)} " + (
                f"is on {name(cell)}" if cell else f"lies between {first} and {second}"
            )
