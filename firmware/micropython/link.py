"""Dials the hall, and dials again whenever the connection fails. No call here waits."""

import errno
import select
import socket

from sender import Sender

# A dead connection takes what is written to it without complaint, so only silence gives it away.
SILENCE_MS = 10_000
FIRST_RETRY_MS = 250
LONGEST_RETRY_MS = 5000
_READ_BYTES = 256
_LONGEST_LINE = 1024
_LOST_READINGS = "# fault: memory full, readings lost\n"


class Link:
    """`run` tells this start of the board from any other, as its clock begins at 0 each time."""

    def __init__(self, address, hello, run, backlog, leds):
        self._address, self._hello, self._run = address, hello, run
        self._backlog, self._leds = backlog, leds
        self._socket = self._sender = self._poll = None
        self._unsent = self._line = b""
        self._dial_at = self._give_up_at = 0
        self._retry_ms = FIRST_RETRY_MS
        self._gaps = self._reported_gaps = 0
        self._last_said = None

    def step(self, now, has_network):
        try:
            if self._socket is None:
                if has_network and now >= self._dial_at:
                    self._dial(now)
            elif not has_network:
                self._hang_up(now, "there is no network")
            elif self._sender is None:
                self._await_answer(now)
            elif self._gaps != self._backlog.gaps:
                # The hall expects a gap in the readings only between connections.
                self._hang_up(now, "readings were lost")
            else:
                self._talk(now)
        except (OSError, EOFError) as error:
            self._hang_up(now, str(error))

    def _dial(self, now):
        self._give_up_at = now + SILENCE_MS
        self._socket = socket.socket()
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLOUT)
        try:
            self._socket.connect(self._address)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise

    def _await_answer(self, now):
        for _, events in self._poll.poll(0):
            if events != select.POLLOUT:
                raise EOFError("nothing listens at HALL")
            self._sender = Sender(self._hello, self._run, self._backlog, now)
            self._gaps, self._give_up_at = self._backlog.gaps, now + SILENCE_MS
            text = self._sender.lines(now)
            self._unsent = (text + _LOST_READINGS if self._gaps > self._reported_gaps else text).encode()
        if now >= self._give_up_at:
            raise EOFError("nothing answers at HALL")

    def _talk(self, now):
        data = self._socket.read(_READ_BYTES)  # None if nothing has come
        if data == b"":
            raise EOFError("it has closed the connection")
        if data:
            lines = (self._line + data).split(b"\n")
            self._line = lines.pop()[:_LONGEST_LINE]
            for line in lines:
                self._take(line.strip())
        if data or not (self._sender.awaits_receipt or self._unsent):
            self._give_up_at = now + SILENCE_MS
        if now >= self._give_up_at:
            raise EOFError("it has stopped answering")
        self._unsent = self._unsent or self._sender.lines(now).encode()
        if self._unsent:
            self._unsent = self._unsent[self._socket.write(self._unsent) or 0 :]

    def _take(self, line):
        if line.startswith(b"L,"):
            self._leds.show(line[2:])
        elif line.startswith(b"# refused:"):
            raise EOFError("".join(chr(each) for each in line[2:] if 32 <= each < 127))
        else:
            self._sender.take(line)
            if self._sender.has_receipt:
                self._retry_ms, self._reported_gaps = FIRST_RETRY_MS, self._gaps
                self._say("the hall is recording this board")

    def _hang_up(self, now, why):
        self._say("no hall: " + why)
        connection, self._socket, self._sender, self._poll = self._socket, None, None, None
        self._unsent = self._line = b""
        self._leds.show(b"")  # they would go on showing an earlier position's moves
        self._dial_at, self._retry_ms = now + self._retry_ms, min(2 * self._retry_ms, LONGEST_RETRY_MS)
        if connection is not None:
            try:  # noqa: SIM105 (MicroPython has no contextlib)
                connection.close()
            except OSError:
                pass

    def _say(self, text):
        if text != self._last_said:
            self._last_said = text
            print(text)
