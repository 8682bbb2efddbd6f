"""Shows the hall's `L` lines on a strip of WS2812 LEDs, one for each switch."""

from machine import Pin
from neopixel import NeoPixel

_PHASE_MS = 125
# For each character of the line: red, green and blue as 0 or 1, and the bit of the phase that darkens it.
_LIGHTS = {
    ord("1"): (0, 1, 0, 0),
    ord("2"): (1, 0, 0, 1),
    ord("3"): (0, 0, 1, 0),
    ord("4"): (0, 0, 1, 4),
}


class Leds:
    """With no pin, it shows nothing."""

    def __init__(self, pin, rows, columns, zigzag, brightness):
        self._count = rows * columns
        self._strip = None if pin is None else NeoPixel(Pin(pin, Pin.OUT), self._count)
        self._columns, self._zigzag, self._brightness = columns, zigzag, brightness
        self._lit = []
        self._blinking = 0
        self._shown_phase = None

    def show(self, line):
        """`line` has a character for each LED. Any that it leaves out are dark."""
        self._lit, self._blinking, self._shown_phase = [], 0, None
        for channel, character in enumerate(line[: self._count]):
            if character in _LIGHTS:
                red, green, blue, blink = _LIGHTS[character]
                colour = tuple(self._brightness * each for each in (red, green, blue))
                self._lit.append((self._place(channel), colour, blink))
                self._blinking |= blink

    def step(self, now):
        """Writes to the strip only if it has to change, since that takes 2 ms."""
        phase = now // _PHASE_MS & self._blinking
        if self._strip is not None and phase != self._shown_phase:
            self._shown_phase = phase
            self._strip.fill((0, 0, 0))
            for place, colour, blink in self._lit:
                if not phase & blink:
                    self._strip[place] = colour
            self._strip.write()

    def _place(self, channel):
        row, column = divmod(channel, self._columns)
        return channel + self._columns - 1 - 2 * column if self._zigzag and row % 2 else channel
