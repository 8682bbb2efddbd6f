"""Steps from occupancy sensors (presence, colour and piece), which read a piece for as long as it stands."""

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Edge
from piecetrack.decoder.flicker import MAX_TOGGLES, PULSE_MS
from piecetrack.decoder.steps import BLIP, LAND, LIFT, SCAN, Step, StepBuilder
from piecetrack.games.protocol import EMPTY

_SCAN_MS = 5
"""Rows this close are one scan, sent a row at a time."""
_OVERLAP_MS = 120
"""A slid piece may close the next switch this long before it opens its own."""
_MIN_SCAN_CELLS = 3
_JOLT_CELLS, _JOLT_MS = 4, 100
"""So many pieces blink at once only when the table is knocked."""


class OccupancyStepBuilder(StepBuilder):
    """Finds blips, puts each lift before its landing, and drops the pulses of noisy cells and jolts."""

    sensor = Sensor.PRESENCE
    hold_ms = 250

    def __init__(self, layout: Layout, state: bytes, ms: int, worked: int = 0) -> None:
        super().__init__(layout, state, ms, worked)
        self._lifts = 0
        """How many pieces have been lifted since the last landing or silence."""
        self._last_kind = LAND
        self._last: Edge | None = None
        self._toggles = 0

    def _due(self, edge: Edge) -> int:
        if self.flicker.noisy >> edge.cell & 1:  # wait to see whether it is only a pulse
            return max(
                edge.ms + self.hold_ms, min(edge.ms + PULSE_MS, edge.next.ms if edge.next else 1 << 62)
            )
        if edge.value == EMPTY and len(self._queue) >= _JOLT_CELLS:  # wait to see whether all come back
            lifts = {
                each.cell for each in self._queue if each.value == EMPTY and each.ms <= edge.ms + _JOLT_MS
            }
            return edge.ms + self.hold_ms * (2 if len(lifts) >= _JOLT_CELLS else 1)
        near = (
            self._layout.neighbours[edge.cell]
            if edge.value != EMPTY and edge.cell < self._layout.grid_size
            else 0
        )
        for later in self._queue if near else ():  # a sliding piece may be read on two cells at once
            if (
                near >> later.cell & 1
                and later.value == edge.value
                and edge.ms < later.ms <= edge.ms + self.hold_ms
            ):
                is_over = edge.next and edge.next.ms <= edge.ms + self.hold_ms
                return edge.ms + self.hold_ms * (1 if is_over else 2)
        return edge.ms + self.hold_ms

    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        if edge.next and (self._is_noise(edge, edge.next) or self._is_fringe(edge)):
            return
        if self._toggles_alone(edge, steps):
            return
        self.flicker.judge_until(edge.ms)
        if edge.cell >= self._layout.grid_size:
            self._store(edge, steps)
            return
        self._add_steps(self._group_with(edge) if self._queue else [edge], steps)

    def _add_steps(self, edges: list[Edge], steps: list[Step]) -> None:
        if edges[0].ms - self.last_change_ms > self.silence_ms:
            self._lifts = 0
        edges = [edges[0], *(edge for edge in edges[1:] if not (edge.next and self._is_fringe(edge)))]
        parts = [self._step(edge) for edge in sorted(edges, key=lambda edge: edge.value != EMPTY)]
        # A capture and its recapture, if both went unseen, show only as two lifts.
        is_exchange = len(parts) == 2 and parts[0].gap > self.silence_ms and parts[1].kind == LIFT
        if len(parts) < _MIN_SCAN_CELLS and not is_exchange:
            steps += parts
            return
        scan = Step(SCAN, edges[0].ms, self)
        scan.parts, scan.gap, scan.gap_bin = parts, parts[0].gap, parts[0].gap_bin
        scan.changed = sum(part.changed for part in parts)
        steps.append(scan)

    def _step(self, edge: Edge) -> Step:
        cell, end = edge.cell, edge.next
        is_new = edge.value != EMPTY == self.state[cell]
        self.worked |= 1 << cell
        is_brief = end and end.value == EMPTY and end.ms - edge.ms <= 2 * self.hold_ms and not end.dropped
        if is_new and end and is_brief:
            end.dropped = True
            step = Step(BLIP, edge.ms, self, edge)
            step.until = end.ms
        else:
            self.state = self.state[:cell] + bytes((edge.value,)) + self.state[cell + 1 :]
            self.filled = self.filled & ~(1 << cell) | (edge.value != EMPTY) << cell
            step = Step(LIFT if edge.value == EMPTY else LAND, edge.ms, self, edge)
            if step.kind == LAND and self._lifts == 1 and self._last_kind == LIFT:
                self._learn_pace(step.gap)
            self._learn_hurry(edge.ms)
            self._lifts = self._lifts + 1 if step.kind == LIFT else 0
        self._last_kind = step.kind
        self.last_change_ms = max(self.last_change_ms, int(step.until))
        self._next_silence = self.last_change_ms + self.silence_ms
        return step

    def _is_fringe(self, edge: Edge) -> bool:
        """Skip the wrong colour that the edge of a magnet's field shows as it comes or goes.

        This changes `edge` to what the cell settles on. Returns whether that leaves no change at all.
        """
        if edge.cell >= self._layout.grid_size:
            return False
        edge.before = self.state[edge.cell]
        while (after := edge.next) and edge.value != EMPTY and after.ms - edge.ms <= self.hold_ms:
            if after.dropped or after.value == EMPTY == edge.before:
                break
            after.dropped, edge.value, edge.next = True, after.value, after.next
        return edge.value == edge.before

    def _toggles_alone(self, edge: Edge, steps: list[Step]) -> bool:
        """Hold back a cell that toggles while nothing else happens. Only its last state is passed on."""
        last, self._last = self._last, edge
        if last and last.cell == edge.cell:
            self._toggles += 1
            return self._toggles > MAX_TOGGLES
        kept_back, self._toggles = self._toggles > MAX_TOGGLES, 0
        if last and kept_back and last.cell < self._layout.grid_size and self.state[last.cell] != last.value:
            self._add_steps([Edge(edge.ms, last.cell, self.state[last.cell], last.value)], steps)
        return False

    def _group_with(self, first: Edge) -> list[Edge]:
        """The edges of one scan, with any later lift that belongs to its landing."""
        edges = [first]
        cells = 1 << first.cell
        near = 0 if first.value == EMPTY else self._layout.neighbours[first.cell]
        # A board that is scanned slowly may show a landing before its lift, from any distance.
        needs_lift = bool(near) and not (self._lifts and first.ms - self.last_change_ms <= self.silence_ms)
        scan_ends = first.ms + _SCAN_MS
        for edge in self._queue:
            if edge.ms > first.ms + self.hold_ms:
                break
            bit = 1 << edge.cell
            if edge.dropped or edge.cell >= self._layout.grid_size:
                continue
            is_lift = edge.value == EMPTY and not cells & bit
            is_its_lift = is_lift and (needs_lift or (near & bit and edge.ms <= first.ms + _OVERLAP_MS))
            fits = edge.ms <= scan_ends or is_its_lift
            if fits and not cells & bit and not (edge.next and self.flicker.noisy & bit):
                edge.dropped = True
                edges.append(edge)
                needs_lift = needs_lift and not is_lift
                if edge.ms <= scan_ends:
                    scan_ends = edge.ms + _SCAN_MS
            cells |= bit
        return edges

    def _is_noise(self, edge: Edge, after: Edge) -> bool:
        """Drop a pulse of a noisy cell, or the blinks of a jolted table. Returns whether `edge` was one."""
        if after.value != self.state[edge.cell] and edge.cell < self._layout.grid_size:
            return False
        if self.flicker.noisy >> edge.cell & 1 and after.ms - edge.ms <= PULSE_MS:
            after.dropped = True
            return True
        if edge.value != EMPTY or len(self._queue) < 2 * _JOLT_CELLS - 1:
            return False
        blinks = {edge.cell: (edge, after)}
        for other in self._queue:
            back = other.next
            if back and not other.dropped and other.value == EMPTY != back.value == self.state[other.cell]:
                blinks.setdefault(other.cell, (other, back))
        if len(blinks) < _JOLT_CELLS:
            return False
        for lift, back in blinks.values():
            lift.dropped = back.dropped = True
        return True
