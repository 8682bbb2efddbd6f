"""Guided mode, in which the player is led to a position: for set-up, a takeback, or review."""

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
        self.reviewed |= mode is Mode.REVIEW
        hands.only_as_asked = mode is Mode.SET_UP
        hands.piece_states = piece_states_of(history) or hands.piece_states
        placement, onto = history.placement(plies), self.rotation.onto_board
        self.guide.set_target(
            {piece: onto[at] for piece, at in placement.cells.items()}, placement.kinds, same_game=same_game
        )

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
