"""`--capture FILE`."""

import click

from piecetrack.hardware.capture.writer import CaptureFile
from piecetrack.terminal.messages import warn

_META_KEY = "piecetrack.capture"


def _open(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is not None:
        context.meta[_META_KEY] = context.with_resource(CaptureFile(path, warn))


capture_flag = click.option(
    "--capture",
    metavar="FILE",
    expose_value=False,
    callback=_open,
    help="Add the raw bytes and their times to this file, for `piecetrack replay`.",
)


def capture_file() -> CaptureFile | None:
    """The file that the running command's `capture_flag` has opened, until that command ends."""
    file: CaptureFile | None = click.get_current_context().meta.get(_META_KEY)
    return file
