"""A live table on a terminal. The last line is left to the terminal's own line editing."""

import sys
from collections import deque
from collections.abc import Callable
from io import StringIO
from shutil import get_terminal_size

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from piecetrack.core.text import printable
from piecetrack.formats.descriptions import (
    describe_entry,
    describe_fault,
    describe_outcome,
    describe_unexplained,
)
from piecetrack.record.clock import Clock, clock_text
from piecetrack.record.entries import entries
from piecetrack.server.clock_ticker import ClockTicker
from piecetrack.server.update import Update
from piecetrack.table.commands.review import variation_on_show
from piecetrack.table.view import View
from piecetrack.terminal.board_picture import BoardPicture
from piecetrack.terminal.game_lines import describe_players, variation_lines
from piecetrack.terminal.output import Output, write
from piecetrack.terminal.terminal import Terminal, event_entries

_TOPICS = {"move": "", "withdrawn": "red", "doubt": "yellow", "sensor": "yellow", "result": "bold green"}
_LOG_LINES = 4
_VARIATION_LINES = 2
_MOVE_COLUMNS, _NAMED_MOVE_COLUMNS = 20, 36
_OTHER_LINES = 11
_FEWEST_LINES = 5


def obeys_escape_codes() -> bool:
    """The old console of Windows prints them instead."""
    return not Console().legacy_windows


class ScreenTerminal(Terminal):
    """Draws the board, the moves and the prompt on the terminal's alternate screen."""

    def __init__(self, output: Output, now: Callable[[], int] | None = None) -> None:
        """`now` gives the table's time. Without it, the clock does not tick."""
        self._ticker = now and ClockTicker(now, self._show_clock)
        self._clock: Clock | None = None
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
        news = [(entry.topic, entry.text) for entry in event_entries(update)]
        for topic, text in [*(("port", notice.message) for notice in update.connection_reports), *news]:
            self._log.append(_line(f"{topic:9}  {text}", _TOPICS.get(topic, "dim")))
        if news and len(self._reply) > 1:
            self._reply = []
        if self._ticker:
            self._ticker.follow(update)
        else:
            self._show_clock(update.view.clock)

    def _show_clock(self, clock: Clock | None) -> None:
        self._clock = clock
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
        if self._ticker:
            self._ticker.stop()
        self._output.submit(lambda: write(sys.stdout, "\x1b[?1049l"))
        self._output.close()

    def _draw(self) -> None:
        self._stale = False
        if self._update is None:
            return
        columns, rows = size = get_terminal_size()
        canvas = StringIO()
        console = Console(file=canvas, width=columns, force_terminal=True, color_system=self._colours)  # type: ignore[arg-type]
        console.print(self._picture(self._update, columns, rows))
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

    def _picture(self, update: Update, columns: int, rows: int) -> RenderableType:
        view, clock = update.view, self._clock
        if len(self._reply) > 1:
            return Group(*self._reply, "", _line(view.prompt, "bold"))
        stored_game, connection = view.stored_game, update.connection
        players, game = describe_players(stored_game), stored_game.game
        title = f"Game {stored_game.number}" if stored_game.number else "Imported game"
        result = "" if game.result == "*" else f"  {describe_outcome(stored_game)}"
        panes = Table.grid(padding=(0, 3))
        beside = _MOVE_COLUMNS if stored_game.setup.layout.is_rectangle else _NAMED_MOVE_COLUMNS
        board = BoardPicture(
            view, max(columns - beside, columns // 2), max(rows - _OTHER_LINES - bool(clock), _FEWEST_LINES)
        )
        panes.add_column(no_wrap=True)
        panes.add_row(board.text, _moves(view, max(board.text.plain.count("\n") + 1, _FEWEST_LINES)))
        progress = " ({} of {} done)".format(*view.progress) if view.progress and view.instructions else ""
        held = next((figure for figure in view.figures if figure.name == view.in_hand), None)
        notes = [question.text for question in view.questions[:2] if question.text != view.prompt]
        notes += map(describe_fault, stored_game.game.faults[:2])
        notes += map(describe_unexplained, stored_game.game.unexplained[-1:])
        battery = "" if connection.battery is None else f"  battery {connection.battery}%"
        alarms = [update.storage_error, None if connection.connected else connection.message]
        return Group(
            _line(f"{title}  {players}{result}  [{view.mode}]{battery}", "bold"),
            *([_clock_line(clock)] if clock else ()),
            panes,
            *(_line(note, "dim") for note in board.notes()),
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


def _clock_line(clock: Clock) -> Text:
    line = Text(no_wrap=True, overflow="ellipsis")
    for number, (side, left) in enumerate(zip(clock.sides, clock.left, strict=True)):
        style = "bold red" if not left else "reverse" if number == clock.running else ""
        line.append(f"{printable(side)} {clock_text(left)}", style).append("  ")
    notes = [
        str(clock.control),
        *["paused"] * ("paused" in clock.holds),
        *["estimated"] * bool(clock.estimated),
    ]
    return line.append("; ".join(notes), "dim")


def _variations(view: View) -> list[Text]:
    """The one under review, or else the last few."""
    lines, shown = variation_lines(view.stored_game), variation_on_show(view)
    if shown is not None:
        return [_line(lines[shown], "reverse")]
    if len(lines) > _VARIATION_LINES:
        lines = [lines[-1], f"Type variations to see all {len(lines)}."]
    return [_line(line, "cyan") for line in lines]


def _moves(view: View, height: int) -> Text:
    rows: list[Text] = []
    current = 0
    for entry in entries(view.history.game):
        ply, move = entry.plies, entry.move
        if move is None:
            rows.append(Text(f"{'':5} {printable(describe_entry(entry))}", "dim"))
            current = len(rows) if ply <= view.plies else current
            continue
        number = view.history.move_number(ply)
        if not (rows and number.endswith("...")):
            rows.append(Text(f"{number:>5} ", "dim"))
        style = "reverse" if ply == view.plies - 1 else "" if move.sure else "yellow"
        written = printable(move.text + "?" * (not move.sure))
        rows[-1].append(written, f"not dim {style}").append(" " * max(1, 9 - len(written)))
        current = len(rows) if ply < view.plies else current
    first = max(0, min(current - height // 2, len(rows) - height))
    return Text("\n", no_wrap=True, overflow="ellipsis").join(rows[first : first + height])
