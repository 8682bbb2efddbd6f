"""One game on the fake Lichess."""

import time

import chess
from fake_boards import wait_until

OTHER = {"white": "black", "black": "white"}
SPEEDS = {0: "correspondence", 1: "bullet", 3: "blitz", 10: "rapid"}
"""By the minutes on the clock. A game with no clock counts as correspondence."""


class Refusal(Exception):
    """Makes the request fail with that text and status."""

    def __init__(self, text, status=400):
        self.text, self.status = text, status


class FakeGame:
    """The account, Ann, plays `side`. The test plays Bob, or the AI."""

    def __init__(self, site, id, side, moves, variant, fen, ai, minutes):
        self.site, self.id, self.side, self.variant, self.fen, self.ai = site, id, side, variant, fen, ai
        self.board = chess.Board(fen or chess.STARTING_FEN, chess960=variant == "chess960")
        self.ms = 60_000 * minutes if minutes else 2147483647
        self.status, self.winner, self.offers, self.gone = "started", None, set(), False
        self.speed, self.moved_at, self.has_offered_draw = SPEEDS[minutes], time.monotonic(), False
        self.streams = []
        for move in moves.split():
            self.board.push_uci(move)

    @property
    def moves(self):
        return " ".join(move.uci() for move in self.board.move_stack)

    def wait_for(self, moves):
        wait_until(lambda: self.moves == moves, lambda: f"{self.moves!r} is not {moves!r}")

    def play(self, moves):
        """Make moves for either side, as on the website."""
        with self.site.lock:
            for move in moves.split():
                self.board.push_uci(move)
            self.offers.clear()
            self.moved_at = time.monotonic()
            if self.board.is_checkmate():
                self.end("mate", chess.COLOR_NAMES[not self.board.turn])
            else:
                self.send()

    def offer(self, what):
        self.offers.add(OTHER[self.side][0] + what)
        self.send()

    def decline(self):
        self.offers.clear()
        self.send()

    def take_back(self, plies, quietly=False):
        """`quietly`: the state is lost, as it can be while a stream is being opened."""
        with self.site.lock:
            for _ in range(plies):
                self.board.pop()
            self.offers.clear()
            if not quietly:
                self.send()

    def go_away(self, seconds=0):
        self.gone = not seconds
        self.send({"type": "opponentGone", "gone": True, "claimWinInSeconds": seconds})

    def come_back(self):
        self.gone = False
        self.send({"type": "opponentGone", "gone": False})

    def end(self, status, winner=None):
        with self.site.lock:
            self.status, self.winner = status, winner
            self.send()
            for stream in self.streams:
                stream.put(None)
            self.site.send({"type": "gameFinish", "game": {"gameId": self.id, "fullId": self.id + "wxyz"}})

    def send(self, message=None):
        with self.site.lock:
            for stream in self.streams:
                stream.put(message or self.state())

    def state(self):
        board, names = self.board.root(), []
        for move in self.board.move_stack:
            names.append(board.uci(move, chess960=self.site.king_takes_rook or self.variant != "standard"))
            board.push(move)
        state = {"type": "gameState", "moves": " ".join(names), "status": self.status}
        state |= {"wtime": self.ms, "btime": self.ms, "winc": 0, "binc": 0} | dict.fromkeys(self.offers, True)
        if self.site.first_move_ms and len(names) < 2 and self.status == "started":
            idle = int(1000 * (time.monotonic() - self.moved_at))
            state["expiration"] = {"idleMillis": idle, "millisToMove": self.site.first_move_ms}
        return state | ({"winner": self.winner} if self.winner else {})

    def full(self):
        opponent = {"aiLevel": self.ai} if self.ai else {"id": "bob", "name": self.site.opponent}
        full = {"type": "gameFull", "id": self.id, "variant": {"key": self.variant}, "state": self.state()}
        players = {self.side: {"id": "ann", "name": "Ann"}, OTHER[self.side]: opponent}
        return full | players | {"initialFen": self.fen or "startpos"}

    def start_event(self):
        game = {"gameId": self.id, "fullId": self.id + "wxyz"}
        more = {"color": self.side, "variant": {"key": self.variant}, "speed": self.speed}
        more["compat"] = {"board": self.speed != "bullet"}
        return {"type": "gameStart", "game": game if self.site.terse else game | more}

    def act(self, action, detail):
        my_turn = chess.COLOR_NAMES[self.board.turn] == self.side
        if self.status != "started" or (action == "move" and not my_turn):
            raise Refusal("Not your turn, or game already over")
        if action == "move":
            try:
                self.play(detail)
            except ValueError:
                raise Refusal(f"Cannot play {detail}") from None
        elif action == "draw":
            self._draw(detail == "yes")
        elif action == "takeback":
            self._takeback(detail == "yes", my_turn)
        elif action == "resign":
            self.end("resign", OTHER[self.side])
        elif action == "claim-victory" and self.gone:
            self.end("timeout", self.side)
        else:
            raise Refusal(f"Cannot {action}")

    def _draw(self, yes):
        """An offer that is not allowed is ignored, and no state follows a refusal."""
        theirs = OTHER[self.side][0] + "draw"
        if not yes:
            self.offers.discard(theirs)
        elif theirs in self.offers:
            self.end("draw")
        elif len(self.board.move_stack) >= 2 and not (self.ai or self.has_offered_draw):
            self.has_offered_draw = True
            self.offers.add(self.side[0] + "draw")
            self.send()

    def _takeback(self, yes, my_turn):
        """The AI always agrees. A request that is not allowed is ignored."""
        mine, theirs = self.side[0] + "takeback", OTHER[self.side][0] + "takeback"
        if not yes:
            self.offers -= {mine, theirs}
            self.send()
        elif theirs in self.offers:
            self.take_back(1 if my_turn else 2, self.site.loses_takebacks)
        elif self.ai:
            self.take_back(2 if my_turn else 1, self.site.loses_takebacks)
        elif len(self.board.move_stack) >= 2 and mine not in self.offers:
            self.offers.add(mine)
            self.send()
