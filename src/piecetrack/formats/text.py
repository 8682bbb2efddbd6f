"""Turning the bytes of users' files into text. Unless the user names the encoding, `bytesense` alone does."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.text import excerpt

MAX_LINE = 65_536
"""Characters in a line: room to name a piece for every cell of the largest board."""

_UTF_8 = ("utf-8", "utf-8-sig")
# These files hold little prose to judge by, so each further candidate misreads more names. Windows-1250
# is none: with it, about one western name in ten is misread, as Høi is for Hři.
_EXTEND_ASCII = ("ascii", *_UTF_8, "cp1252", "cp1251", "cp932", "cp949", "gb18030", "big5hkscs")
_ENCODINGS = (*_EXTEND_ASCII, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# Python's other codecs, such as base64 and unicode-escape, are no character sets.
_CHARACTER_SET = re.compile(r"ascii|big5|cp|euc|gb|iso8859|koi8|mac-|shift_jis|tis|utf-(8|16|32)")
_BYTE_ORDER_MARK = "\ufeff"
_PADDING = "\0\x1a"  # blocks that a power loss left unwritten, and the end mark of DOS
_MAX_PADDING = 1 << 24
_MIN_SAMPLE = 12  # bytes; in fewer, UTF-16 with no byte order mark can't be recognised
_FIRST_CHUNK = 256  # small, so that rows of digits don't outweigh the names in a trace's headers
_CHUNK = 1 << 15


def checked_encoding(name: str) -> str:
    """Python's name for an encoding that a user has named. Raises `SetupError`."""
    try:
        known = codecs.lookup(name).name
    except (LookupError, ValueError):
        known = ""
    if not _CHARACTER_SET.match(known):
        raise SetupError("encoding", f"{excerpt(name)} is not an encoding, such as utf-8 or windows-1250")
    return known


def _encoding(data: bytes, candidates: Sequence[str], declared: str | None = None) -> str:
    """The encoding of all but the padding. What is not text gets UTF-8, for its reader to refuse."""
    import bytesense  # slow to import, and many users of the library read no file

    length = len(data.rstrip(_PADDING.encode()))
    if b"\0" in data[:length]:  # where characters have zeros, the last one's are no padding
        length += -length % 4
    found = bytesense.from_bytes(
        data[:length], cp_isolation=list(candidates), encoding_hint=declared, use_hints=False
    )
    return found.encoding or declared or "utf-8"


def decode(data: bytes, encoding: str | None = None, *, declared: str | None = None) -> str:
    """A whole file as text, with every line ending turned into `\\n`. `encoding` is what the user named.

    If the file `declared` an encoding, the choice is between that and UTF-8, since editors that save as UTF-8
    leave the declaration as it was.
    """
    candidates = (*_UTF_8, declared) if declared else _ENCODINGS
    text = data.decode(encoding or _encoding(data, candidates, declared), "replace")
    return re.sub("\r\n?", "\n", text.removeprefix(_BYTE_ORDER_MARK))


class LineReader:
    """Reads the lines of a file or pipe as they arrive, without their endings, in constant memory."""

    def __init__(self, path: str, stream: io.BufferedReader, encoding: str | None = None) -> None:
        self._path = path
        self._encoding = encoding
        self._stream = stream
        self.bytes_read = 0
        self.unterminated = False
        """Whether the line just given is the last, and had no line ending."""
        self.truncated = False
        """Whether the stream ended in padding or in half a character."""

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, counted from 1."""
        return enumerate(chain.from_iterable(self._batches()), 1)

    def _batches(self) -> Iterator[list[str]]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        count = padding = 0
        rest = ""
        for decoded in chain(self._decoded_chunks(), [None]):
            chunk = newlines.decode(decoded or "", final=decoded is None)
            text = chunk.rstrip(_PADDING)
            if (padding and text) or padding > _MAX_PADDING:
                raise self._nul_error(count + 1)
            padding += len(chunk) - len(text)
            text, nul, _ = text.partition("\0")
            lines = (rest + text).split("\n")
            if len(lines[0]) > MAX_LINE:  # the others are no longer than one read
                raise FileError(self._path, count + 1, f"the line is longer than {MAX_LINE} characters")
            rest = lines.pop()
            count += len(lines)
            if nul:
                raise self._nul_error(count + 1)
            yield lines
        self.truncated |= bool(padding)
        if rest:
            self.unterminated = True
            yield [rest]

    def _decoded_chunks(self) -> Iterator[str]:
        """ASCII lines fit many encodings, so the choice stays open until the first lines that are not ASCII.

        Until then only whole lines are judged, since a read may end in the middle of a character.
        """
        pending = b""
        while True:
            data = self._read()
            pending += data
            end = max(pending.rfind(b"\n"), pending.rfind(b"\r"))
            if not data or len(pending) - end > MAX_LINE:
                end = len(pending)
            elif end < 0 or self.bytes_read - len(pending) + end < _MIN_SAMPLE:
                continue
            # In big-endian UTF-16 the line ending's own byte completes a character.
            sample = pending[: end + end % 2]
            candidates = _EXTEND_ASCII if self.bytes_read > len(pending) else _ENCODINGS
            encoding = self._encoding or _encoding(sample, candidates)
            if encoding != "ascii" or not data:
                break
            yield pending[: end + 1].decode(encoding, "replace")
            pending = pending[end + 1 :]
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        try:
            yield decoder.decode(pending).removeprefix(_BYTE_ORDER_MARK)
        except UnicodeError:
            cause = f"{encoding} needs a byte order mark; without one, name {encoding}-le or {encoding}-be"
            raise FileError(self._path, None, cause) from None
        while data and (data := self._read()):
            yield decoder.decode(data)
        self.truncated = bool(decoder.getstate()[0])

    def _read(self) -> bytes:
        try:
            data = self._stream.read1(_CHUNK if self.bytes_read else _FIRST_CHUNK)
        except OSError as error:
            raise FileError(self._path, None, f"can't be read: {error.strerror}") from None
        self.bytes_read += len(data)
        return data

    def _nul_error(self, line: int) -> FileError:
        return FileError(self._path, line, "NUL bytes: the file is damaged, or is not text")
