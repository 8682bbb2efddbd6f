"""A scripted board behind a UCI dialogue, on a loop that runs only when the test asks it to."""

import asyncio

import chess
from scripted_board import ScriptedBoard, moves_of

from piecetrack import Journal, Setup
from piecetrack.hardware.signals import CellStates
from piecetrack.plugins.uci.dialogue import UciDialogue
from piecetrack.plugins.uci.plugin import UciPlugin
from piecetrack.server.session import Session


class UciTable(ScriptedBoard):
    """`said` is all that the program has been told. `start` is only where the pieces stand at first."""

    def __init__(self, folder, sensor="presence", **options):
        super().__init__(sensor, **options)
        self.folder, self.said = folder, []
        self._runner = asyncio.Runner()
        self._answers = 0

    def __enter__(self):
        self.switch_on()
        return self

    def __exit__(self, *_):
        self.switch_off()
        self._runner.close()

    def switch_on(self):
        self.journal = Journal(self.folder, Setup(sensor=self._sensor))
        self.session = Session(self.journal, lambda: 0)
        self.dialogue = UciDialogue("1.0", self.said.append)
        self._fed = len(self._rows)
        self._runner.run(self._open())
        self.rest()

    def switch_off(self):
        self._runner.run(self.session.__aexit__())
        self.journal.close()

    def send(self, *lines):
        """As the program, with no time passing on the board."""
        self.call(lambda: [self.dialogue.hear(line) for line in lines])

    def go(self, moves="", start="startpos", how=""):
        self.send(f"position {start} moves {moves}", f"go {how}")

    def scan(self):
        """Send a whole scan in place of the readings that are still to be sent."""
        self._fed = len(self._rows)
        self._runner.run(self._call(self._send_scan))

    def type(self, line):
        self.rest(0)
        self._runner.run(self.session.execute(self.session.parse_line(line)))
        self.rest(0)

    def call(self, action):
        """On the loop, after the readings so far, and then until the table has no more to do."""
        self._runner.run(self._call(action))

    def rest(self, ms=4000):
        for step in (ms // 2, ms // 2):
            self.wait(step)
            self.call(lambda: None)

    def answers(self):
        """The best moves since the last call, once the hands have rested."""
        self.rest()
        moves = [line.split()[1] for line in self.said if line.startswith("bestmove")]
        fresh, self._answers = moves[self._answers :], len(moves)
        return fresh

    def exchange(self, moves, side=0):
        """Play a game's beginning, with the board as this side, up to a `go` if the next move is its own."""
        moves = moves.split()
        if side == 0:
            self.go()
        for ply, move in enumerate(moves):
            if ply % 2 != side:
                self.go(" ".join(moves[: ply + 1]))
            self.play(move)
            assert self.answers() == [move] * (ply % 2 == side)

    def obey(self):
        """Do as the table asks until it asks no more. Returns its prompts."""
        asked = []
        while self.rest() or self.view.instructions:
            asked.append(self.view.prompt)
            assert len(asked) < 100, asked[-5:]
            first, *later = self.view.instructions
            for each in first, *(later if self.view.mode == "play" else ()):
                self._follow(each)
        return asked

    def arrange(self, fen=chess.STARTING_FEN):
        """Clear the board, and set these pieces up."""
        self.clear()
        for square, piece in chess.Board(fen).piece_map().items():
            self.place(chess.square_name(square), piece.symbol())
        self.rest()

    def has_said(self, text):
        return any(line.startswith("info string ") and text in line for line in self.said)

    @property
    def view(self):
        return self.session.update.view

    @property
    def stored(self):
        return self.session.update.stored_game

    @property
    def moves(self):
        return moves_of(self.stored.game)

    @property
    def pieces(self):
        return {
            chess.parse_square(cell): chess.Piece.from_symbol(kind) for cell, kind in self._standing.items()
        }

    def _send_scan(self):
        self.session.receive([CellStates(dict(self._states), 0, self.now, whole=True)])

    def _follow(self, instruction):
        kind = next((each.kind for each in self.view.figures if each.name == instruction.piece), None)
        if instruction.origin:
            self.lift(instruction.origin)
        if instruction.target in self._standing:
            self.lift(instruction.target)
        if instruction.target:
            self.place(instruction.target, kind)
        self._in_hand.clear()

    async def _open(self):
        await self.session.__aenter__()
        self._plugin = UciPlugin(self.session, self.dialogue)
        self.session.add_listener(self._plugin.messages)
        await self.session.add_plugin(self._plugin)
        if self._states:
            self._send_scan()
        self.dialogue.begin(self._plugin)
        self.dialogue.release_messages()

    async def _call(self, action):
        rows, self._fed = self._rows[self._fed :], len(self._rows)
        for ms, cell, state in rows:
            self.session.receive([CellStates({cell: state}, 0, ms)])
        self.session.receive([CellStates({}, 0, self.now)])
        await self._catch_up()
        action()
        await self._catch_up()

    async def _catch_up(self):
        for _ in range(50):
            await self.session.current_view()
            if self._plugin._changes.empty():
                await self.session.current_view()
                if self._plugin._changes.empty():
                    return
        raise AssertionError("the table is changed without end")
