"""Text from bytes, in whichever encoding an editor or a spreadsheet saved it."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain

from piecetrack.core.errors import FileError

MAX_LINE = 65_536
"""Characters in a line: room to name a piece for every cell of the largest board."""

_MAX_PADDING = 1 << 24
_PADDING = "\0\x1a"  # blocks that a power loss left unwritten, and the end mark of DOS
_CHUNK = 1 << 15
_BOMS = (  # UTF-32 first: its little-endian mark begins with that of UTF-16
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode(data: bytes) -> str:
    """A whole file as text, with every line ending turned into `\\n`. It never fails."""
    return _Decoder(data).decode(data, final=True)


class Lines:
    """The lines of a stream, without their endings, in constant memory."""

    def __init__(self, path: str, stream: io.BufferedReader) -> None:
        self._path = path
        self._stream = stream
        self.bytes_read = 0
        self.unended = False
        """Whether the line just given is the last, and had no line ending."""
        self.damaged = False
        """Whether the stream ended in padding or in half a character."""

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Each line with its number."""
        return enumerate(chain.from_iterable(self._batches()), 1)

    def _batches(self) -> Iterator[list[str]]:
        data = self._read()
        while len(data) < 4 and (more := self._read()):  # a pipe may deliver its mark in pieces
            data += more
        decoder = _Decoder(data)
        count = padding = 0
        rest = ""
        while True:
            chunk = decoder.decode(data, final=not data)
            text = chunk.rstrip(_PADDING)
            if (padding and text) or padding > _MAX_PADDING:
                raise self._binary(count + 1)
            padding += len(chunk) - len(text)
            text, nul, _ = text.partition("\0")
            lines = (rest + text).split("\n")
            if len(lines[0]) > MAX_LINE:  # the others fit in a chunk
                raise FileError(self._path, count + 1, f"the line is longer than {MAX_LINE} characters")
            rest = lines.pop()
            count += len(lines)
            if nul:
                raise self._binary(count + 1)
            yield lines
            if not data:
                break
            data = self._read()
        self.damaged = bool(padding) or decoder.cut
        if rest:
            self.unended = True
            yield [rest]

    def _read(self) -> bytes:
        try:
            data = self._stream.read1(_CHUNK)
        except OSError as error:
            raise FileError(self._path, None, f"can't be read: {error.strerror}") from None
        self.bytes_read += len(data)
        return data

    def _binary(self, line: int) -> FileError:
        return FileError(self._path, line, "NUL bytes: the file is damaged, or is not text")


class _Decoder:
    def __init__(self, start: bytes) -> None:
        encoding = _encoding(start)
        self._narrow = encoding.startswith("utf-8")
        self._bytes = codecs.getincrementaldecoder(encoding)("surrogateescape" if self._narrow else "replace")
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        # Bytes that are not UTF-8 arrive as surrogates, and are nearly always Windows-1252.
        high = bytes(range(0x80, 0x100)).decode("cp1252", "replace")
        self._legacy = dict(enumerate(high, 0xDC80))
        self.cut = False

    def decode(self, data: bytes, *, final: bool) -> str:
        text = self._bytes.decode(data, final and self._narrow)
        if final:
            self.cut = bool(self._bytes.getstate()[0])
        if self._narrow and not text.isascii():
            text = text.translate(self._legacy)
        return self._newlines.decode(text, final)


def _encoding(start: bytes) -> str:
    for mark, encoding in _BOMS:
        if start.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in start[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8"
