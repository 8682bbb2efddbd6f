"""Follow a board whose sensors your own program reads.

Replace `read_sensors`, `light` and `show` with calls to your hardware.
"""

from piecetrack import Moved, Table

OCCUPIED = {f"{file}{rank}" for file in "abcdefgh" for rank in (1, 2, 7, 8)}
CHANGES = {1000: "e2", 1500: "e4", 3000: "g8", 3600: "f6"}


def read_sensors(ms):
    """Return the state of each occupied square. This pretend board plays 1. e4 Nf6."""
    OCCUPIED.symmetric_difference_update([CHANGES[ms]] if ms in CHANGES else [])
    return dict.fromkeys(OCCUPIED, "1")


def light(cells):
    print("LEDs:", *sorted(cells))


def show(text):
    print("LCD:", text)


table, lit, shown = Table(), {}, None
for ms in range(0, 5000, 20):  # on a real board, loop for ever and take ms from time.monotonic()
    for event in table.scan(ms, read_sensors(ms)):
        if isinstance(event, Moved):
            print(event.move.text, "by", event.move.piece)
    if table.lights != lit:
        light(lit := table.lights)
    if table.display != shown:
        show(shown := table.display)
