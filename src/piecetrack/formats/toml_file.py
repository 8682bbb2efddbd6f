"""What board files and game files share: reading TOML, checking its version, and reporting all mistakes."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from piecetrack.core.errors import FileError
from piecetrack.core.text import printable
from piecetrack.formats.headers import parse_size
from piecetrack.formats.text import decode

MAX_BYTES = 1 << 20

_MAX_TOP_KEYS = 100
_MAX_KEY_PARTS = 8
"""The memory that `tomllib` takes grows with the square of the number of parts in a dotted key."""
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MAX_KEY_PARTS}}}", re.MULTILINE)

_Value = TypeVar("_Value")


class Mistake(NamedTuple):
    """One thing that is wrong with a file, and the dotted key at fault."""

    key: str
    cause: str

    def __str__(self) -> str:
        return f"{self.key}: {self.cause}"


class MistakesError(FileError):
    """Everything that is wrong with a file. The message has a line for each mistake."""

    def __init__(self, path: str, mistakes: Sequence[Mistake]) -> None:
        super().__init__(path, None, "; ".join(map(str, mistakes)))
        self.mistakes = tuple(mistakes)

    def __str__(self) -> str:
        return "\n".join(printable(f"{self.path}: {mistake}") for mistake in self.mistakes)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path, self.mistakes), self.__dict__


class Checker:
    """Gathers a file's mistakes, so that its reader can go on and report them all."""

    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []

    def add(self, key_path: str, cause: str) -> None:
        self.mistakes.append(Mistake(key_path, cause))

    def keys(self, key_path: str, table: Iterable[str], known: Collection[str]) -> None:
        for key in table:
            if key not in known:
                self.add(key_path + key, unknown_key(key, known))

    def value(self, key_path: str, read: Callable[[Any], _Value], value: object) -> _Value | None:
        """What `read` makes of the value, or None if it raises `ValueError`."""
        try:
            return read(value)
        except ValueError as error:
            self.add(key_path, str(error))
            return None


@dataclass(frozen=True)
class TomlFormat:
    """One kind of TOML file, such as the board file, with the advice that its errors give."""

    kind: str
    version: int
    """The newest. Every earlier one is read too."""
    names: str
    """The tables whose keys are names, and so keep their letter case, with spaces between them."""
    if_absent: str
    """Advice for a missing or empty file."""
    if_colon: str
    """Advice for an unquoted key with a colon, such as `white:K`."""

    def read(self, path: str) -> str:
        """The file's text. Raises `FileError`."""
        try:
            with open(path, "rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except FileNotFoundError:
            raise FileError(path, None, f"no such file; {self.if_absent}") from None
        except OSError as error:
            raise FileError(path, None, f"can't be read: {error.strerror}") from None
        if len(data) > MAX_BYTES:
            raise FileError(path, None, f"too large for a {self.kind}, which has at most {MAX_BYTES} bytes")
        return decode(data)

    def parse(self, text: str, path: str, mistakes: list[Mistake]) -> dict[str, Any]:
        """All keys but the version. Raises `FileError` if there is no point in reading on."""
        return self.parse_versioned(text, path, mistakes)[1]

    def parse_versioned(self, text: str, path: str, mistakes: list[Mistake]) -> tuple[int, dict[str, Any]]:
        """The file's version, which is 1 unless it says otherwise, and what `parse` gives."""
        document = lowercase_keys(self._toml(text, path), mistakes, names=self.names)
        if len(document) > _MAX_TOP_KEYS:
            raise FileError(path, None, f"not a {self.kind}: it has more than {_MAX_TOP_KEYS} top-level keys")
        version = document.pop("version", 1)
        if type(version) is int and self.version < version < 1 << 64:
            cause = f"version {version} is newer than this piecetrack can read; upgrade it"
            raise FileError(path, None, cause)
        if type(version) is not int or not 1 <= version <= self.version:
            mistakes.append(Mistake("version", f"expected the number {self.version}"))
            version = self.version
        return version, document

    def _toml(self, text: str, path: str) -> dict[str, Any]:
        text = text.rstrip("\x1a").replace("\xa0", " ")  # as pasted from a web page
        if "\0" in text:
            raise FileError(path, None, "NUL bytes: the file is damaged, or is not text")
        if not text.strip():
            raise FileError(path, None, f"the file is empty; {self.if_absent}")
        if deep := _DEEP_KEY.search(text):
            cause = f"not a {self.kind}: a key has more than {_MAX_KEY_PARTS} parts with dots between them"
            raise FileError(path, text.count("\n", 0, deep.end()) + 1, cause)
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL)
            cause, line = (found[1], int(found[2])) if found else (str(error), None)
            hint = self._syntax_hint(text.split("\n")[line - 1]) if line else ""
            raise FileError(path, line, f"not TOML: {cause[:1].lower()}{cause[1:]}{hint}") from None
        except (ValueError, RecursionError):
            cause = f"not a {self.kind}: a value is far too long or too deeply nested"
            raise FileError(path, None, cause) from None

    def _syntax_hint(self, line: str) -> str:
        if re.search("[\u2018\u2019\u201c\u201d]", line):
            return '; use straight quotes (")'
        if re.match(r"\s*\w+:\w+\s*=", line):
            return f"; {self.if_colon}"
        key = line.partition("=")[0]
        if not key.isascii() and '"' not in key:
            return "; a name with letters other than a to z needs quotes"
        unquoted = re.search(r"=\s*(?:\[\s*)?(?:0\d|\d*[a-zA-Z])", re.sub(r'"[^"]*"|#.*', '""', line))
        return "; text needs quotes" if unquoted else ""


def lowercase_keys(
    table: dict[str, Any], mistakes: list[Mistake], key_path: str = "", *, names: str = "", depth: int = 0
) -> dict[str, Any]:
    """The table with its keys in lower case, except those within `names`."""

    def within(value: object) -> object:
        if isinstance(value, dict) and depth < 2:
            return lowercase_keys(value, mistakes, key_path, names=names, depth=depth + 1)
        return value

    keys: dict[str, Any] = {}
    for spelling, value in table.items():
        key = spelling.lower().replace("-", "_")
        if key in keys:
            mistakes.append(
                Mistake(key_path + spelling, "this key is there twice; letter case does not count")
            )
        elif key in names.split():
            keys[key] = value
        else:
            keys[key] = list(map(within, value)) if isinstance(value, list) else within(value)
    return keys


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message that suggests the closest choice, or an empty string if none is close."""
    known = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), known, 1)
    return f"; did you mean {known[close[0]]}?" if close else ""


def unknown_key(key: str, known: Collection[str]) -> str:
    return "unknown key" + (did_you_mean(key, known) or f"; the keys are {', '.join(known)}")


def whole_number(value: object, low: int, high: int, what: str, spell: Callable[[int], str] = str) -> int:
    """A number from `low` to `high`, or else `ValueError`. `what` and `spell` word the message."""
    try:
        number = int(value, 0) if isinstance(value, str) else value
    except ValueError:
        number = None
    if type(number) is not int or not low <= number <= high:
        given = spell(number) if type(number) is int and abs(number) < 1 << 64 else "this"
        raise ValueError(f"{given} is not {what} from {spell(low)} to {spell(high)}")
    return number


def grid_size(value: object) -> tuple[int, int]:
    """Columns and rows from `"15x26"` or `[15, 26]`. Raises `ValueError`."""
    return parse_size("x".join(map(str, value)) if isinstance(value, list) else str(value))
