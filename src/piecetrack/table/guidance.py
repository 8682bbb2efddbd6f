"""Guided mode, in which the player is led to a position: for set-up, a takeback, or review."""

from math import inf

from piecetrack.core.readings import Sensor
from piecetrack.core.stacks import stacks_of
from piecetrack.games.rotation import Rotation
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.guide import Guide
from piecetrack.table.hands import GuidedHands
from piecetrack.table.known_tags import tags_of
from piecetrack.table.mode import Mode
from piecetrack.table.physical_position import piece_states_of
from piecetrack.table.playing_on import PlayingOn
from piecetrack.table.reading_log import Row
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.tagged_hands import TaggedHands


class Guidance:
    """The state of guided mode: the game and the ply to reach, and the guide that leads there."""

    def __init__(
        self, hands: GuidedHands, rotation: Rotation, stored_game: StoredGame, history: History
    ) -> None:
        """The pieces of `hands` are named as in this game."""
        self.guide = Guide(hands)
        self.played = history
        """The game that was being played when guidance began."""
        self.found = dict(hands.standing)
        """The piece that then stood on each sensor, named as in that game."""
        self.found_pieces = set(hands.cells)
        """Those that were known, and any that shared their cells."""
        self.rotation = rotation
        self.mode = Mode.MATCHING
        self.reviewed = False
        self.why: str | None = None
        self.stored_game = stored_game
        self.history = history
        self.plies = len(history.game.moves)
        self._playing_on: PlayingOn | None = None

    def guide_to(
        self, mode: Mode, stored_game: StoredGame, history: History, plies: int, *, same_game: bool
    ) -> None:
        hands = self.guide.hands
        if isinstance(hands, TaggedHands):
            hands.know(history.setup.pieces, tags_of(history.setup))
        elif not same_game and hands.sensor is not Sensor.PIECE:
            # A promoted pawn may or may not have been swapped for what it became.
            first_kinds = self.history.placement(0).kinds
            hands.standing = {
                cell: piece if piece and hands.kinds.get(piece) == first_kinds.get(piece) else None
                for cell, piece in hands.standing.items()
            }
        self.mode, self.stored_game, self.history, self.plies = mode, stored_game, history, plies
        self._playing_on = None
        self.reviewed |= mode is Mode.REVIEW
        hands.only_as_asked = mode is Mode.SET_UP
        hands.piece_states = piece_states_of(history) or hands.piece_states
        placement, onto = history.placement(plies), self.rotation.onto_board
        self.guide.set_target(
            {piece: onto[at] for piece, at in placement.cells.items()}, placement.kinds, same_game=same_game
        )

    def note_reading(self, row: Row, sensors: SensorState) -> None:
        """Keep a reading for `catch_up`, before the guide and the `sensors` have it."""
        if self._playing_on is None:
            moves = self.stored_game.game.moves
            still_since = max(*sensors.changed_ms, moves[-1].done_ms + 1 if moves else 0)
            self._playing_on = PlayingOn(int(min(still_since, row[0] - 1)), sensors.scan, self._astray)
        self._playing_on.reading_log.add(row)

    def catch_up(self, recorder: Recorder, ms: int) -> bool:
        """Whether the players have played on instead. If so, the recorder now follows them."""
        if self._playing_on is None or self.guide.hands.due != inf:
            return False
        if self._astray <= self._playing_on.astray:
            self._playing_on = None
            return False
        return self._playing_on.catch_up(recorder, ms)

    @property
    def _astray(self) -> int:
        """An unknown piece is not counted, since the piece that it may be is."""
        return len({transfer.piece for transfer in self.guide.transfers if transfer.piece})

    def in_place(self, history: History) -> frozenset[int]:
        """The cells known to hold what this game's last position has there."""
        hands, onto = self.guide.hands, self.rotation.onto_board
        cells, kinds = history.last
        return frozenset(
            onto[at]
            for at, pieces in stacks_of(cells).items()
            if set(hands.on(onto[at])) == set(pieces)
            and all(hands.kinds.get(piece) == kinds.get(piece) for piece in pieces)
        )
