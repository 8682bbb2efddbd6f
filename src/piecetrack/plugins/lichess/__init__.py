"""Lichess: playing through the Board API, and pushing games to a broadcast."""
