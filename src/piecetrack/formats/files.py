"""Writing a small file whole."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from piecetrack.formats.disk import sync_to_disk


def replace_file(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Write atomically: after a crash, the file has either its old or its new contents."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as stream:
            stream.write(data)
            stream.flush()
            sync_to_disk(stream.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
