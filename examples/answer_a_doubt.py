"""Answer a question about an unsure move.

After 1. e4 d5 2. a3 f5, the pawn on e4 is lifted, and no sensor sees it land. It must have pushed a
victim off d5 or f5. The readings fit both captures, so the table asks the players which was played.
"""

from piecetrack import Table

table = Table()
for cell in ["e2", "e4", "d7", "d5", "a2", "a3", "f7", "f5"]:
    lifted = cell[1] in "27"
    table.feed(table.now + (3000 if lifted else 500), cell, "0" if lifted else "1")
table.feed(table.now + 3000, "e4", "0")
table.wait(table.now + 3000)

print(table.questions[0].text)
table.answer("exd5")
print("Off the board:", *table.game.off)
