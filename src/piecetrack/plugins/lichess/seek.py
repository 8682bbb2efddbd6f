"""A seek, which lasts as long as its connection."""

import threading
from collections.abc import Callable, Mapping

from piecetrack.plugins.lichess.client import Client, LichessError
from piecetrack.plugins.lichess.stream import Call

_LONGEST_SILENCE = 600
"""Seconds. No keep-alive lines are promised here."""


class Seek:
    def __init__(
        self, client: Client, form: Mapping[str, str], say: Callable[[str], None], changed: Callable[[], None]
    ) -> None:
        self._client, self._form, self._say, self._changed = client, form, say, changed
        self._call = Call(client)
        self._answered, self._over = threading.Event(), threading.Event()
        self._error: LichessError | None = None

    @property
    def is_open(self) -> bool:
        return not self._over.is_set()

    def open(self) -> None:
        threading.Thread(target=self._run, name="lichess seek", daemon=True).start()
        if not self._answered.wait(self._client.pace.request) or self._error:
            self.close()
            raise self._error or LichessError("Lichess does not answer")

    def close(self) -> None:
        self._over.set()
        self._call.cut()
        self._changed()

    def _run(self) -> None:
        cause = "Lichess closed it"
        try:
            for _ in self._call.messages("POST", "/api/board/seek", _LONGEST_SILENCE, self._form):
                self._answered.set()
        except LichessError as error:
            cause, self._error = str(error), None if self._answered.is_set() else error
        self._answered.set()
        # Success closes it too, and the game is then announced on another stream.
        if not self._over.wait(self._client.pace.catch_up):
            self.close()
            self._say(f"The seek has ended with no game: {cause}")
