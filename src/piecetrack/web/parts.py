"""The parts of the live state as JSON text, whole or as an increment on an earlier version.

A part that grows with the game is kept as the text of each key, and of each item of its lists. A new move
then needs neither the old ones to be encoded again, nor to be sent again.
"""

import json
from collections.abc import Iterable, Mapping, Sequence

Fields = Mapping[str, str | Sequence[str]]
"""A JSON object with fixed keys. Each has the text of its value, or of each item if the value is a list."""
Part = str | Fields

encode = json.JSONEncoder(separators=(",", ":")).encode


def encode_values(values: Mapping[str, object]) -> dict[str, str]:
    return {key: encode(value) for key, value in values.items()}


def whole(part: Part) -> str:
    if isinstance(part, str):
        return part
    return _object(
        (key, value if isinstance(value, str) else f"[{','.join(value)}]") for key, value in part.items()
    )


class Snapshot:
    """The state at one moment. Spectators who need the same message share it, so it is made only once."""

    def __init__(self, parts: Mapping[str, Part], earlier: "Snapshot | None" = None) -> None:
        self.parts: Mapping[str, Part] = {**earlier.parts, **parts} if earlier else parts
        self._version: int = earlier._version + 1 if earlier else 0
        self._messages: dict[tuple[int | None, bool], str | None] = {}

    def message(self, sent: "Snapshot | None" = None, *, increments: bool = False) -> str | None:
        """What brings a spectator who has `sent` up to date, or None if nothing has changed."""
        key = sent._version if sent else None, increments
        if key not in self._messages:
            self._messages[key] = self._message(sent.parts if sent else {}, increments)
        return self._messages[key]

    def _message(self, sent: Mapping[str, Part], increments: bool) -> str | None:
        texts, partial = {}, {}
        for name, part in self.parts.items():
            old = sent.get(name)
            if part is old or part == old:
                continue
            if increments and isinstance(old, Mapping) and isinstance(part, Mapping):
                partial[name] = _increment(old, part)
            else:
                texts[name] = whole(part)
        if partial:
            texts["increments"] = _object(partial.items())
        return _object(texts.items()) if texts else None


def _increment(old: Fields, new: Fields) -> str:
    """`values` has the keys that changed. `lists` has each changed list's length, and its changed items."""
    values, lists = {}, {}
    for key, value in new.items():
        before = old[key]
        if value == before:
            continue
        if isinstance(value, str):
            values[key] = value
            continue
        shared = len(before) if value[: len(before)] == before else 0
        changed = (n for n in range(shared, len(value)) if n >= len(before) or value[n] != before[n])
        lists[key] = f'{{"length":{len(value)},"items":{_object((str(n), value[n]) for n in changed)}}}'
    return f'{{"values":{_object(values.items())},"lists":{_object(lists.items())}}}'


def _object(texts: Iterable[tuple[str, str]]) -> str:
    return "{" + ",".join(f'"{key}":{text}' for key, text in texts) + "}"
