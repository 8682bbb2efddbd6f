"""A board's profile as lines of text."""

from collections.abc import Iterator, Mapping

from piecetrack.core.layout import Layout
from piecetrack.table.profile import CellProfile
from piecetrack.terminal.places import arranged, plain_lines

_KEY = "Numbers are the percent of landings missed. ! weak, ~ has flickered, X dead, . no landing yet."
_MARK_WIDTH, _COLUMNS = 5, 100


def heat_map_lines(layout: Layout, cells: Mapping[str, CellProfile]) -> Iterator[str]:
    """The board if it fits, with its key, and a line for each cell that needs attention."""
    if layout.is_rectangle:
        yield from (*_rectangle(layout, cells), _KEY)
    elif rows := arranged(layout, _MARK_WIDTH, _COLUMNS):
        yield from (*plain_lines(rows, lambda name: _mark(cells.get(name, CellProfile()))), _KEY)
    for name in layout.names:
        if (cell := cells.get(name)) and (cell.is_dead or cell.is_weak or cell.flickers):
            yield f"{name}: {cell.summary}."


def _rectangle(layout: Layout, cells: Mapping[str, CellProfile]) -> Iterator[str]:
    for row in reversed(range(layout.rows)):
        names = layout.names[row * layout.columns :][: layout.columns]
        yield f"{row + 1:2} " + "".join(_mark(cells.get(name, CellProfile())) for name in names).rstrip()
    yield "   " + "".join(f"{name[0]:>3}  " for name in layout.names[: layout.columns]).rstrip()


def _mark(cell: CellProfile) -> str:
    figure = "X" if cell.is_dead else cell.percent_missed if cell.landings else "."
    return f"{figure:>3}{'!' * (cell.is_weak and not cell.is_dead) + '~' * bool(cell.flickers):2}"
