"""The `piecetrack` command. Each subcommand is a module here, imported only when it is asked for."""

import io
import logging
import os
import sys
from importlib import import_module

import click

from piecetrack.cli.logs import log_options
from piecetrack.core.errors import PiecetrackError
from piecetrack.terminal.messages import print_error

_log = logging.getLogger(__name__)

_COMMANDS = (
    "analyse",
    "boards",
    "calibrate",
    "decode",
    "demo",
    "doctor",
    "edit",
    "explain",
    "games",
    "hall",
    "keys",
    "replay",
    "route",
    "run",
    "simulate",
    "uci",
)

# What a shell reports for SIGINT and SIGPIPE, so that 1 keeps meaning a file at fault.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Commands(click.Group):
    """Imports each subcommand on demand, and turns its errors into messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__package__}.{cmd_name}"), cmd_name)
        if not any(parameter.name == "verbose" for parameter in command.params):
            command.params += log_options()
        return command

    def invoke(self, ctx: click.Context) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # On Windows, a file or a pipe would get the old code page, which has few of people's names.
            is_guessed = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            is_redirected = is_guessed and not sys.stdout.isatty()
            sys.stdout.reconfigure(encoding="utf-8" if is_redirected else None, errors="replace")
        try:
            try:
                super().invoke(ctx)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(_PIPE_CLOSED)
        except OSError as error:
            print_error(f"{error.filename or 'the output'}: {error.strerror or error}")
            _drop_output()
            ctx.exit(1)
        except PiecetrackError as error:
            _log.error("%s", error)
            print_error(str(error))
            ctx.exit(1)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception:
            _log.exception("piecetrack failed")
            raise


def _drop_output() -> None:
    """Discard output that can't be written, or Python would try again as it exits, and report it."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="piecetrack")
def main() -> None:
    """Recover every move, and which piece made it, from a cheap sensor game board."""
