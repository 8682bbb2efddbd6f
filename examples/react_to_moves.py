"""Say what happens on a real chess board, until the game ends.

python examples/react_to_moves.py /dev/ttyUSB0
"""

import asyncio
import sys

from piecetrack import Ended, Lifted, Moved, Session


async def main(port: str) -> None:
    async with Session(port) as session:
        async for event in session:
            match event:
                case Lifted(piece=piece, cell=cell):
                    print(f"{piece} is lifted from {cell}")
                case Moved(move=move):
                    print(f"{move.text} was played")
                case Ended(result=result):
                    print(f"The result is {result}")
                    break


if len(sys.argv) != 2:
    sys.exit(__doc__)
asyncio.run(main(sys.argv[1]))
