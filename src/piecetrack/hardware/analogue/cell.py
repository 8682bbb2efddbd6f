"""Follows the level of one analogue sensor. Levels are in the board's own units.

A level is the sensor's *rest* level, plus the *field* of a piece, plus noise. Hands change it in steps, and
drift changes it slowly. So a step is put down to the field and a slow change to the rest level, whether or
not a piece stands there. A strong field is read from a single scan. A faint one shows only in the mean of
many, so scans are also taken in *blocks*.
"""

from dataclasses import dataclass
from math import inf, sqrt

# Shares of the usual piece's field.
_PIECE = 0.25
"""From here on, a field is a piece."""
_HIGHEST_THRESHOLD = 0.7
_FAINT = 0.05
"""A field below this is taken for drift, or for the stray field of the next cell's piece."""
_STEP = 0.035
_DIP = 0.35
"""A standing piece whose field falls by this much has been handled, even if some field remains."""

# Shares of the threshold.
_KEPT = 0.8
"""A piece that comes to rest is still read if its field is this strong."""
_LEAST_RELEASE = 0.4

_SCAN_SIGMAS, _MEAN_SIGMAS = 5.0, 4.5
"""A scan, or a mean of some, must be so many standard deviations off to be more than noise."""
_LEAST_NOISE = 0.5
_REVIEW_BLOCKS = 4
"""A steady sensor's noise is sampled, and its limits are set, once in so many blocks."""
_NOISE_SAMPLES = 30, 150
"""The noise is a mean of so many samples: at first, and at most."""
_MOST_DRIFT_GAIN = 0.3
_STEP_SCANS = 8
"""A small step is looked for in about so many of the latest scans."""


@dataclass(slots=True)
class Magnets:
    """What a board's cells know in common about the pieces."""

    strength: float
    """The field of a usual piece. It is 0 until one has been seen."""
    signs: set[int]
    """The polarities that pieces have shown, as 1 and -1."""


