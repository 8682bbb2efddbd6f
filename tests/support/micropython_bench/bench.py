"""Runs under `micropython`: the real firmware, with fake pins, radio, LEDs and clock, and real sockets.

    micropython bench.py FIRMWARE_FOLDER FIRST_TICKS CHANNEL...

The channels are those that are covered at the start. Each line of standard input is a command in JSON, which
is carried out between two scans and answered with a line that begins with `=`.
"""

import gc
import json
import select
import sys
import time as real_time

TICKS_PERIOD = 1 << 30  # as on both boards


class Time:
    """Real time, plus all that has been skipped. Sleep is skipped while the switches follow a script."""

    skipped_us = 0
    began = real_time.ticks_ms()

    @staticmethod
    def ms():
        return real_time.ticks_ms() - Time.began + Time.skipped_us // 1000

    @staticmethod
    def ticks_ms():
        return (int(sys.argv[2]) + Time.ms()) % TICKS_PERIOD

    @staticmethod
    def ticks_diff(later, earlier):
        return (later - earlier + TICKS_PERIOD // 2) % TICKS_PERIOD - TICKS_PERIOD // 2

    @staticmethod
    def sleep_us(us):
        Time.skipped_us += us * bool(Bench.script)
        Pin.has_settled = us >= 200

    @staticmethod
    def sleep_ms(ms):
        if Bench.script:
            Time.skipped_us += 1000 * ms
        else:
            real_time.sleep_ms(2 * ms)
        Bench.step()


class Pin:
    """A column is low if a closed switch joins it to a row that has been low for long enough."""

    IN, OUT, OPEN_DRAIN, PULL_UP = range(4)
    low_rows = set()  # noqa: RUF012
    has_settled = False

    def __init__(self, number, mode, pull=None, value=None):
        config = sys.modules["config"]
        if number in config.ROW_PINS:
            assert (mode, value) == (Pin.OPEN_DRAIN, 1)
            self._first_channel = config.ROW_PINS.index(number) * len(config.COLUMN_PINS)
        elif number in config.COLUMN_PINS:
            assert (mode, pull) == (Pin.IN, Pin.PULL_UP)
            self._column = config.COLUMN_PINS.index(number)

    def value(self, level=None):
        if level is None:
            for first in Pin.low_rows:
                if Pin.has_settled and first + self._column in Bench.covered:
                    return 0
            return 1
        (Pin.low_rows.discard if level else Pin.low_rows.add)(self._first_channel)
        Pin.has_settled = False
        return None


class WLAN:
    """It joins only when told to, and like an ESP32's, refuses to be told while it is still trying."""

    PM_NONE = 0
    is_in_range = True
    is_joined = is_trying = False

    def __init__(self, interface):
        self._is_active = False

    def active(self, is_active):
        self._is_active = is_active

    def config(self, pm):
        assert self._is_active

    def status(self):
        return 1

    def connect(self, name, password):
        if WLAN.is_trying:
            raise OSError("Wifi Internal Error")
        WLAN.is_trying = True
        WLAN.is_joined = WLAN.is_in_range and (name, password) == ("my network", "my password")

    def disconnect(self):
        WLAN.is_joined = WLAN.is_trying = False

    def isconnected(self):
        WLAN.is_joined &= WLAN.is_in_range
        return WLAN.is_joined


class NeoPixel:
    shown = ()

    def __init__(self, pin, count):
        self._colours = [None] * count

    def __setitem__(self, place, colour):
        self._colours[place] = colour

    def fill(self, colour):
        self._colours = [colour] * len(self._colours)

    def write(self):
        NeoPixel.shown = [(place, each) for place, each in enumerate(self._colours) if any(each)]


class Bench:
    covered = {int(each) for each in sys.argv[3:]}  # noqa: RUF012
    script = ()
    """The changes still to come, the last first, each as a time, a channel and a state."""
    commands = select.poll()

    @staticmethod
    def step():
        if script := Bench.script:
            # One change at most for each scan, so that a busy machine can't make the board miss a touch.
            if script[-1][0] <= Time.ms():
                due, channel, state = script.pop()
                (Bench.covered.add if state else Bench.covered.discard)(channel)
                if (lateness := Time.ms() - due) > 50:
                    for each in script:
                        each[0] += lateness
            if not script:
                print("=null")
        elif Bench.commands.poll(0):
            Bench.obey(*json.loads(sys.stdin.readline() or '["exit"]'))

    @staticmethod
    def obey(name, argument=None):
        answer = None
        if name == "exit":
            sys.exit()
        elif name == "play":
            now = Time.ms()
            Bench.script = [[now + ms, channel, state] for ms, channel, state in reversed(argument)]
            return
        elif name == "skip":
            Time.skipped_us += 1000 * argument
        elif name == "wifi":
            WLAN.is_in_range = argument
        elif name == "leds":
            answer = NeoPixel.shown
        elif name == "memory":
            gc.collect()
            answer = gc.mem_alloc()
        print("=" + json.dumps(answer))


class Modules:
    """Stands for `machine`, `network` and `neopixel`."""

    Pin, WLAN, NeoPixel, STA_IF = Pin, WLAN, NeoPixel, 0


Bench.commands.register(sys.stdin, select.POLLIN)
sys.modules.update(time=Time, machine=Modules, network=Modules, neopixel=Modules)
sys.path.insert(0, sys.argv[1])
__import__("main")
