"""The demo on a terminal: what the sensors see, beside what the decoder makes of it."""

import time
from collections import deque
from collections.abc import Iterable

import chess
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from piecetrack.core.readings import Reading
from piecetrack.record.events import Event, Moved
from piecetrack.simulator import Caption
from piecetrack.terminal.narrator import Narrator

_LOG_LINES = 9
_READING_S = 0.02
_MOVE_S = 0.15
_CAPTION_S = 0.25
_SQUARE_COLOURS = ("#8a6a48", "#b8966c")
_LIT = "#6f9a4a"
_TOPIC_STYLES = {"hand": "yellow", "move": "bold", "withdrawn": "red", "result": "bold green"}


def play_demo(items: Iterable[Caption | Reading | Event], narrator: Narrator) -> None:
    """Draw each item in turn, with a pause so that it can be seen."""
    console = Console()
    screen = _DemoScreen(narrator, plain=not console.encoding.startswith("utf"))
    with Live(console=console, auto_refresh=False) as live:
        for item in items:
            if seconds := screen.show(item):
                live.update(screen.picture(), refresh=True)
                if not console.is_dumb_terminal:
                    time.sleep(seconds)


class _DemoScreen:
    """The two boards and the log that the demo draws."""

    def __init__(self, narrator: Narrator, *, plain: bool) -> None:
        self._narrator = narrator
        self._plain = plain
        self._occupied: set[int] = set()
        self._changed = 0
        self._board = chess.Board()
        self._log: deque[tuple[str, str]] = deque([("", "")] * _LOG_LINES, maxlen=_LOG_LINES)

    def show(self, item: Caption | Reading | Event) -> float:
        """Add the item to the picture, and return for how many seconds to show it."""
        if isinstance(item, Reading):
            square = chess.parse_square(item.cell)
            (self._occupied.discard if item.state == "0" else self._occupied.add)(square)
            self._changed = 1 << square if item.ms else 0
            return _READING_S if item.ms else 0
        if isinstance(item, Caption):
            self._log.append(("hand", item.text))
            return _CAPTION_S
        _, topic, text = self._narrator.describe(item)
        self._board.reset()
        for move in self._narrator.moves:
            self._board.push_uci(move.move)
        self._log.append((topic, text))
        return _MOVE_S if isinstance(item, Moved) else _READING_S

    def picture(self) -> Group:
        last = self._board.move_stack[-1:]
        moved = sum(1 << move.from_square | 1 << move.to_square for move in last)
        sensed = dict.fromkeys(self._occupied, ("o" if self._plain else "●", "#202020"))
        pieces = {square: _figure(piece) for square, piece in self._board.piece_map().items()}
        boards = Table.grid(padding=(0, 4))
        boards.add_row("  What the sensors see", "  What piecetrack concludes")
        boards.add_row(_drawn(sensed, self._changed), _drawn(pieces, moved))
        log = [
            Text(f"{topic:9}  {text}", _TOPIC_STYLES.get(topic, "dim"), no_wrap=True, overflow="ellipsis")
            for topic, text in self._log
        ]
        return Group(boards, "", *log)


def _figure(piece: chess.Piece) -> tuple[str, str]:
    # Letters, since few terminal fonts draw chess figures large enough to tell apart.
    return piece.symbol(), "bold #ffffff" if piece.color else "bold #000000"


def _drawn(marks: dict[int, tuple[str, str]], lit: int) -> Text:
    text = Text()
    for rank in reversed(range(8)):
        text.append(f"{rank + 1} ", "dim")
        for square in range(8 * rank, 8 * rank + 8):
            mark, ink = marks.get(square, (" ", "default"))
            ground = _LIT if lit >> square & 1 else _SQUARE_COLOURS[(square + rank) % 2]
            text.append(f" {mark} ", f"{ink} on {ground}")
        text.append("\n")
    text.append("   " + "  ".join(chess.FILE_NAMES), "dim")
    return text
