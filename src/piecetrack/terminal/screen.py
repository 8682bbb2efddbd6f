"""A live table on a terminal. The last line is left to the terminal's own line editing."""

import sys
from collections import deque
from io import StringIO
from shutil import get_terminal_size

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from piecetrack.core.readings import Light
from piecetrack.core.text import printable
from piecetrack.formats.descriptions import describe_fault, describe_result, describe_unexplained
from piecetrack.server.update import Update
from piecetrack.table.commands.review import variation_on_show
from piecetrack.table.square_names import square_numbers
from piecetrack.table.view import Figure, View
from piecetrack.terminal.game_lines import describe_players, variation_lines
from piecetrack.terminal.output import Output, write
from piecetrack.terminal.terminal import Terminal, event_entries

_SQUARES = ("#8a6a48", "#b8966c")
_LAST = "#9a9a40"
_LIGHTS = {Light.DESTINATION: "#6f9a4a", Light.FIX: "#c0392b", Light.FROM: "#3d7fc1", Light.TO: "#3d7fc1"}
_INKS = ("bold #ffffff", "bold #000000", "bold #7a0000", "bold #00207a")
_TOPICS = {"move": "", "withdrawn": "red", "doubt": "yellow", "sensor": "yellow", "result": "bold green"}
_LOG_LINES = 4
_VARIATION_LINES = 2


def obeys_escape_codes() -> bool:
    """The old console of Windows prints them instead."""
    return not Console().legacy_windows


class ScreenTerminal(Terminal):
    """Draws the board, the moves and the prompt on the terminal's alternate screen."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._update: Update | None = None
        self._log: deque[Text] = deque(maxlen=_LOG_LINES)
        self._reply: list[Text] = []
        self._size = (0, 0)
        self._stale = False
        self._page = ""
        self._colours = Console().color_system
        output.submit(lambda: write(sys.stdout, "\x1b[?1049h"))

    def on_update(self, update: Update) -> None:
        self._update = update
        entries = [(entry.topic, entry.text) for entry in event_entries(update)]
        for topic, text in [*(("port", notice.message) for notice in update.connection_reports), *entries]:
            self._log.append(_line(f"{topic:9}  {text}", _TOPICS.get(topic, "dim")))
        if entries and len(self._reply) > 1:
            self._reply = []
        self.redraw()

    def show_address(self, line: str) -> None:
        """Show the page's address until the program ends."""
        self._page = line

    def reply(self, lines: list[str], *, refused: bool = False) -> None:
        self._reply = [Text(printable(line), "red" if refused else "") for line in lines]
        self._size = (0, 0)  # the typed line is cleared too
        self.redraw()

    def redraw(self) -> None:
        if not self._stale:
            self._stale = True
            self._output.submit(self._draw)

    def close(self) -> None:
        self._output.submit(lambda: write(sys.stdout, "\x1b[?1049l"))
        self._output.close()

    def _draw(self) -> None:
        self._stale = False
        if self._update is None:
            return
        columns, rows = size = get_terminal_size()
        canvas = StringIO()
        console = Console(file=canvas, width=columns, force_terminal=True, color_system=self._colours)  # type: ignore[arg-type]
        console.print(self._picture(self._update))
        room = max(rows - 2, 1)
        lines = canvas.getvalue().splitlines()[-room:]
        picture = "".join(
            f"\x1b[{n + 1};1H\x1b[K{line}" for n, line in enumerate(lines + [""] * (room - len(lines)))
        )
        if size == self._size:
            write(sys.stdout, f"\x1b7{picture}\x1b8")
        else:
            self._size = size
            write(sys.stdout, f"{picture}\x1b[{room + 1};1H\x1b[J> ")

    def _picture(self, update: Update) -> RenderableType:
        view = update.view
        if len(self._reply) > 1:
            return Group(*self._reply, "", _line(view.prompt, "bold"))
        stored_game, connection = view.stored_game, update.connection
        players, game = describe_players(stored_game), stored_game.game
        title = f"Game {stored_game.number}" if stored_game.number else "Imported game"
        result = "" if game.result == "*" else f"  {describe_result(game.result, stored_game.tags)}"
        panes = Table.grid(padding=(0, 3))
        panes.add_row(_board(view), _moves(view))
        progress = " ({} of {} done)".format(*view.progress) if view.progress and view.instructions else ""
        held = next((figure for figure in view.figures if figure.name == view.in_hand), None)
        notes = [question.text for question in view.questions[:2] if question.text != view.prompt]
        notes += map(describe_fault, stored_game.game.faults[:2])
        notes += map(describe_unexplained, stored_game.game.unexplained[-1:])
        alarms = [update.storage_error, None if connection.connected else connection.message]
        return Group(
            _line(f"{title}  {players}{result}  [{view.mode}]", "bold"),
            panes,
            *_variations(view),
            _line(f"In hand: {held.label} ({held.name})" if held else "", ""),
            *tuple(self._log),
            Text(self._page, "dim"),
            *(_line(note, "yellow") for note in notes),
            *(Text(printable(notice.text), "yellow") for notice in view.notices[-1:]),
            *(Text(printable(alarm), "bold red") for alarm in alarms if alarm),
            Text(printable(view.prompt + progress), "bold"),
            *(self._reply or [_line("Type help for the commands.", "dim")]),
        )


