"""Keep a list of the game's moves from a stream of events, and print it whenever it changes.

piecetrack run --port /dev/ttyUSB0 --events | python examples/read_events.py
"""

import json
import sys

moves: list[str] = []
for line in sys.stdin:
    match json.loads(line):
        case {"event": "began"}:
            moves.clear()
        case {"event": "moved", "move": move}:
            moves.append(move["text"])
            print(*moves, flush=True)
        case {"event": "withdrawn"}:
            del moves[-1:]  # there is none, if the move was made before this program began
            print(*moves, flush=True)
        case {"event": "ended", "result": result}:
            print(*moves, result, flush=True)
