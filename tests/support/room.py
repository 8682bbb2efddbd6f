"""A running table with a virtual board, and whoever else is invited, all in this process."""

import threading

import chess
from fake_boards import wait_until

from piecetrack import Journal, Setup
from piecetrack.plugins.virtual.plugin import Helper
from piecetrack.server.plugins import Company
from piecetrack.server.session import Session


class Room:
    def __init__(self, folder, setup=None, engine_path=None):
        self.journal = Journal(folder, setup or Setup(storage="slots"))
        self.session = Session(self.journal)
        self.update = self.session.begin()
        self.company = Company(self.session, self.update, engine_path)
        self.helper = Helper(self.session, self.update.view, self.company, {})
        self.board = self.helper.board
        self.said = []
        self.company.hearers.append(self.said.append)
        self.session.faces += [lambda update: setattr(self, "update", update), self.company, self.helper]
        self._thread = threading.Thread(target=self.session.run, daemon=True)
        self._thread.start()
        self.until(lambda: self.view.mode == "play")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.stop()
        self._thread.join()
        self.company.close()
        self.journal.close()

    @property
    def view(self):
        return self.update.view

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

    def tell(self, command, *args, **options):
        self.session.order(lambda table: getattr(table, command)(*args, **options)).result()

    def until(self, condition):
        """The players keep still, and their time flies."""

        def met():
            self.board.pass_time(500)
            self.session.order(lambda _: []).result()
            return condition()

        wait_until(met, lambda: f"{self.view.prompt} {self.moves} {self.said}")

    def at_rest(self):
        self.until(lambda: self.view.settled and not (self.view.carrying or self.view.instructions))

    def carry(self, origin, target):
        (piece,) = self.board.pieces.on(origin)
        self.board.lift(self.board.pieces.all.index(piece))
        self.board.drop(target)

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
