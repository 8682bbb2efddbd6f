"""What `piecetrack doctor` draws on a terminal."""

from collections.abc import Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from piecetrack.core.readings import tags_in
from piecetrack.core.text import listed, printable
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health
from piecetrack.terminal.places import arranged

_REDRAW_MS = 40
_REFRESH_MS = 1000
_LEGEND_COLUMNS = 20
_OTHER_LINES = 6
# A letter as well as a colour, for monochrome terminals and colour-blind users.
_MARKS_AND_STYLES = {
    Health.UNTESTED: (".", "white on grey27"),
    Health.GOOD: ("+", "black on green"),
    Health.DEAD: ("D", "bold white on red"),
    Health.STUCK: ("S", "bold white on magenta"),
    Health.FLICKERING: ("F", "black on yellow"),
}


class SensorScreen:
    """A full-screen picture of each sensor's state and health, with the next instruction and the faults."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        self._status = ""
        self._last_changed = ""
        self._next_draw_ms = 0
        self._shown: object = None
        self._live = Live(console=Console(), auto_refresh=False, screen=True)

    def status(self, ms: int, message: str) -> None:
        self._status = printable(message)

    def draw(self, ms: int, changed: Sequence[str]) -> None:
        if len(changed) == 1:
            self._last_changed = changed[0]
        if ms < self._next_draw_ms:
            return
        self._next_draw_ms = ms + _REDRAW_MS
        diagnosis = self._diagnosis
        findings, instruction = diagnosis.findings(), diagnosis.instruction()
        # The time is in it so that what a key press or a resize has disturbed is soon drawn again.
        shown = dict(diagnosis.states), findings, instruction, self._status, ms // _REFRESH_MS
        if shown != self._shown:
            self._shown = shown
            heading = Text(f"{instruction} Ctrl-C stops.", "bold")
            faults = [Text(printable(str(finding)), "red") for finding in findings]
            self._live.start()
            self._live.update(Group(heading, "", self._picture(), "", *faults), refresh=True)

    def close(self) -> None:
        """Leave the picture behind, to stand above the summary."""
        self._live.stop()
        self._live.console.print(self._picture())

    def _picture(self) -> Group:
        health = self._diagnosis.health()
        beside = Table.grid(padding=(0, 3))
        beside.add_row(self._squares(health), self._legend())
        return Group(beside, *self._storage(health), *self._names(health), Text(self._status, "dim"))

    def _squares(self, health: dict[str, Health]) -> Text:
        grid = self._diagnosis.grid
        if not grid.is_rectangle:
            return self._by_places(health)
        columns, rows = grid.columns, grid.rows
        letters = [chr(ord("a") + column) for column in range(columns)]
        text = Text(no_wrap=True)
        for row in range(rows, 0, -1):
            text.append(f"{row:2} ", "dim")
            for letter in letters:
                text.append(self._cell(f"{letter}{row}", health))
            text.append("\n")
        return text.append("    " + "  ".join(letters), "dim")

    def _by_places(self, health: dict[str, Health]) -> Text:
        width, height = self._live.console.size
        rows = arranged(self._diagnosis.grid, 3, width - _LEGEND_COLUMNS, height - _OTHER_LINES)
        if rows is None:
            good = sum(kind == Health.GOOD for kind in health.values())
            return Text(f"The board is too large to draw here.\n{good} of {len(health)} cells are good.")
        lines = (
            Text().join(Text(" " * blanks) + self._cell(cell, health) for blanks, cell in row) for row in rows
        )
        return Text("\n", no_wrap=True).join(lines)

    def _names(self, health: dict[str, Health]) -> list[Text]:
        """What the picture can't say: the names of cells, and tags."""
        states = self._diagnosis.states
        is_named = not self._diagnosis.grid.is_rectangle
        read = [
            cell if state == "1" else f"{cell} {state}"
            for cell, state in states.items()
            if state != "0" and (is_named or len(state) > 1)
        ]
        untested = [cell for cell, kind in health.items() if kind == Health.UNTESTED and is_named]
        lines = [f"On: {', '.join(read)}"] * bool(read) + [f"Untested: {listed(untested)}"] * bool(untested)
        return [Text(printable(line), no_wrap=True, overflow="ellipsis") for line in lines]

    def _storage(self, health: dict[str, Health]) -> list[Text]:
        sides: dict[str, Text] = {}
        for cell in self._diagnosis.storage:
            side, _, name = cell.rpartition(":")
            text = sides.setdefault(side, Text(printable(side or "pad"), "dim"))
            text.append(" ").append(self._cell(cell, health, printable(name)))
        return list(sides.values())

    def _cell(self, cell: str, health: dict[str, Health], label: str = "") -> Text:
        if cell not in health:
            return Text("   ")
        mark, style = _MARKS_AND_STYLES[health[cell]]
        state = self._diagnosis.states[cell]
        is_ok = health[cell] in (Health.GOOD, Health.UNTESTED)
        if label:
            return Text(label + ("!" if not is_ok else mark if state == "0" else "#"), style)
        if state == "0":
            return Text(f" {mark} ", style)
        if len(state) > 1:
            state = str(count) if 1 < (count := len(tags_in(state))) < 10 else "1"
        return Text(f"[{state.replace('1', '#') if is_ok else mark}]", f"{style} bold")

    def _legend(self) -> Text:
        lines = [
            Text.assemble((f" {mark} ", style), f" {kind}")
            for kind, (mark, style) in _MARKS_AND_STYLES.items()
        ]
        gap = " " if self._diagnosis.grid.is_rectangle else "\n"
        latest = f"last change:{gap}{printable(self._last_changed)}" if self._last_changed else ""
        return Text("\n").join([*lines, Text("[#] reads on"), Text(), Text(latest)])