class CellLevel:
    """One sensor. While a scan is between `low` and `high`, it need not be given to `cross`.

    `slack` is how far off `rest` may be, as when it is borrowed from other cells because a piece hides it.
    """

    def __init__(self, magnets: Magnets, rest: float, noise: float, slack: float, level: float) -> None:
        self._magnets = magnets
        self.rest, self.noise, self.slack = rest, max(noise, _LEAST_NOISE), slack
        self.sign = 0
        """The polarity of the piece that it reads, or 0."""
        self.faint = 0
        """If it reads no piece: its field in tenths of the threshold, or 0 if there is none to speak of."""
        self.level = level
        """The level when it was last steady."""
        self.is_steady = level == rest
        self._scans = 1
        """How many scans `level` is the mean of."""
        self._excess = 0.0
        """How far the latest scans have been from `level`."""
        self._last_mean: float | None = None
        self._last_scan = level
        self._noise_samples = _NOISE_SAMPLES[0]
        self._blocks = 0
        self._crossings = 0
        self._dip: tuple[int, float] | None = None
        """While a piece is being handled, and its field has not gone: its sign, and the least field yet."""
        self._faint_before = 0.0
        self._was_covered = not self.is_steady
        self._set_limits()
        if abs(level - rest) >= self.threshold:
            self.sign = 1 if level > rest else -1
            self._set_limits()

    def _set_limits(self) -> None:
        strength, noise, rest = self._magnets.strength, self.noise, self.rest
        if strength:
            unsure = min(self.slack + 3 * noise, _HIGHEST_THRESHOLD * strength)
            self.threshold = threshold = max(_PIECE * strength, _SCAN_SIGMAS * noise, unsure)
        else:
            self.threshold = threshold = 2 * _SCAN_SIGMAS * noise
        self._least_step, self._step_noise = (_STEP * strength) ** 2, (_MEAN_SIGMAS * noise) ** 2
        # The noisier the sensor, the slower drift is followed, so that a faint step shows before it is lost.
        self._memory = (12 * noise / (_FAINT * strength)) ** 2 if strength else 50
        self._release = max(_LEAST_RELEASE * threshold, _KEPT * threshold - 3 * noise)
        # However near a steady level is to a threshold, noise must not take it across.
        reach = _SCAN_SIGMAS * noise * sqrt(1 + 1 / self._scans)
        if self._dip:
            self.low, self.high = inf, -inf
        elif not self.sign:
            self.low, self.high = rest - threshold, rest + threshold
            if self.is_steady:
                self.low, self.high = min(self.low, self.level - reach), max(self.high, self.level + reach)
        else:
            least, field = self._release, abs(self.level - rest)
            if self.is_steady:
                least = min(max(least, field - _DIP * strength), field - reach)
            self.low, self.high = (rest + least, inf) if self.sign > 0 else (-inf, rest - least)

    def assume_noise(self, noise: float) -> None:
        """Take the noise of the board as a whole, until this sensor's own is known."""
        self.noise = max(noise, _LEAST_NOISE)
        self._set_limits()

    def shift(self, change: float) -> None:
        """Every sensor's level has changed by this much."""
        self.rest += change
        self.level += change
        self.low += change
        self.high += change
        self._last_scan += change
        if self._last_mean is not None:
            self._last_mean += change

    def cross(self, level: int) -> None:
        """Take a scan that is not between `low` and `high`."""
        field = level - self.rest
        if self._dip and (left := self._dip[0] * field) >= self._release:
            sign, least = self._dip
            if left < max(self.threshold, least + _SCAN_SIGMAS * self.noise, 1.2 * least):
                self._dip = sign, min(least, left)
                return
            self._dip, self.sign = None, sign
        elif self.sign * field > self._release:
            self._dip, self.sign = (self.sign, abs(field)), 0
        else:
            if self.is_steady and not self.sign:
                self._faint_before = self.level - self.rest
            self._dip, self.sign = None, 0 if abs(field) < self.threshold else 1 if field > 0 else -1
        self.faint, self.is_steady = 0, False
        self._crossings += 1
        self._set_limits()

    def take_block(self, mean: float, scans: int, last: int) -> bool:
        """Take the mean and the last of some scans. Returns whether a piece has just come to rest."""
        before_last, self._last_scan = self._last_scan, last
        if self.is_steady:
            self._follow(mean, scans)
            self._blocks += 1
            if not self._blocks % _REVIEW_BLOCKS:
                self._learn_noise(last - before_last)
                self._set_limits()
            return False
        if self._crossings > 1:  # a sensor that is noisy enough is never steady
            self._learn_noise(last - before_last)
        before, self._last_mean, self._crossings = self._last_mean, mean, 0
        least = _STEP * self._magnets.strength
        if abs(last - mean) > max(3 * self.noise, least):
            self._last_mean = None
        elif before is not None and abs(mean - before) < max(2.5 * self.noise * sqrt(2 / scans), least):
            self._settle((mean + before) / 2, 2 * scans)
        self._set_limits()
        return self.is_steady and bool(self.sign)

    def _learn_noise(self, difference: float) -> None:
        variance = self.noise * self.noise
        self._noise_samples = min(self._noise_samples + 1, _NOISE_SAMPLES[1])
        variance += (min(difference * difference / 2, 12 * variance) - variance) / self._noise_samples
        self.noise = max(sqrt(variance), _LEAST_NOISE)

    def _follow(self, mean: float, scans: int) -> None:
        """Follow drift, unless there has been a step. It runs for every cell and block, so it is lean."""
        change, gain, counted = mean - self.level, scans / (scans + _STEP_SCANS), self._scans
        self._excess = excess = self._excess + gain * (change - self._excess)
        noise, least = self._step_noise, self._least_step
        if (change * change > least and change * change > noise / scans + noise / counted) or (
            excess * excess > least and excess * excess > noise * gain / (2 - gain) / scans + noise / counted
        ):
            self.is_steady, self._last_mean = False, mean
            return
        is_new = counted < self._memory
        if is_new:
            self._scans = counted = counted + scans
        change *= scans / counted if is_new or scans < _MOST_DRIFT_GAIN * counted else _MOST_DRIFT_GAIN
        is_field = is_new and self.level != self.rest
        self.level += change
        if not is_field:
            self.rest += change
        elif not self.sign:
            self._weigh_field()

    def _settle(self, level: float, scans: int) -> None:
        """A step is over. What remains of it is a piece, a faint field, or an error in the rest level."""
        self.level, self._scans, self._excess = level, scans, 0.0
        self.is_steady, self._dip, self._last_mean = True, None, None
        field, error = level - self.rest, self.noise / sqrt(scans)
        sign = 1 if field > 0 else -1
        self.sign = sign * (abs(field) >= self.threshold * (_KEPT if self.sign == sign else 1))
        was_covered, self._was_covered = self._was_covered, bool(self.sign)
        if self.sign:
            self.faint = 0
            return
        floor = _FAINT * self._magnets.strength
        # A faint field that is the same after a piece as before it was never a piece.
        is_old = self._faint_before and abs(field - self._faint_before) < max(floor, 2 * error)
        is_rest = self.slack > floor and abs(field) < self.slack + 2 * error
        if was_covered and (is_old or is_rest):
            # It may have been a piece all the same, and the old rest level would then come back.
            self.rest, self.slack = level, 1.1 * abs(field)
        elif abs(field) > 3 * error and sign not in self._magnets.signs:
            self.rest = level
        self._weigh_field()

    def _weigh_field(self) -> None:
        """Set `faint`. It changes by two tenths or more, so that noise makes few readings."""
        size, error = abs(self.level - self.rest), self.noise / sqrt(self._scans)
        if size < (2 if self.faint else 3) * error:
            self.level, self.faint = self.rest, 0
        elif size < _FAINT * self._magnets.strength or not self._magnets.strength:
            self.rest, self.faint = self.level, 0
        elif abs((tenths := max(2, min(9, round(10 * size / self.threshold)))) - self.faint) >= 2:
            self.faint = tenths
