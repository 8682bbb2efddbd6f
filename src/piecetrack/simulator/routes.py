"""The ways across a board, worked out from the places of its cells alone."""

from piecetrack.core.layout import Layout, cells_in

LONGEST_THROW = 6
"""How many cells a piece goes along a track, at most."""

_TRACK_SHARE = 0.7  # of cells with no more than two beside them; the rest are junctions and yards


class HandRoutes:
    """The ways across one board. Named cells that mostly lie in single file are a track."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        in_file = sum(mask.bit_count() <= 2 for mask in layout.beside[: layout.grid_size])
        self.is_track = not layout.is_rectangle and in_file >= _TRACK_SHARE * layout.grid_size

    def ahead(self, cell: int) -> list[int]:
        """The cells of a track that one throw can reach, nearest first. None lie beyond its end."""
        cells = [cell]
        while len(cells) <= LONGEST_THROW and (onward := self._next(cells[-1])) not in (None, *cells):
            assert onward is not None
            cells.append(onward)
        return cells[1:]

    def around(self, cell: int, steps: int) -> list[int]:
        """The other cells that so many steps between neighbours can reach."""
        reached = edge = 1 << cell
        for _ in range(steps):
            before = reached
            for each in cells_in(edge):
                reached |= self._layout.neighbours[each]
            edge = reached ^ before
        return list(cells_in(reached ^ 1 << cell))

    def along_track(self, origin: int, target: int) -> list[int]:
        """The cells of a throw, ends included. Empty if no throw leads from one to the other."""
        ahead = self.ahead(origin) if self.is_track else []
        return [origin, *ahead[: ahead.index(target) + 1]] if target in ahead else []

    def between(self, origin: int, target: int) -> list[int]:
        """The cells that a hand passes over, ends included: along the track, or else nearly straight."""
        if route := self.along_track(origin, target) or self.along_track(target, origin)[::-1]:
            return route
        layout, route = self._layout, [origin]
        while True:
            left = layout.distance(route[-1], target)
            around = cells_in(layout.neighbours[route[-1]])
            nearer = [cell for cell in around if layout.distance(cell, target) < left]
            if not nearer or target in nearer:
                return [*route, target]
            route.append(min(nearer, key=lambda c: layout.distance(origin, c) + layout.distance(c, target)))

    def _next(self, cell: int) -> int | None:
        """A track runs in the order in which its cells are listed, and is a loop if its ends touch."""
        layout = self._layout
        for touching in layout.beside[cell], layout.neighbours[cell]:
            if later := touching >> cell + 1 << cell + 1:
                return next(cells_in(later))
        if cell + 1 < layout.grid_size:
            return min(range(cell + 1, layout.grid_size), key=lambda other: layout.distance(cell, other))
        return next((first for first in cells_in(layout.neighbours[cell]) if first < cell // 2), None)
