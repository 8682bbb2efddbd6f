"""python-chess's UCI protocol, which also keeps what an engine says about its own failure."""

import logging

import chess.engine

_log = logging.getLogger(__name__)

_LONGEST_LINE = 1 << 20
"""In bytes. python-chess would keep an unfinished line of any length."""
_LONGEST_QUOTE = 200


class EngineProtocol(chess.engine.UciProtocol):
    """Ends the process as soon as it is clear that no answer will come."""

    fault: str | None = None
    """Why the process was ended, if it was."""
    last_words: str | None = None
    """The last line on its standard error, or the first that it marked as an error."""
    _has_marked_error = False

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if not self.fault:
            super().pipe_data_received(fd, data)
            if len(self.buffer[fd]) > _LONGEST_LINE:
                self._end(f"it sent a line of more than {_LONGEST_LINE >> 20} MB")

    def line_received(self, line: str) -> None:
        if line.startswith("error "):  # Lc0 gives up the command, and waits for another
            self._end(f'it said "{_quoted(line.removeprefix("error "))}"')
        elif line.startswith("info string ERROR:") and not self._has_marked_error:  # Stockfish then exits
            self.last_words, self._has_marked_error = _quoted(line.removeprefix("info string ERROR:")), True

    def error_line_received(self, line: str) -> None:
        _log.debug("the engine's standard error: %r", line)
        if line.strip() and not self._has_marked_error:
            self.last_words = _quoted(line)

    def _end(self, fault: str) -> None:
        self.fault = self.fault or fault
        if self.transport:
            self.transport.close()


def _quoted(line: str) -> str:
    return "".join(filter(str.isprintable, line[:_LONGEST_QUOTE])).strip()
