"""Store a game in a folder. Each run plays two plies, and the second run resumes where the first stopped.

python examples/keep_games.py FOLDER
"""

import sys

from piecetrack import Journal, Moved

MOVES = ["e2e4", "e7e5", "g1f3", "b8c6"]

if len(sys.argv) != 2:
    sys.exit(__doc__)

with Journal(sys.argv[1]) as journal:
    table = journal.table
    for move in MOVES[len(table.game.moves) :][:2]:
        # The table's time carries on from the last run, so count from `now`.
        events = table.feed(table.now + 3000, move[:2], "0")
        events += table.feed(table.now + 500, move[2:], "1")
        events += table.wait(table.now + 1000)
        journal.save()  # store the move before announcing it
        print(*(event.move.text for event in events if isinstance(event, Moved)))
