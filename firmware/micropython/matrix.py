"""Scans a matrix of reed or Hall switches, each with its diode."""

import time

from machine import Pin

# Long wires must recharge through the weak pull-ups, and Hall switches must power up.
SETTLE_US = 500
DEBOUNCE_SCANS = 3


class Matrix:
    """`states` has a 0 or a 1 for each channel, row by row."""

    def __init__(self, row_pins, column_pins):
        # Idle rows float, so a missing diode can't short two pins.
        self._rows = [Pin(pin, Pin.OPEN_DRAIN, value=1) for pin in row_pins]
        self._columns = [Pin(pin, Pin.IN, Pin.PULL_UP) for pin in column_pins]
        self.states = bytearray(len(row_pins) * len(column_pins))
        self._differing_scans = bytearray(len(self.states))
        self._changed = []
        for _ in range(2 * DEBOUNCE_SCANS):
            self.scan()

    def scan(self):
        """Returns the channels that have changed. The list is used again by the next scan."""
        states, differing, changed = self.states, self._differing_scans, self._changed
        changed.clear()
        channel = 0
        for row in self._rows:
            row.value(0)
            time.sleep_us(SETTLE_US)
            for column in self._columns:
                if column.value() != states[channel]:  # low means a piece, so this agrees
                    differing[channel] = 0
                elif differing[channel] < DEBOUNCE_SCANS - 1:
                    differing[channel] += 1
                else:
                    differing[channel] = 0
                    states[channel] ^= 1
                    changed.append(channel)
                channel += 1
            row.value(1)
        return changed
