"""The simulated boards and players that the decoder is fitted to, and those that it is checked on."""

from dataclasses import dataclass
from random import Random

from piecetrack import Setup
from piecetrack.simulator import Physics, Script, Simulation, simulate


@dataclass(frozen=True)
class Condition:
    """One kind of board, with one style of play."""

    sensor: str
    """A kind of ideal sensor, or of physical one."""
    style: str = "club"
    fault: str = ""
    storage: str = "none"
    quality: tuple[float, float] = 1, 1

    def __str__(self) -> str:
        marginal = "marginal " * (self.quality[0] < 0.5)
        parts = marginal + self.sensor, self.style, self.fault, self.storage * (self.storage != "none")
        return ", ".join(part for part in parts if part)

    @property
    def physics(self) -> Physics | None:
        return next((kind for kind in Physics if kind == self.sensor), None)

    @property
    def setup(self) -> Setup:
        return Setup(sensor=self.physics.sensor if self.physics else self.sensor, storage=self.storage)

    def simulate(self, script: Script, seed: int, scan_ms: int, *, real_habits: bool) -> Simulation:
        return simulate(
            [script],
            self.setup,
            style=self.style,
            faults=[self.fault] if self.fault else [],
            seed=seed,
            scan_ms=scan_ms,
            physics=self.physics,
            quality=Random(seed).uniform(*self.quality),
            real_habits=real_habits,
        )


MARGINAL = 0, 0.3
FITTED = (
    Condition("presence", "tidy"),
    Condition("presence"),
    Condition("presence", "blitz"),
    Condition("presence", fault="dead"),
    Condition("colour", "blitz"),
    Condition("hall", quality=MARGINAL),
    Condition("hall", "blitz", quality=MARGINAL),
    Condition("reed", quality=MARGINAL),
    Condition("two-pole", quality=MARGINAL),
    Condition("touch", "tidy"),
    Condition("touch"),
    Condition("touch", "blitz"),
    Condition("touch", fault="dead"),
    Condition("pads"),
    Condition("pads", "blitz"),
)
FITTED_SCANS_MS = 10, 20, 33, 50
