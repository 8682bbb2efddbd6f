"""A gantry's measurements, and converting from squares to its own coordinates."""

from dataclasses import dataclass

from piecetrack.planner.drags import Bounds, Point


@dataclass(frozen=True)
class GantrySettings:
    """A GRBL gantry. Lengths are in mm, feeds in mm a minute, and pairs are the machine's X and Y."""

    origin: Point
    """The centre of a1, in machine coordinates."""
    pitch: Point
    """The size of a square. Negative on an axis that counts down away from a1."""
    x_limits: tuple[float, float]
    y_limits: tuple[float, float]
    travel_feed: float
    drag_feed: float
    magnet_on: str
    magnet_off: str
    base_diameter: float
    swap_axes: bool = False
    """Whether the way from a1 to h1 is along Y."""
    dwell: float = 0
    """Seconds at rest with the magnet on, at each end of a drag."""
    overshoot: float = 0
    """How far the magnet goes past the end of a drag, since the piece trails behind it."""
    port: str | None = None
    baud: int = 115200

    @property
    def piece_size(self) -> float:
        """The diameter of a base, in squares."""
        return self.base_diameter / min(map(abs, self.pitch))

    @property
    def bounds(self) -> Bounds:
        """The limits, in squares."""
        spans = [
            sorted((limit - origin) / pitch for limit in limits)
            for limits, origin, pitch in zip(
                (self.x_limits, self.y_limits), self.origin, self.pitch, strict=True
            )
        ]
        (left, right), (bottom, top) = reversed(spans) if self.swap_axes else spans
        return Bounds(left, bottom, right, top)

    def to_machine(self, point: Point) -> Point:
        """From squares to machine coordinates."""
        x, y = reversed(point) if self.swap_axes else point
        return self.origin[0] + x * self.pitch[0], self.origin[1] + y * self.pitch[1]

    def to_squares(self, point: Point) -> Point:
        """The inverse of `to_machine`."""
        x, y = (point[0] - self.origin[0]) / self.pitch[0], (point[1] - self.origin[1]) / self.pitch[1]
        return (y, x) if self.swap_axes else (x, y)

    def reaches(self, point: Point) -> bool:
        """Whether a point, in squares, is within the limits. A point on `bounds` is, despite rounding."""
        axes = zip(self.to_machine(point), (self.x_limits, self.y_limits), strict=True)
        return all(low - 1e-6 <= value <= high + 1e-6 for value, (low, high) in axes)
