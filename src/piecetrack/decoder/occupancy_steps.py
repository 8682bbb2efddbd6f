"""Steps from occupancy sensors (presence, colour and piece), which read a piece for as long as it stands."""

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Edge
from piecetrack.decoder.flicker import MAX_TOGGLES, PULSE_MS
from piecetrack.decoder.steps import Step, StepBuilder
from piecetrack.games.protocol import EMPTY

_SCAN_MS = 5
"""Rows this close are one scan, sent a row at a time."""
_OVERLAP_MS = 120
"""A slid piece may close the next switch this long before it opens its own."""
_SLIDE_REST_MS = 750
"""A piece that stays no longer than this may be sliding."""
_TRY_MS = 3000
"""A piece that stays no longer than this may have been tried on the cell, and never let go."""
_JOLT_CELLS = 4
"""So many pieces blink at once only when the table is knocked."""


class OccupancyStepBuilder(StepBuilder):
    """Groups changes into scans, follows slides, and drops the pulses of noisy cells and jolts."""

    sensor = Sensor.PRESENCE
    hold_ms = 250

    def __init__(self, layout: Layout, state: bytes, ms: int) -> None:
        super().__init__(layout, state, ms)
        self._lifts = 0
        self._brief = 0
        self._slides: list[tuple[int, int, int]] = []
        """The latest lifts: origin, last cell crossed, and when."""
        self._last: Edge | None = None
        self._toggles = 0

    def _due(self, edge: Edge) -> int:
        if self.flicker.noisy >> edge.cell & 1:  # wait to see whether it is only a pulse
            return max(
                edge.ms + self.hold_ms, min(edge.ms + PULSE_MS, edge.next.ms if edge.next else 1 << 62)
            )
        return edge.ms + self.hold_ms

    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        if edge.next and self._is_noise(edge, edge.next):
            return
        if self._toggles_alone(edge, steps):
            return
        self.flicker.judge_until(edge.ms)
        if edge.cell >= self._layout.grid_size:
            self._store(edge, steps)
            return
        self._add_step(self._group_with(edge) if self._queue else [edge], steps)

    def _add_step(self, edges: list[Edge], steps: list[Step]) -> None:
        edge = edges[0]
        if self._lifts >= 2 and any(
            each.value == EMPTY and not self._brief >> each.cell & 1 for each in edges
        ):
            # Three pieces are never in the air: one has pushed a victim off, and may now be leaving again.
            check = Step(edge.ms, self._clock, self)
            check.check_unseen = True
            steps.append(check)

        state = bytearray(self.state)
        changed_ms = self.changed_ms.copy()
        changed = brief = rested = tried = 0
        for each in edges:
            cell = each.cell
            bit = 1 << cell
            changed |= bit
            if each.value == EMPTY:
                self.filled &= ~bit
                passing = self._track_lift(cell, changed_ms[cell], each.ms)
                if each.ms - changed_ms[cell] <= _TRY_MS and not self._brief & bit:
                    tried |= bit
                    rested |= bit if passing else 0
            else:
                self.filled |= bit
                if self.last_piece[cell] != each.value:
                    self.last_piece = (
                        self.last_piece[:cell] + bytes([each.value]) + self.last_piece[cell + 1 :]
                    )
                after = each.next
                if after and after.value == EMPTY and after.ms - each.ms <= self.hold_ms:
                    brief |= bit
                else:
                    if self._lifts == 1:
                        self._learn_pace(each.ms - self.last_change_ms)
                    self._lifts = 0
            state[cell] = each.value
            changed_ms[cell] = each.ms
        self.state, self.changed_ms = bytes(state), changed_ms

        step = Step(edge.ms, self._clock, self)
        step.edges, step.changed, step.brief, step.rested = edges, changed, brief, rested
        step.tried, step.last_origin = tried, self._slides[0][0] if self._slides else None
        step.crossed = self._brief & changed
        steps.append(step)
        self._brief = self._brief & ~changed | brief
        self.last_change_ms = edge.ms
        self._next_silence = edge.ms + self.silence_ms

    def _toggles_alone(self, edge: Edge, steps: list[Step]) -> bool:
        """Hold back a cell that toggles while nothing else happens. Only its last state is passed on."""
        last, self._last = self._last, edge
        if last and last.cell == edge.cell:
            self._toggles += 1
            return self._toggles > MAX_TOGGLES
        kept_back, self._toggles = self._toggles > MAX_TOGGLES, 0
        if last and kept_back and last.cell < self._layout.grid_size and self.state[last.cell] != last.value:
            self._add_step([Edge(edge.ms, last.cell, self.state[last.cell], last.value)], steps)
        return False

    def _group_with(self, first: Edge) -> list[Edge]:
        """The edges of one scan, with any later lift that belongs to one of its landings."""
        edges = [first]
        cells = 1 << first.cell
        near = 0 if first.value == EMPTY else self._layout.neighbours[first.cell]
        scan_ends = first.ms + _SCAN_MS
        for edge in self._queue:
            if edge.ms > first.ms + _OVERLAP_MS:
                break
            bit = 1 << edge.cell
            if edge.dropped or edge.cell >= self._layout.grid_size:
                continue
            fits = edge.ms <= scan_ends or (edge.value == EMPTY and near & bit)
            if fits and not cells & bit and not (edge.next and self.flicker.noisy & bit):
                edge.dropped = True
                edges.append(edge)
                if edge.ms <= scan_ends:
                    scan_ends = edge.ms + _SCAN_MS
            cells |= bit
        return edges

    def _track_lift(self, cell: int, came: int, ms: int) -> bool:
        """Follow slides as a cell empties. Returns whether the piece was only passing."""
        trails = self.trails = {origin: trail for origin, trail in self.trails.items() if origin != cell}
        passing = ms - came <= _SLIDE_REST_MS
        if passing:
            near = self._layout.neighbours
            for n, (origin, head, time) in enumerate(self._slides):
                # A scan may miss one quick crossing.
                skipped = ms - came <= self.hold_ms and near[head] & near[cell]
                if (near[head] >> cell & 1 or skipped) and came - time <= self.hold_ms:
                    trails[origin] = trails.get(origin, 0) | 1 << cell
                    self._slides[n] = origin, cell, ms
                    return True
        self._slides = [(cell, cell, ms), *self._slides[:2]]
        self._lifts = self._lifts + 1 if ms - self.last_change_ms <= self.silence_ms else 1
        return passing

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
