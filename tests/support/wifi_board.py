"""The MicroPython firmware as a process of its own, and a network between it and a hall that can fail."""

import json
import queue
import select
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from fake_boards import wait_until
from programs import need_program

FIRMWARE = Path(__file__).parents[2] / "firmware" / "micropython"
_BENCH = Path(__file__).parent / "micropython_bench" / "bench.py"
START = (*range(16), *range(48, 64))
_NO_CHANNEL = -1
_SOON_TO_WRAP = (1 << 30) - 15_000


def channel_of(cell):
    return 8 * (8 - int(cell[1])) + "abcdefgh".index(cell[0])


class WifiBoard:
    """`settings` are added to its config.py. Its `ticks_ms` wraps round 15 s after it starts."""

    def __init__(self, folder, address, *, covered=START, **settings):
        program = need_program("micropython", "micropython", "conda-forge")
        shutil.copytree(FIRMWARE, folder, dirs_exist_ok=True)
        settings = {"HALL": "{}:{}".format(*address)} | settings
        with (folder / "config.py").open("a") as config:
            config.writelines(f"{name} = {value!r}\n" for name, value in settings.items())
        self.lines = []
        """What it has printed on its console."""
        self._answers = queue.Queue()
        self._process = subprocess.Popen(
            [program, _BENCH, folder, str(_SOON_TO_WRAP), *map(str, covered)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._reader.join()
        self._process.stdout.close()
        with suppress(OSError):
            self._process.stdin.close()

    def ask(self, *command):
        """Have the bench carry out a command, and return its answer."""
        self._process.stdin.write(json.dumps(command) + "\n")
        self._process.stdin.flush()
        answer = self._answers.get(timeout=120)
        assert answer is not EOFError, self.lines
        return answer

    def play(self, readings, since=0):
        """Work the switches as these readings say, faster than real time, and leave them for a moment."""
        script = [(ms - since, channel_of(cell), int(state)) for ms, cell, state in readings]
        self.ask("play", [*script, (script[-1][0] + 50, _NO_CHANNEL, 0)])

    def move(self, moves):
        """Moves that take nothing."""
        timed = [(2000 * n + 1500, move) for n, move in enumerate(moves.split())]
        self.play([row for ms, move in timed for row in ((ms, move[:2], 0), (ms + 400, move[2:], 1))])

    def wait_for(self, text, times=1):
        wait_until(lambda: sum(text in line for line in self.lines) >= times, lambda: self.lines)

    def _read(self):
        for line in self._process.stdout:
            if line.startswith("="):
                self._answers.put(json.loads(line[1:]))
            else:
                self.lines.append(line.rstrip())
        self._answers.put(EOFError)


class FailingNetwork:
    """Passes connections on to `hall`, an address on loopback that may change.

    While `is_dead`, it takes bytes and delivers none, and those connections never work again. While
    `loses_receipts`, the board hears nothing. `heard` is all that the board has written.
    """

    def __init__(self, hall, port=0):
        self.hall = hall
        self.is_dead = self.loses_receipts = self._is_closing = False
        self.heard = b""
        self._listener = socket.create_server(("127.0.0.1", port))
        self.address = self._listener.getsockname()
        self._threads = [threading.Thread(target=self._accept_all, daemon=True)]
        self._threads[0].start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._is_closing = True
        for thread in self._threads:
            thread.join()
        self._listener.close()

    def _accept_all(self):
        while not self._is_closing:
            if select.select([self._listener], [], [], 0.05)[0]:
                thread = threading.Thread(
                    target=self._pass_on, args=[self._listener.accept()[0]], daemon=True
                )
                thread.start()
                self._threads.append(thread)

    def _pass_on(self, board):
        with board, suppress(OSError), socket.socket() as hall:
            has_died = self.is_dead or self.hall is None
            if not has_died:
                hall.connect(self.hall)
            while not self._is_closing:
                for source in select.select([board] if has_died else [board, hall], [], [], 0.05)[0]:
                    if not (data := source.recv(4096)):
                        return
                    has_died |= self.is_dead
                    if source is board:
                        self.heard += data
                    if not has_died and not (source is hall and self.loses_receipts):
                        (hall if source is board else board).sendall(data)
