"""A session with the virtual board and the plug-ins that `run` would give it, all in this process."""

import chess
from fake_boards import wait_until
from session_thread import SessionThread

from piecetrack import Setup
from piecetrack.plugins.engine.plugin import EnginePlugin, SetEngine
from piecetrack.plugins.gantry.plugin import GantryPlugin
from piecetrack.plugins.virtual.plugin import VirtualBoardPlugin


class VirtualTable(SessionThread):
    """A session whose pieces a test moves on the virtual board."""

    def __init__(self, folder, setup=None, engine_path=None):
        super().__init__(folder, setup or Setup(storage="slots"))
        self.call(self._add_plugins, engine_path)
        self.until(lambda: self.view.mode == "play")

    async def _add_plugins(self, engine_path):
        session = self.session
        gantry = self.gantry = GantryPlugin(session, {})
        virtual = VirtualBoardPlugin(session, {}, gantry.fit, lambda: session.execute(SetEngine(side="off")))
        self.board = virtual.board
        for plugin in EnginePlugin(session, engine_path, lambda: False), gantry, virtual:
            await session.add_plugin(plugin)

    @property
    def moves(self):
        return [move.move for move in self.update.stored_game.game.moves]

    @property
    def position(self):
        game = self.update.stored_game.game
        position = chess.Board(game.start or chess.STARTING_FEN)
        for move in game.moves:
            position.push_uci(move.move)
        return position

    def until(self, condition):
        """Advance the board's clock, with no handling, until the condition holds."""

        def met():
            self.call(self.board.pass_time, 500)
            self.catch_up()
            return condition()

        wait_until(met, lambda: f"{self.view.prompt} {self.moves} {self.messages}")

    def at_rest(self):
        self.until(lambda: self.view.settled and not (self.view.carrying or self.view.instructions))

    def carry(self, origin, target):
        (piece,) = self.board.pieces.on(origin)
        self.call(self.board.lift, self.board.pieces.all.index(piece))
        self.call(self.board.drop, target)

    def play(self, moves):
        """By hand, with each victim taken to its own slot first."""
        for name in moves.split():
            position, plies = self.position, len(self.moves)
            move, names = position.parse_uci(name), self.update.stored_game.game.position
            if position.is_capture(move):
                victim = name[2] + name[1] if position.is_en_passant(move) else name[2:4]
                self.carry(victim, names[victim] if names[victim] in self.view.sensors else None)
            self.carry(name[:2], name[2:4])
            if position.is_castling(move):
                self.carry(*(file + name[1] for file in ("hf" if name[2] == "g" else "ad")))
            self.until(lambda plies=plies: len(self.moves) > plies)

    def physical(self):
        """Each cell's very piece."""
        return {piece.cell: piece for piece in self.board.pieces.all if piece.cell}
