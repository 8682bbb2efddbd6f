"""`--verbose` and `--log FILE`, which every command takes."""

import logging
import os
import sys
from functools import partial
from typing import TextIO

import click

from piecetrack.core.text import printable
from piecetrack.terminal.output import Output, write

_LOGGER = logging.getLogger("piecetrack")
_SILENCE = logging.NullHandler()
_META_KEY = "piecetrack.logs"


class _Handler(logging.Handler):
    """Writes on a thread of its own, so that a slow disk or an unread pipe can't stall the table."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        self.streams: list[TextIO] = []
        self.secrets = [os.environ.get("LICHESS_TOKEN", "").strip()]
        self._output = Output()

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "[hidden]")
        # Further lines are indented, so that no text from a user or a peer can pass for a record.
        text = "\n  ".join(map(printable, text.split("\n"))) + "\n"
        for stream in self.streams:
            self._output.submit(partial(write, stream, text))

    def detach(self) -> None:
        _LOGGER.removeHandler(self)
        _LOGGER.setLevel(logging.NOTSET)
        self._output.close()
        for stream in self.streams:
            if stream is not sys.stderr:
                stream.close()


def log_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--verbose"],
            count=True,
            expose_value=False,
            callback=_on_verbose,
            help="Log to standard error. Give it twice for more detail.",
        ),
        click.Option(
            ["--log"], metavar="FILE", expose_value=False, callback=_on_log, help="Add the log to this file."
        ),
    ]


def is_logging_to_terminal() -> bool:
    handler = click.get_current_context().meta.get(_META_KEY)
    return bool(handler and sys.stderr in handler.streams and sys.stderr.isatty())


def hide_in_logs(secret: str | None) -> None:
    if handler := click.get_current_context().meta.get(_META_KEY):
        handler.secrets.append(secret)


def _on_verbose(context: click.Context, _: click.Parameter, count: int) -> None:
    _LOGGER.addHandler(_SILENCE)  # or Python itself would print warnings and errors that were not asked for
    if count:
        _handler(context).streams.append(sys.stderr)
    if count > 1:
        _LOGGER.setLevel(logging.DEBUG)


def _on_log(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is not None:
        try:
            stream = open(path, "a", encoding="utf-8")  # noqa: SIM115 - closed with the handler
        except OSError as error:
            raise click.BadParameter(f"{printable(path)} can't be written: {error.strerror}") from None
        _handler(context).streams.append(stream)


def _handler(context: click.Context) -> _Handler:
    handler: _Handler | None = context.meta.get(_META_KEY)
    if handler is None:
        handler = context.meta[_META_KEY] = _Handler()
        _LOGGER.addHandler(handler)
        _LOGGER.setLevel(logging.INFO)
        context.find_root().call_on_close(handler.detach)
    return handler
