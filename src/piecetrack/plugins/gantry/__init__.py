"""A magnet that moves the pieces whenever the table would ask a player to."""
