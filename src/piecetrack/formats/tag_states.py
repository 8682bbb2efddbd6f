"""The states in a trace of tag sensors, where a spreadsheet may have taken an id for a number."""

import re
from collections.abc import Iterable
from decimal import Decimal

from piecetrack.core.errors import ReadingError
from piecetrack.core.layout import MAX_HELD
from piecetrack.core.readings import TAG_ID, tag_id, tag_state
from piecetrack.core.text import excerpt

_NUMERIC_ID = re.compile(r"[0-9]+(E[0-9]{1,3})?")
_NUMBER = re.compile(r"[0-9]+[.,][0-9]+(E\+?[0-9]{1,3})?|[0-9]E\+[0-9]{2,3}")
"""What only a spreadsheet writes. Without this, `4E+224` would pass for two ids."""
_NO_IDS = frozenset(("NA", "NAN", "NONE", "NULL", "TRUE"))
"""What programs write for a missing value, or for a cell that is merely occupied."""
_ADVICE = "a spreadsheet took the id for a number; use the original file, or import that column as text"
_MAX_SEEN = 10_000


class TagStateParser:
    """Gives each state its one spelling. An id that became a number is restored if it is among `known`."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(filter(None, known))
        self._seen = set(self._known)
        self._by_value: dict[Decimal, list[str]] = {}
        for tag in sorted(filter(_NUMERIC_ID.fullmatch, self._known)):
            self._by_value.setdefault(Decimal(tag), []).append(tag)
        self._unknown_by_digits: dict[str, str] = {}

    def parse(self, text: str) -> str:
        """Raises `ReadingError` with the cause."""
        state = tag_id(text)
        tags = list(dict.fromkeys(state.split("+")))
        if state == "0" or self._known.issuperset(tags):
            return tag_state(tags)
        if _NUMBER.fullmatch(state) or (state.isascii() and state.isdigit()):
            tags = [self._from_number(state)]
        if tags == ["0"]:
            return "0"
        if state in _NO_IDS or not all(map(TAG_ID.fullmatch, tags)) or len(tags) > 2 * MAX_HELD:
            raise ReadingError(
                f"a tag sensor reads 0, or ids such as 04A224 joined by +, not {excerpt(text)}"
            )
        for tag in tags:
            if tag not in self._seen and len(self._seen) < _MAX_SEEN:
                self._remember(tag)
        return tag_state(tags)

    def is_cut(self, text: str) -> bool:
        """Whether a state ends in the middle of an id that the game or an earlier row has."""
        last = tag_id(text).rpartition("+")[2]
        return text != "0" and last not in self._seen and any(tag.startswith(last) for tag in self._seen)

    def _from_number(self, number: str) -> str:
        value = Decimal(number.replace(",", "."))
        if not value:
            return "0"
        meant = self._by_value.get(value, [])
        if len(meant) == 1:
            return meant[0]
        if meant:
            raise ReadingError(f"the tag {excerpt(number)} could be {meant[0]} or {meant[1]}: {_ADVICE}")
        if not (whole := re.fullmatch(r"([0-9]+)([.,]00?)?", number)):
            raise ReadingError(f"the tag {excerpt(number)} can't be restored: {_ADVICE}")
        return whole[1]

    def _remember(self, tag: str) -> None:
        # An id that is alone in its state loses its zeros, and one that is joined to another keeps them.
        if tag.isdigit() and (other := self._unknown_by_digits.setdefault(tag.lstrip("0"), tag)) != tag:
            raise ReadingError(f"the tags {other} and {tag} differ only in leading zeros, as if {_ADVICE}")
        self._seen.add(tag)
