"""A GRBL 1.1 controller with a magnet, at the far end of a pty or a loopback socket.

with PtyGrbl(tmp_path, on_drag=print) as grbl:
    ...  # open grbl.port; on_drag gets each path, in machine mm, as the magnet goes off
"""

import math
import os
import re
import select
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue

from fake_boards import PtyBoard, SocketBoard

HOME = (-1.0, -1.0)
SETTINGS = {10: 1, 13: 0, 20: 1, 21: 1, 22: 1, 24: 100, 25: 3000, 27: 1, 32: 0}
SETTINGS |= {110: 6000, 111: 6000, 120: 400, 121: 400, 130: 810, 131: 460}
_PLANNER_BLOCKS = 15
_BRAKING_SECONDS = 0.2
_CODES = {"G0", "G1", "G4", "G20", "G21", "G53", "G90", "G91", "G94", "M3", "M4", "M5", "M8", "M9"}


class Controller:
    """To look at: `magnet`, `position`, `state`, `drags`, `lines`, `homings`, `holds`, `jolts`, `visited`.

    To set: `speed` (times real time; 0 freezes all motion), `settings`, `offset` (the work offset), `startup`
    (a start-up line), `silent`, `switches` (whether homing finds them), `homing_seconds`, and `on_line` and
    `on_drag`, which run in the controller's thread.

    To do: `reset()`, `hit_limit()`, `press_hold()`, `open_door()`, `unplug()`, `plug_in()`.
    """

    greeting = "Grbl 1.1h ['$' for help]"
    reports_while_homing = False
    unlisted = ()

    def __init__(self, *where, on_drag=lambda path: None, speed=1000):
        self.on_drag, self.on_line, self.speed = on_drag, lambda line: None, speed
        self.settings, self.offset, self.startup = dict(SETTINGS), (0, 0), None
        self.silent, self.switches = False, True
        self.position, self.visited, self.drags = (-123.0, -45.0), [], []
        self.homings, self.holds, self.homing_seconds = 0, 0, 10
        self.jolts = 0  # resets in full motion
        self._path = None
        self._events = SimpleQueue()
        self._clear()
        self.state = "Alarm"
        super().__init__(*where)

    @property
    def magnet(self):
        return self._path is not None

    def reset(self):
        self._events.put(self._reset)

    def hit_limit(self):
        self._events.put(lambda: self._lock(1))

    def press_hold(self):
        self._events.put(self._hold)

    def open_door(self):
        self._events.put(lambda: setattr(self, "state", "Door:1"))

    def _serve(self):
        self._welcome()
        then = time.monotonic()
        while not self._unplugged.is_set():
            ready = select.select(self._watched(), [], [], 0.001 if self._task or self._moves else 0.01)[0]
            connected = self._descriptor is not None
            data = self._receive() if ready else b""
            now = time.monotonic()
            if not connected and self._descriptor is not None:
                self._reply("[MSG:Connected]")  # a network bridge does not restart the controller
            if not self.silent:
                while not self._events.empty():
                    self._events.get()()
                for byte in data:
                    self._take(byte)
                self._advance((now - then) * self.speed)
                self._work()
            then = now

    def _reply(self, *lines):
        if self._descriptor is not None and not self.silent:
            with suppress(OSError):
                os.write(self._descriptor, "".join(f"{line}\r\n" for line in lines).encode())

    def _take(self, byte):
        if byte == 0x18:
            self._reset()
        elif self._locked or byte >= 0x80:
            pass
        elif byte == ord("?"):
            if self.state != "Home" or self.reports_while_homing:
                self._report()
        elif byte == ord("!"):
            self.holds += 1
            self._hold()
        elif byte == ord("~"):
            self.state = "Run" if self.state == "Hold:0" else self.state
        elif len(self._input) < 127:
            self._input += "\n" if byte == 13 else chr(byte)

    def _report(self):
        """$10 chooses machine or work coordinates, and $13 inches. The offset comes first after a reset."""
        unit, is_machine = 25.4 if self.settings[13] else 1, self.settings[10] & 1
        (x, y), (dx, dy) = self.position, (0, 0) if is_machine else self.offset
        position = f"{'M' if is_machine else 'W'}Pos:{(x - dx) / unit:.4f},{(y - dy) / unit:.4f},0.000"
        offset = "|WCO:{:.4f},{:.4f},0.000".format(*(each / unit for each in self.offset))
        self._reply(f"<{self.state}|{position}|FS:0,0{'' if self._has_reported else offset}>")
        self._has_reported = True

    def _hold(self):
        if self.state in ("Run", "Idle"):
            self._braking = _BRAKING_SECONDS
            self.state = "Hold:1" if self.state == "Run" else "Hold:0"

    def _clear(self):
        self._moves, self._input, self._task, self._wait, self._locked = deque(), "", None, 0, False
        self._unit, self._relative, self._feed, self._rapid = 1, False, None, True
        self._spindle, self._power, self._coolant = False, 0, False
        self._has_reported = False
        self._switch()

    def _reset(self):
        if self.state in ("Run", "Hold:1", "Home"):
            self.jolts += 1
            self._reply("ALARM:6" if self.state == "Home" else "ALARM:3")
            self.state = "Alarm"
        self.state = "Alarm" if self.state == "Alarm" else "Idle"
        if self._task:
            self._reply("ok")  # the line that was cut short is answered all the same
        self._clear()
        self._welcome()

    def _welcome(self):
        self._reply("", self.greeting)
        if self.state == "Alarm":
            self._reply("[MSG:'$H'|'$X' to unlock]")
        else:
            self._start_up()

    def _start_up(self):
        if self.startup:
            list(self._gcode(self.startup.replace(" ", "")))
            self._reply(f">{self.startup}:ok")

    def _lock(self, alarm):
        self._clear()
        self.state, self._locked = "Alarm", True
        self._reply(f"ALARM:{alarm}", "[MSG:Reset to continue]")

    def _switch(self):
        on = self._coolant or (self._spindle and self._power > 0 and not self.settings[32])
        if on and not self.magnet:
            self._path = [self.position]
        elif self.magnet and not on:
            path = self._path + [self.position] * (self._path[-1] != self.position)
            self.drags.append(path)
            self._path = None
            self.on_drag(path)

    def _advance(self, seconds):
        self._wait -= seconds
        if self.state == "Home":
            self.position = self.position[0] + seconds, self.position[1]
        if self.state == "Hold:1":
            self._braking -= seconds or 0.1
            self.state = "Hold:1" if self._braking > 0 else "Hold:0"
        while self.state == "Run" and self._moves and seconds > 0:
            target, feed = self._moves[0]
            needed = math.dist(self.position, target) / min(feed, self.settings[110]) * 60
            if needed > seconds:
                pairs = zip(self.position, target, strict=True)
                self.position = tuple(here + (there - here) * seconds / needed for here, there in pairs)
            else:
                self.position = self._moves.popleft()[0]
                self.visited.append(target)
                if self.magnet:
                    self._path.append(target)
            seconds -= needed
        if self.state == "Run" and not self._moves:
            self.state = "Idle"

    def _work(self):
        """A line is carried out by a generator, which yields while it waits and returns its reply."""
        if not self._task and "\n" in self._input and not self.state.startswith("Hold"):
            line, self._input = self._input.split("\n", 1)
            self.lines.append(line)
            self.on_line(line)
            self._task = self._execute(re.sub(r"\(.*?\)|;.*|\s", "", line).upper())
        elif self._task:
            try:
                next(self._task)
            except StopIteration as end:
                self._task = None
                if end.value:
                    self._reply(end.value)

    def _execute(self, line):
        if len(line) > 79:
            return "error:11"
        if not line:
            return "ok"
        if not line.startswith("$"):
            return "error:9" if self.state == "Alarm" else (yield from self._gcode(line))
        if self.state not in ("Idle", "Alarm"):
            return "error:8"
        if line == "$H":
            return (yield from self._home())
        if line == "$$":
            self._reply(*(f"${n}={value}" for n, value in self.settings.items() if n not in self.unlisted))
        elif line == "$X":
            self.state = "Idle"
        else:
            return "error:3"
        return "ok"

    def _home(self):
        if not self.settings[22]:
            return "error:5"
        self.state = "Home"
        yield from self._pause(self.homing_seconds)
        if not self.switches:
            self.state = "Alarm"
            self._reply("ALARM:9")
            self.reset()
            return "ok"
        self.state, self.position = "Idle", HOME
        self.homings += 1
        self._start_up()
        return "ok"

    def _pause(self, seconds):
        self._wait = seconds
        while self._wait > 0 or self.state.startswith("Hold"):
            yield

    def _gcode(self, line):
        word = r"([A-Z])(-?[0-9]+\.?[0-9]*)"
        if re.sub(word, "", line):
            return "error:1"
        words = [(letter, float(number)) for letter, number in re.findall(word, line)]
        codes = {f"{letter}{number:g}" for letter, number in words if letter in "GM"}
        values = {letter: number for letter, number in words if letter not in "GM"}
        if codes - _CODES or set(values) - set("XYFSP"):
            return "error:20"
        self._unit = 25.4 if "G20" in codes else 1 if "G21" in codes else self._unit
        self._relative = "G91" in codes or (self._relative and "G90" not in codes)
        self._rapid = "G0" in codes or (self._rapid and "G1" not in codes)
        self._feed = values["F"] * self._unit if "F" in values else self._feed
        if codes & {"G4", "M3", "M4", "M5", "M8", "M9"}:
            while self._moves or self.state.startswith("Hold"):
                yield
            self._power = values.get("S", self._power)
            self._spindle = bool(codes & {"M3", "M4"}) or (self._spindle and "M5" not in codes)
            self._coolant = "M8" in codes or (self._coolant and "M9" not in codes)
            self._switch()
            yield from self._pause(values.get("P", 0))
        if "X" in values or "Y" in values:
            return (yield from self._move(values, machine="G53" in codes))
        return "ok"

    def _move(self, values, machine):
        if not self._rapid and not self._feed:
            return "error:22"
        last = self._moves[-1][0] if self._moves else self.position
        zero = (0, 0) if machine else last if self._relative else self.offset
        target = tuple(
            zero[axis] + values[letter] * self._unit if letter in values else last[axis]
            for axis, letter in enumerate("XY")
        )
        if self.settings[20] and not all(-self.settings[130 + axis] <= target[axis] <= 0 for axis in (0, 1)):
            if self.state == "Run":  # it brakes first, with a feed hold that never shows as complete
                self._hold()
                while self.state == "Hold:1":
                    yield
            return self._lock(2)
        while len(self._moves) >= _PLANNER_BLOCKS:
            yield
        self._moves.append((target, math.inf if self._rapid else self._feed))
        self.state = "Run" if self.state == "Idle" else self.state
        return "ok"


class PtyGrbl(Controller, PtyBoard):
    """`PtyGrbl(folder)`. It is powered by its cable, and a host finds its welcome message waiting."""

    @property
    def has_unread_output(self):
        return bool(select.select([self.host_end], [], [], 0)[0])

    def _attach(self):
        self.port = os.path.join(os.path.dirname(self.port), "ttyGRBL")  # a board may share the folder
        super()._attach()

    def _detach(self):
        super()._detach()
        self._clear()
        self.state = "Alarm" if self.settings[22] else "Idle"


class PtyFluidNc(PtyGrbl):
    """FluidNC 3 lists no homing speeds, and answers status requests while it homes."""

    greeting = "Grbl 3.7 [FluidNC v3.7.8 (wifi) '$' for help]"
    reports_while_homing = True
    unlisted = (13, 24, 25, 27)


class SocketGrbl(Controller, SocketBoard):
    """`SocketGrbl()`. It has its own power, so it keeps its state, and the magnet, when the network goes."""

    def hang_up(self):
        self._events.put(self._hang_up)

    def _welcome(self):
        if self._descriptor is not None:
            super()._welcome()
