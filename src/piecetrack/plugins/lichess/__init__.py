"""Lichess: playing through the Board API, and pushing games to a broadcast."""

from piecetrack.plugins.lichess.access import token_from_environment
from piecetrack.plugins.lichess.broadcast import Broadcaster
from piecetrack.plugins.lichess.client import Pace
from piecetrack.plugins.lichess.seat import Seat

__all__ = ["Broadcaster", "Pace", "Seat", "token_from_environment"]
