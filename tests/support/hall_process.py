"""The real `piecetrack hall` as a process of its own, and boards that dial it.

with HallProcess(tmp_path) as hall, hall.dial("board1") as board:
    board.play("e4 e5")
    board.wait_for("T,1... e5")
"""

import json
import re
import select
import socket
import threading
import time
import urllib.request
from contextlib import suppress

import chess
from fake_boards import wait_until
from run_process import RunProcess

_SCAN_ORDER = [square ^ 56 for square in range(64)]


class HallProcess(RunProcess):
    """A hall on free ports of loopback. A flag that is given again overrides the usual one."""

    def __init__(self, folder, *flags, before=None):
        self._start(
            folder, ["hall", "--listen", "127.0.0.1:0", "--boards", "127.0.0.1:0", *flags], False, before
        )

    def __enter__(self):
        try:
            self.wait_for("The hall is ready")
        except BaseException:
            self.kill()
            raise
        return self

    @property
    def boards_address(self):
        return "127.0.0.1", int(self._printed(r"dial in at \S+:(\d+)"))

    @property
    def url(self):
        """With no slash at its end."""
        return self._printed(r"(http://[^/\s]+)")

    @property
    def secret(self):
        return self._printed(r"secret=(\w+)")

    def dial(self, name, **options):
        return DiallingBoard(self.boards_address, name, **options)

    def get(self, path):
        """The reply's JSON, or else its text."""
        with urllib.request.urlopen(self.url + path, timeout=20) as reply:
            text = reply.read().decode()
            return json.loads(text) if "json" in reply.headers["content-type"] else text

    def boards(self):
        """What `/api/boards` says, by name."""
        return {board["name"]: board for board in self.get("/api/boards")}

    def desk(self):
        """The desk's state. On loopback it needs no secret."""
        return self.get("/api/desk/state")

    def wait_for_moves(self, name, moves):
        """Wait until a board's game has exactly these moves, in SAN."""

        def found():
            board = self.boards().get(name)
            return board and " ".join(move["text"] for move in board["game"]["moves"])

        _poll(lambda: found() == moves, lambda: f"{name} has {found()!r}: {self.lines}")

    def wait_for_connection(self, name, connected=True):
        _poll(lambda: self.boards().get(name, {}).get("connected") is connected, lambda: self.lines)

    def _printed(self, pattern):
        return wait_until(lambda: re.search(pattern, "\n".join(self.lines)), lambda: self.lines)[1]


def _poll(condition, describe):
    """Like `wait_until`, for a condition that costs the hall a request."""
    wait_until(lambda: condition() or time.sleep(0.05), describe)


class ChessBoard:
    """A presence board with a clock of its own, so that no test waits for a move. It answers `?`.

    `lines` is what the host has sent. A subclass gives `send`, and calls `take` with each line.
    """

    def __init__(self):
        self.position = chess.Board()
        self.lines = []
        self._ms = 1000
        self._lock = threading.RLock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def send_scan(self):
        with self._lock:
            cells = "".join(str(int(bool(self.position.piece_at(each)))) for each in _SCAN_ORDER)
            self.send(f"{self._ms},{cells}\n")

    def play(self, moves):
        """Moves in SAN. While the board is not connected, they only change its position."""
        for san in moves.split():
            with self._lock:
                before = self.position.piece_map()
                self.position.push_san(san)
                after = self.position.piece_map()
                lifted = [each for each in before if before[each] != after.get(each)]
                landed = [each for each in after if before.get(each) != after[each]]
                rows = [(each, 0) for each in lifted] + [(each, 1) for each in landed]
                self._ms += 4000
                self.send("".join(self._row(*row) for row in rows))
        with self._lock:
            self._ms += 3000  # time passes, so that the last move is announced

    def take(self, line):
        self.lines.append(line)
        if line == "?":
            self.send_scan()

    def wait_for(self, text):
        wait_until(lambda: any(text in line for line in self.lines), lambda: f"{text!r}: {self.lines}")

    def _row(self, square, state):
        self._ms += 300
        return f"{self._ms},{chess.square_name(square)},{state}\n"


class DiallingBoard(ChessBoard):
    """It dials at once, and sends its hello and a scan. `is_cut_off` is whether the hall has hung up."""

    def __init__(self, address, name, key=None):
        super().__init__()
        self._hello = f"@{name} {key}\n" if key else f"@{name}\n"
        self._socket = None
        self.dial(address)

    def dial(self, address):
        self.hang_up()
        self._socket, self.is_cut_off = socket.create_connection(address, 20), False
        self.send(self._hello)
        self.send_scan()
        self._thread = threading.Thread(target=self._read, args=[self._socket], daemon=True)
        self._thread.start()

    def hang_up(self):
        if connected := self._socket:
            self._socket = None
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)
            self._thread.join()
            connected.close()

    def send(self, data):
        with self._lock, suppress(OSError):
            if connected := self._socket:
                connected.sendall(data.encode() if isinstance(data, str) else data)

    def _read(self, connected):
        rest, poll = b"", select.poll()
        poll.register(connected, select.POLLIN)
        with suppress(OSError):
            while poll.poll() and (data := connected.recv(4096)):
                *lines, rest = (rest + data).split(b"\n")
                for line in lines:
                    self.take(line.decode())
        self.is_cut_off = True
