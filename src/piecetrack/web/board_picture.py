"""The picture behind the board. A game file may come from a stranger, so its picture is not trusted."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response

from piecetrack.record.setup import Picture, Setup

LARGEST_PICTURE = 20 << 20

_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    # An SVG that is opened in a tab of its own gets no script, no network and not the page's origin.
    "Content-Security-Policy": "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def picture_behind(shown: Setup, running: Setup | None) -> Picture | None:
    """The running game file's picture, if it is of the board on show. A stored game's own is ignored."""
    if running is None or (shown.game, shown.layout.cells) != (running.game, running.layout.cells):
        return None
    return running.picture


def picture_response(running: Setup | None) -> Response:
    """It reads the file, so call it in a thread. A link is followed only to another image."""
    if running is None or running.picture is None:
        raise HTTPException(404, "this board has no picture")
    try:
        path = Path(running.picture.path).resolve()
        kind = _TYPES.get(path.suffix.lower())
        if kind and path.is_file() and path.stat().st_size <= LARGEST_PICTURE:
            return Response(path.read_bytes(), media_type=kind, headers=_HEADERS)
    except (OSError, RuntimeError, ValueError):  # also a loop of links, or a null in the name
        pass
    raise HTTPException(404, f"the picture is gone, or is not an image of up to {LARGEST_PICTURE >> 20} MB")
