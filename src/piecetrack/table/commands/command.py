"""What a command is: a pydantic model of its arguments, with the ways to type it at a terminal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from piecetrack.core.errors import CommandError, IdentityError, SetupError
from piecetrack.core.text import excerpt
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.state import LoggedCommand, TableState
from piecetrack.table.view import View

_LONGEST_LOGGED = 200


class Syntax(NamedTuple):
    """One way to type a command."""

    usage: str
    """Its keywords in lower case, then its arguments: `back [PLIES]`. Those in brackets are optional."""
    help: str | None
    """None leaves it out of `help`."""
    parse: Callable[[str, View], "Command"]
    """Takes the text after the keywords, and what the user was looking at."""


class Command(BaseModel):
    """A request to a table or a plug-in. Its fields are the arguments, and its docstring describes it."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: ClassVar[str]
    """What JSON requests, the journal and the log call it."""
    syntax: ClassVar[Sequence[Syntax]] = ()
    public: ClassVar[bool] = True
    """Whether it is documented for other programs. If not, it is the page's own, and may change."""

    @classmethod
    def validated(cls, arguments: dict[str, object], *, strict: bool = False) -> Self:
        """Raises `CommandError` for a wrong argument. With `strict`, no value is converted."""
        try:
            return cls.model_validate(arguments, strict=strict)
        except ValidationError as error:
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = str(fault["loc"][0]) if fault["loc"] else "argument"
        if fault["type"] == "extra_forbidden":
            raise CommandError(f"{cls.name} takes no {excerpt(key)}")
        if fault["type"] == "missing":
            raise CommandError(f"{cls.name} needs {key}")
        raise CommandError(f"the {key} of {cls.name} is of the wrong type")

    def arguments(self) -> dict[str, object]:
        """Those that differ from their defaults, as plain data. A whole game or setup is shown as `...`."""
        fields = type(self).model_fields
        return {key: _plain(value) for key, value in self if value != fields[key].default}

    def __str__(self) -> str:
        shown = (f"{key}={repr(value)[:_LONGEST_LOGGED]}" for key, value in self.arguments().items())
        return " ".join([self.name, *shown])


class GuardedCommand(Command):
    """A command that can say which game the user saw in progress, and how many plies it had."""

    depends_on_plies: ClassVar[bool] = False
    """Whether one more move would change what it means."""

    seen_game: int | None = None
    seen_plies: int | None = None

    def seen_at(self, stored_game: StoredGame) -> Self:
        """The same command, from a user who saw this as the game in progress."""
        plies = len(stored_game.game.moves) if self.depends_on_plies else self.seen_plies
        return self.model_copy(update={"seen_game": stored_game.number, "seen_plies": plies})

    def check_seen(self, stored_game: StoredGame) -> None:
        """Raises `CommandError` unless the game in progress is as the user saw it."""
        number, plies = stored_game.number, len(stored_game.game.moves)
        if self.seen_game not in (None, number):
            raise CommandError(
                f"that was meant for game {self.seen_game}, but game {number} is in progress now"
            )
        if self.seen_plies not in (None, plies):
            raise CommandError(
                f"the game has changed meanwhile: its number of plies is {plies}, not {self.seen_plies}"
            )

    def arguments(self) -> dict[str, object]:
        """What the user saw is left out, since it changes nothing of what the command does."""
        return {key: value for key, value in super().arguments().items() if not key.startswith("seen_")}


class TableCommand(GuardedCommand):
    """A command that needs nothing but the table."""

    def apply(self, state: TableState) -> None:
        """Change the table, or raise before anything is changed. Callers use `execute`."""
        raise NotImplementedError

    def execute(self, state: TableState) -> None:
        """Apply it, and if it succeeds, note it for the journal."""
        self.check_seen(state.recorder.stored_game)
        try:
            self.apply(state)
        except (IdentityError, SetupError) as error:
            raise CommandError(str(error)) from None
        if state.log is not None:
            state.log.append(LoggedCommand(state.now, self.name, self.arguments()))


def parse_number(text: str, least: int, most: int) -> int:
    text = text.strip()
    if not (text.isdecimal() and len(text) < 9 and least <= int(text) <= most):
        raise CommandError(f"{excerpt(text)} is not a number from {least} to {most}")
    return int(text)


def _plain(value: object) -> object:
    if isinstance(value, Game | StoredGame | Setup):
        return "..."
    if isinstance(value, Mapping):
        return dict(value)
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
