"""Routes for a magnet that moves the pieces, and their G-code. It does no I/O."""
