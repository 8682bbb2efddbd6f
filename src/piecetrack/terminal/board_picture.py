"""A table's board on a terminal: drawn by its cells' places, or else as a list of the occupied cells."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from piecetrack.core.readings import Light, Sensor
from piecetrack.core.text import printable
from piecetrack.games import FREE
from piecetrack.record.setup import side_of
from piecetrack.table.square_names import square_numbers
from piecetrack.table.view import Figure, View
from piecetrack.terminal.places import Rows, arranged

_SQUARES = ("#8a6a48", "#b8966c")
_LAST = "#9a9a40"
_LIGHTS = {Light.DESTINATION: "#6f9a4a", Light.FIX: "#c0392b", Light.FROM: "#3d7fc1", Light.TO: "#3d7fc1"}
_INKS = ("bold #ffffff", "bold #000000", "bold #7a0000", "bold #00207a")
_NAMED_INKS = {
    "red": "bold #7a0000",
    "blue": "bold #00207a",
    "green": "bold #004d00",
    "yellow": "bold #ffe600",
}
_MOST_NOTES = 2


class BoardPicture:
    """The board of one view. With its notes it fits the columns and lines, unless the game has rules."""

    def __init__(self, view: View, columns: int, lines: int) -> None:
        self._view, self._setup = view, view.stored_game.setup
        self._layout, self._numbers = self._setup.layout, square_numbers(self._setup)
        self._stacks: dict[str, list[Figure]] = {}
        for figure in view.figures:
            if figure.cell:
                self._stacks.setdefault(figure.cell, []).append(figure)
        sides = sorted(map(side_of, view.sides), key=lambda side: (side != "white", side != "black"))
        self._inks = {side: _NAMED_INKS.get(side, _INKS[n % len(_INKS)]) for n, side in enumerate(sides)}
        can_share = any(cell.holds > 1 for cell in self._setup.cells)
        lines -= _MOST_NOTES * can_share + (self._setup.sensor == Sensor.TAG)
        drawn = self._drawn(columns, lines)
        self._is_list = drawn is None
        self.text = Text("\n", no_wrap=True, overflow="ellipsis").join(drawn or self._listed(columns, lines))

    def notes(self) -> list[str]:
        """What the drawing leaves out: the pieces that share a cell, and the tags that are read."""
        shared = [cell for cell, stack in self._stacks.items() if len(stack) > 1 and not self._is_list]
        notes = [self._describe(cell) for cell in shared]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES - 1 :] = ["; ".join(notes[_MOST_NOTES - 1 :])]
        if self._setup.sensor == Sensor.TAG and (sensed := self._view.sensed):
            cells = sorted(sensed, key=lambda cell: cell not in self._view.last)
            notes.append("Tags: " + ", ".join(f"{cell} {sensed[cell]}" for cell in cells))
        return notes

    def _drawn(self, columns: int, lines: int) -> list[Text] | None:
        layout = self._layout
        if layout.is_rectangle:
            fits = 3 * (layout.columns + 1) <= columns and layout.rows < lines
            return self._rectangle() if fits or self._setup.game != FREE else None
        longest = max(cell_len(cell.name) for cell in layout.cells)
        for width, with_names in (max(longest, 4), True), (max(longest, 3), True), (4, False), (3, False):
            rows = arranged(layout, width, columns, lines // 2 if with_names else lines)
            # Squeezing would hide which hexes touch, so it is the last resort.
            if rows and (rows == arranged(layout, width, 2 * columns) or (width, with_names) == (3, False)):
                return self._by_places(rows, width, with_names=with_names)
        return None

    def _rectangle(self) -> list[Text]:
        layout, numbers, lines = self._layout, self._numbers, []
        for row in reversed(range(layout.rows)):
            cells = layout.names[row * layout.columns : (row + 1) * layout.columns]
            numbered = [numbers[cell] for cell in cells if cell in numbers]
            line = Text().append(f"{numbered[0]:>2}-{numbered[-1]:2} " if numbers else f"{row + 1:2} ", "dim")
            for column, cell in enumerate(cells):
                line.append(self._square(cell, _SQUARES[(row + column) % 2]))
            lines.append(line)
        if not numbers:
            lines.append(Text("    " + "  ".join(name[0] for name in layout.names[: layout.columns]), "dim"))
        return lines

    def _square(self, cell: str, usual_ground: str) -> Text:
        """Letters, since few fonts draw figures large enough."""
        stack, light = self._stacks.get(cell, ()), self._view.lit.get(cell)
        style = f"{self._ink(stack[-1]) if stack else _INKS[1]} on {self._ground(cell, usual_ground)}"
        if cell in self._numbers and not (stack or light):
            return Text(f"{self._numbers[cell]:>2} ", style)
        around = self._brackets(cell)
        return Text(around[0] + (_letter(stack[-1]) if stack else "*" if light else ".") + around[1], style)

    def _by_places(self, rows: Rows, width: int, *, with_names: bool) -> list[Text]:
        lines = []
        for row in rows:
            names, contents = Text(), Text()
            for blanks, cell in row:
                names.append(" " * blanks).append(set_cell_size(cell.center(width), width), "dim")
                contents.append(" " * blanks).append(self._named_cell(cell, width))
            lines += [names, contents] if with_names else [contents]
        return lines

    def _named_cell(self, cell: str, width: int) -> Text:
        """A lone piece is its side's initial and its own. Several are their sides' initials, or a count."""
        stack: Sequence[Figure] = self._stacks.get(cell, ())
        around = self._brackets(cell).strip()
        if not stack:
            marks = [("*" if cell in self._view.lit else ".", _INKS[1])]
        elif len(stack) == 1 and 2 + len(around) <= width:
            marks = [(_initial(stack[0]) + _letter(stack[0]).lower(), self._ink(stack[0]))]
        elif len(stack) + len(around) <= width:
            marks = [(_initial(figure), self._ink(figure)) for figure in stack]
        else:
            marks = [(str(len(stack)), _INKS[1])]
        text = Text.assemble(around[:1], *marks, around[1:], style=f"on {self._ground(cell, _SQUARES[1])}")
        text.align("center", width)
        return text

    def _listed(self, columns: int, lines: int) -> list[Text]:
        """The cells that matter now come first, since the rest may not fit."""
        view, grid_size = self._view, self._layout.grid_size
        cells = dict.fromkeys([*view.lit, *view.last, *self._stacks])
        on_grid = [cell for cell in cells if self._layout.numbers[cell] < grid_size]
        shown = on_grid if len(on_grid) <= lines else on_grid[: lines - 1]
        listed = [
            Text(
                printable(self._describe(cell)), f"on {ground}" if (ground := self._ground(cell, "")) else ""
            )
            for cell in shown
        ]
        if len(shown) < len(on_grid):
            listed.append(Text(f"and {len(on_grid) - len(shown)} more cells", "dim"))
        for line in listed:
            line.truncate(columns, overflow="ellipsis")
        return listed or [Text("The board is empty.", "dim")]

    def _describe(self, cell: str) -> str:
        return f"{cell}: {' '.join(figure.name for figure in self._stacks.get(cell, ())) or 'empty'}"

    def _brackets(self, cell: str) -> str:
        """For terminals with no colour."""
        if self._view.lit.get(cell) is Light.FIX:
            return "!!"
        return "()" if any(each.name == self._view.in_hand for each in self._stacks.get(cell, ())) else "  "

    def _ground(self, cell: str, usual: str) -> str:
        light = self._view.lit.get(cell)
        return _LIGHTS[light] if light else _LAST if cell in self._view.last else usual

    def _ink(self, figure: Figure) -> str:
        return self._inks.get(side_of(figure.name), _INKS[0])


def _letter(figure: Figure) -> str:
    return printable(figure.kind or figure.name.partition(":")[2][0])


def _initial(figure: Figure) -> str:
    return printable(figure.name[0].upper())
