"""The keys of boards. Each is derived from its board's name and the hall's one secret, so none is stored."""

import hmac
import json
import secrets
from pathlib import Path

from piecetrack.core.errors import JournalError
from piecetrack.formats.files import replace_file

KEY_FILE = "board-keys.json"
_VERSION = 1
_SECRET_BYTES = 32
_KEY_DIGITS = 20


class HallKeys:
    """The keys of the hall in `folder`. The first use of a folder creates its secret."""

    def __init__(self, folder: Path) -> None:
        from filelock import FileLock

        path = folder / KEY_FILE
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "board-keys-lock"):  # `keys` and `hall` may both be the first
            if not path.exists():
                stored = {"version": _VERSION, "secret": secrets.token_hex(_SECRET_BYTES)}
                replace_file(path, f"{json.dumps(stored)}\n".encode(), mode=0o600)
        self._secret = _read_secret(path)

    def key(self, name: str) -> str:
        return hmac.new(self._secret, name.lower().encode(), "sha256").hexdigest()[:_KEY_DIGITS]

    def fits(self, name: str, key: str) -> bool:
        return hmac.compare_digest(key.lower().encode(), self.key(name).encode())


def _read_secret(path: Path) -> bytes:
    """A damaged file is never replaced, since a new secret would shut every board out."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > _VERSION:
            raise JournalError(f"{path} is from a newer piecetrack: upgrade this one")
        if len(secret := bytes.fromhex(stored["secret"])) == _SECRET_BYTES:
            return secret
    except (ValueError, KeyError, TypeError):
        pass
    raise JournalError(f"{path} is damaged: put back a copy, or delete it and give every board its new key")
