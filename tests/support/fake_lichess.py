"""A fake Lichess on a loopback port: the Board API and broadcast push, with their quirks and failures.

with FakeLichess() as lichess:
    ...  # connect to lichess.url with TOKEN
    game = lichess.start(side="white")
    game.wait_for("e2e4")
    game.play("e7e5")
    lichess.fail("/move/", 429)
    lichess.wait_for_round("e4 e5")
"""

import io
import json
import re
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl

import chess
import chess.pgn
from fake_boards import wait_until
from fake_lichess_game import SPEEDS, FakeGame, Refusal

TOKEN = "lip_StandInSecret0123456"
ROUND = "round123"
_TICK = 0.02
_MOST_ROUND_GAMES = 100


class FakeLichess:
    """`requests` holds each requested path, `seeks` the forms of open seeks, `round` the broadcast's games.

    While `down`, it hangs up on everything. While `frozen`, it holds connections and sends nothing.
    With `terse`, events have only the fields that are guaranteed. `reject` is a per-game error for pushes.
    `first_move_ms` is the time for each side's first move. `scopes` are the token's.
    An accepted rematch begins only when the test calls `start` with its id.
    """

    def __init__(self, token=TOKEN):
        self.token, self.opponent, self.reject = token, "Bob", None
        self.down = self.frozen = self.terse = self.king_takes_rook = self.closed = False
        self.requests, self.pushes, self.seeks, self.round = [], [], [], []
        self.games, self.challenges, self.rematches = {}, {}, set()
        self.scopes, self.first_move_ms, self.loses_takebacks = ["board:play", "study:write"], None, False
        self.lock = threading.RLock()
        self._events, self._failures, self._ids = None, [], 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(_TICK,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closed = True
        self._server.shutdown()
        self._server.server_close()

    def start(self, side="white", moves="", variant="standard", fen=None, ai=None, minutes=10, id=None):
        """Begin a game, which also answers any seek."""
        with self.lock:
            game = FakeGame(self, id or self._id(), side, moves, variant, fen, ai, minutes)
            self.games[game.id] = game
            self.seeks.clear()
            self.send(game.start_event())
        return game

    def challenge(self, variant="standard", challenger="bob", minutes=10, rematch=False):
        with self.lock:
            id = self._id()
            terms = {"variant": {"key": variant}, "rated": False, "timeControl": {"show": f"{minutes}+0"}}
            challenge = {"id": id, "challenger": {"id": challenger, "name": self.opponent}, **terms}
            challenge["speed"] = SPEEDS[minutes]
            if rematch:
                self.rematches.add(id)
            else:
                self.challenges[id] = challenge
            self.send({"type": "challenge", "challenge": challenge, "compat": {"board": minutes != 1}})
        return id

    def fail(self, part, how, times=1, text="no", headers=()):
        """Fail the next requests with `part` in their path.

        `how` is a status, `lost` (hang up, and do nothing), `unanswered` (do it, then hang up),
        or `truncated` (do it, then hang up in the middle of the answer).
        """
        self._failures += [(part, how, text, dict(headers))] * times

    def stop_failing(self):
        with self.lock:
            self._failures.clear()

    def requests_to(self, part):
        return [path for path in self.requests if part in path]

    def round_moves(self):
        return [" ".join(node.san() for node in game.mainline()) for game in self.round]

    def wait_for_round(self, *games):
        wait_until(lambda: self.round_moves() == list(games), lambda: f"the round has {self.round_moves()}")

    def send(self, message):
        if self._events:
            self._events.put(message)

    def failure_for(self, path):
        failure = next((each for each in self._failures if each[0] in path), None)
        if failure:
            self._failures.remove(failure)
        return failure or (None, None, None, None)

    def answer(self, method, path, body):
        """JSON, or a queue of lines to stream."""
        form = dict(parse_qsl(body))
        match method, path.split("/")[2:]:
            case "GET", ["account"]:
                return {"id": "ann", "username": "Ann"}
            case "GET", ["stream", "event"]:
                self.send(None)
                self._events = SimpleQueue()
                for game in self.games.values():
                    if game.status == "started":
                        self.send(game.start_event())
                for challenge in self.challenges.values():  # these have no `compat`
                    self.send({"type": "challenge", "challenge": challenge})
                return self._events
            case "GET", ["board", "game", "stream", id] if id in self.games:
                game, stream = self.games[id], SimpleQueue()
                game.streams.append(stream)
                for line in (game.full(), {"type": "novelty"}, *[None] * (game.status != "started")):
                    stream.put(line)
                return stream
            case "POST", ["board", "game", id, action, *detail] if id in self.games:
                self.games[id].act(action, "".join(detail))
            case "POST", ["board", "seek"]:
                if float(form["time"]) * 60 + 40 * int(form["increment"]) < 480:
                    raise Refusal({"global": ["Invalid time control"]})
                self.seeks.append(form)
                return _SeekStream(self, form)
            case "POST", ["challenge", "ai"]:
                side = "white" if form["color"] == "white" else "black"
                minutes = int(form.get("clock.limit", 0)) // 60
                return {"id": self.start(side, ai=int(form["level"]), minutes=minutes).id}
            case "POST", ["challenge", id, "accept"] if id in self.challenges:
                self.start(variant=self.challenges.pop(id)["variant"]["key"], id=id)
            case "POST", ["challenge", id, "accept"] if id in self.rematches:
                self.rematches.remove(id)
            case "POST", ["challenge", id, "decline"] if id in self.challenges:
                self.send({"type": "challengeDeclined", "challenge": self.challenges.pop(id)})
            case "POST", ["broadcast", "round", id, "push"] if id == ROUND:
                return self._push(body)
            case _:
                raise Refusal("Not found", 404)
        return {"ok": True}

    def _id(self):
        self._ids += 1
        return f"game{self._ids:04}"

    def _push(self, text):
        source, results, claimed, games = io.StringIO(text), [], set(), list(self.round)
        while len(results) < _MOST_ROUND_GAMES and (game := chess.pgn.read_game(source)):
            tags, error = dict(game.headers), self.reject or (game.errors and str(game.errors[0]))
            results.append(
                {"tags": tags} | ({"error": error} if error else {"moves": len(_boards(game)) - 1})
            )
            if error or any(re.fullmatch(".?|unknown", tags[side], re.I) for side in ("White", "Black")):
                continue
            same = (n for n, old in enumerate(games) if n not in claimed and _is_same(old, game))
            place = next(same, len(games))
            games[place : place + 1] = [game]
            claimed.add(place)
        self.round = games[:_MOST_ROUND_GAMES]  # the answer does not show which were left out
        self.pushes.append(text)
        return {"games": results}


def _boards(game):
    return [node.board().board_fen() for node in (game, *game.mainline())]


def _is_same(old, new):
    def agree(*names):
        return all(old.headers.get(name) == new.headers.get(name) for name in names)

    if "GameId" in old.headers and agree("GameId"):
        return True
    ours, theirs = list(zip(_boards(old), _boards(new), strict=False))[-1]
    return agree("Event", "Site", "Round") and (agree("Board", "White", "Black") or ours == theirs)


class _SeekStream(SimpleQueue):
    """A stream with no lines, which ends when its seek does."""

    def __init__(self, site, form):
        self.site, self.form = site, form

    def get(self, timeout):
        return super().get(timeout=timeout) if self.form in self.site.seeks else None


class _RequestHandler(BaseHTTPRequestHandler):
    """Answers one HTTP connection to the fake Lichess."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.close_connection = True
        with suppress(OSError):
            self._serve(self.server.site)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def _serve(self, site):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        site.requests.append(self.path)
        while site.frozen:
            if self._is_abandoned(site, _TICK):
                return
        try:
            with site.lock:
                _, how, text, headers = site.failure_for(self.path)
                if site.down or how == "lost":
                    return
                if isinstance(how, int):
                    self._reply(how, {"error": text}, headers)
                    return
                if self.headers["Authorization"] != f"Bearer {site.token}":
                    raise Refusal(f"No such token: {self.headers['Authorization']}", 401)
                scope = "study:write" if "/push" in self.path else "board:play"
                if scope not in site.scopes and self.path != "/api/account":
                    raise Refusal("Missing scope", 403)
                if "/push" in self.path and not self.headers.get("Content-Type", "").startswith("text/plain"):
                    raise Refusal("Expecting text/plain")
                answer = site.answer(self.command, self.path, body)
        except Refusal as refusal:
            self._reply(refusal.status, {"error": refusal.text}, {})
            return
        if isinstance(answer, dict):
            if how == "truncated":
                self._head(200, {"Content-Length": 100})
            elif how != "unanswered":
                self._reply(200, answer, {"X-OAuth-Scopes": ", ".join(site.scopes)})
            return
        try:
            self._stream(site, answer)
        finally:
            if isinstance(answer, _SeekStream):
                with suppress(ValueError):
                    site.seeks.remove(answer.form)

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _reply(self, status, answer, headers):
        data = json.dumps(answer).encode()
        self._head(status, {"Content-Length": len(data), **headers})
        self.wfile.write(data)

    def _stream(self, site, lines):
        self._head(200, {"Transfer-Encoding": "chunked"})
        while not (site.down or self._is_abandoned(site, 0)):
            try:
                message = lines.get(timeout=_TICK)
            except Empty:
                message = ""
            if site.frozen:
                continue
            if message is None:
                self.wfile.write(b"0\r\n\r\n")
                return
            line = f"{message and json.dumps(message)}\n".encode()
            for part in filter(None, (line[:9], line[9:])):  # a line need not come in one piece
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    def _is_abandoned(self, site, seconds):
        return site.closed or select.select([self.connection], [], [], seconds)[0]
