"""Which piece stands where during guidance, on a board that reads tags. Nothing has to be assumed."""

from collections.abc import Mapping, Sequence
from math import inf

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, as_bytes, tags_in
from piecetrack.core.stacks import stacks_of
from piecetrack.table.hands import LANDING_MS, GuidedHands, Transfer

_DROPOUT_MS = 300
"""A reader may miss a tag for this long, though its piece has not been lifted."""


class TaggedHands(GuidedHands):
    """An unknown tag that lands where a piece with no known tag is asked for is that piece's."""

    def __init__(self, readings: Sequence[str], holds: Sequence[int], tags: Mapping[str, str]) -> None:
        """`tags` has the id of each piece whose tag is known."""
        super().__init__(Sensor.TAG, b"", as_bytes(readings), holds)
        self.tags = dict(tags)
        self.learned: dict[str, str] = {}
        """Those of `tags` that the player has shown, by doing as asked."""
        self.mistake: tuple[str, str] | None = None
        """The piece that has just been put down in place of the one asked for, and that one."""
        self._read = [tags_in(state) for state in readings]
        self._strangers: dict[str, int] = {}
        """The cell of each unknown tag that counts as a piece."""
        self._changes: dict[tuple[int, str], int] = {}
        """When each tag that has come to a cell, or gone from it, will have done so for long enough."""

    def assume_position(self, cells: Mapping[str, int], blind: int, ms: int) -> None:
        """The tags overrule the position, which serves only for a lone unknown tag and for `blind` cells."""
        self.standing, self.beneath, self.blind, self._strangers = {}, {}, blind, {}
        for cell, pieces in stacks_of(cells).items():
            untagged = [piece for piece in pieces if piece not in self.tags]
            unknown = [tag for tag in self._read[cell] if not self._piece_with(tag)]
            if len(untagged) == len(unknown) == 1:
                self.tags[untagged[0]] = unknown[0]
            for piece in pieces:
                if blind >> cell & 1 or self.tags.get(piece) in self._read[cell]:
                    self.put(piece, cell)
        placed = self.cells
        for cell, tags in enumerate(self._read):
            for tag in tags:
                if placed.get(self._piece_with(tag) or "") != cell:
                    self._arrive(tag, cell)

    def know(self, pieces: Sequence[str], tags: Mapping[str, str]) -> None:
        """Take the tags of another game's `pieces`, where those are not known already."""
        ours = {tag for piece, tag in self.tags.items() if piece in pieces}
        if new := {piece: tag for piece, tag in tags.items() if piece not in self.tags and tag not in ours}:
            self.tags = {piece: tag for piece, tag in self.tags.items() if tag not in new.values()} | new
            self.assume_position({}, self.blind, 0)

    def may_be_unknown(self, piece: str) -> bool:
        return piece not in self.tags

    @property
    def due(self) -> float:
        return min(self._changes.values(), default=inf)

    def feed(self, ms: int, cell: int, state: str) -> None:
        tags, read = tags_in(state), self._read[cell]
        earlier = {key: self._changes.pop(key) for key in list(self._changes) if key[0] == cell}
        for tag in (*read, *tags):
            if (tag in tags) != (tag in read):
                lasts = LANDING_MS if tag in tags else _DROPOUT_MS
                self._changes[cell, tag] = earlier.get((cell, tag), ms + lasts)

    def settle(self) -> None:
        (cell, _), ms = min(self._changes.items(), key=lambda item: item[1])
        changed = [tag for (at, tag), due in self._changes.items() if (at, due) == (cell, ms)]
        read, asked, self.mistake = self._read[cell], self.asked, None
        # Of several that land together, nothing says which is which.
        unknown = [tag for tag in changed if tag not in read and not self._piece_with(tag)]
        wanted = asked.piece if asked and asked.target == cell else None
        if wanted and wanted not in self.tags and len(unknown) == 1:
            self._learn(wanted, unknown[0])
        for tag in changed:
            del self._changes[cell, tag]
            if tag in read:
                read.remove(tag)
                self._leave(tag, cell, ms)
                continue
            read.append(tag)
            self._arrive(tag, cell)
            if wanted and (piece := self._piece_with(tag)) and self.wanted.get(piece) != cell:
                self.mistake = piece, wanted

    def sole_tag_for(self, transfer: Transfer) -> str | None:
        """The unknown tag on a transfer's target, if it can only be that piece's."""
        unknown = [tag for tag, cell in self._strangers.items() if cell == transfer.target]
        untagged = [
            piece for piece, cell in self.wanted.items() if cell == transfer.target and piece not in self.tags
        ]
        return unknown[0] if len(unknown) == 1 and untagged == [transfer.piece] else None

    def apply_transfer(self, transfer: Transfer) -> None:
        self.mistake = None
        if transfer.piece is None:
            self._forget(next(tag for tag, cell in self._strangers.items() if cell == transfer.origin))
            return
        if tag := self.sole_tag_for(transfer):
            self._learn(transfer.piece, tag)
        self.put(transfer.piece, transfer.target)

    def _displaced(self, cell: int) -> list[str | None]:
        return []

    def _piece_with(self, tag: str) -> str | None:
        return next((piece for piece, other in self.tags.items() if other == tag), None)

    def _learn(self, piece: str, tag: str) -> None:
        self._forget(tag)
        self.tags[piece] = self.learned[piece] = tag

    def _forget(self, tag: str) -> None:
        if (cell := self._strangers.pop(tag, OFF)) != OFF:
            self._remove(cell, None)

    def _arrive(self, tag: str, cell: int) -> None:
        if not (piece := self._piece_with(tag)):
            self._forget(tag)
            self._strangers[tag] = cell
        self.put(piece, cell)

    def _leave(self, tag: str, cell: int, ms: int) -> None:
        piece = self._piece_with(tag)
        if piece and piece in self.on(cell):
            self._lift(cell, ms, [piece])
        elif self._strangers.get(tag) == cell:
            self._forget(tag)
        else:
            return
        # Two readers may both sense a piece that is near their border.
        if (other := next((at for at, tags in enumerate(self._read) if tag in tags), OFF)) != OFF:
            self._arrive(tag, other)
