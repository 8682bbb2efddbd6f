"""The errors that piecetrack raises on purpose. Each message names the cause."""


class PiecetrackError(Exception):
    """The base class of every error that piecetrack raises on purpose."""


class SetupError(PiecetrackError, ValueError):
    """The description of the board or game is wrong. `field` names the part at fault."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field

    def __reduce__(self) -> tuple[object, ...]:
        # An error that can't be unpickled hangs a pool of processes.
        return type(self), (self.field, str(self)), self.__dict__


class ReadingError(PiecetrackError, ValueError):
    """A reading names a cell or state that the board does not have, or goes back in time."""


class IdentityError(PiecetrackError, ValueError):
    """The call would lose or double a piece, so nothing was changed."""


class CommandError(PiecetrackError, ValueError):
    """A command is wrong, or can't be carried out just now, so nothing was changed."""


class JournalError(PiecetrackError):
    """The folder of games is in use, full, or can't be read. Nothing stored in it is lost."""


class FileError(PiecetrackError, ValueError):
    """A file can't be read. `line` counts from 1, and is None if the fault is the whole file's."""

    def __init__(self, path: str, line: int | None, cause: str) -> None:
        super().__init__(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")
        self.path = path
        self.line = line
        self.cause = cause

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path, self.line, self.cause), self.__dict__
