"""Boards that have an LED on each corner of each square, 81 in all."""


def lit_corners(leds: str) -> set[tuple[int, int]]:
    """The row and the column of each corner of a lit square. Both count from 0, at the outer corner of a8."""
    squares = (divmod(square, 8) for square, light in enumerate(leds[:64]) if light != "0")
    return {(row + down, column + across) for row, column in squares for down in (0, 1) for across in (0, 1)}
