"""Turning the bytes of users' files into text. `chardet` alone decides which encoding they are in."""

import codecs
import io
from collections.abc import Iterator, Sequence
from itertools import chain

from piecetrack.core.errors import FileError

MAX_LINE = 65_536
"""Characters in a line: room to name a piece for every cell of the largest board."""

# These files hold little prose to judge by, so each further candidate misreads more names.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5hkscs"),
)
_PADDING = "\0\x1a"  # blocks that a power loss left unwritten, and the end mark of DOS
_MAX_PADDING = 1 << 24
_MIN_SAMPLE = 12  # bytes; in fewer, UTF-16 with no byte order mark can't be recognised
_FIRST_CHUNK = 256  # small, so that rows of digits don't outweigh the names in a trace's headers
_CHUNK = 1 << 15


def _encoding(data: bytes, candidates: Sequence[str] = _ENCODINGS) -> str:
    """The encoding of all but the padding. What is not text gets `ascii`, for its reader to refuse."""
    import chardet  # slow to import, and many users of the library read no file

    length = len(data.rstrip(_PADDING.encode())) or 1
    found = chardet.detect(
        data, max_bytes=length, include_encodings=candidates, no_match_encoding=None, compat_names=False
    )
    return found["encoding"] or "ascii"


def decode(data: bytes, declared: str | None = None) -> str:
    """A whole file as text, with every line ending turned into `\\n`.

    If the file `declared` an encoding, the choice is between that and UTF-8, since editors that save as UTF-8
    leave the declaration as it was.
    """
    candidates = ("utf-8", "utf-8-sig", declared) if declared else _ENCODINGS
    return io.TextIOWrapper(io.BytesIO(data), _encoding(data, candidates), errors="replace").read()


class LineReader:
    """Reads the lines of a file or pipe as they arrive, without their endings, in constant memory."""

    def __init__(self, path: str, stream: io.BufferedReader) -> None:
        self._path = path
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
        """ASCII lines may go on in any encoding, so it stays open until the first lines that are not ASCII.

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
            encoding = _encoding(pending[:end]) if pending else "ascii"
            if encoding != "ascii" or not data:
                break
            yield pending[: end + 1].decode(encoding, "replace")
            pending = pending[end + 1 :]
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        yield decoder.decode(pending)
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
