"""Plan how a magnet makes a capture, and print the G-code for the gantry of a board file.

python examples/plan_a_move.py examples/boards/gantry.toml
"""

import sys

from piecetrack import Planner

if len(sys.argv) != 2:
    sys.exit(__doc__)

planner = Planner(board=sys.argv[1])
drags = planner.last_move("e4 d5 exd5")
for drag in drags:
    print(f"; {drag.piece} goes from {drag.path[0]} to {drag.path[-1]}")
print(*planner.gcode(drags), sep="\n")
