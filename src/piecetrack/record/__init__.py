"""What is recorded of a game: its setup, its moves, its events, and the position at any ply."""