def _line(text: str, style: str) -> Text:
    return Text(printable(text), style, no_wrap=True, overflow="ellipsis")


def _board(view: View) -> Text:
    layout, numbers = view.stored_game.setup.layout, square_numbers(view.stored_game.setup)
    figures = {figure.cell: figure for figure in view.figures}
    sides = list(dict.fromkeys(figure.name.partition(":")[0] for figure in view.figures))
    sides.sort(key=lambda side: (side != "white", side != "black"))
    text = Text(no_wrap=True)
    for row in reversed(range(layout.rows)):
        cells = layout.names[row * layout.columns : (row + 1) * layout.columns]
        numbered = [numbers[cell] for cell in cells if cell in numbers]
        text.append(f"{numbered[0]:>2}-{numbered[-1]:2} " if numbers else f"{row + 1:2} ", "dim")
        for column, cell in enumerate(cells):
            light, figure = view.lit.get(cell), figures.get(cell)
            ground = _LIGHTS[light] if light else _LAST if cell in view.last else _SQUARES[(row + column) % 2]
            ink = _INKS[sides.index(figure.name.partition(":")[0]) % len(_INKS)] if figure else _INKS[1]
            mark = _marked(figure, light, view.in_hand)
            text.append(
                mark if figure or light or cell not in numbers else f"{numbers[cell]:>2} ",
                f"{ink} on {ground}",
            )
        text.append("\n")
    if not numbers:
        text.append("    " + "  ".join(name[0] for name in layout.names[: layout.columns]), "dim")
    return text


def _marked(figure: Figure | None, light: Light | None, in_hand: str | None) -> str:
    """Letters, since few fonts draw figures large enough; and brackets, for terminals with no colour."""
    letter = printable(figure.kind or figure.name.partition(":")[2][0]) if figure else "*" if light else "."
    around = "!!" if light is Light.FIX else "()" if figure and figure.name == in_hand else "  "
    return f"{around[0]}{letter}{around[1]}"


def _variations(view: View) -> list[Text]:
    """The one under review, or else the last few."""
    lines, shown = variation_lines(view.stored_game), variation_on_show(view)
    if shown is not None:
        return [_line(lines[shown], "reverse")]
    if len(lines) > _VARIATION_LINES:
        lines = [lines[-1], f"Type variations to see all {len(lines)}."]
    return [_line(line, "cyan") for line in lines]


def _moves(view: View) -> Text:
    rows: list[Text] = []
    current = 0
    for ply, move in enumerate(view.history.game.moves):
        number = view.history.move_number(ply)
        if not (rows and number.endswith("...")):
            rows.append(Text(f"{number:>5} ", "dim"))
        style = "reverse" if ply == view.plies - 1 else "" if move.sure else "yellow"
        written = printable(move.text + "?" * (not move.sure))
        rows[-1].append(written, f"not dim {style}").append(" " * max(1, 9 - len(written)))
        current = len(rows) if ply < view.plies else current
    height = max(view.stored_game.setup.layout.rows + 1, 5)
    first = max(0, min(current - height // 2, len(rows) - height))
    return Text("\n").join(rows[first : first + height])
