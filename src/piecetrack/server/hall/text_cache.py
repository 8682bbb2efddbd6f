"""Writing out a thousand games without holding up the boards."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable

from piecetrack.server.hall.listing import Key, ListedGame

_SLICE_SECONDS = 0.002
_CHUNK_CHARACTERS = 1 << 17


class TextCache:
    """Keeps the text of each entry until it changes."""

    def __init__(self, write: Callable[[ListedGame], str]) -> None:
        self._write = write
        self._texts: dict[Key, tuple[ListedGame, str]] = {}
        self._turn = asyncio.Lock()

    def text(self, entry: ListedGame) -> str:
        known = self._texts.get(entry.key)
        if known is None or known[0] is not entry:
            known = self._texts[entry.key] = entry, self._write(entry)
        return known[1]

    async def chunks(self, entries: Iterable[ListedGame], between: str = "") -> AsyncIterator[str]:
        """The texts, joined. However many ask, one short slice runs on each turn of the loop."""
        waiting, lead = list(entries)[::-1], ""
        while waiting:
            async with self._turn:
                texts: list[str] = []
                size, end = 0, time.perf_counter() + _SLICE_SECONDS
                while waiting and size < _CHUNK_CHARACTERS and (not texts or time.perf_counter() < end):
                    texts.append(self.text(waiting.pop()))
                    size += len(texts[-1])
                await asyncio.sleep(0)
            yield lead + between.join(texts)
            lead = between
