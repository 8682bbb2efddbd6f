"""The levels of linear Hall sensors, as a converter reads them: the field, an offset, drift and noise.

The values are assumptions, in millitesla; docs/analogue.md lists them.
"""

from collections.abc import Iterator, Sequence
from math import exp, sin, tau
from operator import add
from random import Random

from piecetrack.core.errors import SetupError
from piecetrack.simulator.physics import Field

MIDDLE = 2048
COUNTS_PER_MT = 12
"""A converter of 12 bits, with a sensor of about 10 mV a millitesla on 3.3 V."""
_NOISE = 1.3, 0.25
_OFFSET = 2.0, 1.0
_SHARED_DRIFT = 3.0, 1.0
_OWN_DRIFT = 1.0, 0.3
"""Each pair is a standard deviation on a marginal board, and on a sound one."""
_GAIN_SPREAD = 0.12
_NOISE_SPREAD = 0.15
_WARM_UP_MS = 180_000
_WANDER_MS = 300_000, 1_200_000
_DRIFT_STEP_MS = 1000
_NOISE_SCANS = 1500
"""Scans of noise are drawn once and reused in a random order, which is far quicker."""
_LAST_MS = 4000


def level_scans(
    fields: Sequence[Field], *, quality: float = 1, scan_ms: int = 25, seed: int = 0, is_trimmed: bool = False
) -> Iterator[tuple[int, list[int]]]:
    """The time and the levels of each scan, in the order of `fields`, until the hands have finished.

    If `is_trimmed`, every sensor rests at `MIDDLE`, with no offset or drift. Gains and noise are the same.
    """
    if not fields:
        raise SetupError("physics", "levels need a simulation with physics")
    rng = Random(f"{seed} levels")

    def size(values: tuple[float, float]) -> float:
        return COUNTS_PER_MT * float(values[0] * (values[1] / values[0]) ** quality)

    gains = [COUNTS_PER_MT * exp(rng.gauss(0, _GAIN_SPREAD)) for _ in fields]
    offsets = [MIDDLE + rng.gauss(0, size(_OFFSET)) for _ in fields]
    sigmas = [size(_NOISE) * exp(rng.gauss(0, _NOISE_SPREAD)) for _ in fields]
    noise = [[round(rng.gauss(0, sigma)) for sigma in sigmas] for _ in range(_NOISE_SCANS)]
    shared = _Drift(size(_SHARED_DRIFT), rng)
    drifts = [_Drift(size(_OWN_DRIFT), rng) for _ in fields]

    changes = sorted(
        ((ms, cell, value) for cell, field in enumerate(fields) for ms, value in field),
        key=lambda each: each[0],
    )
    felt, rests, levels = [0.0] * len(fields), offsets, [0] * len(fields)
    done, next_drift = 0, 0
    for ms in range(0, (changes[-1][0] if changes else 0) + _LAST_MS, scan_ms):
        if ms >= next_drift:
            next_drift, common = ms + _DRIFT_STEP_MS, shared.at(ms)
            rests = [offset + common + drift.at(ms) for offset, drift in zip(offsets, drifts, strict=True)]
            rests = [MIDDLE] * len(fields) if is_trimmed else rests
            levels = [round(rest + each) for rest, each in zip(rests, felt, strict=True)]
        while done < len(changes) and changes[done][0] <= ms:
            _, cell, value = changes[done]
            felt[cell] = gains[cell] * value
            levels[cell] = round(rests[cell] + felt[cell])
            done += 1
        yield ms, list(map(add, levels, rng.choice(noise)))


class _Drift:
    """A sensor warms up, and then wanders with the room."""

    def __init__(self, size: float, rng: Random) -> None:
        self._warm, self._wander = rng.gauss(0, size), rng.gauss(0, size / 2)
        self._period = rng.uniform(*_WANDER_MS)

    def at(self, ms: int) -> float:
        return self._warm * (1 - exp(-ms / _WARM_UP_MS)) + self._wander * sin(tau * ms / self._period)
